"""Run t-SNE on the rows in a folder. It is started by path, so it imports nothing of this package.

After each progress report it waits for a byte on standard input, and exits if that is closed.
"""

import io
import re
import shutil
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from scipy import sparse
from sklearn.manifold import TSNE
from sklearn.utils.extmath import randomized_svd

COMPONENTS, PERPLEXITY, ITERATIONS = 50, 30, 600
FEWEST_ROWS = 5


def report(folder: Path, fraction: float) -> None:
    """Add a byte, the percentage done, to the reports. Then wait until told to go on."""
    with (folder / "reports").open("ab") as reports:
        reports.write(bytes([int(100 * fraction)]))
    if not sys.stdin.buffer.read(1):
        shutil.rmtree(folder, ignore_errors=True)  # the parent process is gone
        sys.exit(1)


class ProgressStream(io.StringIO):
    """Replaces standard output, since scikit-learn tells its progress only by printing."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder

    def write(self, text: str) -> int:
        """Report each iteration that is announced."""
        if found := re.search(r"Iteration (\d+)", text):
            report(self.folder, int(found[1]) / ITERATIONS)
        return len(text)


def fit_pca(rows: Any) -> tuple[Any, Any]:
    """Return a PCA: ``rows @ basis - shift`` has few columns and a standard deviation of 1."""
    mean = np.ravel(rows.mean(axis=0))
    if rows.shape[1] <= COMPONENTS:
        basis = np.eye(rows.shape[1])
    else:
        centred = rows if sparse.issparse(rows) else rows - mean
        basis = randomized_svd(centred, min(COMPONENTS, rows.shape[0]), random_state=0)[2].T
    basis = np.ascontiguousarray(basis / ((rows @ basis - mean @ basis).std() or 1))
    return basis, mean @ basis


def embed(rows: Any) -> Any:
    """Embed distinct rows by t-SNE, or by PCA if they are too few to have neighbourhoods."""
    if len(rows) < FEWEST_ROWS:
        left, spreads, _ = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
        return np.pad(left * spreads, [(0, 0), (0, 1)])[:, :2]
    return TSNE(
        perplexity=min(PERPLEXITY, (len(rows) - 1) / 3),
        # The defaults throw a few dozen rows about, or crush them into one point.
        early_exaggeration=float(np.clip(len(rows) / 100, 1, 12)),
        learning_rate=min(len(rows) / 4, max(len(rows) / 48, 50)),
        init="pca" if rows.shape[1] > 1 else "random",
        max_iter=ITERATIONS,
        random_state=0,
        verbose=2,
    ).fit_transform(rows)


def main(folder: Path) -> None:
    """Read the file ``rows`` in the folder, and write ``result.npz``."""
    rows = joblib.load(folder / "rows").astype(np.float64)
    (folder / "rows").unlink()
    report(folder, 0)
    basis, shift = fit_pca(rows)
    # Rounded, since a product may give equal rows different last digits.
    anchors, inverse = np.unique((rows @ basis - shift).round(12), axis=0, return_inverse=True)
    with redirect_stdout(ProgressStream(folder)):
        places = embed(anchors).astype(np.float64)
    result = {"basis": basis, "shift": shift, "anchors": anchors, "places": places}
    np.savez(folder / "result.npz", inverse=inverse.ravel(), **result)
    report(folder, 1)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

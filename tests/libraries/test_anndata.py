"""The real AnnData, which holds pandas to an older version and so needs a place of its own."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SCRIPT = """
import anndata, numpy as np, pandas as pd
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from ksil_viz import KSilExplorer, SilhouetteInspector

X, groups = make_blobs(150, 6, center_box=(5, 30), random_state=0)
cells = anndata.AnnData(sparse.csr_matrix(X))
cells.obs["kind"] = pd.Categorical(groups.astype(str))
cells.obsm = {"X_pca": X[:, :3], "counts": sparse.csr_matrix(X), "words": cells.obs.astype(str)}
cells.raw = cells
cells.write_h5ad("cells.h5ad")
backed = anndata.read_h5ad("cells.h5ad", backed="r")
for data, features in [
    (cells, None), (cells, "X_pca"), (cells, "counts"), (cells[:, :4], None), (cells.raw, None),
    (backed, "X_pca"), (backed.raw, None),
]:
    explorer = KSilExplorer(data, features)
    assert explorer.labels.index.equals(cells.obs_names)
    assert adjusted_rand_score(groups, explorer.labels) == 1
    assert len(explorer.descriptions) and explorer.predict(data).equals(explorer.labels)
inspector = SilhouetteInspector(cells, "kind", embedding="counts")
exec(inspector.to_code(), names := {"data": cells})
assert names["report"].micro == inspector.report.micro
"""


@pytest.mark.release
def test_the_real_anndata(tmp_path):
    uv, python = [sys.executable, "-m", "uv", "--quiet"], tmp_path / "bin" / "python"
    subprocess.run([*uv, "venv", tmp_path], check=True)
    subprocess.run([*uv, "pip", "install", "--python", python, ROOT, "anndata"], check=True)
    subprocess.run([python, "-c", SCRIPT], check=True, cwd=tmp_path)

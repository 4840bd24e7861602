"""Run `tsne_worker` in a subprocess, polling it so that the widget stays responsive.

scikit-learn's t-SNE is one long call, so it runs in a process of its own. Rows and progress pass
through files, because no way to read a pipe without blocking works on every system.
"""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import numpy as np

from ksil_core.arrays import Array, Matrix
from ksil_core.steps import Steps

WORKER = Path(__file__).with_name("tsne_worker.py")
WAIT_SECONDS = 0.02
# One thread gives the same map on every run, and leaves the other cores to the page.
ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)


def run_worker(rows: Matrix) -> Steps[dict[str, Array]]:
    """Embed rows and return the worker's arrays. Closing the generator kills the worker."""
    try:
        with TemporaryDirectory(prefix="ksil-tsne-", ignore_cleanup_errors=True) as name:
            folder = Path(name)
            joblib.dump(rows, folder / "rows")
            yield from _poll(folder)
            with np.load(folder / "result.npz") as result:
                return dict(result)
    except OSError as error:
        raise ValueError(f"t-SNE could not run: {error}. Pass embedding= instead.") from error


def _poll(folder: Path) -> Steps[None]:
    (folder / "reports").touch()
    with _start(folder) as worker:
        try:
            allowed = 0  # each byte sent lets the worker go on past one progress report
            while not _has_ended(worker):
                reports = (folder / "reports").read_bytes()
                if allowed <= len(reports) and worker.stdin:  # one ahead, so that it never idles
                    with suppress(OSError):  # it has just exited, which the next poll finds
                        allowed += worker.stdin.write(b".")
                yield max(reports, default=0) / 100
        finally:
            worker.kill()
    if worker.returncode:
        lines = (folder / "errors").read_text("utf-8", "replace").strip().splitlines()
        cause = lines[-1] if lines else f"its process ended with code {worker.returncode}"
        raise ValueError(f"t-SNE failed: {cause}")


def _start(folder: Path) -> subprocess.Popen[bytes]:
    libraries = os.pathsep.join(map(str, sys.path))  # a notebook may have added to them
    with (folder / "errors").open("wb") as errors:
        return subprocess.Popen(
            [sys.executable, "-P", WORKER, folder],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            env={**os.environ, **ONE_THREAD, "PYTHONPATH": libraries},
            start_new_session=True,  # interrupting some other cell must not end it
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )


def _has_ended(worker: subprocess.Popen[bytes]) -> bool:
    with suppress(subprocess.TimeoutExpired):
        worker.wait(WAIT_SECONDS)
    return worker.returncode is not None

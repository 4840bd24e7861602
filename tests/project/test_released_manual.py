"""What the manual and the notebooks of release 0.2.0 taught still runs."""

import subprocess
from pathlib import Path

import nbformat
import pytest

from tests.manual import blocks, run_python

pytestmark = pytest.mark.release
RELEASE = "3137b7c"
# Listed here, and not read from git, so that a shallow clone can still collect the other tests.
# docs/architecture.md is left out: it shows the internal `ksil_viz.study`, which the changelog
# says is gone.
PAGES = [
    "README.md",
    "docs/core.md",
    "docs/how-to/customers.md",
    "docs/how-to/single-cell.md",
    "docs/how-to/teaching.md",
    "docs/how-to/texts.md",
    "docs/migrating.md",
    "docs/saving.md",
    "docs/widgets.md",
    "notebooks/01_explore.ipynb",
    "notebooks/02_choose_k.ipynb",
    "notebooks/03_diagnose.ipynb",
    "notebooks/04_micro_vs_macro.ipynb",
    "notebooks/05_inside_ksil.ipynb",
    "notebooks/06_customer_segments.ipynb",
    "notebooks/07_topics_in_texts.ipynb",
]


def released(path):
    command = ["git", "show", f"{RELEASE}:{path}"]
    return subprocess.check_output(command, cwd=Path(__file__).parent, encoding="utf-8")


@pytest.mark.parametrize("path", PAGES)
def test_its_examples_run(path, tmp_path):
    if path.endswith(".ipynb"):
        cells = nbformat.reads(released(path), as_version=4).cells
        examples = [("python", cell.source) for cell in cells if cell.cell_type == "code"]
    else:
        examples = blocks(released(path))
    assert "python" in dict(examples)
    run_python(examples, tmp_path)

"""What the manual and the notebooks of earlier releases taught still runs."""

import subprocess
from pathlib import Path

import nbformat
import pytest

from tests.manual import blocks, run_python

pytestmark = pytest.mark.release
# Listed here, and not read from git, so that a shallow clone can still collect the other tests.
# docs/architecture.md is left out: it shows internals, whose changes the changelog lists.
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
RELEASES = {
    "0.2.0": ("3137b7c", PAGES),
    "0.3.0": ("fc9da88", [*PAGES, "docs/how-to/surveys.md", "docs/new-rows.md"]),
}


def released(release, path):
    command = ["git", "show", f"{RELEASES[release][0]}:{path}"]
    return subprocess.check_output(command, cwd=Path(__file__).parent, encoding="utf-8")


@pytest.mark.parametrize(
    ("release", "path"), [(name, path) for name, (_, paths) in RELEASES.items() for path in paths]
)
def test_its_examples_run(release, path, tmp_path):
    if path.endswith(".ipynb"):
        cells = nbformat.reads(released(release, path), as_version=4).cells
        examples = [("python", cell.source) for cell in cells if cell.cell_type == "code"]
    else:
        examples = blocks(released(release, path))
    assert "python" in dict(examples)
    run_python(examples, tmp_path)

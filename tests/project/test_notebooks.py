"""Every notebook runs on a real kernel, and nbconvert shows its widgets as still pictures."""

import json
import os
import re
import sys
from pathlib import Path

import nbformat
import pytest
from nbconvert import HTMLExporter
from nbconvert.preprocessors import ExecutePreprocessor

from tests.marks import release_only

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))
LAST_CELL = """from ksil_viz.widgets.base import CardWidget
assert not [w.error for w in globals().values() if isinstance(w, CardWidget) and w.error]"""


@pytest.fixture
def convert(tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))

    def run(notebook):
        ExecutePreprocessor(timeout=120).preprocess(notebook, {"metadata": {"path": tmp_path}})
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
        assert [output.text for output in outputs if output.get("name") == "stderr"] == []
        stills = [
            each.data
            for each in outputs
            if "ksil-still" in each.get("data", {}).get("text/html", "")
        ]
        exporter = HTMLExporter(template_name="classic", exclude_input=True)
        return stills, exporter.from_notebook_node(notebook)[0]

    return run


@pytest.mark.parametrize(
    "path",
    [NOTEBOOKS[0], *map(release_only, NOTEBOOKS[1:])],
    ids=lambda path: path.stem,
)
def test_it_runs_and_converts(path, convert):
    notebook = nbformat.read(path, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(LAST_CELL))
    stills, page = convert(notebook)
    assert f"data:image/png;base64,{stills[0]['image/png']}" in page


def test_a_converted_page_has_the_last_result_and_no_data_that_was_not_shown(convert):
    cells = [
        "import numpy as np, pandas as pd, ksil_viz\n"
        "values = np.random.default_rng(0).normal(size=(4000, 2))\n"
        "table = pd.DataFrame(values, [f'private {n}' for n in range(4000)], ['a', 'b'])\n"
        "table = table.assign(private_note='x')\n"
        "never_shown = ksil_viz.KSelector(table.rename(columns={'a': 'private_a'}))\n"
        "explorer = ksil_viz.KSilExplorer(table)\n"
        "explorer",
        "explorer.n_clusters = 6",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    (still,), page = convert(notebook)
    assert still["text/plain"] == "KSilExplorer(data, features=['a', 'b'], n_clusters=6)"
    assert "KSilExplorer(data, features=['a', 'b'], n_clusters=6)" in page
    saved = json.dumps([notebook.metadata, [cell.outputs for cell in notebook.cells]])
    assert notebook.metadata.widgets
    assert not re.search(r"private[ _](\d|note|a)", page + saved)

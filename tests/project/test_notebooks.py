"""Every notebook runs on a real kernel, and nbconvert shows its widgets as still pictures."""

import os
import sys
from pathlib import Path

import nbformat
import pytest
from nbconvert import HTMLExporter
from nbconvert.preprocessors import ExecutePreprocessor

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))
WIDGET = "application/vnd.jupyter.widget-view+json"
LAST_CELL = """from ksil_viz.widgets.card import Card
assert not [each.error for each in globals().values() if isinstance(each, Card) and each.error]"""


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_it_runs_and_converts(path, tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = nbformat.read(path, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(LAST_CELL))
    runner = ExecutePreprocessor(store_widget_state=False, timeout=120)
    runner.preprocess(notebook, {"metadata": {"path": tmp_path}})

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    first_widget = next(output.data for output in outputs if WIDGET in output.get("data", {}))
    page, _ = HTMLExporter(template_name="basic").from_notebook_node(notebook)
    assert f"data:image/png;base64,{first_widget['image/png']}" in page

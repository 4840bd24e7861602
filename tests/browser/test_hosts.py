"""Other places than the development JupyterLab in which a widget must work."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

from tests.browser import driver

ROOT = Path(__file__).parents[2]
CELL = """from ksil_core import make_overlapping
from ksil_viz import KSilExplorer
explorer = KSilExplorer(make_overlapping()[0])
"""
MARIMO = f"""import marimo
app = marimo.App()
@app.cell
def _():
    import marimo as mo
    {CELL.replace(chr(10), chr(10) + "    ")}
    card = mo.ui.anywidget(explorer)
    card
    return (card,)
@app.cell
def _(card):
    f"downstream: {{card.value['n_clusters']}} clusters"
    return
"""


def assert_a_slider_refits(tab):
    card = tab.card()
    with card.redrawing():
        card.control("n_clusters").press("ArrowRight")
    expect(card.find("[data-cluster]")).to_have_count(4)
    expect(card.find("[data-advice]")).to_have_count(1)


@pytest.mark.release
def test_jupyter_notebook_7(browser):
    with driver.jupyter("notebook") as server:
        notebook = driver.Notebook(browser, server, CELL + "explorer", route="notebooks")
        assert_a_slider_refits(notebook)
        # Notebook 7.7 raises this one itself as it starts, in an empty notebook too.
        ours = [e for e in notebook.errors if not ("'schema'" in e and "notebook_core" in e)]
        assert ours + notebook.outside == []


@pytest.mark.parametrize("fresh", [False, True])
@pytest.mark.release
def test_make_lab_opens_the_first_notebook(browser, tmp_path, monkeypatch, fresh):
    clone, opened = tmp_path / "clone", tmp_path / "opened"
    if fresh:
        subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
    else:
        shutil.copytree(ROOT / "notebooks", clone / "notebooks")
    # Stands in for the user's browser, and keeps the address that it is asked to open.
    monkeypatch.setenv("BROWSER", f"sh -c 'echo $0 > {opened}.new && mv {opened}.new {opened}' %s")
    installed = ["-o", ".venv/lab.installed", f"BIN={Path(sys.executable).parent}"]

    def command(port, token, folder):
        flags = " ".join(
            [*driver.jupyter_flags(port, token), "--ServerApp.use_redirect_file=False"]
        )
        make = ["make", "-C", clone, "-f", ROOT / "Makefile", *([] if fresh else installed)]
        return [*make, "lab", f"LAB_FLAGS={flags}"]

    with driver.serve(command, patience=10 * driver.PATIENCE) as server:
        tab = driver.Tab(browser)
        tab.page.goto(driver.eventually(lambda: opened.exists() and opened.read_text().strip()))
        tab.page.wait_for_function(driver.KERNEL_READY)
        tab.page.evaluate(
            "async () => { await jupyterapp.commands.execute('notebook:run-all-cells'); }"
        )
        assert_a_slider_refits(tab)
        log = (server.folder.parent / "log").read_text()
        tab.close()
    assert tab.errors + tab.outside == []
    assert not re.findall(r"^(?:Fail|Error|Traceback).*", log, re.M)


@pytest.mark.release
def test_marimo(browser):
    def command(port, token, folder):
        (folder / "app.py").write_text(MARIMO)
        address = ("--host", "127.0.0.1", "--port", str(port), "--token-password", token)
        return [sys.executable, "-m", "marimo", "run", "app.py", "--headless", "--token", *address]

    with driver.serve(command) as server:
        tab = driver.Tab(browser)
        tab.page.goto(f"{server.url}/?access_token={server.token}")
        assert_a_slider_refits(tab)
        expect(tab.page.get_by_text("downstream: 4 clusters")).to_be_visible()
        tab.close()  # before the server, whose going is an error in marimo's page
    assert tab.errors + tab.outside == []


@pytest.mark.release
def test_voila_serves_a_card_as_an_app(browser):
    def command(port, token, folder):
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        cells = [nbformat.v4.new_code_cell(CELL + "explorer")]
        nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), folder / "app.ipynb")
        address = ("--Voila.ip=127.0.0.1", f"--port={port}", f"--token={token}")
        return [sys.executable, "-m", "voila", "app.ipynb", "--no-browser", *address]

    with driver.serve(command) as server:
        tab = driver.Tab(browser)
        tab.page.goto(f"{server.url}/?token={server.token}")
        said = tab.card().record(".ksil-activity")
        assert_a_slider_refits(tab)
        text = tab.page.locator("body").inner_text()
        assert "reloaded" not in " ".join([text, *said()])
        assert "make_overlapping" not in text
        tab.close()
    # Voilà's own page asks for its icons.
    assert tab.errors + [each for each in tab.outside if "fontawesome" not in each] == []


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.release
def test_a_clean_install_draws_the_explorer(browser, tmp_path, source):
    def run(*command, **options):
        subprocess.run([str(part) for part in command], check=True, cwd=tmp_path, **options)

    python, uv = tmp_path / "clean" / "bin" / "python", (sys.executable, "-m", "uv", "--quiet")
    if source == "wheel":  # through uv, which saves every run a minute
        run(*uv, "venv", "--python", sys.executable, "clean")
        run(*uv, "build", "--python", python, "--out-dir", "dist", ROOT)
        wheel = next(tmp_path.glob("dist/*.whl")).as_uri()
        run(*uv, "pip", "install", "--python", python, f"ksil-viz[lab] @ {wheel}")
    else:
        run(sys.executable, "-m", "venv", "clean")
        address = f"git+file://localhost{ROOT}"  # older pips refuse a URL without a host
        run(python, "-m", "pip", "install", "--quiet", "--no-compile", f"ksil-viz[lab] @ {address}")
    with driver.jupyter(python=python) as server:
        notebook = driver.Notebook(browser, server, CELL + "explorer")
        assert_a_slider_refits(notebook)
        installed = Path(notebook.value("__import__('ksil_viz').__file__")).parents[1]
        assert notebook.errors + notebook.outside == []
    assert installed.is_relative_to(tmp_path)
    assert len(list(installed.glob("ksil_*/py.typed"))) == 2

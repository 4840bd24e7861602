"""Start and drive real notebook servers and Chromium, for tests, benchmarks and pictures."""

import json
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import nbformat
from playwright.sync_api import expect, sync_playwright

PATIENCE = 60_000
OUTSIDE = re.compile(r"^https?://(?!127\.0\.0\.1[:/])")
CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
]
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "doNotDisturbMode": True},
    "notebook-extension/tracker": {"windowingMode": "none"},
}
KERNEL_READY = """() => {
    const panel = window.jupyterapp?.shell.currentWidget;
    const kernel = panel?.sessionContext?.session?.kernel;
    return panel?.context?.isReady && kernel?.connectionStatus === "connected"
        && kernel.status === "idle";
}"""
RECORD = """(element) => {
    const texts = [];
    const options = { childList: true, subtree: true };
    new MutationObserver(() => texts.push(element.textContent)).observe(element, options);
    return texts;
}"""
REPLACE_CELLS = """(sources) => {
    const { model } = jupyterapp.shell.currentWidget.content;
    const before = model.cells.length;
    model.sharedModel.insertCells(before, sources.map((source) => ({ cell_type: "code", source })));
    model.sharedModel.deleteCellRange(0, before);
}"""
EXECUTE = """async (code) => {
    const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session;
    const future = kernel.requestExecute({ code });
    let printed = "";
    future.onIOPub = ({ content }) => { if (content.name === "stdout") printed += content.text; };
    const { content } = await future.done;
    if (content.status !== "ok") throw new Error(`${content.ename}: ${content.evalue}`);
    return printed;
}"""
expect.set_options(timeout=PATIENCE / 2)


def eventually(look, failure="never happened", patience=PATIENCE):
    """Give what ``look()`` gives, once that is true."""
    deadline = time.monotonic() + patience / 1000
    while not (seen := look()):
        assert time.monotonic() < deadline, failure
        time.sleep(0.02)
    return seen


@contextmanager
def chromium():
    """Use the Chromium on PATH, else Playwright's own. With neither, this raises."""
    found = (
        os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    )
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=found, args=CHROMIUM_FLAGS)
        yield browser
        browser.close()


class Tab:
    """A page that records its errors, and blocks and records requests that leave the machine."""

    def __init__(self, browser, width=1060, height=1100, **options):
        self.context = browser.new_context(viewport={"width": width, "height": height}, **options)
        self.page = self.context.new_page()
        self.page.set_default_timeout(PATIENCE)
        self.errors, self.outside = [], []
        self.page.on("pageerror", lambda error: self.errors.append(error.stack or str(error)))
        self.page.on("dialog", self._on_dialog)
        self.context.route(OUTSIDE, self._block)

    def _block(self, route):
        self.outside.append(route.request.url)
        route.abort()

    def _on_dialog(self, dialog):
        if dialog.type != "beforeunload":
            self.errors.append(f"dialog: {dialog.message}")
        dialog.accept()

    def close(self):
        self.context.close()

    def card(self, number=0):
        card = Card(self.page, self.page.locator(".ksil-widget").nth(number))
        card.wait_past(0)
        card.root.scroll_into_view_if_needed()
        return card


class Card:
    """One widget's view in a page."""

    def __init__(self, page, root):
        self.page, self.root = page, root
        self.find = root.locator

    @property
    def drawn(self):
        return int(self.root.get_attribute("data-drawn"))

    def wait_past(self, drawn):
        self.page.wait_for_function(
            "([root, drawn]) => root.dataset.drawn > drawn", arg=[self.root.element_handle(), drawn]
        )

    @contextmanager
    def redrawing(self):
        before = self.drawn
        yield
        self.wait_past(before)

    def finished(self):
        """Wait for the final result, not a preview."""
        expect(self.root).to_have_attribute("aria-busy", "false", timeout=PATIENCE)
        return self

    def record(self, selector):
        """Give a function that lists every text that an element has had since now."""
        texts = self.find(selector).evaluate_handle(RECORD)
        return texts.json_value

    def control(self, name):
        return self.find(f'[name="{name}"]')

    def button(self, name):
        return self.root.get_by_role("button", name=name, exact=True)

    def score(self, name):
        return self.find(f'[data-score~="{name}"] .ksil-score-value')

    def at(self, locator, x, y):
        """Give the window position at shares of an element's box."""
        locator.scroll_into_view_if_needed()
        box = locator.bounding_box()
        return box["x"] + x * box["width"], box["y"] + y * box["height"]

    def drag(self, locator, *shares):
        self.drag_through([self.at(locator, *share) for share in shares])

    def drag_through(self, places):
        self.page.mouse.move(*places[0])
        self.page.mouse.down()
        for place in places[1:]:
            self.page.mouse.move(*place, steps=4)
        self.page.mouse.up()

    def slide(self, name, share):
        """Click on a slider's track."""
        self.page.mouse.click(*self.at(self.control(name), share, 0.5))


class Server:
    def __init__(self, url, token, folder):
        self.url, self.token, self.folder = url, token, folder

    def request(self, path, method="GET"):
        headers = {"Authorization": f"token {self.token}"}
        request = urllib.request.Request(self.url + path, headers=headers, method=method)
        return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).read()

    def stop_kernel(self, path):
        for session in json.loads(self.request("/api/sessions")):
            if session["path"] == path:
                self.request(f"/api/sessions/{session['id']}", "DELETE")


@contextmanager
def serve(command, python=sys.executable, patience=PATIENCE, settings=None):
    """Run ``command(port, token, folder)`` on the loopback address, in temporary directories."""
    with tempfile.TemporaryDirectory() as temporary, socket.socket() as probe:
        home, token = Path(temporary), secrets.token_hex(16)
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        for name, values in {**SETTINGS, **(settings or {})}.items():
            path = home / "settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(values))
        (folder := home / "work").mkdir()
        directories = {
            "JUPYTERLAB_SETTINGS_DIR": "settings",
            "JUPYTERLAB_WORKSPACES_DIR": "workspaces",
            "JUPYTER_CONFIG_DIR": "config",
            "JUPYTER_DATA_DIR": "data",
            "IPYTHONDIR": "ipython",
            "XDG_CONFIG_HOME": "xdg",
            "XDG_STATE_HOME": "state",
        }
        environment = {
            **{name: value for name, value in os.environ.items() if name != "MPLBACKEND"},
            **{name: str(home / directory) for name, directory in directories.items()},
            "PATH": f"{Path(python).parent}{os.pathsep}{os.environ['PATH']}",
        }
        with (home / "log").open("w") as log:
            arguments = [str(part) for part in command(port, token, folder)]
            process = subprocess.Popen(
                arguments, env=environment, cwd=folder, stdout=log, stderr=log
            )
        try:
            eventually(lambda: _is_listening(port, process, home / "log"), "no server", patience)
            yield Server(f"http://127.0.0.1:{port}", token, folder)
        finally:
            process.terminate()
            process.wait(30)


def _is_listening(port, process, log):
    assert process.poll() is None, f"The server stopped:\n{log.read_text()}"
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def jupyter_flags(port, token):
    return [
        *("--ip=127.0.0.1", f"--port={port}", f"--IdentityProvider.token={token}"),
        "--LabApp.expose_app_in_browser=True",
        "--JupyterNotebookApp.expose_app_in_browser=True",
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]


def jupyter(app="jupyterlab", python=sys.executable, settings=None):
    """Serve JupyterLab, or with ``app="notebook"`` Jupyter Notebook."""

    def command(port, token, folder):
        return [python, "-m", app, "--no-browser", "--allow-root", *jupyter_flags(port, token)]

    return serve(command, python, settings=settings)


class Notebook(Tab):
    """A notebook of the given cells, open in a real front end on a real kernel."""

    def __init__(self, browser, server, *cells, route="lab", **options):
        super().__init__(browser, **options)
        self.server, name = server, secrets.token_hex(4)
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        document = nbformat.v4.new_notebook(
            cells=[nbformat.v4.new_code_cell(cell) for cell in cells], metadata=kernel
        )
        self.path = f"{name}.ipynb"
        nbformat.write(document, server.folder / self.path)
        place = f"lab/workspaces/{name}/tree" if route == "lab" else route
        self.page.goto(f"{server.url}/{place}/{name}.ipynb?token={server.token}")
        self.page.wait_for_function(KERNEL_READY)
        if route == "lab":
            self.page.evaluate("jupyterapp.shell.collapseLeft()")
        self.command("notebook:run-all-cells")

    def start_over(self, *cells):
        """Run other cells in the same page and kernel, which is far quicker than opening anew."""
        self.run("import ipywidgets; ipywidgets.Widget.close_all(); get_ipython().reset(False)")
        self.page.evaluate(REPLACE_CELLS, cells)
        expect(self.page.locator(".ksil-widget")).to_have_count(0)
        self.command("notebook:run-all-cells")

    def rested(self, name):
        """Wait until a widget has nothing left to do, its saved picture included."""
        self.until(f"{name}._status['next'] == ''")

    def command(self, name, **arguments):
        self.page.evaluate(
            "async ([name, args]) => { await jupyterapp.commands.execute(name, args); }",
            [name, arguments],
        )

    def run(self, code):
        return self.page.evaluate(EXECUTE, code)

    def value(self, expression):
        return json.loads(self.run(f"import json; print(json.dumps({expression}))"))

    def until(self, condition):
        """Wait for something to hold in Python, which hears of the page a moment later."""
        eventually(lambda: self.value(f"bool({condition})"), f"never held: {condition}")

    def theme(self, name):
        self.command("apputils:change-theme", theme=f"JupyterLab {name}")
        expect(self.page.locator("body")).to_have_attribute(
            "data-jp-theme-name", f"JupyterLab {name}"
        )
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)

    def reload(self):
        self.command("docmanager:save")
        self.page.reload()
        self.page.wait_for_function(KERNEL_READY)

    def close(self):
        super().close()
        self.server.stop_kernel(self.path)

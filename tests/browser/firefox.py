"""Drive the system's own Firefox, which Playwright cannot, over WebDriver BiDi."""

import json
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from websockets.sync.client import connect

from tests.browser.driver import PATIENCE, eventually

# Firefox would otherwise call home as it starts.
PREFERENCES = 'user_pref("network.dns.disabled", true); user_pref("network.proxy.type", 0);'


class Firefox:
    """One tab, which records its errors and every request that is not for a file or a blob."""

    def __init__(self, socket):
        self.socket, self.errors, self.outside = socket, [], []
        self.call("session.new", capabilities={})
        self.context = self.call("browsingContext.create", type="tab")["context"]
        events = ["log.entryAdded", "network.beforeRequestSent"]
        self.call("session.subscribe", events=events, contexts=[self.context])

    def call(self, method, **params):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        while (message := json.loads(self.socket.recv(PATIENCE / 1000)))["type"] == "event":
            event = message["params"]
            if event.get("level") == "error":
                self.errors.append(event["text"])
            elif "request" in event and event["request"]["url"].startswith(("http", "ws")):
                self.outside.append(event["request"]["url"])
        assert message["type"] == "success", message
        return message["result"]

    def open(self, path):
        self.call(
            "browsingContext.navigate", context=self.context, url=path.as_uri(), wait="complete"
        )
        eventually(lambda: self.value("document.querySelector('.ksil-widget')?.dataset.drawn > 0"))

    def value(self, expression):
        found = self.call(
            "script.evaluate",
            expression=f"JSON.stringify({expression}) ?? 'null'",
            target={"context": self.context},
            awaitPromise=False,
        )
        assert found["type"] == "success", found
        return json.loads(found["result"]["value"])

    def text(self, selector):
        return self.value(f"document.querySelector({json.dumps(selector)})?.textContent") or ""

    def click(self, selector, x=0.5, y=0.5):
        element = f"document.querySelector({json.dumps(selector)})"
        box = self.value(f"({element}.scrollIntoView(), {element}.getBoundingClientRect())")
        place = {"x": round(box["x"] + x * box["width"]), "y": round(box["y"] + y * box["height"])}
        steps = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        mouse = {
            "type": "pointer",
            "id": "mouse",
            "actions": [{"type": "pointerMove", **place}, *steps],
        }
        self.call("input.performActions", context=self.context, actions=[mouse])


@contextmanager
def firefox():
    """Use the Firefox that FIREFOX names, or the one on PATH. With neither, this raises."""
    found = os.environ.get("FIREFOX") or shutil.which("firefox-esr") or shutil.which("firefox")
    assert found, "Install Firefox, or name it in FIREFOX."
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        (Path(profile) / "user.js").write_text(PREFERENCES)
        flags = ["--headless", "--no-remote", "--remote-debugging-port=0", "--profile", profile]
        process = subprocess.Popen(
            [found, *flags], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        try:
            server = Path(profile) / "WebDriverBiDiServer.json"
            port = json.loads(eventually(lambda: server.exists() and server.read_text()))["ws_port"]
            with connect(f"ws://127.0.0.1:{port}/session", proxy=None, max_size=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()
            process.wait(30)

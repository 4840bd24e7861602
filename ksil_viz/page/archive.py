"""Pack a widget's data and its JavaScript into one self-contained HTML file."""

import base64
import hashlib
import html
import json
import zlib
from typing import Any

from ksil_viz.page import modules

MAX_BYTES = 50 * 2**20
# The page may load nothing from the network.
POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' blob:; style-src 'unsafe-inline'; "
    "img-src data: blob:"
)


def too_large(what: str) -> ValueError:
    """Return the error for a page that is past a limit."""
    return ValueError(
        f"The page would hold {what}. Shrink the grid: pass fewer values or settings, such as "
        "grid={'n_clusters': [2, 3, 4]}, or grid={} for the current result alone."
    )


class Archive:
    """A compressed stream of blobs, each stored once. ``standalone.js`` reads it."""

    def __init__(self) -> None:
        self._numbers: dict[bytes, int] = {}
        self._deflate = zlib.compressobj(6)
        self._chunks: list[bytes] = []
        self._size = 0

    def add(self, value: Any) -> int:
        """Store a value as JSON, with its arrays as separate blobs, and return its index."""
        text = json.dumps(value, default=self._store, allow_nan=False, separators=(",", ":"))
        return self._store(text.encode())

    def _store(self, data: bytes) -> int:
        key = hashlib.blake2b(data).digest()
        if key not in self._numbers:
            self._numbers[key] = len(self._numbers)
            self._chunks.append(self._deflate.compress(len(data).to_bytes(4, "little") + data))
            self._size += len(self._chunks[-1]) * 4 // 3  # as base64
            if self._size > MAX_BYTES:
                raise too_large(f"more than {MAX_BYTES // 2**20} MB")
        return self._numbers[key]

    def document(self, title: str, widget_module: str, manifest: dict[str, Any]) -> str:
        """Return the HTML. Users' text stays in the base64 stream, so it is never markup."""
        number = self.add(manifest)
        stream = base64.b64encode(b"".join([*self._chunks, self._deflate.flush()])).decode()
        arguments = [widget_module, number, stream]
        call = json.dumps(arguments).replace("<", "\\u003c")
        return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<link rel="icon" href="data:,">
<title>{html.escape(title)}</title>
<style>{modules.stylesheet()}</style>
</head>
<body class="ksil-page">
<script type="module">
{modules.source("standalone.js")}
await open(...{call});
</script>
</body>
</html>
"""

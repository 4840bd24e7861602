"""Turn the front end's plain ES modules into the one module that anywidget loads."""

import hashlib
import json
import posixpath
import re
from functools import cache
from pathlib import Path

FRONTEND = Path(__file__).parents[1] / "frontend"
IMPORT = re.compile(r'^((?:import|\}) [^"\n]*")(\.[^"\n]+)(";)$', re.MULTILINE)


def source(path: str) -> str:
    """Read a front-end file."""
    return (FRONTEND / path).read_text(encoding="utf-8")


@cache
def linked(entry: str) -> str:
    """Give a module whose default export is a widget's, with all its imports inside it."""
    ordered: dict[str, str] = {}

    def visit(path: str) -> None:
        def resolve(match: re.Match[str]) -> str:
            target = posixpath.normpath(posixpath.join(posixpath.dirname(path), match[2]))
            if target not in ordered:
                visit(target)
            return f"{match[1]}ksil:{target}{match[3]}"

        ordered[path] = IMPORT.sub(resolve, source(path))

    visit(f"widgets/{entry}.js")
    text = json.dumps(list(ordered.items()))
    digest = hashlib.blake2b(text.encode(), digest_size=8).hexdigest()
    return f"{source('link.js')}\nexport default lazily({digest!r}, {json.dumps(text)});"


@cache
def stylesheet() -> str:
    """Give all the CSS."""
    return "\n".join(
        source(f"styles/{name}.css")
        for name in ("card", "panels", "controls", "plots", "tables", "clusters", "report", "phone")
    )

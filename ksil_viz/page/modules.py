"""Turn the front end's plain ES modules into the one module that anywidget loads."""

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
    """Give a module whose default export is ``entry``'s, with all its imports inside it."""
    ordered: dict[str, str] = {}

    def visit(path: str) -> None:
        def resolve(match: re.Match[str]) -> str:
            target = posixpath.normpath(posixpath.join(posixpath.dirname(path), match[2]))
            if target not in ordered:
                visit(target)
            return f"{match[1]}ksil:{target}{match[3]}"

        ordered[path] = IMPORT.sub(resolve, source(path))

    visit(entry)
    return f"{source('link.js')}\nexport default await link({json.dumps(list(ordered.items()))});"


@cache
def stylesheet() -> str:
    """Give all the CSS."""
    return "\n".join(
        source(f"styles/{name}.css") for name in ("card", "controls", "plots", "tables")
    )

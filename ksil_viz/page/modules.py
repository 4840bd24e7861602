"""Bundle the front end's plain ES modules into the one module that anywidget loads."""

import hashlib
import json
import re
from functools import cache
from pathlib import Path

from ksil_viz.engine.card import Card

FRONTEND = Path(__file__).resolve().parents[1] / "frontend"
PACKAGE = "ksil-viz/"  # the prefix by which a third-party module imports from FRONTEND
# The style sheets, in cascade order.
STYLES = "card panels controls plots tables columns clusters changes lesson report phone"
IMPORT = re.compile(rf'^((?:import|\}}) [^"\n]*")((?:\.|{PACKAGE})[^"\n]+)(";)$', re.MULTILINE)


def source(path: str | Path) -> str:
    """Read a front-end file."""
    return (FRONTEND / path).read_text(encoding="utf-8")


def bundle(card: Card) -> str:
    """Return a module whose default export is a card's widget, with all its imports inside it."""
    panels = (each.panel for each in card.addons if each.panel)
    return _bundle("card/widget.js", card.layout, *panels)


def bundle_report() -> str:
    """Return the bundled module for a report that has no widget."""
    return _bundle("card/report.js")


@cache
def _bundle(shell: str, *roots: Path) -> str:
    """Bundle some modules with all that they import, each import rewritten to a number."""
    numbers: dict[Path, int] = {}  # no path goes into a page
    sources: list[str] = []

    def number(path: Path) -> int:
        def resolve(match: re.Match[str]) -> str:
            folder = FRONTEND if match[2].startswith(PACKAGE) else path.parent
            return f"{match[1]}ksil:{number(folder / match[2].removeprefix(PACKAGE))}{match[3]}"

        if (path := path.resolve()) not in numbers:
            text = IMPORT.sub(resolve, source(path))
            numbers[path] = len(sources)
            sources.append(text)
        return numbers[path]

    names = [f"part{at}" for at in range(len(roots))]
    lines = [
        f'import {n} from "ksil:{number(root)}";' for n, root in zip(names, roots, strict=True)
    ]
    lines.append(f'import {{ widget }} from "ksil:{number(FRONTEND / shell)}";')
    lines.append(f"export default widget({', '.join(names)});")
    text = json.dumps([*sources, "\n".join(lines)])
    digest = hashlib.blake2b(text.encode(), digest_size=8).hexdigest()
    return f"{source('link.js')}\nexport default lazily({digest!r}, {json.dumps(text)});"


@cache
def stylesheet() -> str:
    """Return all the CSS."""
    return "\n".join(source(f"styles/{name}.css") for name in STYLES.split())

"""Python and the page agree on what crosses between them."""

import re
import types

from sklearn.cluster import KMeans

import ksil_viz as viz
from ksil_core import candidates
from ksil_viz.page import modules, payloads
from ksil_viz.page.actions import ACTIONS
from scripts import page_types
from tests import oracles
from tests.viz import page_side

IN_PAGE = {
    name: dict(reversed(pair) for pair in re.findall(r"@property \{(.*)\} \[?(\w+)", body))
    for name, body in re.findall(
        r"@typedef \{object\} (\w+)(.*?)\*/", modules.source("lib/types.js"), re.S
    )
}
KINDS = {
    "string": str,
    "number": int | float,
    "boolean": bool,
    "null": types.NoneType,
}


def check(value, written, place):
    """Check a value against its type as the page has it."""
    if (arrays := re.findall(r"(\w+)Array", written)) and value is not None:
        assert value["dtype"] in [name.lower() for name in arrays], place
    elif written.endswith(" | null"):
        if value is not None:
            check(value, written.removesuffix(" | null"), place)
    elif written in IN_PAGE:
        assert set(value) == set(IN_PAGE[written]), place
        for name, each in value.items():
            check(each, IN_PAGE[written][name], f"{place}.{name}")
    elif written.endswith("[]"):
        for each in value:
            check(each, written[:-2].strip("()"), place)
    elif inner := re.fullmatch(r"Record<string, (.*)>", written):
        for each in value.values():
            check(each, inner[1], place)
    elif written in KINDS:
        assert isinstance(value, KINDS[written]), place


def test_the_pages_types_are_current():
    assert page_types.PATH.read_text("utf-8") == page_types.source(), "run `make types`"


def test_the_page_sends_only_actions_that_python_has_and_another_is_refused():
    sources = "".join(path.read_text("utf-8") for path in modules.FRONTEND.glob("*/*.js"))
    parts = (*viz.KSilExplorer.card.parts, *viz.TrajectoryPlayer.card.parts)
    known = {*ACTIONS, *(name for part in parts for name in part.actions)}
    assert {"name", "restore"} < set(re.findall(r'action: "(\w+)"', sources)) <= known
    explorer = viz.KSilExplorer(oracles.blobs(40)[0])
    page_side.send(explorer, "search")
    assert ("no action" in explorer.error, explorer.sensitivity) == (True, 2)


def test_real_payloads_have_the_pages_types():
    table, sweep = oracles.customers(200)[0], candidates(KMeans(), n_clusters=[1, 2, 3])
    for widget in [
        viz.KSilExplorer(table, x="spend", color_by="channel", names={0: "A"}, excluded=[1]),
        viz.TrajectoryPlayer(table),
        viz.KSelector(table, k_values=[2, 3], num_samples=2),
        viz.SilhouetteInspector(table, sweep, compare="channel"),
        viz.MicroMacroLesson(),
    ]:
        page_side.rest(widget)
        kinds = {
            name: page_types.written(make.__annotations__["return"], {})
            for name, make, _ in payloads.by_name(widget.card).values()
        }
        for name, written in {**kinds, "shell": "Shell", "status": "Status"}.items():
            check(getattr(widget, f"_{name}"), written, name)

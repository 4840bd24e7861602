"""Python and the page agree on what crosses between them."""

import re
import types
import typing

import pytest
from sklearn.cluster import KMeans

import ksil_viz as viz
from ksil_core import candidates
from ksil_viz.page import messages, modules
from ksil_viz.widgets.actions import ACTIONS
from tests import oracles
from tests.viz import page_side

DECLARED = {name: each for name, each in vars(messages).items() if typing.is_typeddict(each)}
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


@pytest.mark.parametrize("name", sorted(set(DECLARED) - {"Packed"}))
def test_both_sides_declare_the_same_names(name):
    assert set(typing.get_type_hints(DECLARED[name])) == set(IN_PAGE[name])


def test_every_action_is_declared_on_both_sides_and_another_is_refused():
    declared = typing.get_args(typing.get_type_hints(messages.Message)["action"])
    assert list(declared) == list(ACTIONS) == re.findall(r"\w+", IN_PAGE["Message"]["action"])
    explorer = viz.KSilExplorer(oracles.blobs(40)[0])
    page_side.send(explorer, "search")
    assert ("no action" in explorer.error, explorer.sensitivity) == (True, 2)


def test_real_payloads_have_the_pages_types():
    table, sweep = oracles.customers(200)[0], candidates(KMeans(), n_clusters=[1, 2, 3])
    for widget, result, extras in [
        (
            viz.KSilExplorer(table, x="spend", color_by="channel", names={0: "A"}),
            "RunResult",
            "Curves",
        ),
        (viz.TrajectoryPlayer(table), "RaceResult", "any"),
        (viz.KSelector(table, k_values=[2, 3], num_samples=2), "SelectorResult", "Sweep"),
        (viz.SilhouetteInspector(table, sweep, compare="channel"), "Diagnosis", "Standings"),
        (viz.MicroMacroLesson(), "LessonResult", "LessonExtras"),
    ]:
        page_side.rest(widget)
        names = {
            name: name.strip("_").title()
            for name in ("_shell", "_scene", "_account", "_shading", "_marked", "_about", "_status")
        }
        for trait, written in {**names, "_result": result, "_extras": extras}.items():
            check(getattr(widget, trait), written, trait)

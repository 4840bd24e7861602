"""The add-on for the Refit button of a clustering loaded from a file, and its warnings."""

from typing import Any, TypedDict

from ksil_core.saving.refitting import lost_clusters
from ksil_viz.clusterers.saved_centers import refit_of, refit_settings
from ksil_viz.engine.parts import AddOn, Payload
from ksil_viz.engine.result import Result, View
from ksil_viz.engine.session import Session
from ksil_viz.page.modules import FRONTEND


class Refit(TypedDict):
    """What a reopened card shows: "saved" centres, a "refit" from them, or a "new" fit."""

    shows: str
    warnings: list[str]


def refit(session: Session, _: Any = None) -> None:
    """Refit from the saved centres. A name follows its rows, or its label if they scatter."""
    before = session.finish()
    if "saved" not in before.settings:
        raise ValueError("Only a saved clustering can be refitted. Pass model=load(path).")
    names = (before.model if before.settings.is_saved else before.settings.saved).names
    session.change(refit_settings(before.settings), "Refit")
    if session.error:
        return
    after = session.finish()
    followed, present = dict(after.settings.names), after.found.answer.names
    lost = {k: v for k, v in names.items() if k in present and v not in followed.values()}
    if lost.keys() - followed.keys():
        session.change({"names": lost | followed})


def _payload(result: Result, _: View) -> Refit | None:
    if "saved" not in result.settings:
        return None
    if pair := refit_of(result):
        return {"shows": "refit", "warnings": list(lost_clusters(*pair)) if result.final else []}
    return {"shows": "saved" if result.settings.is_saved else "new", "warnings": []}


REFIT = AddOn(
    name="refit",
    payloads=(Payload("refit", _payload, ("clustering", "final")),),
    actions={"refit": refit},
    panel=FRONTEND / "panels/refit.js",
)

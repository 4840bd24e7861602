"""The data for the browser ("payloads") that every widget has, and when to send each again."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from ksil_viz.codegen import to_code
from ksil_viz.engine.card import Card
from ksil_viz.engine.parts import Payload
from ksil_viz.engine.result import Result, View
from ksil_viz.engine.settings import Setting, Values, thawed
from ksil_viz.geometry import palette
from ksil_viz.page import messages, rows
from ksil_viz.page.codec import plain

COLOURS = ("noise", "micro", "macro", "diverging", "sequential", "classes")


def _only_frames(result: Result, view: View) -> messages.OnlyFrames:
    return {"frames": rows.frames(result, view)}


def _marked(result: Result, view: View) -> messages.Marked:
    return rows.marked(result, view.selection)


def _about(card: Card, result: Result, _: View) -> messages.About:
    notes = [*result.found.notes, *card.source.notes(result)]
    if result.settings.exported:  # columns that are not shown stay out, by name too
        used = set(result.dataset.columns)
        notes = [note for note in notes if used.issuperset(note.columns)]
    return {
        "controls": {name: _control(each, result) for name, each in card.controls.items()},
        "notes": rows.notes(notes),
        "caption": card.caption(result),
        "code": to_code(card, result),
    }


def _control(setting: Setting, result: Result) -> messages.Control:
    control: Any = setting.control
    options = [[plain(value), label] for value, label in setting.options_for(result)]
    own = {"page_only": bool(setting.page_only), "presets": dict(setting.presets)}
    described: Any = asdict(control) | own | {"name": setting.name, "options": options}
    return described


IN_EVERY_CARD = (
    Payload("scene", rows.scene, ("scene",)),
    Payload("result", _only_frames, rows.FRAMES_NEED),
    Payload("marked", _marked, ("scene", "selection")),
    Payload("about", _about, ("card", "settings", "clustering")),
)


def by_name(card: Card) -> dict[str, Payload]:
    """Return a card's payloads by name. A later part's overrides an earlier one's."""
    own = (payload for part in card.parts for payload in part.payloads)
    return {payload.name: payload for payload in (*IN_EVERY_CARD, *own)}


def shell(card: Card, card_id: str) -> messages.Shell:
    """Return what the page needs of a card that never changes, such as its title."""
    return {
        "id": card_id,
        "title": card.title,
        "question": card.question,
        "shown": list(card.shown),
        "folded": [name for name in card.controls if name not in (*card.shown, *card.placed)],
        "payloads": list(by_name(card)),
        "palette": {name: getattr(palette, name.upper()) for name in COLOURS},
        "grid": None,
        "report": None,
    }


def traits(
    card: Card, result: Result, view: View, before: tuple[Result, View] | None = None
) -> Values:
    """Build the payloads as private traits: all, or those that may have changed from ``before``."""

    def is_stale(needs: tuple[str, ...]) -> bool:
        if before is None or not needs:
            return before is None or before[0] is not result or before[1].slots != view.slots
        return any(_value(name, result, view) is not _value(name, *before) for name in needs)

    return {
        f"_{name}": make(card, result, view) if "card" in needs else make(result, view)
        for name, make, needs in by_name(card).values()
        if is_stale(needs)
    }


def _value(name: str, result: Result, view: View) -> Any:
    holders = result.extras, vars(result), vars(view), result.settings
    return next((holder[name] for holder in holders if name in holder), None)


def to_page(value: Any) -> Any:
    """Encode a setting's value as JSON data for the browser."""
    return plain(thawed(value))


def from_page(card: Card, result: Result, values: Mapping[str, Any]) -> Values:
    """Undo `to_page`. A column's name may be a tuple or a date, which the page has as text."""
    real = {}
    for name, value in values.items():
        offered = card.settings[name].options_for(result) if name in card.settings else ()
        known = {plain(each): each for each, _ in offered}
        if isinstance(value, list):
            real[name] = [e if isinstance(e, list) else known.get(e, e) for e in value]
        else:
            real[name] = known.get(value, value)
    return real

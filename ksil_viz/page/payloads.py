"""All that the page shows, as functions of one result and the view."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

from ksil_viz.geometry import palette
from ksil_viz.page import classroom, curves, diagnosis, messages, portraits, rows, standings
from ksil_viz.page.codec import plain
from ksil_viz.study.names import groups_of
from ksil_viz.study.result import Result, View
from ksil_viz.study.runs import Race
from ksil_viz.study.setting import Setting, thawed
from ksil_viz.study.study import Study

Part = Callable[[Result, View], Any]


def shell(study: Study[Any], card_id: str) -> messages.Shell:
    """Give what never changes about a card."""
    named, colors = (
        (*study.shown, *study.placed),
        ("noise", "micro", "macro", "diverging", "sequential", "classes"),
    )
    return {
        "id": card_id,
        "title": study.title,
        "question": study.question,
        "shown": list(study.shown),
        "folded": [name for name in study.settings.controlled() if name not in named],
        "palette": {name: getattr(palette, name.upper()) for name in colors},
        "grid": None,
        "report": None,
    }


def parts(result: Result, view: View, before: tuple[Result, View] | None = None) -> dict[str, Any]:
    """Give the page's traits: all, or those that differ from what was shown ``before``."""
    clustering, extras = KINDS[result.study.entry]
    # Each part, with the things that it is made from.
    makers: dict[str, tuple[Part, Callable[[Result, View], tuple[Any, ...]]]] = {
        "_scene": (lambda r, _: rows.scene(r), lambda r, _: (r.scene,)),
        "_result": (clustering, lambda r, v: (r.clustering, r.scene, r.final, v.slots)),
        "_extras": (extras, lambda r, v: (r.extras, r.clustering, v.slots)),
        "_account": (
            lambda r, _: portraits.account(r),
            lambda r, _: (r.account, r.steadiness, r.clustering, r.scene),
        ),
        "_shading": (
            lambda r, _: portraits.shading(r),
            lambda r, _: (r.scene, portraits.shaded_by(r)),
        ),
        "_marked": (_marked, lambda r, v: (r.scene, v.selection)),
        "_about": (lambda r, _: about(r), lambda r, _: (r.settings, r.clustering)),
    }
    return {
        name: make(result, view)
        for name, (make, sources) in makers.items()
        if before is None or any(map(_differ, sources(result, view), sources(*before)))
    }


def _differ(now: Any, before: Any) -> bool:
    return now is not before and not (isinstance(now, str) and now == before)


def about(result: Result) -> messages.About:
    """Give the words around a result, and the controls with their present options."""
    declared = result.settings.declared()
    return {
        "controls": {
            name: _control(name, declared[name], result) for name in result.settings.controlled()
        },
        "notes": rows.notes((*portraits.lapsed(result), *result.notes)),
        "edits": portraits.edits(result),
        "caption": result.study.caption(result),
        "code": result.code,
    }


def to_page(value: Any) -> Any:
    """Give a setting's value as the page knows it."""
    return plain(thawed(value))


def from_page(values: Mapping[str, Any], result: Result) -> dict[str, Any]:
    """Undo `to_page`. A column's name may be a tuple or a date, which the page has as text."""
    declared, real = result.settings.declared(), {}
    for name, value in values.items():
        offered = declared[name].offered(result.study, result.settings) if name in declared else ()
        known = {plain(each): each for each, _ in offered}
        if isinstance(value, list):
            real[name] = [
                item if isinstance(item, list) else known.get(item, item) for item in value
            ]
        else:
            real[name] = known.get(value, value)
    return real


def _control(name: str, setting: Setting, result: Result) -> messages.Control:
    control: Any = asdict(setting.control)
    options = [
        [plain(value), label] for value, label in setting.offered(result.study, result.settings)
    ]
    return control | {"name": name, "options": options}


def _marked(result: Result, view: View) -> messages.Marked:
    return rows.marked(result.scene.input_rows, view.selection)


def _run(result: Result, view: View) -> messages.RunResult:
    # Merged clusters are fewer than k-means', so a gain over it would mean nothing.
    found, same = result.found, len(view.slots) == len(result.found.answer.names)
    kmeans = found.kmeans.answer if isinstance(found, Race) and same else None
    return {
        "frames": rows.frames(result.clustering, result.scene, view.slots),
        "alpha": result.settings.alpha,
        "baseline": {"micro": kmeans.micro, "macro": kmeans.macro} if kmeans else None,
    }


def _one_k(result: Result, view: View) -> messages.SelectorResult:
    frames = rows.frames(result.clustering, result.scene, view.slots)
    return {"frames": frames, "k": result.settings.n_clusters, "share": result.extras.share}


def _found_slots(result: Result, view: View) -> list[int]:
    """Give a colour to each cluster as it was before any merge."""
    return [view.slots[group] for group in groups_of(result.clustering)]


# For each study, its clustering's payload and its extras'.
KINDS: dict[str, tuple[Part, Part]] = {
    "explorer": (_run, lambda r, _: curves.k_curve(r.extras)),
    "player": (classroom.race, lambda r, _: {}),
    "selector": (_one_k, lambda r, v: curves.sweep(r.extras, r.settings, _found_slots(r, v))),
    "inspector": (
        lambda r, v: diagnosis.diagnosis(r, v.slots),
        lambda r, v: standings.standings(r, _found_slots(r, v)),
    ),
    "lesson": (classroom.lesson, lambda r, _: classroom.lesson_extras(r)),
}

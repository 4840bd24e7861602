"""The add-on that downloads the labels, the saved clustering or the report from the browser."""

from collections.abc import Callable
from typing import TypedDict

from ksil_core import SavedClustering
from ksil_core.data.sources import table_of
from ksil_core.saving.digest import has_digest
from ksil_core.saving.file_format import as_json
from ksil_core.saving.making import record_fit, summarise
from ksil_viz.addons.report import report_of
from ksil_viz.engine.caching import cached
from ksil_viz.engine.card import Card
from ksil_viz.engine.clustering import Clustering
from ksil_viz.engine.parts import AddOn, File, Payload
from ksil_viz.engine.result import Result, View
from ksil_viz.engine.session import Session
from ksil_viz.engine.settings import Pairs, Settings
from ksil_viz.page import export
from ksil_viz.page.messages import Message
from ksil_viz.page.modules import FRONTEND
from ksil_viz.page.rows import title_of
from ksil_viz.page.spreadsheet import csv_bytes


@cached("data", "names")
def _save_centers(found: Clustering, settings: Settings, recorded: Pairs) -> SavedClustering:
    names, source = dict(settings.names), settings.data.source
    return found.origin.saved(found, names=names, settings=dict(recorded), source=source)


@cached("data")
def _summarise(found: Clustering, settings: Settings, saved: SavedClustering) -> SavedClustering:
    return summarise(saved, settings.data.source, found.rows.whole.excluded)


def saved_of(card: Card, result: Result, summaries: bool = True) -> SavedClustering:
    """Make a `SavedClustering` of a result and its settings. ``summaries`` make it slower."""
    names = (name for name, each in card.controls.items() if not each.incidental)
    values = ((name, result.settings[name]) for name in names)
    scalars = (pair for pair in values if isinstance(pair[1], str | int | float))
    recorded = [("widget", card.name), *scalars]
    if (weights := result.settings.sample_weight) is not None:
        recorded.append(("sample_weight", weights if isinstance(weights, str) else True))
    saved = _save_centers(result.found, result.settings, Pairs(recorded))
    return _summarise(result.found, result.settings, saved) if summaries else saved


def saved_for_file(card: Card, result: Result) -> SavedClustering:
    """Add this table's excluded rows. One reopened on another table may keep its old ones."""
    saved, source = saved_of(card, result), result.settings.data.source
    excluded, is_new = result.found.rows.whole.excluded, not saved_of(card, result, False).summaries
    if excluded or is_new or has_digest(source, saved.preparation.columns, saved.digest):
        return record_fit(saved, source, excluded)
    return saved


def _labels(session: Session, _: Message) -> bytes:
    result = session.finish()
    return csv_bytes(result.labels.to_frame("cluster"), result.row_names)


def _clustering(session: Session, _: Message) -> bytes:
    return as_json(saved_for_file(session.card, session.finish())).encode()


def _report(session: Session, message: Message) -> bytes:
    result = session.finish()
    ticked = table_of(result.source).columns[message.get("values", {}).get("describe", [])]
    report = report_of(session, None, None, ticked.tolist())
    return export.page(session.card, result, None, session.view, report).encode()


class Describable(TypedDict):
    """The unclustered columns that a report can include: each one's position and title."""

    columns: list[list[int | str]]


def _describable(result: Result, _: View) -> Describable:
    reader = result.extras["reader"]
    known = {*result.dataset.columns, *result.settings.data.undescribed}
    names = enumerate(table_of(result.source) if reader and not result.settings.exported else [])
    return {
        "columns": [
            [at, title_of(result, e)] for at, e in names if e not in known and e in reader.readers
        ]
    }


FILES: dict[str, Callable[[Session, Message], bytes]] = {
    "labels.csv": _labels,
    "clustering.json": _clustering,
    "report.html": _report,
}


def _download(session: Session, message: Message) -> File:
    session.error = ""
    return File(message["text"], FILES[message["text"]](session, message))


DOWNLOADS = AddOn(
    name="downloads",
    actions={"download": _download},
    payloads=(Payload("describable", _describable, ("reader", "plan")),),
    panel=FRONTEND / "panels/downloads.js",
)

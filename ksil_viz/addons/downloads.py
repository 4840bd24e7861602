"""The labels, the saved clustering and the report, as files that the page hands to the person."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from ksil_core import SavedClustering
from ksil_viz.engine.caching import cached
from ksil_viz.engine.card import Card
from ksil_viz.engine.clustering import Clustering
from ksil_viz.engine.parts import AddOn, File
from ksil_viz.engine.result import Result
from ksil_viz.engine.session import Session
from ksil_viz.engine.settings import Pairs, Settings
from ksil_viz.page import export
from ksil_viz.page.messages import Message
from ksil_viz.page.modules import FRONTEND
from ksil_viz.page.report import head_of
from ksil_viz.page.spreadsheet import csv_bytes


@cached("data", "names")
def _saved(found: Clustering, settings: Settings, stated: Pairs) -> SavedClustering:
    names, source = dict(settings.names), settings.data.source
    return found.origin.saved(found, names=names, settings=dict(stated), source=source)


def saved_of(card: Card, result: Result) -> SavedClustering:
    """Keep a result as centres, with the settings that made it."""
    values = (
        (name, result.settings[name]) for name, each in card.controls.items() if not each.incidental
    )
    plain = (pair for pair in values if isinstance(pair[1], str | int | float))
    return _saved(result.found, result.settings, Pairs([("widget", card.name), *plain]))


def _labels(session: Session) -> bytes:
    result = session.finish()
    return csv_bytes(result.labels.to_frame("cluster"), result.row_names)


def _clustering(session: Session) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        return saved_of(session.card, session.finish()).save(Path(folder) / "file").read_bytes()


def _report(session: Session) -> bytes:
    result = session.finish()
    return export.page(session.card, result, {}, session.view, head_of(result)).encode()


FILES: dict[str, Callable[[Session], bytes]] = {
    "labels.csv": _labels,
    "clustering.json": _clustering,
    "report.html": _report,
}


def _download(session: Session, message: Message) -> File:
    session.error = ""
    return File(message["text"], FILES[message["text"]](session))


DOWNLOADS = AddOn(
    name="downloads", actions={"download": _download}, panel=FRONTEND / "panels/downloads.js"
)

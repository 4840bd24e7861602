"""Every column's mean in every cluster, as a heat table."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypedDict

import numpy as np
import pandas as pd

from ksil_core.arrays import scatter_into
from ksil_core.data.sources import table_of
from ksil_core.describing import profiles as core
from ksil_core.describing.measures import Measures, Reading, measures_of, reading_of
from ksil_core.parallel import Workers
from ksil_core.saving.refitting import moves_of
from ksil_core.scoring.given_labels import copies_of
from ksil_core.steps import Steps
from ksil_viz.clusterers.saved_centers import refit_of
from ksil_viz.engine.clustering import Clustering
from ksil_viz.engine.parts import AddOn, Payload
from ksil_viz.engine.result import FEW_ROWS, Result, View, hovered_columns, may_quote
from ksil_viz.engine.rows import Rows, plan_of
from ksil_viz.engine.settings import Settings
from ksil_viz.page.modules import FRONTEND
from ksil_viz.page.rows import title_of
from ksil_viz.page.spreadsheet import as_csv

MOST_LINES, MOST_CELLS = 300, 20_000


class ProfileLine(TypedDict):
    """A column or a level, with a text for each cluster and for all rows."""

    column: str
    level: str | None
    ranks: str  # of a worded scale, from the lowest to the highest
    steps: str
    clustered: bool
    far: bool  # whether some values lie far out
    texts: list[str]
    tints: list[float]
    moves: list[str]  # after a refit, each cluster's centre before and after, if those differ


class Profile(TypedDict):
    """The most telling lines of ``total``, and the same for pasting into a spreadsheet."""

    lines: list[ProfileLine]
    total: int
    pasted: str


def _read(rows: Rows, settings: Settings, _: Workers) -> Steps[Reading]:
    fitted = rows.dataset.preparation.readers
    return reading_of(settings.data.source, plan_of(rows, settings), fitted)


def _measure(rows: Rows, reading: Reading, settings: Settings, _: Workers) -> Steps[Measures]:
    dataset = rows.dataset
    only = [*dataset.columns, *hovered_columns(dataset, settings)] if settings.exported else None
    return measures_of(settings.data.source, reading, only)


def _average(
    measures: Measures, found: Clustering, merged: Clustering, settings: Settings, _: Workers
) -> Steps[core.Profile]:
    dataset, answer, data = found.rows.whole, merged.answer, settings.data
    skipped = [*data.undescribed, *copies_of(found.labels, table_of(data.source))]
    if answer.metric == "precomputed":  # then the clustered columns are distances
        measures, skipped = replace(measures, matrix=None), [*skipped, *dataset.columns]
    codes = scatter_into(answer.codes.astype(np.intp), dataset.positions, data.source.shape[0], -1)
    return core.profile_of(measures, codes, len(answer.names), set(skipped))


def _shown(result: Result, whole: core.Profile) -> core.Profile:
    """A page holds no row's own values in the columns that ``hover`` leaves out."""
    most = min(MOST_LINES, MOST_CELLS // whole.means.shape[1])
    own = core.Profile(**{name: part[:most] for name, part in vars(whole).items()})
    is_hidden = np.array([not may_quote(result.settings, line.column) for line in own.lines], bool)
    means = np.where((own.known < FEW_ROWS) & is_hidden[:, None], np.nan, own.means)
    return replace(own, means=means)


def _moves(result: Result, own: core.Profile) -> Iterator[list[str]]:
    pair, names = refit_of(result), list(map(str, result.clustering.answer.names))
    both = [e.rename(columns=str).reindex(columns=names) for e in moves_of(*pair)] if pair else []
    for line, means in zip(own.lines, own.means, strict=True):
        centers = [each.loc[[line.name]].to_numpy()[0] for each in both if line.name in each.index]
        # A centre would give away a mean that is hidden.
        texts = core.written(line, np.ravel([e + 0 * means[:-1] for e in centers]))
        pairs = zip(texts, texts[len(names) :], strict=False)
        yield [f"{before} → {after}" if before != after else "" for before, after in pairs]


def _payload(result: Result, view: View) -> Profile | None:
    if (whole := result.extras["profile"]) is None:
        return None
    own, dataset = _shown(result, whole), result.dataset
    clustered = set(dataset.columns)
    far = {name for note in dataset.record if note.kind == "far" for name in note.columns}
    table = own.to_frame(pd.Index(result.clustering.answer.names))
    sizes = result.clustering.answer.sizes
    table = pd.concat([pd.DataFrame([[*sizes, sizes.sum()]], ["rows"], table.columns), table])
    return {
        "lines": [
            {
                "column": line.name if line.unit else title_of(result, line.column),
                "level": line.level,
                "ranks": "–".join(f"{rank:g}" for rank, _ in line.scale),
                "steps": " to ".join(word for _, word in line.scale),
                "clustered": line.column in clustered,
                "far": line.column in far,
                "texts": core.written(line, means),
                "tints": tints.round(2).tolist(),
                "moves": moves,
            }
            for line, means, tints, moves in zip(
                own.lines, own.means, own.tints, _moves(result, own), strict=True
            )
        ],
        "total": len(whole.lines),
        "pasted": as_csv(
            table.iloc[:, [*np.argsort(view.slots), -1]].rename_axis(""), "\t", "%.7g"
        ),
    }


READING = AddOn(name="reading", compute=_read, needs=("rows",), reads=("data", "plan"))
MEASURES = AddOn(
    name="measures",
    compute=_measure,
    needs=("rows", "reading"),
    reads=("data", "hover", "exported"),
)
PROFILE = AddOn(
    name="profile",
    compute=_average,
    needs=("measures", "found", "merged"),
    reads=("data",),
    payloads=(Payload("profile", _payload, ("profile", "clustering", "slots")),),
    panel=FRONTEND / "panels/profile.js",
)

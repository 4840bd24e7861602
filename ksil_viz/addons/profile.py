"""The add-ons for the profile: a heat map of every column's mean in every cluster."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypedDict

import numpy as np
import pandas as pd

from ksil_core.arrays import Array, scatter_into
from ksil_core.data.columns.reader import Line
from ksil_core.data.sources import table_of
from ksil_core.describing import profiles as core
from ksil_core.describing.variables import TableReader, Variables, table_reader
from ksil_core.parallel import Workers
from ksil_core.saving.refitting import raw_centers
from ksil_core.scoring.given_labels import copies_of
from ksil_core.steps import Steps
from ksil_viz.clusterers.saved_centers import refit_of
from ksil_viz.engine.clustering import Clustering
from ksil_viz.engine.parts import AddOn, Payload
from ksil_viz.engine.result import FEW_ROWS, Result, View, may_quote, page_columns
from ksil_viz.engine.rows import Rows, plan_of
from ksil_viz.engine.settings import Control, Setting, Settings
from ksil_viz.page.modules import FRONTEND
from ksil_viz.page.rows import title_of
from ksil_viz.page.spreadsheet import as_csv

MOST_LINES, MOST_CELLS = 300, 20_000
STATISTIC = Setting(
    "statistic",
    "mean",
    'What the profile gives: "mean", "median", or "total" for shares of each column\'s sum.',
    Control("select", "Show", "What the profile gives of each column"),
    options=list(zip(core.STATISTICS, ("Means", "Medians", "Shares of the total"), strict=True)),
    incidental=True,
)
SCALE_LINES = Setting(
    "scales",
    "mean",
    'How the profile gives a scale: by its "mean", its "top two" steps, or all its "steps".',
    Control("select", "Scales", "How the profile gives a scale"),
    options=list(zip(core.SCALES, ("As one figure", "Top two steps", "Every step"), strict=True)),
    incidental=True,
)


class ProfileLine(TypedDict):
    """A column or a level, with a text for each cluster and for all rows."""

    column: str
    level: str | None
    stem: str | None  # the common prefix of its battery (questions on one scale), if any
    steps: str  # the lowest and highest answer of a scale in words
    clustered: bool
    far: bool  # whether it has outliers
    texts: list[str]
    tints: list[float]  # the colour of each cell, from -1 to 1
    marks: list[int]  # 1 or -1 where a cluster is above or below the rest beyond chance
    bases: list[int]  # how many rows have a value
    moves: list[str]  # after a refit, each cluster's centre before and after, if those differ


class Profile(TypedDict):
    """The strongest of ``total`` lines. ``pasted`` has them tab-separated, for a spreadsheet."""

    lines: list[ProfileLine]
    total: int
    rows: int
    statistic: str
    scales: str
    pasted: str


def _fit_readers(rows: Rows, settings: Settings, _: Workers) -> Steps[TableReader]:
    return table_reader(settings.data.source, plan_of(rows, settings), rows.dataset)


def _read(rows: Rows, reader: TableReader, settings: Settings, _: Workers) -> Steps[Variables]:
    return reader.select_columns(page_columns(rows.dataset, settings)).read()


def _profile(
    variables: Variables, found: Clustering, merged: Clustering, settings: Settings, _: Workers
) -> Steps[core.Profile]:
    dataset, answer, data = found.rows.whole, merged.answer, settings.data
    skipped = {*data.undescribed, *copies_of(found.labels, table_of(data.source))}
    if answer.metric == "precomputed":  # then the clustered columns are distances
        variables = replace(variables, matrix=None, matrix_columns=())
        skipped |= set(dataset.columns)
    kept = [each for each in variables.of_table if each.reader.column not in skipped]
    codes = scatter_into(answer.codes.astype(np.intp), dataset.positions, data.source.shape[0], -1)
    variables, choices = replace(variables, of_table=kept), (settings.statistic, settings.scales)
    return core.profile_of(variables, codes, len(answer.names), dataset.columns, *choices)


def _redact(result: Result, whole: core.Profile) -> tuple[core.Profile, Array]:
    """Truncate, and hide values of too few rows for privacy. Also mark those now upper bounds."""
    most = min(MOST_LINES, MOST_CELLS // whole.means.shape[1])
    own = core.Profile(**{name: part[:most] for name, part in vars(whole).items()})
    is_hidden = np.array([not may_quote(result.settings, line.column) for line in own.lines], bool)
    counts, is_total = own.counted, result.settings.statistic == "total"
    is_withheld = ((own.known < FEW_ROWS) | (counts[:, -1:] < FEW_ROWS)) & is_hidden[:, None]
    is_rare = (counts > 0) & (counts < FEW_ROWS) & is_hidden[:, None] & ~is_withheld

    def redact(values: Array, bases: Array) -> Array:
        bounds = np.ceil(100 * np.fmax(values, FEW_ROWS / bases.clip(1)).clip(max=1)) / 100
        return np.select([is_withheld, is_rare], [np.nan, bounds], values)

    means = redact(own.means, own.known)
    figures = redact(own.figures, counts[:, -1:] if is_total else own.known)
    return replace(own, means=means, figures=figures), is_rare


def _lines(result: Result, own: core.Profile, is_rare: Array) -> Iterator[ProfileLine]:
    """Format each line. A rating scale's mean is skipped if its steps have lines of their own."""
    clustered, is_total = set(result.dataset.columns), result.settings.statistic == "total"
    far = {name for note in result.dataset.record if note.kind == "far" for name in note.columns}
    tints, moves = own.tints.round(2), list(_center_moves(result, own))
    for at, line in enumerate(own.lines):
        if own.has_steps[at] or np.isnan(own.means[at, -1]):
            continue
        shown = Line(line.column, is_share=True) if is_total and not line.scale else line
        texts = zip(is_rare[at].tolist(), core.format_means(shown, own.figures[at]), strict=True)
        yield {
            "column": line.name if line.unit else title_of(result, line.column),
            "level": line.level,
            "stem": own.stems[at],
            "steps": " to ".join(f"{rank:g} ({word})" for rank, word in line.scale),
            "clustered": line.column in clustered,
            "far": line.column in far,
            "texts": [f"<{text}" if is_bound else text for is_bound, text in texts],
            "tints": tints[at].tolist(),
            "marks": own.signs[at].tolist(),
            "bases": own.known[at].astype(int).tolist(),
            "moves": moves[at],
        }


def _center_moves(result: Result, own: core.Profile) -> Iterator[list[str]]:
    pair, names = refit_of(result), list(map(str, result.clustering.answer.names))
    frames = raw_centers(*pair) if pair else ()
    both = [each.rename(columns=str).reindex(columns=names) for each in frames]
    for line, means in zip(own.lines, own.means, strict=True):
        centers = [each.loc[[line.name]].to_numpy()[0] for each in both if line.name in each.index]
        # Adding 0 * mean copies its NaN, since a centre would give away a hidden mean.
        texts = core.format_means(line, np.ravel([e + 0 * means[:-1] for e in centers]))
        pairs = zip(texts, texts[len(names) :], strict=False)
        yield [f"{before} → {after}" if before != after else "" for before, after in pairs]


def _payload(result: Result, view: View) -> Profile | None:
    if (whole := result.extras["profile"]) is None:
        return None
    (own, is_rare), dataset = _redact(result, whole), result.dataset
    table = own.table(pd.Index(result.clustering.answer.names)).mask(is_rare)
    sizes = result.clustering.answer.sizes
    counts = {"rows": sizes}
    counts |= {} if dataset.row_weights is None else {"weighted": result.clustering.answer.totals}
    totals = [[*each, each.sum()] for each in counts.values()]
    table = pd.concat([pd.DataFrame(totals, [*counts], table.columns), table])
    table = table.iloc[:, [*np.argsort(view.slots), -1]]  # in screen order, and then all rows
    return {
        "lines": (lines := list(_lines(result, own, is_rare))),
        "statistic": result.settings.statistic,
        "scales": result.settings.scales,
        "rows": int(sizes.sum()),
        "total": len(lines) + len(whole.lines) - len(own.lines),
        "pasted": as_csv(table.rename_axis(""), "\t", "%.7g"),
    }


READER = AddOn(name="reader", compute=_fit_readers, needs=("rows",), reads=("data", "plan"))
VARIABLES = AddOn(
    name="variables", compute=_read, needs=("rows", "reader"), reads=("data", "hover", "exported")
)
PROFILE = AddOn(
    name="profile",
    compute=_profile,
    needs=("variables", "found", "merged"),
    settings=(STATISTIC, SCALE_LINES),
    reads=("data", "statistic", "scales"),
    payloads=(Payload("profile", _payload, ("profile", "clustering", "slots")),),
    panel=FRONTEND / "panels/profile.js",
)

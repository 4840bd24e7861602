"""The add-on that shows which rows changed cluster since the last result, or since a baseline.

The baseline is the pin (a result that the user chose to keep), or else plain k-means. A slot is a
cluster's rank on screen, which picks its colour. A stream is one band of the Sankey diagram.
"""

from dataclasses import replace
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from ksil_core.arrays import Array, code_type
from ksil_core.parallel import Workers
from ksil_core.progress import track
from ksil_core.scoring.diagnosis import crosstab
from ksil_core.scoring.migration import GONE, NEW
from ksil_viz.clusterers.fit import Fit
from ksil_viz.engine.caching import cached
from ksil_viz.engine.card import Card, Plot
from ksil_viz.engine.clustering import MAX_CLUSTERS, Clustering, scored
from ksil_viz.engine.parts import AddOn, File, Payload
from ksil_viz.engine.result import Result, View
from ksil_viz.engine.session import Session
from ksil_viz.engine.settings import Values
from ksil_viz.engine.snapshot import ABSENT, Changes, Kind, Snapshot, find_sorted
from ksil_viz.geometry import palette
from ksil_viz.page import messages, rows
from ksil_viz.page.codec import pack, pack_silhouettes
from ksil_viz.page.modules import FRONTEND
from ksil_viz.page.payloads import to_page
from ksil_viz.page.spreadsheet import csv_bytes
from ksil_viz.plots.flow import draw_flow

# Silhouettes cannot be compared across a change of any of these settings.
OF_THE_ROWS = ("features", "scale", "column_weights", "plan", "relative", "sample_weight")
OF_THE_SPACE = (*OF_THE_ROWS, "metric", "p", "spherical")


class Earlier(TypedDict):
    """The clustering that a result is compared with.

    Paired clusters have the same slot. Among codes, -1 is noise, and -2 a row that one side lacks.
    """

    kind: Kind
    names: list[str]  # renumbered to match their partners
    old_names: list[str]
    slots: list[int]
    colors: list[str]
    codes: messages.Codes  # of the drawn rows
    values: messages.Int16
    streams: list[list[int]]  # over all rows: the earlier code, the present code, and the count
    rows: int  # how many were compared; a preview has only a sample
    is_other_space: bool  # then its scores cannot be compared
    micro: float
    macro: float
    outlines: messages.Int16 | None
    centers: messages.Float32 | None
    settings: dict[str, list[Any]]  # the controls that differ: their earlier and present values
    reason: str  # to show if no row moved


def pin(session: Session, labels: pd.Series | None = None) -> None:
    """Pin the final result, or else some labels, to compare later results with."""
    result = session.finish()
    own = Snapshot("pin", result.clustering, result.settings, session.view.slots)
    session.set_view(pin=own if labels is None else _snapshot_labels(result, labels))


def _snapshot_labels(result: Result, labels: pd.Series) -> Snapshot:
    """Make a snapshot of the user's labels, scored on the present rows."""
    if not isinstance(labels, pd.Series):
        raise ValueError("pin takes a Series of labels, whose index says which row each is for.")
    if (n_clusters := labels.nunique()) > MAX_CLUSTERS:
        raise ValueError(f"{n_clusters:,} clusters are past a widget's limit of {MAX_CLUSTERS:,}.")
    rows, (matrix, method) = result.found.rows, result.found.scored_by()
    places = result.settings.data.table.identity.places_in(labels.index)
    labels = labels.reset_index(drop=True)
    own, gone = labels.reindex(places), labels.drop(places[places >= 0])
    labeling = matrix.labeling(own.array, result.settings.get("noise_label", -1))
    scoring = scored(rows, labeling, Workers(-1), matrix, replace(method, centers=None))
    return Snapshot(
        "labels",
        track(scoring, "auto", "Silhouettes"),
        unlabelled=own.isna().to_numpy()[rows.dataset.positions],
        gone=gone.astype(object).value_counts(sort=False),
    )


def _back_to_pin(session: Session, _: messages.Message) -> None:
    """Go back to the pin's settings. Edits that were made since stay."""
    card, pinned = session.card, session.view.pin and session.view.pin.settings
    if pinned and (asked := card.differences(pinned, session.settings)):
        # One setting can change another, as init_method does n_init, so ask for those too.
        asked |= card.differences(pinned, card.apply_change(session.settings, asked))
        session.change(asked, "Going back to the pin")


def baseline_of(result: Result, view: View) -> Snapshot | None:
    """Return the pin, or else the clusterer's own baseline: k-means or a saved clustering."""
    if view.pin or (own := result.found.unsplit.baseline) is None:
        return view.pin
    return Snapshot("k-means" if isinstance(own, Fit) else "saved", own)


def changes_of(result: Result, view: View) -> Changes:
    """Compare with the baseline or, in a card that has none, with the result before."""
    before = baseline_of(result, view) or view.previous or Snapshot("move", result.clustering)
    return Changes(before, result.clustering)


def _shift(codes: Array) -> Array:
    """Shift codes so that `ABSENT` is 0 and noise is 1, for counting."""
    return codes.astype(np.intp) - ABSENT


def _streams(changes: Changes, names: list[Any]) -> list[list[int]]:
    """Count the rows from each earlier cluster to each later one, and those that came or went."""
    before, later = changes.before, changes.after.answer
    shape = len(names) - ABSENT, len(later.names) - ABSENT
    counts = crosstab(_shift(changes.codes), _shift(later.codes), shape)
    if before.clustering.rows is not changes.after.rows:
        lost = np.bincount(_shift(before.codes), minlength=shape[0]) - counts.sum(axis=1)
        counts[1:, 0] = lost[1:]  # column 0 is ABSENT: the rows that this result lacks
    if before.gone is not None:
        counts[pd.Index(names).get_indexer(before.gone.index) - ABSENT, 0] += before.gone.to_numpy()
    pairs = np.argwhere(counts)
    return np.column_stack([pairs + ABSENT, counts[counts > 0]]).tolist()


@cached()
def _outlines(clustering: Clustering, n_names: int) -> Array:
    own = np.array(rows.outlines(clustering.answer))
    return np.pad(own, ((0, n_names - len(own)), (0, 0)))


def _centers(result: Result, before: Clustering) -> Array | None:
    """Project earlier centres onto the present map, if they are in the same space."""
    projection, centers = result.scene.projection, before.answer.centers
    if centers is None or not projection.linear or before.space is not result.found.space:
        return None
    return rows.project_centers(projection, centers)


def _why_unmoved(before: Clustering, result: Result) -> str:
    """Say why a change of K-Sil's settings may have moved no row."""
    fit = result.merged
    if not (isinstance(fit, Fit) and isinstance(before, Fit)):
        return ""
    if fit.run.sensitivity == 0 and before.origin.model.weighting != fit.origin.model.weighting:
        return "at sensitivity 0, all rows weigh the same"
    if np.array_equal(before.run.steps[before.best].centers, fit.run.steps[fit.best].centers):
        return "the guard held" if fit.is_held_by_guard else "the same iteration won"
    return "the centres shifted too little"


def _pair_clusters(changes: Changes, view: View) -> tuple[list[Any], list[int]]:
    """Return the earlier clusters' names, and slots that match their partners' in this result."""
    names = changes.names
    if (gone := changes.before.gone) is not None:  # a segment may have lost all its rows
        names = list(dict.fromkeys([*names, *gone.index]))
    later = {earlier: code for code, earlier in enumerate(changes.partners.tolist())}
    partners = np.array([later.get(code, -1) for code in range(len(names))])
    return names, palette.slots_of_partners(partners, view.slots)


def _draw_flow(ax: Any, result: Result, view: View) -> None:
    changes, later = changes_of(result, view), result.clustering.answer.names
    names, slots = _pair_clusters(changes, view)
    counts = np.zeros((len(names) - ABSENT, len(later) - ABSENT), int)
    sources, targets, sizes = np.transpose(_streams(changes, names))
    counts[sources, targets] = sizes  # codes -2 and -1 index the last two rows and columns
    table = pd.DataFrame(counts, [*names, NEW, "noise"], [*later, GONE, "noise"])
    table = table.iloc[[*np.argsort(slots), -1, -2], [*np.argsort(view.slots), -1, -2]]
    hues, kind = result.hues(view), changes.before.kind
    left, right = (palette.colors(sorted(each), hues) for each in (slots, view.slots))
    draw_flow(ax, table, left, right, ({"move": "before", "labels": "pin"}.get(kind, kind), "now"))


def _compare(card: Card, result: Result, view: View, before: Snapshot) -> Earlier:
    changes, answer = Changes(before, result.clustering), before.clustering.answer
    names, slots = _pair_clusters(changes, view)
    places = find_sorted(before.clustering.input_rows, result.scene.input_rows)
    codes = changes.codes[result.scene.drawn]
    if before.kind == "labels" and result.settings.exported:  # they may be a private column
        places = np.full_like(places, -1)
    differing = card.differences(before.settings, result.settings) if before.settings else {}
    # An exported page can go back only to a pin that was set in it.
    controls = [] if result.settings.exported else [n for n in card.controls if n in differing]
    is_pin = before is view.pin
    centers = _centers(result, before.clustering) if is_pin else None
    return {
        "kind": before.kind,
        "names": list(map(str, names)),
        "old_names": list(map(str, answer.names)),
        "slots": slots,
        "colors": palette.colors(slots, result.hues(view)),
        "codes": pack(np.where(places < 0, ABSENT, codes), code_type(len(names))),
        "values": pack_silhouettes(np.where(places < 0, np.nan, answer.at(answer.values, places))),
        "streams": _streams(changes, names),
        "rows": len(changes.codes),
        "is_other_space": any(name in differing for name in OF_THE_SPACE),
        "micro": answer.micro,
        "macro": answer.macro,
        "outlines": pack_silhouettes(_outlines(before.clustering, len(names))) if is_pin else None,
        "centers": None if centers is None else pack(centers, np.float32),
        "settings": {n: [to_page(differing[n]), to_page(result.settings[n])] for n in controls},
        "reason": _why_unmoved(before.clustering, result) if before.kind == "move" else "",
    }


def _moved_payload(card: Card, result: Result, view: View) -> Earlier | None:
    """Compare with the last result, except in a preview or an exported page, which does its own."""
    if view.previous is None or not result.final or result.settings.exported:
        return None
    return _compare(card, result, view, view.previous)


def _baseline_payload(card: Card, result: Result, view: View) -> Earlier | None:
    before = baseline_of(result, view)
    return _compare(card, result, view, before) if before else None


def _changes_since(result: Result, view: View, since: str) -> Changes:
    last = view.previous if since == "move" else None
    return Changes(last, result.clustering) if last else changes_of(result, view)


def _download(session: Session, message: messages.Message) -> File:
    result = session.finish()
    changes = _changes_since(result, session.view, message["text"])
    return File("changes.csv", csv_bytes(changes.table(), result.row_names[changes.rows]))


def _changed_rows(result: Result, view: View, query: Values) -> Array:
    """Find the rows that changed cluster, or those of one stream of the flow chart."""
    changes = _changes_since(result, view, query["since"])
    if "stream" not in query:
        return changes.rows
    (source, target), after = query["stream"], changes.after
    return after.input_rows[(changes.codes == source) & (after.answer.codes == target)]


FLOW = Plot(_draw_flow)
NEEDS = ("card", *rows.FRAMES_NEED)
CHANGES = AddOn(
    name="changes",
    payloads=(
        Payload("moved", _moved_payload, (*NEEDS, "previous")),
        Payload("baseline", _baseline_payload, (*NEEDS, "pin")),
    ),
    actions={
        "pin": lambda session, _: pin(session),
        "unpin": lambda session, _: session.set_view(pin=None),
        "back": _back_to_pin,
        "changes": _download,
    },
    queries={"since": _changed_rows},
    panel=FRONTEND / "panels/changes.js",
)

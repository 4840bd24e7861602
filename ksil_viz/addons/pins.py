"""Hold a result, or some labels, to compare later results with."""

from dataclasses import replace

import pandas as pd

from ksil_core.parallel import Workers
from ksil_core.progress import tracked
from ksil_viz.engine.clustering import MAX_CLUSTERS, scored
from ksil_viz.engine.parts import AddOn
from ksil_viz.engine.result import Result
from ksil_viz.engine.session import Session
from ksil_viz.engine.settings import thawed
from ksil_viz.engine.snapshot import Snapshot


def pin(session: Session, labels: pd.Series | None = None) -> None:
    """Hold the final result, or else some labels."""
    result = session.finish()
    own = Snapshot("pin", result.clustering, result.settings, session.view.slots)
    session.look(pin=own if labels is None else _of_labels(result, labels))


def _of_labels(result: Result, labels: pd.Series) -> Snapshot:
    """Score some labels on the rows as they now are."""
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
        tracked(scoring, "auto", "Silhouettes"),
        unlabelled=own.isna().to_numpy()[rows.dataset.positions],
        gone=gone.astype(object).value_counts(sort=False),
    )


def _back_to_pin(session: Session) -> None:
    """Take the pin's settings again. Edits that were made since stay."""
    card, pinned = session.card, session.view.pin and session.view.pin.settings
    if pinned and (asked := card.differing(pinned, session.settings)):
        # One setting can move another, as a start does the number of starts.
        asked |= card.differing(pinned, card.changed(session.settings, _plain(asked)))
        session.change(_plain(asked), "Going back to the pin")


def _plain(values: dict[str, object]) -> dict[str, object]:
    return {name: thawed(value) for name, value in values.items()}


PINS = AddOn(
    name="pins",
    actions={
        "pin": lambda session, _: pin(session),
        "unpin": lambda session, _: session.look(pin=None),
        "back": lambda session, _: _back_to_pin(session),
    },
)

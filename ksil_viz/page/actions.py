"""Handle the browser's messages that all widgets share. A widget's parts add more ``actions``."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.path import Path

from ksil_core.arrays import NO_ROWS, Array
from ksil_viz.engine.parts import File
from ksil_viz.engine.result import Result
from ksil_viz.engine.session import Session, error_message
from ksil_viz.engine.settings import Values
from ksil_viz.page import payloads
from ksil_viz.page.messages import Message


def act(session: Session, message: Message) -> File | None:
    """Run a message's action. An error is shown in the widget, since it would reach no cell."""
    own = {name: action for part in session.card.parts for name, action in part.actions.items()}
    try:
        if (action := (ACTIONS | own).get(message["action"])) is None:
            raise ValueError(f"The page asked for {message['action']!r}, which is no action.")
        return action(session, message)
    except Exception as error:
        session.error = error_message(error)
        return None


def _change(session: Session, message: Message) -> None:
    values = payloads.from_page(session.card, session.result, message["values"])
    # Clip the iteration here. `update` would refuse one past the end, and wait for a final result.
    frame = values.pop("iteration", None)
    began = session.view.previous
    session.update(values)
    if message.get("continues"):  # a drag counts as one change, so compare with its start
        session.set_view(previous=began)
    if frame is not None:
        session.set_view(frame=min(frame, session.card.last_frame(session.result)))


def in_lasso(result: Result, polygon: Sequence[Sequence[float]]) -> Array:
    """Return all the rows, drawn or not, inside a polygon on the map."""
    points = result.scene.projection.clip(result.scene.projection.points)
    return result.dataset.positions[Path(polygon).contains_points(points)]


def _in_bands(
    result: Result, frame: int, spans: Sequence[Sequence[float]], negative: bool
) -> Array:
    """Return the rows in some stretches of the silhouette plot, or only the ``negative`` ones.

    A span is a cluster's code, and two fractions of its rows from the highest silhouette down.
    """
    clustering, rows = result.clustering, result.clustering.rows
    frame = min(frame, clustering.n_frames - 1)
    partition, picked = clustering.partition(frame), [NO_ROWS]
    values = partition.values
    if partition.scored is not None:
        values = clustering.report_at(frame).values[rows.dataset.positions]
    for cluster, start, stop in spans:
        own = np.flatnonzero((partition.codes == cluster) & ~np.isnan(values))
        ranked = own[np.argsort(-values[own], kind="stable")]
        picked.append(ranked[int(start * len(own)) : int(np.ceil(stop * len(own)))])
    found = np.concatenate(picked)
    return rows.in_input(rows.dataset.positions[found[values[found] < 0] if negative else found])


def _selected_rows(session: Session, query: Values) -> Array:
    """Return the input rows that a gesture selects, or a click on a cluster or a finding."""
    result = session.result
    if "lasso" in query:
        return in_lasso(result, query["lasso"])
    if "rows" in query:
        return np.array(query["rows"], dtype=np.intp)
    if result.clustering.rows.sample_index is not None:
        raise ValueError("A preview's clusters hold only a sample. Select from the final result.")
    if "bands" in query:
        return _in_bands(result, query["frame"], query["bands"], query["negative"])
    group = query["group"]
    for name, find in (pair for part in session.card.parts for pair in part.queries.items()):
        if name in group:
            return find(result, session.view, group)
    return result.dataset.positions[result.clustering.answer.codes == group["cluster"]]


def _select(session: Session, message: Message) -> None:
    rows = _selected_rows(session, message["query"])
    before, session.error = session.view.selection, ""
    session.set_view(selection=np.union1d(rows, before) if message["add"] else np.unique(rows))


ACTIONS: dict[str, Callable[[Session, Message], File | None]] = {
    "ping": lambda session, _: None,
    "change": _change,
    "step": lambda session, _: session.step(),
    "stop": lambda session, _: setattr(session, "stopped", True),
    "resume": lambda session, _: setattr(session, "stopped", False),
    "select": _select,
    "look": lambda session, message: session.set_view(page=message["values"]),
}

"""What each message from the page does to a session."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ksil_core.arrays import NO_ROWS, Array
from ksil_viz.page import payloads
from ksil_viz.page.codec import plain
from ksil_viz.page.messages import Message
from ksil_viz.study import gestures
from ksil_viz.study.player import PlayerStudy
from ksil_viz.study.result import Result
from ksil_viz.study.session import Session, explained


def act(session: Session, message: Message) -> None:
    """Carry a message out. A failure is shown in the card, since it would reach no cell."""
    try:
        if message["action"] not in ACTIONS:
            raise ValueError(f"The page asked for {message['action']!r}, which is no action.")
        ACTIONS[message["action"]](session, message)
    except Exception as error:
        session.error = explained(error)


def _change(session: Session, message: Message) -> None:
    values = payloads.from_page(message["values"], session.result)
    # The page may not have seen a shorter run yet, and a preview's frames need no final result.
    frame = values.pop("iteration", None)
    session.update(values)
    if frame is not None:
        session.look(frame=min(frame, session.study.last_frame(session.result)))


def _select(session: Session, message: Message) -> None:
    rows, session.error = _rows_for(session.result, message["query"]), ""
    session.look(
        selection=np.union1d(rows, session.view.selection) if message["add"] else np.unique(rows)
    )


def _rows_for(result: Result, query: dict[str, Any]) -> Array:
    if "lasso" in query:
        return gestures.in_lasso(result, query["lasso"])
    if "rows" in query:
        return np.array(query["rows"], dtype=np.intp)
    if result.clustering.rows.picked is not None:
        raise ValueError("A preview's clusters hold only a sample. Select from the final result.")
    if "bands" in query:
        return gestures.in_bands(result, query["frame"], query["bands"], query["negative"])
    return gestures.in_group(result, query["group"])


def _drag(session: Session, message: Message) -> None:
    assert isinstance(session.study, PlayerStudy)
    session.update(session.study.dragged(session.result, message["cluster"], message["to"]))


def _name(session: Session, message: Message) -> None:
    result = session.result
    if not result.final:
        raise ValueError("A preview's clusters may still change. Name those of the final result.")
    labels = {plain(label): label for label in result.found.answer.names}
    named = {labels[label]: message["text"] for label in message["labels"]}
    session.update({"names": dict(result.settings.names) | named})


def _exclude(session: Session, message: Message) -> None:
    before = np.array(session.settings.excluded, dtype=np.intp)
    session.update({"excluded": np.union1d(before, session.view.selection)})
    if not session.error:
        session.look(selection=NO_ROWS)


ACTIONS: dict[str, Callable[[Session, Message], Any]] = {
    "ping": lambda session, _: None,
    "change": _change,
    "step": lambda session, _: session.step(),
    "stop": lambda session, _: setattr(session, "stopped", True),
    "resume": lambda session, _: setattr(session, "stopped", False),
    "select": _select,
    "drag": _drag,
    "look": lambda session, message: session.look(page=message["values"]),
    "name": _name,
    "exclude": _exclude,
    "undo": lambda session, _: session.undo(),
}

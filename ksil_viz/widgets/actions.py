"""What each message from the page does to a session. A card's parts add their own."""

from collections.abc import Callable

import numpy as np

from ksil_viz.engine.parts import File
from ksil_viz.engine.session import Session, explained
from ksil_viz.page import gestures, payloads
from ksil_viz.page.messages import Message


def act(session: Session, message: Message) -> File | None:
    """Carry a message out. A failure is shown in the card, since it would reach no cell."""
    own = {name: action for part in session.card.parts for name, action in part.actions.items()}
    try:
        if (action := (ACTIONS | own).get(message["action"])) is None:
            raise ValueError(f"The page asked for {message['action']!r}, which is no action.")
        return action(session, message)
    except Exception as error:
        session.error = explained(error)
        return None


def _change(session: Session, message: Message) -> None:
    values = payloads.from_page(session.card, session.result, message["values"])
    # The page may not have seen a shorter run yet, and a preview's frames need no final result.
    frame = values.pop("iteration", None)
    began = session.view.previous
    session.update(values)
    if message.get("continues"):  # a drag is one move, however many results it passes
        session.look(previous=began)
    if frame is not None:
        session.look(frame=min(frame, session.card.last_frame(session.result)))


def _select(session: Session, message: Message) -> None:
    rows = gestures.rows_for(session.card, session.result, session.view, message["query"])
    before, session.error = session.view.selection, ""
    session.look(selection=np.union1d(rows, before) if message["add"] else np.unique(rows))


ACTIONS: dict[str, Callable[[Session, Message], File | None]] = {
    "ping": lambda session, _: None,
    "change": _change,
    "step": lambda session, _: session.step(),
    "stop": lambda session, _: setattr(session, "stopped", True),
    "resume": lambda session, _: setattr(session, "stopped", False),
    "select": _select,
    "look": lambda session, message: session.look(page=message["values"]),
}

"""The page's side of a widget, without a browser."""

import numpy as np

from tests.oracles import unpack


def send(widget, action, **more):
    widget._handle_custom_msg({"action": action, "turn": "test", **more}, [])


def change(widget, **values):
    send(widget, "change", values=values)


def select(widget, add=False, **query):
    send(widget, "select", query=query, add=add)


def name(widget, cluster, text):
    """Type a name into the card of the cluster at some place in the frames."""
    rows, codes, *_ = frame(widget)
    send(widget, "name", rows=[rows[codes == cluster][:50].tolist()], text=text)


def rest(widget):
    """Ask for steps until there is nothing left to do, and count them."""
    steps = 0
    while widget._status["next"]:
        send(widget, "step")
        steps += 1
    return steps


def notes(widget):
    return " ".join(note["text"] for note in widget._about["notes"])


def frame(widget, at=None):
    """Give the drawn rows' input positions and codes in a frame, with its sizes and means."""
    frames = widget._result["frames"]
    at = frames["best"] if at is None else min(at, frames["count"] - 1)
    codes, sizes, means = (
        unpack(frames[name]).reshape(frames["count"], -1)[at]
        for name in ("codes", "sizes", "means")
    )
    return unpack(widget._scene["rows"]), codes, sizes, means


def colours(widget):
    rows, codes, *_ = frame(widget)
    return dict(
        zip(rows.tolist(), np.array(widget._result["frames"]["colors"])[codes], strict=True)
    )

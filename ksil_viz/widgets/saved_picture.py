"""A static picture that is saved with the notebook, and shown when the widget has no kernel."""

import base64
from html import escape
from typing import Any

from IPython.display import display, update_display

from ksil_viz.codegen import reopening_line
from ksil_viz.engine.session import Session
from ksil_viz.plots.results import saved_figure

# Hides the dead widget's output above the picture, where JupyterLab says "model not found".
HIDE_DEAD_CARD = (
    ".jp-OutputArea-child:has(+ .jp-OutputArea-child .ksil-still):not(:has(.ksil-widget))"
    "{display:none}"
)


def png_of(session: Session) -> str:
    """Draw what a session shows as a PNG, in base64."""
    figure = saved_figure(session.card, session.result, session.view)
    return base64.b64encode(figure._repr_png_()).decode()


class SavedPicture:
    """The picture, with the call that reopens the widget. A display id updates all its copies."""

    def __init__(self, card_id: str) -> None:
        self._id, self.version = f"ksil-still-{card_id}", 0
        self._drawn: tuple[Any, ...] | None = None  # the state that the image shows
        self._image = self._caption = ""
        self._written_edits = None  # the log that the reopening line holds

    def is_stale(self, session: Session) -> bool:
        """Tell whether it is displayed, and shows another state than the session's."""
        return self._drawn not in (None, _state_of(session))

    def lacks_an_edit(self, session: Session) -> bool:
        """Tell whether it is displayed, and was drawn before the last edit."""
        edits = session.settings.get("edits")
        return self._drawn is not None and self._drawn[0].get("edits") != edits

    def display(self, session: Session) -> None:
        """Add it to the cell that is running."""
        self._draw(session)
        display(self._bundle(session), raw=True, display_id=self._id)

    def update(self, session: Session) -> None:
        """Redraw the picture wherever it is displayed."""
        self._draw(session)
        update_display(self._bundle(session), raw=True, display_id=self._id)

    def keep_edits(self, session: Session) -> None:
        """Put a new edit into the reopening call now, in case of a save before the redraw."""
        if self._drawn is not None and self._written_edits != session.settings.get("edits"):
            update_display(self._bundle(session), raw=True, display_id=self._id)

    def _draw(self, session: Session) -> None:
        self._image, self._caption = png_of(session), session.card.caption(session.result)
        self._drawn = _state_of(session)

    def _bundle(self, session: Session) -> dict[str, str]:
        line = reopening_line(session.card, session.result)
        self._written_edits, self.version = session.settings.get("edits"), self.version + 1
        when = ", from before the last edit" if self.lacks_an_edit(session) else ""
        words = (
            f"<p>A saved picture{when}. With your table as <code>data</code>, this reopens the "
            'card:</p><pre style="white-space:pre-wrap;overflow-wrap:anywhere">'
            f"{escape(line)}</pre>"
        )
        if session.card.quiz_plots(session.result):  # the line would name the answer
            line = "A saved picture. Run the cell to open the card."
            words = f"<p>{line}</p>"
        html = (
            f'<div class="ksil-still {self._id} tex2jax_ignore mathjax_ignore" '
            f'data-version="{self.version}"><style>{HIDE_DEAD_CARD}</style>'
            f'<img alt="{escape(self._caption)}" style="max-width:100%" '
            f'src="data:image/png;base64,{self._image}">{words}</div>'
        )
        return {"text/html": html, "image/png": self._image, "text/plain": line}


def _state_of(session: Session) -> tuple[Any, ...]:
    result, view = session.result, session.view
    awaited = [id(result.extras.get(name)) for name in session.awaited]
    return result.settings.only(session.card.traits), result.final, awaited, view.slots, view.frame

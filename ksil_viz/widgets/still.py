"""A second output that is saved with the notebook: a picture, and the line that reopens the card.

A live card hides it. Without a kernel, it stands in for the card.
"""

import base64
from html import escape
from typing import Any

from IPython.display import display, update_display

from ksil_viz.plots.results import figure_of
from ksil_viz.study.result import Result, Stage, View

# JupyterLab would say "model not found" in the output above.
HIDE_DEAD_CARD = (
    ".jp-OutputArea-child:has(+ .jp-OutputArea-child .ksil-still):not(:has(.ksil-widget))"
    "{display:none}"
)


def picture(result: Result, view: View) -> str:
    """Draw a result as a PNG, in base64."""
    return base64.b64encode(figure_of(result, view)._repr_png_()).decode()


class Still:
    """The picture in every place where one widget was displayed."""

    def __init__(self, card_id: str) -> None:
        self._id = f"ksil-still-{card_id}"
        self._shows: tuple[Any, ...] | None = None

    def is_stale(self, result: Result, view: View) -> bool:
        """Tell whether it is displayed, and of something else."""
        return self._shows not in (None, _subject(result, view))

    def display(self, result: Result, view: View) -> None:
        """Add it to the cell that is running."""
        display(self._bundle(result, view), raw=True, display_id=self._id)

    def update(self, result: Result, view: View) -> None:
        """Draw it anew."""
        update_display(self._bundle(result, view), raw=True, display_id=self._id)

    def _bundle(self, result: Result, view: View) -> dict[str, str]:
        self._shows = _subject(result, view)
        image, line = picture(result, view), result.study.reopening(result)
        html = (
            f'<div class="ksil-still {self._id} tex2jax_ignore mathjax_ignore">'
            f"<style>{HIDE_DEAD_CARD}</style>"
            f'<img alt="{escape(result.study.caption(result))}" style="max-width:100%" '
            f'src="data:image/png;base64,{image}">'
            "<p>A saved picture. With your table as <code>data</code>, this reopens the card:</p>"
            f'<pre style="white-space:pre-wrap">{escape(line)}</pre></div>'
        )
        return {"text/html": html, "image/png": image, "text/plain": line}


def _subject(result: Result, view: View) -> tuple[Any, ...]:
    awaited = result.study.awaited(result.settings)
    extras = id(result.extras) if awaited == Stage.EXTENDED else None
    return result.settings, min(result.stage, awaited), extras, view.slots, view.frame

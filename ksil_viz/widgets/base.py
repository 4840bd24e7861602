"""The base class of the widgets, with the properties and methods that all five have."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

import anywidget
import ipywidgets
import pandas as pd
import traitlets
from IPython.display import display
from matplotlib.figure import Figure

from ksil_core import Dataset, SilhouetteReport
from ksil_viz.codegen import to_code
from ksil_viz.engine.card import PALETTE, Card
from ksil_viz.engine.result import Result
from ksil_viz.engine.session import Session
from ksil_viz.engine.settings import Values
from ksil_viz.page import export, messages, modules
from ksil_viz.plots.results import figure_of, plots_of
from ksil_viz.widgets import dashboard
from ksil_viz.widgets.link import Link
from ksil_viz.widgets.saved_picture import png_of
from ksil_viz.widgets.traits import Mirror, declare, keywords_of, page_traits


class CardWidget(anywidget.AnyWidget):
    """A subclass sets ``card``, its definition, and lists its keywords in an ``__init__``."""

    card: ClassVar[Card]

    error = traitlets.Unicode("", help="Why the last change failed, or empty.").tag(sync=True)
    selection: Any = Mirror([], "The selected rows' positions in the input.", sync=False)
    iteration: Any = Mirror(0, "The iteration that is shown.", sync=True)

    def __init_subclass__(cls, **options: Any) -> None:
        """Give a class that names a card its traits and its docstring."""
        super().__init_subclass__(**options)
        if "card" in vars(cls):
            declare(cls)

    def __new__(cls, *arguments: Any, **keywords: Any) -> "CardWidget":
        """Note which keywords were passed, since one may equal its default on purpose."""
        self = super().__new__(cls, *arguments, **keywords)
        self._passed = set(keywords)
        return self

    def _open(self, arguments: Values) -> None:
        """Start the session with those arguments of ``__init__`` that the caller gave."""
        given = {
            name: arguments[name]
            for name, default in keywords_of(type(self)).items()
            if arguments[name] is not default
            or (name in self._passed and arguments[name] is not None)
        }
        view = {name: given.pop(name) for name in ("selection", "iteration") if name in given}
        layout = {"layout": given.pop("layout")} if "layout" in given else {}
        card, given = self._card_for(given)
        self._esm, self._css = modules.bundle(card), modules.stylesheet()
        self._link = Link(self, card, given)
        self.update(**view)
        super().__init__(**layout)
        self.on_msg(lambda _, message, __: self._link.receive(message))

    def _card_for(self, given: Values) -> tuple[Card, Values]:
        """Choose among variants of the card, which have the same traits and payloads."""
        return self.card, given

    def _working(self) -> AbstractContextManager[Session]:
        return self._link.working()

    def update(self, **settings: Any) -> None:
        """Change several settings at once, with one refit.

        Parameters
        ----------
        **settings
            Any of the widget's traits.
        """
        with self._working() as session:
            session.update(settings)

    def set_state(self, sync_data: Values) -> None:
        """Treat traits that a host has set, such as through ``jslink``, as a change in the page."""
        if values := {k: v for k, v in sync_data.items() if k not in page_traits(self)}:
            self._link.receive({"action": "change", "turn": self._link.turn, "values": values})
            self.send_state(list(values))

    def get_state(self, key: Any = None, drop_defaults: bool = False) -> Values:
        """Return the synced traits, but none with the user's data while no browser is attached."""
        state = super().get_state(key, drop_defaults)
        if not self._link.is_headless:
            return state
        own = (*page_traits(self), *self.card.traits, "error")
        return {name: value for name, value in state.items() if name not in own}

    def _final(self, *addons: str) -> Result:
        """Return the final result, with the values of some add-ons."""
        with self._working() as session:
            return session.finish(addons)

    @property
    def result(self) -> Result:
        """The final result of the present settings. It never changes."""
        return self._final()

    @property
    def model(self) -> Any:
        """The fitted model behind `labels`, or None if only labels were given."""
        return self.result.model

    @property
    def report(self) -> SilhouetteReport:
        """The silhouettes of `labels`, aligned with the input."""
        return self.result.report

    @property
    def labels(self) -> pd.Series:
        """Each row's cluster, on the input's index; missing for a dropped row."""
        return self.result.labels

    @property
    def dataset(self) -> Dataset:
        """The prepared data."""
        with self._working() as session:
            return session.result.dataset

    @property
    def selected_rows(self) -> pd.DataFrame:
        """The selected rows, with cluster, a, b, neighbor and silhouette as shown."""
        with self._working() as session:
            return session.finish().rows_at(session.view.selection, session.view.frame)

    def controls(self, *names: str) -> ipywidgets.VBox:
        """Return a VBox with a linked ipywidget for each setting, for a dashboard of your own.

        Parameters
        ----------
        *names : str
            The settings, in order. By default, those at the top of the card.
        """
        return dashboard.linked_controls(self, self._link, names)

    @property
    def colors(self) -> dict[Any, str]:
        """Each cluster's colour by name, which any figure takes as its ``palette``."""
        with self._working() as session:
            result = session.finish()
            names, colors = result.clustering.answer.names, result.colors(session.view)
        return dict(zip(names, colors, strict=True))

    def figure(
        self, panels: Sequence[str] | None = None, figsize: Any = None, palette: Any = None
    ) -> Figure:
        """Draw what the card shows with matplotlib. A saved file has the settings as metadata.

        Parameters
        ----------
        panels : list of str, optional
            Any of "silhouette", "map", and the card's other plots, such as "profile".
        figsize : float or pair of float, optional
            The width in inches, 7.2 by default, or the width and the height.
        palette : list, dict or str, optional
            Colours to use instead of the card's.
        """
        with self._working() as session:
            needs = [name for plot in plots_of(session.card, panels) for name in plot.needs]
            result = session.finish([*session.awaited, *needs])
            if palette is not None:
                own = PALETTE.checked(palette, result.settings)
                result = replace(result, settings=result.settings.replace(palette=own))
            return figure_of(session.card, result, session.view, panels, figsize)

    def to_code(self) -> str:
        """Write Python that gives the current result. It reads your table from ``data``.

        Its last line is a comment with the call that reopens the widget.
        """
        with self._working() as session:
            return to_code(session.card, session.finish())

    def to_html(
        self,
        path: str | Path,
        grid: Mapping[str, Sequence[Any]] | None = None,
        *,
        title: str | None = None,
        notes: str | None = None,
        describe: Sequence[Any] | None = None,
    ) -> Path:
        """Save an HTML page that works offline. It has rows' values only for ``hover`` columns.

        Parameters
        ----------
        path : str or Path
            The file to write.
        grid : mapping, optional
            For each setting that is to work in the page, its values. Every combination is
            computed now. ``{}`` saves the current result alone.
        title : str, optional
            A heading for the page. With it, ``notes`` or ``describe``, the explorer, the selector
            and the inspector write a report. The widget is added below it only with a ``grid``.
        notes : str, optional
            Plain text to go below the heading.
        describe : list, optional
            Further columns for a report, such as demographics. It holds only their aggregates.
        """
        with self._working() as session:
            is_plain = title is None and notes is None and describe is None
            head = None if is_plain else self._head(session, title, notes, describe)
            return export.to_html(session.card, session.finish(), path, grid, session.view, head)

    def _head(self, session: Session, title: Any, notes: Any, describe: Any) -> messages.Report:
        """Return the title and notes that go above the card in an exported page."""
        if describe is not None:
            raise TypeError(f"{self.card.name} writes no report, so it takes no describe.")
        return {"title": str(title or self.card.title), "notes": str(notes or "")}

    def close(self) -> None:
        """Remove the widget from the page and release its data."""
        super().close()
        if "_link" in vars(self):  # a widget whose keywords were refused is closed too
            self._link.close()
        for name in page_traits(self):
            setattr(self, name, {})

    def _ipython_display_(self, **_: Any) -> None:
        with self._working() as session:
            if self._link.is_headless:  # no page will ask for the rest
                session.finish(session.awaited)
        data, metadata = anywidget.AnyWidget._repr_mimebundle_(self) or ({}, {})
        display(data, raw=True, metadata=metadata)
        with self._working() as session:
            self._link.picture.display(session)

    def _repr_mimebundle_(self, **options: Any) -> Any:
        data, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        with self._working() as session:
            return {**data, "image/png": png_of(session)}, metadata

    def __repr__(self) -> str:
        """List the main settings, but no scene or scenario, whose name may spoil a quiz."""
        card = self._link.session.card if self._link.session else None
        names = [n for n in card.shown if not card.settings[n].presets] if card else ()
        return f"{type(self).__name__}({', '.join(f'{n}={getattr(self, n)!r}' for n in names)})"


def search_sensitivity(self: CardWidget) -> None:
    """Find the sensitivity with the best objective, and move the slider."""
    self.update(sensitivity="auto")
    self._final()

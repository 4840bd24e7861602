"""The one base of the widgets. It mirrors a `Session` in traits, and does no computing."""

import secrets
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from inspect import cleandoc, signature
from pathlib import Path
from typing import Any, ClassVar, Literal

import anywidget
import ipywidgets
import pandas as pd
import traitlets
from IPython.display import display
from matplotlib.figure import Figure

from ksil_core import Dataset, SilhouetteReport
from ksil_viz.codegen import to_code
from ksil_viz.engine.card import PALETTE, Card
from ksil_viz.engine.parts import File
from ksil_viz.engine.result import Result, View
from ksil_viz.engine.session import Session
from ksil_viz.engine.settings import Setting, Values, thawed
from ksil_viz.page import export, messages, modules, payloads
from ksil_viz.plots.results import figure_of, plots_of
from ksil_viz.widgets import actions, dashboard, host
from ksil_viz.widgets.saved_picture import SavedPicture, png_of
from ksil_viz.widgets.traits import CompletedMirror, Mirror

QUIET_SECONDS = 0.25  # quicker work shows no progress
OWN_KEYWORDS = (
    Setting("selection", doc="The rows that are selected, in any form that ``excluded`` takes."),
    Setting("iteration", doc="The iteration that is shown."),
    Setting("layout", doc="An ipywidgets layout."),
)


def _refuse_to_set(name: str, widget: Any, value: Any) -> None:
    raise AttributeError(f"{name} cannot be changed. Make another {type(widget).__name__} with it.")


class CardWidget(anywidget.AnyWidget):
    """A subclass names its ``card``, and writes an ``__init__`` that lists the card's keywords."""

    card: ClassVar[Card]
    _page_traits: ClassVar[tuple[str, ...]]

    error = traitlets.Unicode("", help="Why the last change failed, or empty.").tag(sync=True)
    selection: Any = Mirror([], "The selected rows' positions in the input.", sync=False)
    iteration: Any = Mirror(0, "The iteration shown.")
    _shell, _status, _look, _seen = (traitlets.Dict().tag(sync=True) for _ in range(4))

    def __init_subclass__(cls, **options: Any) -> None:
        """Add the card's traits, and describe its keywords where the docstring asks for them."""
        super().__init_subclass__(**options)
        if "card" not in vars(cls):
            return
        own = [f"_{name}" for name in payloads.declared(cls.card)]
        cls._page_traits = ("_shell", "_status", "_look", "_seen", *own)
        traits: Values = {name: traitlets.Any().tag(sync=True) for name in own}
        for name, each in cls.card.traits.items():
            kind = CompletedMirror if each.completed else Mirror
            traits[name] = kind(thawed(each.initial), each.doc, sync=each.control is not None)
        for name, trait in traits.items():
            setattr(cls, name, trait)
            trait.class_init(cls, name)
        for name, each in cls.card.settings.items():
            if each.fixed and each.doc and not hasattr(cls, name):
                setattr(cls, name, property(fset=partial(_refuse_to_set, name)))
        declared = {each.name: each for each in OWN_KEYWORDS} | cls.card.settings
        lines = [f"{name}\n    {declared[name].doc}" for name in cls._keywords()]
        described = "\n".join(["Parameters", "-" * 10, *lines])
        cls.__doc__ = cleandoc(cls.__doc__ or "").replace("{parameters}", described)

    @classmethod
    def _keywords(cls) -> Values:
        """Return the defaults in the signature of the class that names the card."""
        owner: Any = next(each for each in cls.__mro__ if "card" in vars(each))
        return {
            name: e.default for name, e in list(signature(owner.__init__).parameters.items())[1:]
        }

    def __new__(cls, *arguments: Any, **keywords: Any) -> "CardWidget":
        """Note which keywords were written, since one may be given at its default on purpose."""
        self = super().__new__(cls, *arguments, **keywords)
        self._written = set(keywords)
        return self

    def _open(self, arguments: Values) -> None:
        """Start on the arguments of the subclass's ``__init__``, leaving out mere defaults."""
        given = {
            name: arguments[name]
            for name, default in self._keywords().items()
            if arguments[name] is not default
            or (name in self._written and arguments[name] is not None)
        }
        looks = {name: given.pop(name) for name in ("selection", "iteration") if name in given}
        layout = {"layout": given.pop("layout")} if "layout" in given else {}
        card, given = self._card_for(given)
        self._esm, self._css = modules.linked(card), modules.stylesheet()
        # Some hosts deliver the page's messages on a thread of their own, while a cell runs.
        self._lock, self._inbox = threading.RLock(), host.Inbox()
        self._shown: tuple[Result, View] | None = None
        self._turn, self._began = "", 0.0
        self._unseen = host.is_unattended()  # then traits would be saved with no page to show them
        self._session: Session | None = Session(card, given, self._show_progress)
        self._shell = dict(payloads.shell(card, secrets.token_hex(6)))
        self._picture = SavedPicture(self._shell["id"])
        self.update(**looks)
        super().__init__(**layout)
        self.on_msg(self._on_message)

    def _card_for(self, given: Values) -> tuple[Card, Values]:
        """Choose among variants of the card, which have the same traits and payloads."""
        return self.card, given

    @contextmanager
    def _working(self) -> Iterator[Session]:
        """Yield the session, once the page's earlier requests are in, and mirror it afterwards."""
        self._inbox.wait()
        with self._lock:
            if (session := self._session) is None:
                raise RuntimeError(f"This {type(self).__name__} has been closed.")
            self._began = time.monotonic()
            try:
                yield session
            finally:
                try:
                    self._mirror(session)
                except KeyboardInterrupt:  # there is no telling what has reached the page
                    self._shown = None
                    self._mirror(session)
                    self.send_state()
                    raise

    def _mirror(self, session: Session) -> None:
        if self._unseen and self._picture.is_stale(session):
            session.finish(session.awaited)
            self._picture.update(session)
        self._picture.keep_edits(session)
        before, now = self._shown, (session.result, session.view)
        changed, self._shown = payloads.traits(session.card, *now, before), now
        with self.hold_sync():
            for name, payload in changed.items():
                setattr(self, name, payload)
            self.error, self._look = session.error, dict(session.view.page)
            self._status = dict(self._status_of(session))
            # Observers run last, and may change the widget again, so each value is read afresh.
            for name in session.card.traits:
                self._show(name, thawed(session.settings[name]))
            self._show("iteration", session.view.frame)
            if before is None or before[1].selection is not session.view.selection:
                self._show("selection", session.view.selection.tolist())

    def _show(self, name: str, value: Any) -> None:
        getattr(type(self), name).show(self, value)

    def _status_of(self, session: Session) -> messages.Status:
        job, unfinished = session.job, session.job.lacks(session.awaited)
        return {
            "turn": self._turn,
            "next": self._next_work(session),
            "busy": unfinished and not session.stopped,
            "stopped": job.lacks() and session.stopped,
            "picture": self._picture.version,
            "fraction": round(job.fraction, 2) if unfinished else None,
        }

    def _next_work(self, session: Session) -> Literal["", "result", "extras", "picture"]:
        """Say what the page's next step is for. A picture of an edit goes before the extras."""
        job, picture = session.job, self._picture
        if not (session.stopped or job.final):
            return "result"
        is_urgent = picture.lacks_an_edit(session)
        first = session.awaited if is_urgent else session.card.wanted(session.settings)
        if picture.is_stale(session) and (session.stopped or not job.lacks(first)):
            return "picture"
        return "extras" if job.lacks() and not session.stopped else ""

    def _show_progress(self, fraction: float) -> None:
        if self._shown and time.monotonic() > self._began + QUIET_SECONDS:
            self._status = {
                **self._status,
                "next": "",
                "busy": True,
                "fraction": round(fraction, 2),
            }

    def _on_message(self, _: Any, message: messages.Message, buffers: Any) -> None:
        with self._inbox, self._working() as session:
            work = self._next_work(session) if message["action"] == "step" else None
            if work == "picture":
                self._picture.update(session)
            elif work is None or (work and not self._inbox.is_awaited):
                self._hand_over(actions.act(session, message), message["turn"])
            self._turn = message["turn"]
            if self._unseen:
                self._unseen = False
                self.send_state()

    def _hand_over(self, file: File | None, turn: str) -> None:
        if file:
            self.send({"file": file.name, "turn": turn}, [file.content])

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
        """Take traits that a host has set for the page."""
        if values := {
            name: value for name, value in sync_data.items() if name not in self._page_traits
        }:
            self._on_message(self, {"action": "change", "turn": self._turn, "values": values}, [])
            self.send_state(list(values))

    def get_state(self, key: Any = None, drop_defaults: bool = False) -> Values:
        """Return the synced traits, but nothing of the user's while there is no page to show it."""
        state = super().get_state(key, drop_defaults)
        if not self._unseen:
            return state
        own = (*self._page_traits, *self.card.traits, "error")
        return {name: value for name, value in state.items() if name not in own}

    @contextmanager
    def showing_bad_values(self) -> Iterator[None]:
        """Show a refused value in the card instead of raising, as a control needs."""
        try:
            yield
        except traitlets.TraitError as error:
            with self._working() as session:
                session.error = str(error)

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
        """The silhouettes of `labels`, lined up with the input."""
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
        """Return settings as linked ipywidgets, for a dashboard of your own.

        Parameters
        ----------
        *names : str
            The settings wanted. By default, those at the top of the card.

        Returns
        -------
        VBox
            With a child for each setting, in order.
        """
        with self._working() as session:
            card, result = session.card, session.result
        if unknown := [name for name in names if name not in card.controls]:
            raise ValueError(
                f"There is no control {unknown[0]!r}. Choose from {list(card.controls)}."
            )
        wanted = (card.controls[name] for name in names or card.shown)
        return ipywidgets.VBox([dashboard.linked_control(self, each, result) for each in wanted])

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
            Other colours than the card's.

        Returns
        -------
        Figure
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

        Returns
        -------
        str
            It ends with a comment that holds the line to reopen the card.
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
        """Save one page that works offline, without Python. It quotes what ``hover`` names.

        Parameters
        ----------
        path : str or Path
            The file to write.
        grid : mapping, optional
            For each setting that is to work in the page, its values. Every combination is
            computed now. ``{}`` saves the current result alone.
        title : str, optional
            A heading for the page. With it, ``notes`` or ``describe``, the explorer, the selector
            and the inspector write a report, which the card follows only if there is a ``grid``.
        notes : str, optional
            Plain text to go below the heading.
        describe : list, optional
            Further columns for a report, such as demographics. It holds only their aggregates.

        Returns
        -------
        Path
        """
        with self._working() as session:
            is_plain = title is None and notes is None and describe is None
            head = None if is_plain else self._head(session, title, notes, describe)
            return export.to_html(session.card, session.finish(), path, grid, session.view, head)

    def _head(self, session: Session, title: Any, notes: Any, describe: Any) -> messages.Report:
        """Return what goes above the card in a page."""
        if describe is not None:
            raise TypeError(f"{self.card.name} writes no report, so it takes no describe.")
        return {"title": str(title or self.card.title), "notes": str(notes or "")}

    def close(self) -> None:
        """Remove the widget from the page and let go of its data."""
        super().close()
        self._session = self._shown = None
        self._picture = SavedPicture("")
        for name in self._page_traits:
            setattr(self, name, {})

    def _ipython_display_(self, **_: Any) -> None:
        with self._working() as session:
            if self._unseen:  # no page will ask for the rest
                session.finish(session.awaited)
        data, metadata = anywidget.AnyWidget._repr_mimebundle_(self) or ({}, {})
        display(data, raw=True, metadata=metadata)
        with self._working() as session:
            self._picture.display(session)

    def _repr_mimebundle_(self, **options: Any) -> Any:
        data, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        with self._working() as session:
            return {**data, "image/png": png_of(session)}, metadata

    def __repr__(self) -> str:
        """Leave out a scene or a scenario, whose name may tell how it comes out."""
        card = self._session.card if self._session else None
        names = [n for n in card.shown if not card.settings[n].presets] if card else ()
        return f"{type(self).__name__}({', '.join(f'{n}={getattr(self, n)!r}' for n in names)})"


def search_sensitivity(self: CardWidget) -> None:
    """Find the sensitivity with the best objective, and move the slider."""
    self.update(sensitivity="auto")
    self._final()

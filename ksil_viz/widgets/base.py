"""The one base of the widgets. It mirrors a `Session` in traits, and does no computing."""

import secrets
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from inspect import signature
from pathlib import Path
from typing import Any, ClassVar

import anywidget
import ipywidgets
import pandas as pd
import traitlets
from IPython.display import display
from matplotlib.figure import Figure

from ksil_core import Dataset, SilhouetteReport
from ksil_viz.page import export, messages, modules, payloads
from ksil_viz.plots.results import figure_of
from ksil_viz.study.result import Result, Stage, View
from ksil_viz.study.session import Session
from ksil_viz.study.setting import EDIT, Values, thawed
from ksil_viz.study.study import Study
from ksil_viz.widgets import actions, dashboard, host, still
from ksil_viz.widgets.traits import FinalMirror, Mirror

QUIET_SECONDS = 0.25  # quicker work shows no progress
PAGE_TRAITS = (
    "_shell",
    "_scene",
    "_result",
    "_extras",
    "_account",
    "_shading",
    "_marked",
    "_about",
    "_status",
    "_look",
    "_seen",
)


class StudyWidget(anywidget.AnyWidget):
    """A card over a study. A subclass names the study, and gives its settings a signature."""

    study_type: ClassVar[type[Study[Any]]]

    error = traitlets.Unicode("", help="Why the last change failed, or empty.").tag(sync=True)
    selection: Any = Mirror([], "The selected rows' positions in the input.", sync=False)
    iteration: Any = Mirror(0, "The frame shown.")
    _shell, _scene, _result, _extras, _account, _shading, _marked, _about, _status, _look, _seen = (
        traitlets.Dict().tag(sync=True) for _ in PAGE_TRAITS
    )

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "study_type" in vars(cls):
            for name, setting in cls.study_type.settings_type.declared().items():
                control, kind = setting.control, FinalMirror if setting.by_label else Mirror
                trait = kind(thawed(setting.default), control.hint, sync=control.kind != EDIT)
                setattr(cls, name, trait)
                trait.class_init(cls, name)

    def __new__(cls, *arguments: Any, **keywords: Any) -> "StudyWidget":
        """Note which keywords were written, since one may be given at its default on purpose."""
        self = super().__new__(cls, *arguments, **keywords)
        self._written = set(keywords)
        return self

    def _open(self, arguments: Values) -> None:
        """Start on the arguments of the subclass's ``__init__``, leaving out mere defaults."""
        owner = next(each for each in type(self).__mro__ if "study_type" in vars(each))
        given = {
            name: arguments[name]
            for name, parameter in list(signature(owner.__init__).parameters.items())[1:]  # type: ignore[misc]
            if arguments[name] is not parameter.default
            or (name in self._written and arguments[name] is not None)
        }
        looks = {name: given.pop(name) for name in ("selection", "iteration") if name in given}
        layout = {"layout": given.pop("layout")} if "layout" in given else {}
        self._esm, self._css = modules.linked(self.study_type.entry), modules.stylesheet()
        # Some hosts deliver the page's messages on a thread of their own, while a cell runs.
        self._lock, self._inbox = threading.RLock(), host.Inbox()
        self._shown: tuple[Result, View] | None = None
        self._turn, self._began = "", 0.0
        self._unseen = host.is_unattended()  # then traits would be saved with no page to show them
        self._session: Session | None = Session(self._study_of(given), self._show_progress)
        self._shell = dict(payloads.shell(self._session.study, secrets.token_hex(6)))
        self._still = still.Still(self._shell["id"])
        self.update(**looks)
        super().__init__(**layout)
        self.on_msg(self._on_message)

    def _study_of(self, given: Values) -> Study[Any]:
        return self.study_type(**given)

    @contextmanager
    def _working(self) -> Iterator[Session]:
        """Give the session, once the page's earlier requests are in, and mirror it afterwards."""
        self._inbox.wait()
        with self._lock:
            if (session := self._session) is None:
                raise RuntimeError(f"This {type(self).__name__} has been closed.")
            self._began = time.monotonic()
            try:
                yield session
            finally:
                self._mirror(session)

    def _mirror(self, session: Session) -> None:
        if self._unseen and self._still.is_stale(session.result, session.view):
            self._still.update(session.finish(session.awaited), session.view)
        before, self._shown = self._shown, (session.result, session.view)
        with self.hold_sync():
            for name, payload in payloads.parts(*self._shown, before).items():
                setattr(self, name, payload)
            self.error, self._look = session.error, dict(session.view.page)
            self._status = dict(self._status_of(session))
            # Observers run last, and may change the widget again, so each value is read afresh.
            for name in session.settings.declared():
                self._show(name, thawed(getattr(session.settings, name)))
            self._show("iteration", session.view.frame)
            if before is None or before[1].selection is not session.view.selection:
                self._show("selection", session.view.selection.tolist())

    def _show(self, name: str, value: Any) -> None:
        getattr(type(self), name).show(self, value)

    def _status_of(self, session: Session) -> messages.Status:
        job, stale = session.job, self._still.is_stale(session.result, session.view)
        unfinished = not job.has_reached(session.awaited)
        idle = job.done or session.stopped
        return {
            "turn": self._turn,
            "next": ("picture" if stale else "") if idle else "extras" if job.final else "result",
            "busy": unfinished and not session.stopped,
            "stopped": unfinished and session.stopped,
            "can_undo": session.can_undo,
            "fraction": round(job.fraction, 2) if unfinished else None,
        }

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
            if message["action"] == "step" and (session.job.done or session.stopped):
                if self._still.is_stale(session.result, session.view):
                    self._still.update(session.result, session.view)
            elif message["action"] != "step" or not self._inbox.is_awaited:
                actions.act(session, message)
            self._turn = message["turn"]
            if self._unseen:
                self._unseen = False
                self.send_state()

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
        if values := {name: value for name, value in sync_data.items() if name not in PAGE_TRAITS}:
            self._on_message(self, {"action": "change", "turn": self._turn, "values": values}, [])
            self.send_state(list(values))

    def get_state(self, key: Any = None, drop_defaults: bool = False) -> Values:
        """Give the synced traits, but nothing of the user's while there is no page to show it."""
        state = super().get_state(key, drop_defaults)
        if not self._unseen:
            return state
        own = (*PAGE_TRAITS, *self.study_type.settings_type.declared(), "error")
        return {name: value for name, value in state.items() if name not in own}

    @contextmanager
    def showing_bad_values(self) -> Iterator[None]:
        """Show a refused value in the card instead of raising, as a control needs."""
        try:
            yield
        except traitlets.TraitError as error:
            with self._working() as session:
                session.error = str(error)

    def _final(self, until: Stage = Stage.FINAL) -> Result:
        with self._working() as session:
            return session.finish(until)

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
        """The selected rows, with cluster, a, b, neighbor and silhouette in the frame shown."""
        with self._working() as session:
            return session.finish().rows_at(session.view.selection, session.view.frame)

    def controls(self, *names: str) -> ipywidgets.VBox:
        """Give settings as linked ipywidgets, for a dashboard of your own.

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
            study, settings = session.study, session.settings
        declared = {name: settings.declared()[name] for name in settings.controlled()}
        if unknown := [name for name in names if name not in declared]:
            raise ValueError(f"There is no control {unknown[0]!r}. Choose from {list(declared)}.")
        wanted = {name: declared[name] for name in names or study.shown}
        return ipywidgets.VBox(
            [
                dashboard.linked_control(self, name, each.control, each.offered(study, settings))
                for name, each in wanted.items()
            ]
        )

    def figure(self) -> Figure:
        """Draw what the card shows with matplotlib, in the card's colours.

        Returns
        -------
        Figure
        """
        with self._working() as session:
            return figure_of(session.finish(session.awaited), session.view)

    def to_code(self) -> str:
        """Write Python that gives the current result. It reads your table from ``data``.

        Returns
        -------
        str
            It ends with a comment that holds the line to reopen the card.
        """
        return self.result.code

    def to_html(self, path: str | Path, grid: Mapping[str, Sequence[Any]] | None = None) -> Path:
        """Save one page that works offline, without Python. It contains the data that it shows.

        Parameters
        ----------
        path : str or Path
        grid : mapping, optional
            For each setting that is to work in the page, its values. Every combination is
            computed now. ``{}`` saves the current result alone.

        Returns
        -------
        Path
        """
        with self._working() as session:
            return export.to_html(session.finish(), path, grid, session.view)

    def close(self) -> None:
        """Remove the widget from the page and let go of its data."""
        super().close()
        self._session = self._shown = None
        self._still = still.Still("")
        for name in PAGE_TRAITS:
            setattr(self, name, {})

    def _ipython_display_(self, **_: Any) -> None:
        with self._working() as session:
            if self._unseen:  # no page will ask for the rest
                session.finish(session.awaited)
        data, metadata = anywidget.AnyWidget._repr_mimebundle_(self) or ({}, {})
        display(data, raw=True, metadata=metadata)
        with self._working() as session:
            self._still.display(session.result, session.view)

    def _repr_mimebundle_(self, **options: Any) -> Any:
        data, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        with self._working() as session:
            return {**data, "image/png": still.picture(session.result, session.view)}, metadata

    def __repr__(self) -> str:
        names = self._session.study.shown if self._session else ()
        return f"{type(self).__name__}({', '.join(f'{n}={getattr(self, n)!r}' for n in names)})"

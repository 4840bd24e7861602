"""One person's work with a study: what they last asked for, the result so far, and their view."""

import logging
from dataclasses import replace
from typing import Any

from pandas.api.types import is_list_like

from ksil_core.data.sources import positions_of
from ksil_viz.study import snippets
from ksil_viz.study.job import Job, Listener
from ksil_viz.study.result import Result, Stage
from ksil_viz.study.setting import Values, whole
from ksil_viz.study.study import Study

STEP_SECONDS = 0.06

logger = logging.getLogger("ksil_viz")


class Session:
    """The settings are always those of ``result``: a change that fails is taken back."""

    def __init__(self, study: Study[Any], listen: Listener = float) -> None:
        self.study, self._listen = study, listen
        self.job = Job(study, study.settings)
        self.result = self._taken = self.job.start()
        self.view = self.result.view()
        self.error, self.stopped = "", False
        self._last_final = self.settings if self.result.final else None
        self._before_edits: list[Values] = []

    @property
    def settings(self) -> Any:
        """What was last asked for."""
        return self.result.settings

    @property
    def awaited(self) -> Stage:
        """The stage that the card is for."""
        return self.study.awaited(self.settings)

    def update(self, values: Values) -> None:
        """Change settings, the ``selection`` or the ``iteration``.

        A value that can never be taken raises ValueError. Any other failure is in `error`.
        """
        if changes := {k: v for k, v in values.items() if k not in ("selection", "iteration")}:
            self._change(changes)
        if "selection" in values:
            self.look(
                selection=positions_of(values["selection"], self.result.dataset.source, "selection")
            )
        if "iteration" in values:
            last = self.study.last_frame(self.finish())
            self.look(frame=whole(0, last)("iteration", values["iteration"]))

    def _change(self, changes: Values) -> None:
        """Work until there is something to show for some changes."""
        declared = self.settings.declared()
        if any(each.by_label for name, each in declared.items() if name in changes):
            self.finish()
        settings = self.study.changed(self.settings, changes)
        self.error = ""
        if settings.without() == self.settings.without():
            before, self.result = self.result, replace(self.result, settings=settings)
            self.look(selection=self.study.carried(self.view.selection, before, self.result))
            return
        edits = self.study.edits
        earlier = {name: getattr(self.settings, name) for name in edits}
        is_edit = any(
            name in changes and getattr(settings, name) != earlier[name] for name in edits
        )
        if self._begin(settings, self._asked(changes), set(changes)) and is_edit:
            self._before_edits.append(earlier)

    @property
    def can_undo(self) -> bool:
        """Whether an edit has been made, and not yet taken back."""
        return bool(self._before_edits)

    def undo(self) -> None:
        """Take back the last edit: of the names, or of the rows that are excluded."""
        if not self.can_undo:
            raise ValueError("There is no edit to undo.")
        before, self.error = self._before_edits[-1], ""
        changed = {name for name, value in before.items() if getattr(self.settings, name) != value}
        if self._begin(self.study.restored(self.settings, before), "Undo", changed):
            self._before_edits.pop()

    def _begin(self, settings: Any, asked: str, changed: set[str]) -> bool:
        """Move on to some settings, and tell whether there was a result to show for them."""
        job = Job(self.study, settings)
        try:
            job.start(self._listen)
        except BaseException as error:
            self.error = f"{asked} was not applied. {explained(error)}"
            if not isinstance(error, Exception):
                raise
            return False
        self.job = job
        self.stopped = self.stopped and changed <= set(self.study.looks)
        self._take(settings.page_only())
        return True

    def step(self) -> None:
        """Work for a moment."""
        try:
            self.job.step(STEP_SECONDS)
        except BaseException as error:
            self._fail(error)
            if not isinstance(error, Exception):
                raise
        self._take(self.settings.page_only())

    def finish(self, until: Stage = Stage.FINAL) -> Result:
        """Give the final result, waiting for it if need be."""
        try:
            self.job.finish(until, self._listen)
        except BaseException as error:
            self._fail(error)
            raise
        finally:
            self._take(self.settings.page_only())
        return self.result

    def look(self, **changes: Any) -> None:
        """Change the view."""
        self.view = replace(self.view, **changes)

    def _take(self, page_only: Values) -> None:
        """Adopt the job's latest result."""
        latest = self.job.result
        if latest is None or latest is self._taken:
            return
        result = replace(latest, settings=replace(latest.settings, **page_only))
        before, self.view = self.view, result.view(after=(self.result, self.view))
        # A first look at another k was nobody's choice, so it does not decide the places.
        if self._last_final is None and len(before.slots) != len(self.view.slots):
            self.view = replace(self.view, slots=result.view().slots)
        self.result, self._taken = result, latest
        self._last_final = result.settings if result.final else self._last_final

    def _fail(self, error: BaseException) -> None:
        self.stopped = True
        if not isinstance(error, Exception):
            return  # an interrupt only stops the work
        self.error = explained(error)
        if not self.job.final and self._last_final is not None:
            self.error = f"The last change was taken back. {self.error}"
            self.job, self.stopped = Job(self.study, self._last_final), False
            self._last_final = None
            self.job.start(self._listen)

    def _asked(self, changes: Values) -> str:
        if len(changes) > 1 or is_list_like(value := next(iter(changes.values()))):
            return f"The change of {' and '.join(changes)}"
        return f"{next(iter(changes))} = {snippets.brief(value)}"


def explained(error: BaseException) -> str:
    """Word a failure for the card, and log one that is not the input's fault."""
    if not isinstance(error, Exception):
        return "Interrupted before the new result was ready."
    if isinstance(error, ValueError):
        return str(error)
    logger.error("A study failed unexpectedly.", exc_info=error)
    return f"Unexpected {type(error).__name__}: {error}"

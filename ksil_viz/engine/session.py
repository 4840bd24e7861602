"""The state behind one widget: its job, the latest result, the view and the last error."""

import logging
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from pandas.api.types import is_scalar

from ksil_core.data.sources import positions_of
from ksil_viz.engine.card import Card
from ksil_viz.engine.job import FIT, Job, Listener
from ksil_viz.engine.result import Result
from ksil_viz.engine.settings import Settings, Values, format_value, whole

# A slider's move waits for the current step, so background work takes shorter steps.
STEP_SECONDS, IDLE_STEP_SECONDS = 0.06, 0.03

logger = logging.getLogger("ksil_viz")


class Session:
    """Applies changes of settings. A failed one is rolled back, so they always match ``result``."""

    def __init__(self, card: Card, given: Values, listen: Listener = float) -> None:
        self.card, self._listen = card, listen
        self.job = Job(card, card.initial_settings(given))
        self.result = self.job.start()
        self.view = card.view(self.result)
        self.error, self.stopped = "", False
        self._last_final = self.settings if self.result.final else None

    @property
    def settings(self) -> Settings:
        """The settings of the latest result."""
        return self.result.settings

    @property
    def awaited(self) -> list[str]:
        """The add-ons that keep the card busy until they are done."""
        return self.card.awaited(self.settings)

    def update(self, values: Values) -> None:
        """Change traits, the ``selection`` or the ``iteration``.

        An invalid value raises ValueError. A failure of the fit is reported in `error`.
        """
        asked = {name: v for name, v in values.items() if name not in ("selection", "iteration")}
        if unknown := [name for name in asked if name not in self.card.traits]:
            raise self.card.no_such_setting(unknown[0])
        if asked:
            self.change(asked)
        if "selection" in values:
            rows = positions_of(values["selection"], self.result.source, "selection")
            self.set_view(selection=rows)
        if "iteration" in values:
            check = whole(0, self.card.last_frame(self.finish()))
            self.set_view(frame=check("iteration", values["iteration"], self.settings))

    def change(self, asked: Values, called: str = "") -> None:
        """Change any settings, and work until a first result. ``called`` names it in an error."""
        declared = [self.card.settings[name] for name in asked]
        if any(each.needs_final for each in declared):
            self.finish()
        settings = self.card.apply_change(self.settings, asked, self.result)
        job, self.error = Job(self.card, settings, self.job), ""
        try:
            job.start(self._listen)
        except BaseException as error:
            if isinstance(error, ValueError) and all(each.page_only for each in declared):
                raise  # no work has failed, so the value itself is wrong
            self.error = f"{called or _describe(asked)} was not applied. {error_message(error)}"
            if not isinstance(error, Exception):
                raise
            return
        # The session stays stopped only if the new job has a task that the user stopped.
        stopped = [self.job.tasks.get(name) for name in (FIT, *self.awaited)]
        self.stopped &= any(each in stopped for each in job.tasks.values() if not each.done)
        self.job.pause()
        self.job = job
        self._adopt_result()

    def step(self) -> None:
        """Work for one short step."""
        is_wanted = self.job.is_pending(self.card.priority_addons(self.settings))
        try:
            self.job.step(STEP_SECONDS if is_wanted else IDLE_STEP_SECONDS)
        except BaseException as error:
            self._fail(error)
            if not isinstance(error, Exception):
                raise
        finally:
            self._adopt_result()

    def finish(self, addons: Collection[str] = ()) -> Result:
        """Return the final result with some add-ons' values, waiting for it if need be."""
        was_unfinished = self.job.is_pending(self.awaited)
        try:
            self.job.finish(addons, self._listen)
        except BaseException as error:
            self._fail(error)
            raise
        finally:
            self._adopt_result()
        # If this has finished the stopped work, resume, so that the other add-ons follow.
        self.stopped &= not was_unfinished or self.job.is_pending(self.awaited)
        return self.result

    def set_view(self, **changes: Any) -> None:
        """Change some fields of the view."""
        self.view = replace(self.view, **changes)

    def _adopt_result(self) -> None:
        """Take the job's latest result, and carry the view over to it."""
        result = self.job.result
        if result is None or result is self.result:
            return
        self.view = self.card.view(result, (self.result, self.view))
        # The first final result orders its own colours, and inherits none from its preview.
        if self._last_final is None:
            self.set_view(slots=self.card.view(result).slots)
        self.result = result
        self._last_final = result.settings if result.final else self._last_final

    def _fail(self, error: BaseException) -> None:
        """Stop the work. If no final result came, go back to the last settings that gave one."""
        self.stopped = True
        if not isinstance(error, Exception):
            return  # an interrupt only stops the work
        self.error = error_message(error)
        if not self.job.final and self._last_final is not None:
            self.error = f"The last change was taken back. {self.error}"
            self.job, self.stopped = Job(self.card, self._last_final), False
            self._last_final = None
            self.job.start(self._listen)


def _describe(asked: Values) -> str:
    (name, value), *others = asked.items()
    if others or not (is_scalar(value) or hasattr(value, "get_params")):
        return f"The change of {' and '.join(asked)}"
    return f"{name} = {format_value(value)}"


def error_message(error: BaseException) -> str:
    """Return an error's message for the card, and log one that is not the input's fault."""
    if not isinstance(error, Exception):
        return "Interrupted before the new result was ready."
    if isinstance(error, ValueError):
        return str(error)
    logger.error("A card failed unexpectedly.", exc_info=error)
    return f"Unexpected {type(error).__name__}: {error}"

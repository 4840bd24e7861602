"""The one stepper. It takes a study's steps: a few at a time, or until some result is in."""

import math
import time
from collections.abc import Callable, Generator
from typing import TYPE_CHECKING, Any

from ksil_core.parallel import Workers, as_a_guest
from ksil_viz.study.result import Result, Stage

if TYPE_CHECKING:
    from ksil_viz.study.study import Study

Listener = Callable[[float], Any]


class Job:
    """The work on one set of settings. Dropping it cancels it; the memos keep what was finished."""

    def __init__(self, study: "Study[Any]", settings: Any, previews: bool = True) -> None:
        self._study, self._settings, self._previews = (
            study,
            settings,
            previews and study.can_preview(settings),
        )
        self._workers = Workers(1)
        self._steps: Generator[Result | float, None, None] | None = None
        self.result: Result | None = None
        self.fraction = 0.0
        self.done = False

    @property
    def final(self) -> bool:
        """Whether the final clustering is in."""
        return self.has_reached(Stage.FINAL)

    def has_reached(self, stage: Stage) -> bool:
        """Tell whether the work has got this far."""
        return self.result is not None and self.result.stage >= stage

    def start(self, listen: Listener = float) -> Result:
        """Work until there is a first result."""
        return self._advance(lambda: self.result is not None, math.inf, listen)

    def step(self, seconds: float) -> Result:
        """Work for a moment, and no further than the final result, which should be seen at once."""
        was_final = self.final
        return self._advance(lambda: self.final != was_final, seconds, float)

    def finish(self, until: Stage, listen: Listener = float) -> Result:
        """Work until a stage is reached."""
        return self._advance(lambda: self.has_reached(until), math.inf, listen)

    def _advance(self, enough: Callable[[], bool], seconds: float, listen: Listener) -> Result:
        deadline = time.monotonic() + seconds
        # Tasks on other threads would run on after a short step has ended.
        self._workers.n_jobs = -1 if seconds == math.inf else 1
        try:
            with as_a_guest():
                while not (self.done or enough()):
                    self._take_one()
                    listen(self.fraction)
                    if time.monotonic() > deadline:
                        break
        except BaseException:
            steps, self._steps = self._steps, None  # to be begun again, if it is ever wanted
            if steps is not None:
                steps.close()
            raise
        assert self.result is not None
        return self.result

    def _take_one(self) -> None:
        if self._steps is None:
            self._steps = self._study.results(self._settings, self._workers, self._previews)
        found = next(self._steps, None)
        if found is None:
            self.done = True
        elif isinstance(found, Result):
            self.result = found if found.final or not self.final else self.result
        else:
            self.fraction = found

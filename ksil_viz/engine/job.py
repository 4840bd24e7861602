"""A job computes a widget's result for one set of settings, in short resumable steps.

Slow work is a generator, so the kernel can answer the browser between steps without threads.
"""

import math
import time
from collections.abc import Callable, Collection, Generator, Hashable, Iterator
from contextlib import suppress
from typing import Any

from ksil_core.cache import Memo
from ksil_core.data.row_set import RowSet
from ksil_core.parallel import Workers, thread_isolation
from ksil_core.steps import Steps, finish
from ksil_viz.engine.caching import cached
from ksil_viz.engine.card import Card
from ksil_viz.engine.parts import AddOn, Revision
from ksil_viz.engine.result import Result, Scene
from ksil_viz.engine.rows import Rows
from ksil_viz.engine.settings import Settings, names_of
from ksil_viz.geometry.projection import Projection

Listener = Callable[[float], Any]  # is told the progress; `float` serves as one that ignores it
FIT = "fit"  # the name of the task that clusters all the rows


class Task:
    """A running generator and its value so far. Later jobs can resume it, or find it cached."""

    def __init__(self, memo: Memo, key: Hashable, value: Any = None) -> None:
        self._memo, self.key, self.value = memo, key, value
        self._steps: Generator[Any, None, Any] | None = None
        self.fraction, self.done = 0.0, False

    @property
    def nbytes(self) -> int:
        """Roughly the memory that it holds."""
        return getattr(self.value, "nbytes", 0)

    def step(self, begin: Callable[[], Generator[Any, None, Any]]) -> None:
        """Take one step, after beginning the work if need be."""
        self._steps = self._steps or begin()
        try:
            found = next(self._steps)
        except StopIteration as end:
            self.end(end.value)
        except BaseException:
            self._steps = None
            raise
        else:
            if isinstance(found, float | int):
                self.fraction = max(self.fraction, found)
            else:
                self.value = found

    def end(self, value: Any) -> None:
        """Store the final value, and cache the task."""
        self.value, self.done, self._steps = value, True, None
        self._memo.get(self.key, lambda: self)

    def abandon(self) -> None:
        """Close the generator. The work starts afresh if it is needed again."""
        steps, self._steps = self._steps, None
        if steps is not None:
            steps.close()


class Job:
    """Computes a preview on a sample of a large table, then the final fit, then the add-ons.

    Discard a job to cancel it. It takes over the tasks that it needs from an ``earlier`` job.
    """

    def __init__(
        self, card: Card, settings: Settings, earlier: "Job | None" = None, previews: bool = True
    ) -> None:
        self.card, self._settings = card, settings
        # ``names`` is keyed by the final clusters' labels, which a preview does not have.
        self._previews = previews and "names" not in settings.asked
        self.workers: Workers = earlier.workers if earlier else Workers(1)
        self.tasks: dict[str, Task] = {}
        self._inherited = dict(earlier.tasks) if earlier else {}
        self._fitting: Iterator[float] | None = None  # the steps up to the final clustering
        self._rows: Rows  # all of them, which the first step reads
        self._revision: Revision | None = None
        self.result: Result | None = None
        self.final, self.fraction = False, 0.0

    def is_pending(self, names: Collection[str] | None = None) -> bool:
        """Tell whether the final result, or a named add-on (with None, any), is unfinished."""
        return not self.final or self._next_addon(names) is not None

    def start(self, listen: Listener = float) -> Result:
        """Work until there is a first result."""
        return self._advance(lambda: self._revision is not None, (), math.inf, listen)

    def step(self, seconds: float) -> Result:
        """Work for some seconds, but stop at the final result, so that it is shown at once."""
        was_final = self.final
        return self._advance(lambda: self.final != was_final, None, seconds, float)

    def finish(self, names: Collection[str] | None = (), listen: Listener = float) -> Result:
        """Work until the result is final and the named add-ons (with None, all) are done."""
        return self._advance(lambda: False, names, math.inf, listen)

    def pause(self) -> None:
        """Discard the fit's generator. Its tasks keep their progress, so a new one resumes."""
        self._fitting = None

    def _advance(
        self,
        enough: Callable[[], bool],
        names: Collection[str] | None,
        seconds: float,
        listen: Listener,
    ) -> Result:
        deadline = time.monotonic() + seconds
        # Tasks on other threads would run on after a short step has ended.
        self.workers.n_jobs = -1 if seconds == math.inf else 1
        try:
            with thread_isolation():
                while self.is_pending(names) and not enough():
                    self._step_once(names)
                    listen(self.fraction)
                    if time.monotonic() > deadline:
                        break
                return self._build_result()
        except BaseException:
            self.pause()
            for task in self.tasks.values():
                task.abandon()
            raise

    def _step_once(self, names: Collection[str] | None) -> None:
        if not self.final:
            self._fitting = self._fitting or self._fit_steps()
            self.fraction = next(self._fitting, self.fraction)
        elif addon := self._next_addon(names):
            self.fraction = self._step_addon(addon)

    def _fit_steps(self) -> Steps[None]:
        """Prepare the rows, let add-ons choose settings, show a preview, and then cluster."""
        card = self.card
        self._rows = whole = card.source.rows(self._settings)
        self._settings = self._settings.replace(**card.source.resolve_auto(whole, self._settings))
        choosers = [(each, *pair) for each in card.addons for pair in each.choose.items()]
        for addon, flag, choose in choosers:
            if self._settings[flag] and (task := self._task_of(addon)):
                if self._previews and addon.awaited and not (task.done or self._show_preview()):
                    self._show((yield from self._fit_and_revise(whole)))
                yield task.fraction
                while not task.done:
                    yield self._step_addon(addon)
                chosen = choose(task.value, whole, self._settings)
                self._settings = self._settings.replace(**chosen)
        if self._previews and not self._revision and self._show_preview():
            yield 0.0
        revision = yield from self._fit_and_revise(whole)
        revision = revision.with_settings(**revision.found.auto_values, asked=())
        self._settings = revision.settings
        # Cache the fit under the values that "auto" led to as well, which the settings now hold.
        self._fit_task(whole).end(revision.found.unsplit)
        self._show(revision, final=True)

    def _show_preview(self) -> bool:
        """Show a fit to a sample, unless the table is small or cached. Return whether it did."""
        whole, sample = self._rows, self.card.clusterer.sample
        # The sample may be too small for these settings. A real error recurs in the full fit.
        with suppress(ValueError):
            if not self._fit_task(whole).done:
                few = whole.for_preview(lambda count: sample(whole, self._settings, count))
                if few is not whole:
                    self._show(finish(self._fit_and_revise(few)))
                    return True
        return False

    def _fit_and_revise(self, rows: Rows) -> Steps[Revision]:
        """Cluster some rows, and let the add-ons apply the user's edits."""
        task, cluster = self._fit_task(rows), self.card.clusterer.cluster
        while not task.done:
            task.step(lambda: cluster(rows, self._fit_settings(), self.workers))
            yield task.fraction
        revision = Revision(self._settings, task.value, task.value, task.value)
        for addon in self.card.addons:
            if addon.revise:
                revised = addon.revise(revision, self.workers)
                revision = revised if isinstance(revised, Revision) else (yield from revised)
        return revision

    def _show(self, revision: Revision, final: bool = False) -> None:
        """Make a revision the job's result. If that fails, the earlier result stays."""
        before, self._revision, self.result = (self._revision, self.result), revision, None
        try:
            self._build_result(final)
        except BaseException:
            self._revision, self.result = before
            raise
        self.final, self._inherited = final, {}

    def _fit_settings(self) -> Settings:
        clusterer = self.card.clusterer
        return self._settings.only([*names_of(*clusterer.settings), *clusterer.reads])

    def _fit_task(self, rows: Rows) -> Task:
        key = self.card.clusterer.cluster, rows, self._fit_settings()
        return self._task(FIT if rows is self._rows else "preview", key)

    def _task(self, name: str, key: Hashable, initial: Callable[[], Any] | None = None) -> Task:
        """Find a task in this job, in the earlier job or in the cache, or else make it."""
        known = (self.tasks.get(name), self._inherited.get(name), self._rows.memo.find(key))
        task = next((each for each in known if each and each.key == key), None)
        self.tasks[name] = task or Task(self._rows.memo, key, initial and initial())
        return self.tasks[name]

    def _input(self, name: str) -> Any:
        """Return something that an add-on needs, or None if that is not ready."""
        revision = self._revision
        if name == "rows":
            return self._rows
        if name == "space":
            return revision and revision.found.space
        if name in ("found", "merged", "clustering"):  # a preview's clusters are not worth the work
            is_whole = revision and revision.found.rows is self._rows
            return getattr(revision, name) if is_whole else None
        return task.value if (task := self.tasks.get(name)) and task.done else None

    def _task_of(self, addon: AddOn) -> Task | None:
        """Return an add-on's task, or None if it computes nothing or its inputs are not ready."""
        if addon.compute is None or not addon.when(self._settings):
            return None
        needs = [self._input(name) for name in addon.needs]
        if any(each is None for each in needs):
            return None
        settings, initial = self._settings.only(addon.reads), addon.initial
        # A needed add-on's value may be unhashable, so the key has its task instead.
        key = addon.compute, *map(self.tasks.get, addon.needs, needs), settings
        return self._task(addon.name, key, initial and (lambda: initial(*needs, settings)))

    def _next_addon(self, names: Collection[str] | None) -> AddOn | None:
        """Return the first unfinished add-on among the named ones and those that they need."""
        wanted = {each.name for each in self.card.addons} if names is None else set(names)
        for addon in reversed(self.card.addons):
            wanted |= set(addon.needs) if addon.name in wanted else set()
        pending = {name for name, task in self.tasks.items() if name in wanted and not task.done}
        return next((each for each in self.card.addons if each.name in pending), None)

    def _step_addon(self, addon: AddOn) -> float:
        def begin() -> Any:
            assert addon.compute
            inputs = map(self._input, (*addon.needs, *addon.hints))
            return addon.compute(*inputs, self._settings.only(addon.reads), self.workers)

        (task := self.tasks[addon.name]).step(begin)
        if task.done and self.final:
            self._build_result()  # creates the tasks of add-ons that needed this one
        return task.fraction

    def _build_result(self, final: bool = False) -> Result:
        """Return the result with the add-ons' latest values."""
        revision, last = self._revision, self.result
        assert revision is not None
        tasks = {each.name: self._task_of(each) for each in self.card.addons if each.compute}
        extras = {name: task and task.value for name, task in tasks.items()}
        if last is None or any(value is not last.extras[name] for name, value in extras.items()):
            maps = (e.projection(revision, extras) for e in self.card.parts[::-1] if e.projection)
            rows, drawn = revision.merged.rows, RowSet(revision.merged.drawn)
            scene = _scene(rows, next(filter(None, maps)), drawn)
            self.result = last = Result(
                **vars(revision), scene=scene, final=final or self.final, extras=extras
            )
        return last


@cached()
def _scene(rows: Rows, projection: Projection, drawn: RowSet) -> Scene:
    return Scene(rows, drawn.positions, projection)

"""What every study does: check settings, and turn them into ever better results."""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Generic, TypeAlias, TypeVar

import numpy as np

from ksil_core import Dataset
from ksil_core.arrays import Array
from ksil_core.data.models import own_copy, with_preparation
from ksil_core.data.notes import Note
from ksil_core.parallel import Workers
from ksil_core.steps import Steps, finish
from ksil_core.wording import count
from ksil_viz.geometry.projection import Projection
from ksil_viz.study import snippets
from ksil_viz.study.clustering import Clustering
from ksil_viz.study.job import Job
from ksil_viz.study.result import Result, Scene, Stage
from ksil_viz.study.setting import Settings, Values
from ksil_viz.study.table import Rows

S = TypeVar("S", bound=Settings)
# Each float says how far the work in hand is.
Results: TypeAlias = Generator[Result | float, None, None]
Work: TypeAlias = Callable[[Result, Workers], Results]

HOVER_COLUMNS = 8
PREVIEW_VALUES, PREVIEW_ROWS = 100_000, (500, 1_500)


class Study(Generic[S]):
    """A subclass names its card, and writes `rows`, `sample`, `cluster`, `plane` and `script`."""

    settings_type: ClassVar[type[Settings]]
    widget: ClassVar[str]  # the class that shows it
    title: ClassVar[str]
    question: ClassVar[str]
    entry: ClassVar[str]  # its module in ``frontend/widgets``
    fits: ClassVar[bool] = True  # whether the model is the study's own, and not the user's
    edits: ClassVar[tuple[str, ...]] = ()  # the settings that Undo puts back
    shown: tuple[str, ...]  # the controls, in order; the other settings fold away
    placed: tuple[str, ...] = ()  # controls that the page puts beside a panel
    looks: ClassVar[tuple[str, ...]] = ("x", "y")  # settings that do not resume stopped work

    hover: list[Any] | None = None

    def __init__(self, defaults: S, given: Values) -> None:
        self.settings = self.changed(defaults, given)

    def changed(self, settings: S, changes: Values) -> S:
        """Check some changes, and give the settings with them and with all that follows."""
        if unknown := [name for name in changes if name not in settings.declared()]:
            known = ", ".join(settings.declared())
            raise TypeError(f"{self.widget} has no setting {unknown[0]!r}. It has {known}.")
        checked = {}
        for name, setting in settings.declared().items():
            if name in changes:
                checked[name] = setting.checked(name, changes[name], self, settings)
                settings = replace(settings, **{name: checked[name]})
        return replace(settings, **self.implied(checked, settings))

    def result(self, settings: S | None = None, **changes: Any) -> Result:
        """Work out the final result, with all its extras."""
        job = Job(self, self.changed(settings or self.settings, changes), previews=False)
        return job.finish(Stage.EXTENDED)

    def results(self, settings: S, workers: Workers, previews: bool) -> Results:
        """Yield a preview if the table is large, then the final result, then what takes longer."""
        whole = self.rows(settings)
        settings = self.as_prepared(settings, whole.dataset)
        if previews and (preview := self.preview(whole, settings, workers)):
            yield preview
        result = yield from self.final(whole, settings, workers)
        yield result
        for reached, work in sorted(self.later().items()):
            for found in work(result, workers):
                result = found if isinstance(found, Result) else result
                yield found
            yield (result := replace(result, stage=reached))

    def preview(self, whole: Rows, settings: S, workers: Workers) -> Result | None:
        """Give the result on a fixed sample, unless the whole is as quick or is known already."""
        if self._key(whole, settings) in whole.memo:
            return None
        try:
            if (few := self.few(whole, settings)) is whole:
                return None
            return finish(self.result_on(few, settings, workers, Stage.PREVIEW))
        except ValueError:  # the sample may be too small for these settings; the whole will tell
            return None

    def first_look(self, whole: Rows, settings: S, workers: Workers) -> Steps[Result]:
        """Give something to show while the study works out which settings are best."""
        look = self.preview(whole, settings, workers) or (
            yield from self.final(whole, settings, workers)
        )
        return replace(look, stage=Stage.PREVIEW)

    def few(self, whole: Rows, settings: S) -> Rows:
        """Give the fixed sample that previews are made on, or all the rows of a small table."""
        X = whole.dataset.X
        size = int(np.clip(PREVIEW_VALUES * X.shape[0] // max(X.size, 1), *PREVIEW_ROWS))
        return whole if X.shape[0] <= 2 * size else self.sample(whole, settings, size)

    def final(self, whole: Rows, settings: S, workers: Workers) -> Steps[Result]:
        """Give the result on all rows."""
        return self.result_on(whole, settings, workers, Stage.FINAL)

    def result_on(self, rows: Rows, settings: S, workers: Workers, stage: Stage) -> Steps[Result]:
        """Cluster some rows, and give that with all else that is known of them already."""
        found = yield from rows.memo.steps(
            self._key(rows, settings), lambda: self.cluster(rows, settings, workers)
        )
        settings = settings if stage == Stage.PREVIEW else replace(settings, **found.decided)
        settings, clustering = yield from self.edited(found, settings, workers)
        scene, extras = self.scene(clustering, settings), self.known_extras(rows, settings)
        return Result(self, settings, found, clustering, scene, stage, extras)

    def _key(self, rows: Rows, settings: S) -> Any:
        return self.identity, rows, settings.key("use_lcb")

    def scene(self, clustering: Clustering, settings: S) -> Scene:
        """Place the rows that are drawn."""
        rows, drawn, plane = clustering.rows, clustering.drawn, self.plane(clustering, settings)
        return rows.memo.get((rows, plane, drawn.tobytes()), lambda: Scene(rows, drawn, plane))

    def reopening(self, result: Result) -> str:
        """Write the call that opens a card on this result."""
        defaults, values = self.settings_type().values(), result.settings.values()
        named = {name: value for name, value in values.items() if value != defaults[name]}
        positional, written = self.arguments(result, named)
        arguments = [*positional, *(f"{name}={text}" for name, text in written.items())]
        return f"{self.widget}({', '.join(arguments)})"

    def caption(self, result: Result) -> str:
        """State a result's settings in a line, for a picture that will be seen without its card."""
        defaults, values = self.settings_type().values(), result.settings.controlled()
        stated = [
            f"{name}={snippets.brief(value)}"
            for name, value in values.items()
            if name not in ("features", "x", "y", *result.settings.page_only())
            and (name in self.stated(result.settings) or value != defaults[name])
        ]
        excluded = len(result.dataset.excluded)
        left_out = [f"{count(excluded, 'row')} excluded"] if excluded else []
        return " · ".join([self.title, *stated, *left_out])

    # What a subclass writes.

    def rows(self, settings: S) -> Rows:
        """Give all the rows, prepared."""
        raise NotImplementedError

    def sample(self, whole: Rows, settings: S, count: int) -> Rows:
        """Draw about ``count`` rows, the same ones every time."""
        raise NotImplementedError

    def cluster(self, rows: Rows, settings: S, workers: Workers) -> Steps[Clustering]:
        """Cluster or score some rows."""
        raise NotImplementedError

    def plane(self, clustering: Clustering, settings: S) -> Projection:
        """Place the whole dataset's rows for drawing."""
        raise NotImplementedError

    def script(self, result: Result) -> str:
        """Write Python that gives a result without the widget."""
        raise NotImplementedError

    # What a subclass may write.

    @property
    def identity(self) -> Any:
        """Studies that share this give equal clusterings of equal rows, and so share them too."""
        return type(self)

    def implied(self, changes: Values, settings: S) -> Values:
        """Give the settings that must follow some changes, which ``settings`` already has."""
        return {}

    def as_prepared(self, settings: S, dataset: Dataset) -> S:
        """Put what the table was in fact prepared with in place of "auto" and None."""
        return settings

    def restored(self, settings: S, edits: Values) -> S:
        """Give the settings with earlier values of the `edits`."""
        return replace(settings, **edits)

    def can_preview(self, settings: S) -> bool:
        """Tell whether these settings mean anything on a sample."""
        return True

    def edited(
        self, found: Clustering, settings: S, workers: Workers
    ) -> Steps[tuple[S, Clustering]]:
        """Apply the user's names to a clustering, and give the settings as they hold for it."""
        yield from ()
        return settings, found

    def later(self) -> dict[Stage, Work]:
        """Give the work that follows the final result, by the stage that it leads to."""
        return {Stage.EXTENDED: self.refinements}

    def model_of(self, result: Result) -> Any:
        """Give the user's own model, or a copy of the study's that prepares a raw table itself."""
        model = result.found.model
        return with_preparation(own_copy(model), result.dataset.preparation) if self.fits else model

    def has_model(self, settings: S) -> bool:
        """Tell whether there is a model to refit."""
        return self.fits

    def awaited(self, settings: S) -> Stage:
        """Give the stage that the card is for. Until then it says that it is busy."""
        return Stage.FINAL

    def known_extras(self, rows: Rows, settings: S) -> Any:
        """Give the extras as far as they are known without work."""
        return None

    def refinements(self, result: Result, workers: Workers) -> Results:
        """Yield the final result again, with ever better extras."""
        yield from ()

    def arguments(self, result: Result, named: Values) -> tuple[list[str], dict[str, str]]:
        """Write the widget's positional and keyword arguments, given the settings to name."""
        return [], {name: snippets.literal(value) for name, value in named.items()}

    def stated(self, settings: S) -> tuple[str, ...]:
        """Name the settings that a picture states even at their defaults."""
        return self.shown

    def table_notes(self, dataset: Dataset) -> tuple[Note, ...]:
        """Say what was done to the table."""
        return dataset.record

    def source_of(self, result: Result) -> Any:
        """Give the user's table, with every column."""
        return result.dataset.source

    def hovered(self, result: Result) -> list[Any]:
        """Name the columns whose values the page holds."""
        return self.hover if self.hover is not None else result.dataset.columns[:HOVER_COLUMNS]

    def last_frame(self, result: Result) -> int:
        """Give the last frame that can be shown."""
        return result.clustering.n_frames - 1

    def opening_frame(self, result: Result, before: int | None) -> int:
        """Choose the frame to show of a new result."""
        return result.clustering.best

    def slots(self, result: Result) -> tuple[int, ...]:
        """Give the clusters' colours, if they are fixed."""
        return ()

    def row_keys(self, result: Result) -> Array | None:
        """Give each input row a number that it keeps, if rows come and go with the settings."""
        return None

    def carried(self, selection: Array, before: Result, after: Result) -> Array:
        """Follow selected rows from one result to the next."""
        old, new = self.row_keys(before), self.row_keys(after)
        if old is None or new is None:
            return selection
        return np.flatnonzero(np.isin(new, old[selection]))

    def default_grid(self, result: Result) -> Mapping[str, Sequence[Any]]:
        """Give the settings that work in an exported page."""
        return {}

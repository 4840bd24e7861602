"""Fit and score several labelings of one table, in steps, so that a widget can show progress."""

import copy
import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core.arrays import Array, Matrix
from ksil_core.data.dataset import Dataset
from ksil_core.data.labels import Labeling, encode
from ksil_core.data.matrix import GivenMatrix, read_matrix
from ksil_core.data.sources import has_index
from ksil_core.distances.exact import is_small
from ksil_core.distances.points import Points
from ksil_core.models import is_model, is_pipeline, is_unfitted, seeded
from ksil_core.parallel import SERIAL, Workers
from ksil_core.scoring import given_labels as reading
from ksil_core.scoring.diagnosis import class_scores
from ksil_core.scoring.findings import TINY
from ksil_core.scoring.given_labels import GivenLabels
from ksil_core.scoring.model_inputs import rows_to_fit
from ksil_core.scoring.model_labels import own_space
from ksil_core.scoring.silhouette import Method
from ksil_core.selection.averages import Averages, score_all
from ksil_core.selection.candidates import swept_parameter
from ksil_core.selection.estimators import fit_labels
from ksil_core.selection.resampling import THREADED_ROWS
from ksil_core.steps import Steps, phase
from ksil_core.wording import count, percent

COLUMNS = ("score", "clusters", "noise", "smallest", "micro", "macro")
WITH_CLASSES = ("ARI", "NMI")
NEARLY_ALL = 0.9  # one cluster this large, beside a few outliers, scores high and divides nothing
REAL_CLUSTER = 50  # so many rows are no outliers, however large the table
MANY_CLUSTERS = 10  # with fewer, clusters of two rows may just be those of a tiny table
log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Entry:
    """One labeling, once it is fitted and encoded. ``problem`` says why it gets no rank."""

    given: GivenLabels | None = None
    codes: Array | None = None  # by input row
    labeling: Labeling | None = None  # if it has silhouettes
    figures: dict[str, float] = field(default_factory=dict)  # those that need no distances
    problem: str = ""


class Ranking:
    """Labelings of one dataset, with their fits and scores so far. `steps` does the work.

    A labeling is labels, a column's name, a model that is fitted or not, or `GivenLabels`, and
    ``classes`` any of those but an unfitted model. ``source`` is the whole table, if it has columns
    of labels that the dataset's source lacks. A Series is lined up by its index if ``indexed``,
    which by default it is if the source has one.
    """

    def __init__(
        self,
        dataset: Dataset,
        labelings: Mapping[Any, Any],
        *,
        source: Any = None,
        indexed: bool | None = None,
        classes: Any = None,
        method: Method | None = None,
        noise_label: Any = -1,
    ) -> None:
        self.names = list(labelings)
        self._dataset, self._table = dataset, read_matrix(dataset)
        self._source = dataset.source if source is None else source
        self._indexed = has_index(self._source) if indexed is None else indexed
        self._method, self._noise_label = method or Method(), noise_label
        self._classes = None if classes is None else self._class_codes(classes)
        self._waiting: dict[Any, Any] = {}  # models to fit, and labels to encode
        self._entries: dict[Any, Entry] = {}
        self._averages: dict[Any, Averages] = {}
        for name, each in labelings.items():
            try:  # copies, since the work is done later, and the user may edit theirs meanwhile
                own = seeded(each, 0, keep_own=True) if is_unfitted(each) else self._read(each)
                self._waiting[name] = own
            except Exception as error:
                self._entries[name] = Entry(problem=_reason(error))
        models = {n: e.model if isinstance(e, GivenLabels) else e for n, e in labelings.items()}
        # The one number in which the estimators differ, with its values by name.
        self.swept = swept_parameter(models) if all(map(is_model, models.values())) else None
        # Pipelines that all lead to one space are scored in it, and not in the table's.
        self._may_share = all(map(_has_own_space, self._waiting.values()))
        self._own: GivenMatrix | None = None

    @property
    def done(self) -> bool:
        """Whether nothing is left to fit or to score."""
        return not self._waiting and not self._unscored()

    @property
    def nbytes(self) -> int:
        """Roughly the memory that it holds, or will once all are fitted."""
        own = self._own.X.size if self._own else 0
        return 8 * (5 * len(self.names) * len(self._table.index) + own)

    def codes(self, name: Any) -> Array | None:
        """Return each input row's cluster, with -1 for none. None if it failed or is pending."""
        return self._entries.get(name, Entry()).codes

    def labels_of(self, name: Any, workers: Workers) -> Steps[GivenLabels]:
        """Return one labeling, fitting it first if need be. Raise the reason if that fails."""
        yield from self._entering([name], workers)
        entry = self._entries[name]
        if entry.given is None:
            raise ValueError(entry.problem)
        return entry.given

    def merged(self, groups: Mapping[Any, Array]) -> Self:
        """Copy a finished ranking, with clusters merged in some labelings, which need new scores.

        ``groups`` has, for each of those labelings, the group that each of its clusters is in.
        """
        other = copy.copy(self)
        other._entries = dict(self._entries)
        other._averages = {n: e for n, e in self._averages.items() if n not in groups}
        for name, group in groups.items():
            codes = np.append(group, -1)[self.codes(name)]
            other._entries[name] = self._entry(self._entries[name].given, codes, -1)
        return other

    def steps(self, workers: Workers, *, gradually: bool = True) -> Steps[None]:
        """Fit and score all that is left. Stopping loses only the fit or the pass that is running.

        With one worker, and unless ``gradually`` is off, scores come as fits end: after each where
        a pass over the distances is quick, and otherwise after twice as many each time.
        """
        total, quick = len(self.names), is_small(Points(self._table.X))
        while not self.done:
            names, unscored = list(self._waiting), len(self._unscored())
            done = total - len(names) - unscored
            if gradually and workers.n_jobs == 1:
                ready = [name for name in names if isinstance(self._waiting[name], GivenLabels)]
                names = ready if ready or unscored else names[: 1 if quick else done + 1]
            half = (len(names) + unscored) / 2
            yield from phase(self._entering(names, workers), done, total, half)
            # If the space changes while a pass is paused, its scores go to a dict that is not read.
            space = self._own or self._table
            scoring = score_all(space, self._unscored(), self._method, workers, self._averages)
            yield from phase(scoring, done + half, total, half)
            yield (done + 2 * half) / total

    def table(self) -> pd.DataFrame:
        """Return a row for each labeling: best first, then those with a problem, then the rest."""
        lines = [self._line(name) for name in self.names]
        columns = [*COLUMNS, *(() if self._classes is None else WITH_CLASSES), "problem"]
        index = pd.Index(self.names, name="labeling", tupleize_cols=False)
        table = pd.DataFrame(lines, index, columns)
        order = np.lexsort((table["problem"] == "", -table["score"].fillna(-np.inf)))
        estimated = [name for name, each in self._averages.items() if each.is_estimate]
        table.attrs = {"space": "own" if self._own else "table", "estimated": estimated}
        return table.iloc[order]

    def _line(self, name: Any) -> dict[str, Any]:
        entry, found = self._entries.get(name, Entry()), self._averages.get(name, Averages())
        problem = entry.problem or found.problem
        score = np.nan if problem else found.micro * (1 - entry.figures.get("noise", 0))
        scores = {"score": score, "micro": found.micro, "macro": found.macro}
        return {**entry.figures, **scores, "problem": problem}

    def _read(self, given: Any) -> GivenLabels:
        if isinstance(given, GivenLabels):
            return given
        return reading.labels_of(given, self._source, self._dataset, self._indexed)

    def _class_codes(self, classes: Any) -> Array:
        codes = encode(self._read(classes).labels)[0]
        if (codes[self._table.positions] < 0).all():
            raise ValueError("classes has no value for any row that is clustered.")
        return codes

    def _unscored(self) -> dict[Any, Any]:
        return {
            name: entry.labeling
            for name, entry in self._entries.items()
            if entry.labeling is not None and name not in self._averages
        }

    def _entering(self, names: Iterable[Any], workers: Workers) -> Steps[None]:
        """Encode the labels among these that are waiting, and fit the models."""
        tasks = [(name, self._waiting[name]) for name in names if name in self._waiting]
        for task in tasks:
            if isinstance(task[1], GivenLabels):
                self._enter(task, task[1])
                yield 0
        unfitted = [task for task in tasks if task[0] in self._waiting]
        small = len(self._table.positions) < THREADED_ROWS
        yield from workers.gather(_fitted, (self._dataset,), unfitted, self._enter, small)

    def _enter(self, task: tuple[Any, Any], found: GivenLabels | str) -> None:
        if (name := task[0]) not in self._waiting:  # other steps have done it meanwhile
            return
        try:
            if isinstance(found, str):
                raise ValueError(found)
            entry = self._entry(found, found.labels.array, self._noise_label)
            if self._may_share and entry.labeling is not None:
                self._join_space(own_space(found.preparer, self._source, self._dataset))
        except Exception as error:
            entry = Entry(problem=_reason(error))
        self._entries[name] = entry
        del self._waiting[name]

    def _entry(self, given: GivenLabels | None, labels: Any, noise_label: Any) -> Entry:
        """Encode labels, and count their clusters."""
        labeling = self._table.labeling(labels, noise_label, lenient=True)
        own, sizes = labeling.codes[self._table.positions], labeling.sizes
        figures = {
            "clusters": len(sizes),
            "noise": float(np.mean(own < 0)),
            "smallest": int(sizes.min()) if len(sizes) else np.nan,
        }
        if self._classes is not None:
            figures |= class_scores(self._classes[self._table.positions], own)
        has_silhouettes = len(sizes) > 1 and sizes.max() > 1
        scored = labeling if has_silhouettes else None
        return Entry(given, labeling.codes, scored, figures, _degeneracy(sizes))

    def _join_space(self, space: GivenMatrix | None) -> None:
        """Score in the models' own space until one differs, and then rescore all in the table's."""
        if space is not None and (self._own is None or _are_close(self._own.X, space.X)):
            self._own = self._own or space
        else:
            self._may_share, self._own, self._averages = False, None, {}


def _fitted(dataset: Dataset, task: tuple[Any, Any]) -> Steps[GivenLabels | str]:
    """Fit a copy of a model, and give its labels or the reason that it failed."""
    model = seeded(task[1], 0, keep_own=True)
    try:
        rows = rows_to_fit(dataset, model)
        labels = dataset.align((yield from fit_labels(model, rows, SERIAL)))
    except Exception as error:
        return _reason(error)
    return GivenLabels(labels, model=model, preparer=model if is_pipeline(model) else None)


def _degeneracy(sizes: Array) -> str:
    """Say why clusters of these sizes have no silhouette, or a high one that means nothing."""
    if len(sizes) < 2:
        return "There is only one cluster." if len(sizes) else "Every row is noise."
    total, (second, largest) = sizes.sum(), np.sort(sizes)[-2:]
    if largest == 1:
        return "Every row is its own cluster."
    if largest >= NEARLY_ALL * total and second < np.clip(TINY * total, 3, REAL_CLUSTER):
        return (
            f"One cluster holds {percent(largest / total)} of the clustered rows, "
            f"and no other has more than {count(second, 'row')}."
        )
    if len(sizes) > MANY_CLUSTERS and sizes[sizes <= 2].sum() > total / 2:
        return "Most clustered rows are alone or in pairs."
    return ""


def _reason(error: Exception) -> str:
    if isinstance(error, ValueError):
        return str(error).strip().partition("\n")[0] or "ValueError"
    log.warning("A labeling failed.", exc_info=error)
    return f"{type(error).__name__}: {error}".partition("\n")[0]


def _has_own_space(waiting: Any) -> bool:
    if isinstance(waiting, GivenLabels):
        return waiting.preparer is not None
    return is_pipeline(waiting)


def _are_close(first: Matrix, second: Matrix) -> bool:
    if first.shape != second.shape or sparse.issparse(first) != sparse.issparse(second):
        return False
    return bool(abs(first - second).max() <= 1e-9 * (first.max() - first.min()))

"""What the inspector and the lesson share: labels that are given, read once and then scored."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ksil_core.data.labels import Labeling
from ksil_core.data.matrix import GivenMatrix, read_matrix
from ksil_core.data.notes import Note
from ksil_core.fitting import sampling
from ksil_core.parallel import Workers
from ksil_core.scoring.given_labels import GivenLabels
from ksil_core.scoring.model_labels import last_step, own_space
from ksil_core.scoring.silhouette import Method
from ksil_core.steps import Steps
from ksil_viz.study.clustering import Scored, check_cluster_count, scored
from ksil_viz.study.table import Rows

LEAST_ROWS = 20  # of each cluster, in a preview


@dataclass(frozen=True, eq=False)
class _Space:
    table: GivenMatrix | None

    @property
    def nbytes(self) -> int:
        return 8 * self.table.X.size if self.table else 0


@dataclass(frozen=True, eq=False)
class Labelled:
    """Some given labels on a table."""

    given: GivenLabels
    source: Any
    noise_label: Any

    def labeling(self, rows: Rows) -> Labeling:
        """Encode the labels of some rows."""

        def make() -> Labeling:
            dataset, labels = rows.dataset, self.given.labels
            labels = (
                labels if rows.picked is None else labels.iloc[rows.in_input(dataset.positions)]
            )
            labeling = read_matrix(dataset).labeling(labels.array, self.noise_label)
            check_cluster_count(len(labeling.names))
            return labeling

        return rows.memo.get((self, rows), make)

    def sample(self, whole: Rows, count: int) -> Rows:
        """Give a fixed sample with rows of every cluster."""

        def make() -> Rows:
            labeling, rng = self.labeling(whole), np.random.default_rng(0)
            codes, k = labeling.codes[whole.dataset.positions], len(labeling.names)
            return whole.sample(sampling.proportional(codes, k, max(count, 3 * k), rng, LEAST_ROWS))

        return whole.memo.get((self, count), make)

    def own_space(self, rows: Rows) -> GivenMatrix | None:
        """Give the rows as the model clustered them, if it prepares its own."""
        model = self.given.preparer
        return (
            None
            if model is None
            else rows.memo.get(
                self, lambda: _Space(own_space(model, self.source, rows.whole))
            ).table
        )

    def scoring(self, rows: Rows, method: Method, workers: Workers) -> Steps[Scored]:
        """Score some rows, in the model's own space if it has one."""
        table = read_matrix(rows.dataset)
        if space := self.own_space(rows):
            X = space.X if rows.picked is None else space.X[rows.picked]
            table = replace(table, X=X, features=space.features, dataset=None)
        own = {"model": self.given.model, "notes": self.notes(rows)}
        return scored(rows, table, self.labeling(rows), method, workers, **own)

    def scored_in_code(self, rows: Rows) -> tuple[str, list[tuple[str, str]]]:
        """Write what `silhouette` is to score, given ``dataset``, with the imports that needs."""
        if self.own_space(rows) is None:
            return "dataset", []
        return "own_space(model, data, dataset)", [(own_space.__module__, "own_space")]

    def notes(self, rows: Rows) -> tuple[Note, ...]:
        """Say whether a model's labels are its fit's or predictions, and where they are scored."""
        model = self.given.model
        if model is None:
            return ()
        name = type(last_step(model)).__name__
        whose = (
            f"{name}'s predictions for these rows"
            if self.given.predicted
            else f"those of {name}'s own fit"
        )
        scale = rows.whole.scaling.method
        where = f"on the table's columns, {'unscaled' if scale == 'none' else f'scaled ({scale})'}"
        if self.own_space(rows):
            where = f"in the space that {name} saw, whatever Scaling and Columns say"
        return (Note("model", (), f"The labels are {whose}, scored {where}."),)

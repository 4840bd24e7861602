"""The explorer on a saved clustering: its very centres, until a setting of the fit is changed."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ksil_core import Dataset, SavedClustering
from ksil_core.data.matrix import read_matrix
from ksil_core.data.notes import Note
from ksil_core.data.sources import rows_of, with_names
from ksil_core.data.table import as_source
from ksil_core.distances.points import Points
from ksil_core.parallel import Workers
from ksil_core.saving.digest import digest_of
from ksil_core.saving.space import Space
from ksil_core.scoring.silhouette import Method
from ksil_core.steps import Steps
from ksil_viz.study import snippets
from ksil_viz.study.clustering import Clustering, scored
from ksil_viz.study.explorer import ExplorerSettings, ExplorerStudy
from ksil_viz.study.result import Result
from ksil_viz.study.setting import Values
from ksil_viz.study.table import Rows

AS_SAVED = Note("model", (), "These are the saved centres. Changing a setting of the fit refits.")


class ReopenedStudy(ExplorerStudy):
    """Labels a table, the fitted one or another, by a saved clustering."""

    def __init__(self, data: Any, *, model: SavedClustering, **given: Any) -> None:
        self._model, self._as_saved = model, None
        self._rows: Rows | None = None
        source = data.source if isinstance(data, Dataset) else as_source(data)
        source, features = with_names(source, given.pop("features", None))
        beside = {
            name: given.pop(name) for name in ("hover", "about", "embedding") if name in given
        }
        super().__init__(source, **beside, **_settings_of(model))
        if digest_of(self.table.source, model.preparation.columns) == model.digest:
            self.settings = self.changed(self.settings, {"excluded": model.excluded})
        self._rows = Rows.of(_prepared_as(model, self.table.source, self.settings.excluded))
        self._as_saved = self._fit_of(self.settings)
        names = {k: v for k, v in model.names.items() if k in self.labels(self.settings)}
        given |= {} if features is None else {"features": features}
        self.settings = self.changed(self.settings, {"names": names, **given})

    def _fit_of(self, settings: ExplorerSettings) -> ExplorerSettings:
        columns = tuple(settings.features or self._model.preparation.columns)
        return replace(settings.key(), features=columns)  # type: ignore[arg-type]

    def _is_saved(self, settings: ExplorerSettings) -> bool:
        return self._fit_of(settings) == self._as_saved

    def rows(self, settings: ExplorerSettings) -> Rows:
        """Prepare the table as the fitted one was."""
        return self._rows if self._rows and self._is_saved(settings) else super().rows(settings)

    def _placed(self, rows: Rows) -> tuple[Any, pd.Series]:
        """Give the rows that can be placed as the centres see them, and every row's label."""
        model, dataset = self._model, rows.dataset
        space = Space(model.preparation, model.affine, model.spherical)
        X, kept = space.place(rows_of(dataset.source, dataset.positions))
        labels = pd.Series(model.labels).iloc[Points(X).nearest(model.centers)]
        table = replace(read_matrix(dataset), X=X, positions=dataset.positions[kept])
        if model.affine or model.spherical:
            table = replace(table, features=range(X.shape[1]), dataset=None)
        return table, labels

    def labels(self, settings: ExplorerSettings) -> list[Any]:
        """List the saved clusters that have rows in this table."""
        if not self._is_saved(settings):
            return super().labels(settings)
        rows = self.rows(settings)
        return rows.memo.get(
            "labels", lambda: self._placed(rows)[1].drop_duplicates().sort_values()
        ).tolist()

    def cluster(
        self, rows: Rows, settings: ExplorerSettings, workers: Workers
    ) -> Steps[Clustering]:
        """Give each row its nearest saved centre."""
        if not self._is_saved(settings):
            return super().cluster(rows, settings, workers)
        table, labels = self._placed(rows)
        labeling = table.labeling(labels.array, None)
        return scored(
            rows, table, labeling, Method(), workers, model=self._model, notes=(AS_SAVED,)
        )

    def model_of(self, result: Result) -> Any:
        """Give the saved clustering while it is the one that is shown."""
        return self.saved(result) if self._is_saved(result.settings) else super().model_of(result)

    def has_model(self, settings: ExplorerSettings) -> bool:
        """Centres alone cannot be refitted."""
        return not self._is_saved(settings)

    def saved(self, result: Result, **more: Any) -> SavedClustering:
        """Keep the saved centres, those without a row here too, under the present names."""
        if not self._is_saved(result.settings):
            return super().saved(result, **more)
        absent = {k: v for k, v in self._model.names.items() if k not in result.found.answer.names}
        return replace(self._model, names=absent | dict(result.settings.names))

    def script(self, result: Result) -> str:
        """Write the prediction."""
        if not self._is_saved(result.settings):
            return super().script(result)
        excluded = list(result.dataset.excluded)
        return snippets.script(
            [("dataclasses", "replace")],
            "# `data` is your table, and `model` is what ksil_core.load gave.",
            f"names = {snippets.literal(result.settings.names)}",
            "labels = replace(model, names=names).predict(data)",
            *(
                ["labels = labels.convert_dtypes()", f"labels.iloc[{excluded}] = None"]
                * bool(excluded)
            ),
        )

    def arguments(self, result: Result, named: Values) -> tuple[list[str], dict[str, str]]:
        """Name the saved clustering while it is the one that is shown."""
        if not self._is_saved(result.settings):
            return super().arguments(result, named)
        positional, written = super().arguments(result, {**named, "names": result.settings.names})
        fixed = {*_settings_of(self._model), "excluded"}
        return positional, {
            "model": "model",
            **{k: v for k, v in written.items() if k not in fixed},
        }


def _settings_of(model: SavedClustering) -> Values:
    """Give the explorer's settings that come nearest to a saved clustering."""
    preparation, declared = model.preparation, ExplorerSettings.declared()
    own = model.settings if model.settings.get("widget") == ExplorerStudy.widget else {}
    return {
        **{name: value for name, value in own.items() if name in declared},
        "n_clusters": len(model.labels),
        "spherical": model.spherical,
        "features": preparation.columns,
        "scale": preparation.scaling.method,
        "missing": "drop" if preparation.fills is None else "impute",
        "column_weights": preparation.weights,
    }


def _prepared_as(model: SavedClustering, source: Any, excluded: tuple[int, ...]) -> Dataset:
    preparation, wanted = model.preparation, np.delete(np.arange(source.shape[0]), excluded)
    X, kept = Space(preparation).place(rows_of(source, wanted))
    if len(kept) == 0:
        raise ValueError("The saved clustering can place no row: each lacks a value that it needs.")
    unscaled = Space(preparation.unscaled())
    far = preparation.scaling.pulled_in(unscaled.place(rows_of(source, wanted[kept]))[0])
    text = f"Dropped {len(wanted) - len(kept):,} of {len(wanted):,} rows that cannot be placed."
    notes = (Note("dropped", (), text),) if len(kept) < len(wanted) else ()
    return Dataset(X, wanted[kept], source, preparation, notes, far, False, tuple(excluded))

"""SilhouetteInspector: which clusters and rows of this clustering are weak, and why?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ksil_core import Dataset, SilhouetteReport, silhouette
from ksil_core.arrays import Array
from ksil_core.cache import Recent
from ksil_core.scoring.diagnosis import Comparison, compare
from ksil_core.wording import listing, quoted
from ksil_viz.geometry.projection import Projection, given_plane
from ksil_viz.page import diagnosis, frames
from ksil_viz.page.codec import plain
from ksil_viz.plots.silhouette import plot_silhouette
from ksil_viz.plots.style import Picture
from ksil_viz.widgets import inspected, snippets
from ksil_viz.widgets.live import Values
from ksil_viz.widgets.outcome import Outcome
from ksil_viz.widgets.setting import Control, Options, Setting, anything, labelled
from ksil_viz.widgets.table_card import TableCard, color_by, table_settings

METRICS = ("euclidean", "cosine", "manhattan", "chebyshev", "correlation", "sqeuclidean")


def _focus_options(report: SilhouetteReport | None) -> Options:
    return [(None, "all"), *labelled(*(report.labeling.names if report else ()))]


@dataclass(frozen=True, eq=False)
class Lined:
    """What was given beside the table, copied and in line with its rows."""

    labels: dict[Any, pd.Series]
    compared: pd.Series | None
    coordinates: tuple[Array, tuple[str, str]] | None


class SilhouetteInspector(TableCard):
    """Diagnose any clustering, cluster by cluster and row by row.

    Parameters
    ----------
    data : DataFrame, array, sparse matrix or Dataset
    labels : array, Series, column name, fitted clusterer, or a dict of these by name
        A column of labels is never used as a feature.
    features : list, optional
        As in `prepare`, as are ``missing`` and ``scale``. The scale here defaults to "none", so
        that the numbers equal `silhouette`'s.
    embedding : array or frame of shape (rows, 2), or two column names, optional
        Your own coordinates for the scatter, as from UMAP or t-SNE.
    compare : column name, array or Series, optional
        Known classes to cross-tabulate. The column is not used as a feature.
    hover : list, optional
        The columns that hovering and the table of rows show.
    noise_label, approximation
        As in `silhouette`.
    **settings
        ``metric``; ``labeling``, the name of the labels shown; ``cluster``, the label of the one
        in focus; ``x``, ``y`` and ``color_by``. All are traits.

    Attributes
    ----------
    worst_rows : DataFrame
        The rows that sit closer to another cluster, worst first.
    comparison : Comparison or None
        With ``table`` and ``scores``. The rest is as in `KSilExplorer`.
    """

    _title = "Silhouette inspector"
    _question = "Which clusters and rows are weak, and why?"
    _entry = "widgets/inspector.js"
    _shown = ("labeling", "cluster", "metric", "scale", "features")
    _placed = ("x", "y", "color_by")

    labeling = Setting(
        None,
        Control("select", "Labels", "The clustering shown"),
        options=lambda card: labelled(*card._labelings),
    )
    cluster = Setting(
        None,
        Control("select", "Focus", "One cluster in every panel", page_only=True),
        options=lambda card: _focus_options(card._outcome and card._outcome.report),
    )
    metric = Setting(
        "euclidean",
        Control("select", "Distance", "How far apart rows are"),
        anything,
        lambda card: labelled(*dict.fromkeys([*METRICS, card.metric])),
    )
    color_by = color_by("silhouette")

    def __init__(
        self,
        data: Any,
        labels: Any,
        features: Any = None,
        *,
        embedding: Any = None,
        compare: Any = None,
        noise_label: Any = -1,
        approximation: bool | str = "auto",
        **settings: Any,
    ) -> None:
        self._indexed = isinstance(getattr(data, "source", data), pd.DataFrame | pd.Series)
        self._several = isinstance(labels, Mapping)
        self._labelings = dict(labels) if self._several else {"labels": labels}
        if not self._labelings:
            raise ValueError("labels is an empty dict. Give at least one labeling.")
        self._compared, self._embedding = compare, embedding
        self._has_columns = embedding is None
        self._options = {"noise_label": noise_label, "approximation": approximation}
        self._lined: Lined | None = None
        self._reports: Recent[SilhouetteReport] = Recent(2 * len(self._labelings))
        if not isinstance(data, Dataset):
            settings.setdefault("scale", "none")
        settings.setdefault("labeling", next(iter(self._labelings)))
        focus = settings.pop("cluster", None)
        reserved = inspected.reserved_columns(
            data, features, [*self._labelings.values(), compare], embedding
        )
        super().__init__(data, features=features, reserved=reserved, **settings)
        self.cluster = focus

    def _lined_up(self, dataset: Dataset) -> Lined:
        """Line up once, with the first dataset: a later one may keep other rows or columns."""
        if self._lined is None:
            table, other, embedding = self._table, self._compared, self._embedding
            read = partial(inspected.labels_of, table=table, dataset=dataset, indexed=self._indexed)
            self._lined = Lined(
                {name: read(given) for name, given in self._labelings.items()},
                None if other is None else read(other),
                None if embedding is None else inspected.coordinates_of(embedding, table, dataset),
            )
        return self._lined

    def _report_of(self, name: Any, dataset: Dataset, metric: Any) -> SilhouetteReport:
        def make() -> SilhouetteReport:
            labels, progress = self._lined_up(dataset).labels[name], self._report_progress
            return silhouette(dataset, labels, metric=metric, progress=progress, **self._options)

        try:
            return self._reports.get((name, dataset, metric), make)
        except ValueError as error:
            if self._several:
                raise ValueError(f"Labeling {quoted(name)}: {error}") from None
            raise

    def _plane(self, dataset: Dataset, values: Values) -> Projection:
        if (coordinates := self._lined_up(dataset).coordinates) is None:
            return super()._plane(dataset, values)
        points = coordinates[0][dataset.positions]
        if not np.isfinite(points).all():
            raise ValueError("embedding has a missing or infinite value for a row that is scored.")
        return self._planes.get(dataset, lambda: given_plane(points, coordinates[1]))

    def _compute(self, values: Values) -> Outcome:
        dataset, shown = self._dataset(values), values["labeling"]
        other = self._lined_up(dataset).compared
        reports = {
            name: self._report_of(name, dataset, values["metric"]) for name in self._labelings
        }
        report, given = reports[shown], self._labelings[shown]
        scene, slots = self._stage_of(dataset, values, frames.of_report(report, dataset.positions))
        comparison = None
        if other is not None:
            comparison = compare(report.labeling, other, other.name or "compare")
        payload = {
            **diagnosis.tables_payload(report, scene, comparison),
            "options": {"cluster": [[plain(v), text] for v, text in _focus_options(report)]},
            "labelings": [
                {"name": str(name), "k": len(each.means), "micro": each.micro, "macro": each.macro}
                | {"caveats": each.caveats}
                for name, each in reports.items()
            ],
        }
        lost_focus = values["cluster"] not in list(report.labeling.names)
        return Outcome.of_report(
            report,
            scene,
            slots,
            payload=payload,
            code=self._code(dataset, values, given),
            model=given if hasattr(given, "fit") else None,
            settled={**table_settings(dataset), **({"cluster": None} if lost_focus else {})},
            groups=partial(diagnosis.group_rows, report, comparison),
            details=comparison,
        )

    def _implied(self, changed: Values, values: Values) -> Values:
        unfocus = {"cluster": None} if "labeling" in changed and "cluster" not in changed else {}
        return {**super()._implied(changed, values), **unfocus}

    def _card_payload(self) -> dict[str, Any]:
        shown = [name for name in self._shown if self._several or name != "labeling"]
        return {**super()._card_payload(), "shown": shown}

    def _notes(self, dataset: Dataset) -> list[str]:
        aside = f"Kept out of the features: {listing([quoted(name) for name in self._reserved])}."
        return [*([aside] if self._reserved else []), *super()._notes(dataset)]

    def _code(self, dataset: Dataset, values: Values, given: Any) -> str:
        labels = f"labels[{snippets.literal(values['labeling'])}]" if self._several else "labels"
        if pd.api.types.is_scalar(given):
            labels = f"data[{snippets.column(given, self._table)}]"
        elif hasattr(given, "fit"):
            labels = "labels"
        defaults = {"metric": "euclidean", "noise_label": -1, "approximation": "auto"}
        options = {"metric": values["metric"], **self._options}
        written = [f"{k}={snippets.literal(v)}" for k, v in options.items() if v != defaults[k]]
        return snippets.script(
            [("ksil_core", "prepare"), ("ksil_core", "silhouette")],
            "# `data` and `labels` are as given to the inspector (for a model, its labels).",
            snippets.prepare_line(dataset, self._table),
            snippets.call("silhouette", "dataset", labels, *written, target="report"),
        )

    @property
    def labels(self) -> pd.Series:
        """The labels shown, on the input's index."""
        labeling = self.report.labeling
        return pd.Series(labeling.given, labeling.index, name="cluster")

    @property
    def worst_rows(self) -> pd.DataFrame:
        """The rows with a negative silhouette, worst first, with their a, b and neighbor."""
        values = self.report.values
        return self._rows_at(np.argsort(values, kind="stable")[: (values < 0).sum()])

    @property
    def comparison(self) -> Comparison | None:
        """The cross-table against ``compare`` and its scores, or None."""
        return self._current.details

    def close(self) -> None:
        """Remove the widget from the page and let go of its data."""
        super().close()
        self._labelings, self._compared, self._embedding, self._lined = {}, None, None, None

    def _draw(self, figure: Picture) -> None:
        outcome, (left, right) = self._current, figure.subplots(1, 2, width_ratios=(4, 5))
        plot_silhouette(outcome.report, ax=left, slots=outcome.slots)
        outcome.draw_rows(right)

    def _default_grid(self) -> Mapping[str, Sequence[Any]]:
        return {"labeling": list(self._labelings)}

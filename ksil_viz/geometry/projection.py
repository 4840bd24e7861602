"""Project rows and centroids to two dimensions for the scatter plot, which is called the map."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.decomposition import PCA

from ksil_core.arrays import Array, Matrix, dense, row_width, slices, spaced_rows
from ksil_core.data.columns.cells import spelling
from ksil_core.data.dataset import Dataset
from ksil_core.data.overrides import check_columns
from ksil_core.data.scaling import ColumnScale, fit_scale
from ksil_core.distances.metrics import unit_rows
from ksil_core.wording import count, percent, quoted

PCA_ROWS, CHUNK_VALUES = 20_000, 2**20
# A row is an outlier if it lies FAR past the TAIL quantiles, and is drawn EDGE past the other
# rows. FAR and EDGE are fractions of the range between those quantiles.
TAIL, FAR, EDGE = 0.01, 0.6, 0.06
MOST_LEVELS, JITTER = 100, 0.3
MISSING_LEVEL = "(missing)"
PCA_NOTE = "The directions of most spread. Clusters may only seem to overlap."
COLUMNS_NOTE = "Clusters that overlap here may part along other columns."


@dataclass(frozen=True, eq=False)
class Axis:
    """A direction through the clustered space. Its ticks read ``offset + factor * coordinate``.

    With a ``knee``, the scale is log-like, and that sum is ``asinh(tick / knee)``.
    """

    title: str
    direction: Array
    offset: float = 0.0
    factor: float = 1.0
    knee: float | None = None
    is_column: bool = False
    levels: tuple[str, ...] = ()  # the category at each tick 0, 1, 2 and so on, if categorical


JITTERED = Axis("spread out at random", np.zeros(1))


@dataclass(frozen=True, eq=False)
class Projection:
    """The rows' 2D ``points``, in the scaled units that were clustered, relative to ``origin``."""

    axes: tuple[Axis, Axis]
    origin: Array
    points: Array
    faithful: bool  # whether it preserves distances, as when there are only two features
    note: str = ""  # a caption that warns of distortion
    linear: bool = True  # whether `transform` can put a centroid in it

    @cached_property
    def extent(self) -> Array:
        """The lowest and the highest coordinate along each axis, but for a few outliers."""
        pairs = zip(self.axes, self.points.T, strict=True)
        return np.array([_limits(x, self.faithful or bool(axis.levels)) for axis, x in pairs])

    def clip(self, points: Array) -> Array:
        """Clip outliers to the edge."""
        return points.clip(*self.extent.T)

    @property
    def nbytes(self) -> int:
        """The memory that it holds."""
        return self.points.nbytes

    def transform(self, centers: Array) -> Array:
        """Project points of the clustered space."""
        return (centers - self.origin) @ np.stack([axis.direction for axis in self.axes]).T

    def unproject(self, point: Array) -> Array:
        """Invert `transform` for one point. Only a faithful projection can be inverted."""
        return self.origin + point @ np.stack([axis.direction for axis in self.axes])

    def axis_units(self, points: Array) -> Array:
        """Return coordinates in the units that the axes are labelled in."""
        ticks = points * [axis.factor for axis in self.axes] + [axis.offset for axis in self.axes]
        for at, axis in enumerate(self.axes):
            if axis.knee:
                ticks[..., at] = axis.knee * np.sinh(ticks[..., at])
        return ticks


def _limits(along: Array, keep_outliers: bool) -> tuple[float, float]:
    ends = np.array([np.nanmin(along), np.nanmax(along)])
    low, high = np.nanquantile(along[spaced_rows(len(along), PCA_ROWS)], [TAIL, 1 - TAIL])
    if keep_outliers or not low < high:
        return ends[0], ends[1]
    fences = np.array([low, high]) + (high - low) * np.array([-FAR, FAR])
    near = along[(along >= fences[0]) & (along <= fences[1])]
    padded = np.array([near.min(), near.max()]) + (high - low) * np.array([-EDGE, EDGE])
    low, high = np.where([ends[0] < fences[0], ends[1] > fences[1]], padded, ends)
    return low, high


def axis_columns(dataset: Dataset) -> list[Any]:
    """Name the clustered columns, any of which can be an axis."""
    preparation = dataset.preparation
    return dataset.features if preparation.is_space or preparation.is_text else dataset.columns


def linear_columns(dataset: Dataset) -> list[Any]:
    """List the clustered columns that are one numeric feature, and so can be a linear axis."""
    readers = dataset.preparation.readers
    nonlinear = {reader.column for reader in readers if reader.names or len(reader.features) > 1}
    return [name for name in axis_columns(dataset) if name not in nonlinear]


def has_own_axes(dataset: Dataset) -> bool:
    """Tell whether the features are so few that they are themselves the axes."""
    return len(dataset.features) == 1 or (
        len(dataset.features) == 2 and not dataset.preparation.is_expanded
    )


def project(dataset: Dataset, x: Any = None, y: Any = None, spherical: bool = False) -> Projection:
    """Project on chosen features; by default on the only two, or else on principal components."""
    X = unit_rows(dataset.X) if spherical else dataset.X
    n_rows, n_features = X.shape
    sample = X[spaced_rows(n_rows, PCA_ROWS)].astype(np.float64)
    origin = np.ravel(sample.mean(axis=0))

    def column(name: Any, parameter: str) -> Axis:
        at = dataset.features.index(check_columns(axis_columns(dataset), [name], parameter)[0])
        return _column_axis(dataset, at, origin[at], spherical)

    if n_features == 1:
        defaults = [_column_axis(dataset, 0, origin[0], spherical), JITTERED]
    elif has_own_axes(dataset):
        defaults = [column(name, "x") for name in dataset.features]
    else:
        defaults = _principal_axes(sample) if x is None or y is None else []
    axes = (
        defaults[0] if x is None else column(x, "x"),
        defaults[1] if y is None else column(y, "y"),
    )
    faithful = n_features == 2 and bool(axes[0].direction @ axes[1].direction == 0)
    principal = not any(axis.is_column for axis in axes)
    note = "" if has_own_axes(dataset) else PCA_NOTE if principal else COLUMNS_NOTE
    return project_onto(X, origin, axes, faithful, note)


def project_onto(
    X: Matrix, origin: Array, axes: tuple[Axis, Axis], faithful: bool, note: str = ""
) -> Projection:
    """Project rows on two axes. Along an axis without a direction, they are jittered."""
    points = coordinates(X, origin, np.column_stack([axis.direction for axis in axes]))
    if not axes[1].direction.any():
        jitter = np.random.default_rng(0).uniform(-1, 1, len(points))
        points[:, 1] = jitter * np.ptp(points[:, 0]) / 12
    return Projection(axes, origin, points, faithful, note)


def coordinates(X: Matrix, origin: Array, basis: Array) -> Array:
    """Return ``(X - origin) @ basis`` without a dense or a float64 copy of all of X."""
    height = int(CHUNK_VALUES / max(row_width(X), 1)) + 1
    return np.vstack([X[span] @ basis for span in slices(X.shape[0], height)]) - origin @ basis


def with_column(projection: Projection, at: int, column: pd.Series, clustered: bool) -> Projection:
    """Replace axis ``at`` (0 or 1) by any column of the table. Missing values are not drawn."""
    direction = np.zeros_like(projection.origin)
    if column.isna().all():
        raise ValueError(f"Column {quoted(column.name)} has no value to plot.")
    is_categorical = column.dtype.kind not in "iuf" or column.dropna().isin([0, 1]).all()
    points, axes = projection.points.copy(), list(projection.axes)
    if is_categorical:
        points[:, at], axes[at] = _categorical_axis(column, direction, at)
    else:
        points[:, at], axes[at] = _numeric_axis(column, direction)
    n_missing = int(np.isnan(points).any(axis=1).sum())
    notes = [f"{quoted(column.name)} is not clustered on."] if not clustered else []
    notes += [f"{count(n_missing, 'row')} without a value cannot be drawn."] if n_missing else []
    return Projection((axes[0], axes[1]), projection.origin, points, False, " ".join(notes), False)


def _numeric_axis(column: pd.Series, direction: Array) -> tuple[Array, Axis]:
    values = column.to_numpy(np.float64, na_value=np.nan)
    values = np.where(np.isfinite(values), values, np.nan)
    known = values[~np.isnan(values)]
    scale = fit_scale(known)
    return scale.apply(values), _scaled_axis(str(column.name), direction, scale, 0)


def _categorical_axis(column: pd.Series, direction: Array, seed: int) -> tuple[Array, Axis]:
    """Give each level a strip and jitter its rows across it, so that the shares can be seen."""
    levels = pd.Categorical(column)
    if len(levels.categories) > MOST_LEVELS:
        raise ValueError(
            f"An axis takes numbers or up to {MOST_LEVELS} levels, and {quoted(column.name)} has "
            f"{len(levels.categories):,}."
        )
    across = np.random.default_rng(seed).uniform(-JITTER, JITTER, len(column))
    names = tuple(map(spelling, levels.categories.tolist())) + (MISSING_LEVEL,) * column.hasnans
    axis = Axis(str(column.name), direction, is_column=True, levels=names)
    return np.where(levels.codes < 0, len(names) - 1, levels.codes) + across, axis


def given_projection(points: Array, titles: tuple[str, str]) -> Projection:
    """Wrap the user's own coordinates, into which nothing else can be projected."""
    middle = np.median(points, axis=0)
    first, second = (Axis(titles[at], np.zeros(1), middle[at]) for at in (0, 1))
    return Projection((first, second), np.zeros(1), points - middle, faithful=False, linear=False)


def identity_projection(X: Array) -> Projection:
    """Show two features as they are, so that a point stays put when others come and go."""
    first, second = (Axis(name, np.eye(2)[at], is_column=True) for at, name in enumerate("xy"))
    return Projection((first, second), np.zeros(2), X, faithful=True)


def _column_axis(dataset: Dataset, at: int, middle: float, spherical: bool) -> Axis:
    name, scale = dataset.features[at], dataset.scaling.of(at)
    title = f"column {name}" if isinstance(name, int) and name == at else str(name)
    direction = np.zeros(len(dataset.features))
    direction[at] = 1
    if spherical:
        return Axis(f"{title} (rows at unit length)", direction, middle, is_column=True)
    return _scaled_axis(title, direction, scale, middle)


def _scaled_axis(title: str, direction: Array, scale: ColumnScale, middle: float) -> Axis:
    titles = {"line": title, "asinh": f"{title} (log scale)"}
    knee = scale.knee if scale.curve == "asinh" else None
    offset = scale.center + middle * scale.spread
    return Axis(
        titles.get(scale.curve, f"log {title}"), direction, offset, scale.spread, knee, True
    )


def _principal_axes(sample: Matrix) -> list[Axis]:
    if sparse.issparse(sample) and sample.shape[0] > 2:
        pca = PCA(2, svd_solver="arpack", random_state=0).fit(sample)
    else:
        rows = dense(sample)
        with np.errstate(invalid="ignore"):
            pca = PCA(2, random_state=0).fit(rows - rows.mean(axis=0))
    shares = np.nan_to_num(pca.explained_variance_ratio_)
    return [
        Axis(f"PC {at + 1}, {percent(min(shares[at], 1))} of variance", pca.components_[at])
        for at in (0, 1)
    ]

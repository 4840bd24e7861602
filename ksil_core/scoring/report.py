"""The silhouette report: one clustering's scores, by row and by cluster."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from ksil_core import checks
from ksil_core.arrays import Array, take_rows
from ksil_core.checks import Approximation
from ksil_core.data.labels import Labeling
from ksil_core.data.notes import Note
from ksil_core.data.row_weights import weighted_median
from ksil_core.distances.values import cluster_means
from ksil_core.scoring.context import Context
from ksil_core.scoring.findings import Finding, list_findings


@dataclass(frozen=True, eq=False, repr=False)
class SilhouetteReport:
    """The silhouettes of one clustering. `silhouette` makes it.

    Attributes
    ----------
    values : ndarray
        Each row's silhouette, in input order; NaN for a row that was left out.
    a, b : ndarray
        Each row's mean distance to its own cluster and to the nearest other cluster.
    micro, macro : float
        The mean silhouette over rows, and the mean of the clusters' mean silhouettes.
    is_estimate : bool
        Whether the values come from an approximation.
    micro_error, macro_error : float
        95% margins of a sampled estimate; 0 when exact and NaN for the centroid formula.
    rows, clusters : DataFrame
        The scores by row and by cluster.
    findings : list of str
        What stands out, most important first.
    metric : str
        The distance used.
    """

    labeling: Labeling
    values: Array
    a: Array
    b: Array
    neighbors: Array
    metric: str
    approximation: Approximation
    micro_error: float
    macro_error: float
    context: Context

    @property
    def is_estimate(self) -> bool:
        """Whether the values come from an approximation."""
        return self.approximation is not False

    @property
    def nbytes(self) -> int:
        """Roughly the memory that it holds."""
        return 6 * self.values.nbytes

    @cached_property
    def means(self) -> Array:
        """Each cluster's mean silhouette, in the order of `clusters`."""
        return self._averaged(self.values)

    def _averaged(self, values: Array) -> Array:
        own, kept = self.labeling, self.labeling.kept
        weights = take_rows(own.weights, kept)
        return cluster_means(values[kept], own.codes[kept], len(own.names), weights)

    @property
    def micro(self) -> float:
        """The mean over rows."""
        return float(np.average(self.means, weights=self.labeling.totals))

    @property
    def macro(self) -> float:
        """The mean of the cluster means."""
        return float(self.means.mean())

    def convex(self, alpha: float = 0.5) -> float:
        """Return a weighted mean of the micro and macro silhouettes.

        Parameters
        ----------
        alpha : float
            Micro's share, from 0 to 1.

        Returns
        -------
        float
            ``alpha * micro + (1 - alpha) * macro``.
        """
        alpha = checks.number("alpha", alpha, 0, 1)
        return alpha * self.micro + (1 - alpha) * self.macro

    def weighted_macro(self, weights: Mapping[Any, float] | pd.Series | Sequence[float]) -> float:
        """Average the cluster means with your own weights.

        Parameters
        ----------
        weights : mapping, Series or sequence
            A weight for every cluster: by label, or in the order of `clusters`.

        Returns
        -------
        float
            The weighted mean. Only the ratios of the weights matter.
        """
        names = self.labeling.names
        if isinstance(weights, Mapping | pd.Series):
            given = dict(weights)
            if set(given) != set(names):
                checks.refuse("weights", f"keyed by the clusters {list(names)}", list(given))
            weights = [given[name] for name in names]
        amounts = [checks.number("Each of weights", weight, 0) for weight in weights]
        if len(amounts) != len(names) or not any(amounts):
            checks.refuse("weights", f"{len(names)} numbers, not all 0", amounts)
        return float(np.average(self.means, weights=amounts))

    @property
    def rows(self) -> pd.DataFrame:
        """One row per input row: ``cluster``, ``a``, ``b``, ``neighbor`` and ``silhouette``."""
        columns = {
            "cluster": self.labeling.given,
            "a": self.a,
            "b": self.b,
            "neighbor": self.labeling.named(self.neighbors),
            "silhouette": self.values,
        }
        return pd.DataFrame(columns, index=self.labeling.index)

    @property
    def clusters(self) -> pd.DataFrame:
        """One row per cluster: its size, its silhouettes' summary, and weight in each average."""
        kept, sizes, totals = self.labeling.kept, self.labeling.sizes, self.labeling.totals
        values, codes = self.values[kept], self.labeling.codes[kept]
        groups = pd.Series(values).groupby(codes)
        medians, weighted = groups.median(), {}
        if (weights := take_rows(self.labeling.weights, kept)) is not None:
            medians = groups.agg(lambda own: weighted_median(own.to_numpy(), weights[own.index]))
            weighted = {"weighted_size": totals}
        columns = {
            "size": sizes,
            **weighted,
            "mean": self.means,
            "median": medians.to_numpy(),
            "min": groups.min().to_numpy(),
            "negative_share": self._averaged(self.values < 0),
            "micro_weight": totals / totals.sum(),
            "macro_weight": 1 / len(sizes),
        }
        return pd.DataFrame(columns, index=self.labeling.names.rename("cluster"))

    @cached_property
    def evidence(self) -> tuple[Finding, ...]:
        """The findings, each with the positions of the rows that it is about."""
        return list_findings(self.labeling, self.values, self.neighbors, self.means, self.context)

    @property
    def findings(self) -> list[str]:
        """What stands out, in plain sentences, most important first."""
        return [finding.text for finding in self.evidence]

    @property
    def caveats(self) -> list[str]:
        """Notes to show with the score: whether it is an estimate, and which rows were left out."""
        return [note.text for note in self.qualifiers]

    @property
    def qualifiers(self) -> tuple[Note, ...]:
        """The caveats, each with its kind."""
        margin = max(self.micro_error, self.macro_error, 0.0001)
        unweighted = "" if self.labeling.weights is None else " before weighting"
        estimate = {
            False: [],
            True: ["estimated by the centroid formula"],
            "sampled": [f"estimated by sampling, ±{margin:.4f}{unweighted}"],
        }
        notes = [Note("estimate", (), text) for text in estimate[self.approximation]]
        return (*notes, *self.labeling.left_out)

    def _headline(self) -> str:
        scores = f"micro {self.micro:.3f}, macro {self.macro:.3f}"
        size = f"{len(self.labeling.kept):,} rows in {len(self.means):,} clusters"
        size += "" if self.labeling.weights is None else ", weighted"
        return "; ".join([scores, *self.caveats, size, f"{self.metric} distance"])

    def __repr__(self) -> str:
        return f"SilhouetteReport({self._headline()})"

    def _repr_html_(self) -> str:
        table = self.clusters.to_html(float_format="{:.3f}".format, max_rows=40, border=0)
        findings = "".join(f"<li>{escape(text)}</li>" for text in self.findings)
        # The two classes keep MathJax from reading dollar signs in users' labels.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<p><b>Silhouette:</b> {escape(self._headline())}</p>{table}<ul>{findings}</ul></div>"
        )

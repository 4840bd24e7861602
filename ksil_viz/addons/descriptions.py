"""The add-on that describes each cluster, and lists findings (remarks on the whole clustering)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from ksil_core import SilhouetteReport
from ksil_core.arrays import NO_ROWS, Array
from ksil_core.data.sources import table_of
from ksil_core.describing import descriptions as core
from ksil_core.describing import traits
from ksil_core.describing.suggestions import make_unique
from ksil_core.describing.variables import TableReader
from ksil_core.parallel import Workers
from ksil_core.scoring import findings
from ksil_core.scoring.given_labels import copies_of
from ksil_core.scoring.valleys import Borders, Grade
from ksil_core.selection import clumps, inner_gaps, stability
from ksil_core.steps import Steps, phase
from ksil_viz.addons.stability import Refits
from ksil_viz.engine.caching import cached
from ksil_viz.engine.clustering import Clustering
from ksil_viz.engine.parts import AddOn, Payload
from ksil_viz.engine.result import FEW_ROWS, Result, View, may_quote, page_columns, row_names_of
from ksil_viz.engine.session import Session
from ksil_viz.engine.settings import Settings, Values
from ksil_viz.page import messages, rows
from ksil_viz.page.codec import plain

QUOTING_VALUES = ("far", "value")  # the findings that quote a column's values


class Finding(messages.Note):
    """A finding, with its rows. ``halves`` are two clusters that look like one group, if any."""

    rows: messages.Marked
    halves: list[int]
    divides: int | None  # the cluster that seems to hold several groups, if any


class Trait(TypedDict):
    """What sets a cluster apart in one column, with its distribution there and the rest's."""

    subject: str
    detail: str
    brief: str
    is_median: bool
    strength: float
    clustered: bool
    own: list[float]
    rest: list[float]


class Example(TypedDict):
    """A typical row: its position in the input, what it is called, and what hovering would show."""

    row: int
    name: str
    cells: list[list[str]]
    quote: str  # the first of the cells that is free text


class Description(TypedDict):
    """What one cluster is."""

    traits: list[Trait]
    withheld: bool  # whether an exported page may be hiding some traits, for privacy
    suggestion: str
    typical: list[Example]
    neighbor: int
    contrast: Trait | None  # the strongest difference from the nearest cluster, `neighbor`


class Descriptions(TypedDict):
    """All descriptions and findings. They are empty while a control is being moved."""

    clusters: list[Description]
    findings: list[Finding]
    grade: str
    sampled: bool  # whether the traits' figures are estimates


@dataclass(frozen=True, eq=False)
class Described:
    """Each cluster's description. It holds no names, so it stays valid when clusters are named."""

    clusters: list[core.Description]
    grade: str  # of the separation between the clusters
    report: SilhouetteReport  # held, so that findings never wait for it to be worked out again

    @property
    def nbytes(self) -> int:
        """Roughly the memory that it holds."""
        return self.report.nbytes


def _describe(
    found: Clustering, merged: Clustering, reader: TableReader, settings: Settings, workers: Workers
) -> Steps[Described]:
    dataset, source = found.rows.whole, settings.data.source
    report = yield from phase(merged.scoring_at(merged.best, workers), 0, 2)
    only = page_columns(dataset, settings)
    if found.answer.metric == "precomputed":
        allowed = table_of(source) if only is None else only
        only = [name for name in allowed if name not in dataset.columns]
    skipped = [*settings.data.undescribed, *copies_of(found.labels, table_of(source))]
    clusters = report.labeling.codes, report.neighbors, len(report.means)
    work = core.descriptions(reader.select_columns(only, skipped), dataset, *clusters)
    return Described((yield from phase(work, 1, 2)), _grade(report.context.borders), report)


def _grade(borders: Borders) -> str:
    if borders.gaps and borders.grade < Grade.SEPARATE:
        return "partly separate"
    return borders.grade.name.lower() if borders.grades else ""


@cached("data", "hover", "exported")
def _named_report(shown: Clustering, settings: Settings) -> SilhouetteReport:
    """Return the report with the displayed row names, and cluster names quoted if of many words."""
    labeling = (report := shown.report_at(shown.best)).labeling
    names = pd.Index([f"“{name}”" if " " in str(name) else name for name in labeling.names])
    return replace(report, labeling=replace(labeling, names=names, index=row_names_of(settings)))


def findings_of(result: Result) -> list[findings.Finding]:
    """List the findings from the work that has finished so far, without starting any."""
    if result.extras["descriptions"] is None:
        return []
    report = _named_report(result.clustering, result.settings)
    found, refits = list(report.evidence), result.extras.get("stability") or Refits()
    extra = [
        inner_gaps.finding(at, report.labeling, is_merge=result.groups.count(at) > 1)
        for at in result.extras.get("divisible") or ()
    ]
    if refits.found and (unstable := stability.finding(refits.found, report.labeling)):
        extra.append(unstable)
    if refits.clumps:  # the borders were judged without the noise, which fills their gaps
        found = [each for each in found if each.kind != "separate"]
        extra.append(clumps.finding(np.array(refits.clumps), report.labeling))
    if extra:
        found = [*(each for each in found if each.kind != "sound"), *extra]
        found.sort(key=lambda each: -each.importance)
    hidden = {name for f in found for name in f.columns if not may_quote(result.settings, name)}
    return [f for f in found if f.kind not in QUOTING_VALUES or hidden.isdisjoint(f.columns)]


@dataclass(frozen=True, eq=False, repr=False)
class CardReport(SilhouetteReport):
    """A report with the widget's findings, which are lazy, since some need slow refits."""

    finished: Callable[[], Result] | None = None

    @cached_property
    def evidence(self) -> tuple[findings.Finding, ...]:
        """The findings, as the card lists them once all its work is done."""
        return tuple(findings_of(self.finished())) if self.finished else ()

    def __getstate__(self) -> Values:
        return {"evidence": self.evidence, **vars(self), "finished": None}


def _rows_of_finding(result: Result, _: View, query: Values) -> Array:
    found = (each.rows for each in findings_of(result) if each.text == query["finding"])
    return next(found, NO_ROWS)


def _suggestions(result: Result) -> list[str]:
    """Suggest for each cluster a name that is not in use, since equal names would merge two."""
    clusters = result.extras["descriptions"].clusters
    taken = map(str, result.clustering.answer.names)
    return make_unique([each.suggestion for each in clusters], taken)


def _payload(result: Result, _: View) -> Descriptions:
    if (described := result.extras["descriptions"]) is None:
        return {"clusters": [], "findings": [], "grade": "", "sampled": False}
    clusters = described.clusters
    has_clumps = (result.extras.get("stability") or Refits()).clumps
    examples = _examples(result, [row for each in clusters for row in each.typical])
    leaves_out = bool(result.withheld_columns)
    sizes, names = result.clustering.answer.sizes, _suggestions(result)
    is_few = np.minimum(sizes, sizes.sum() - sizes) < FEW_ROWS  # a trait also shows the rest

    def redact(trait: traits.Trait | None, *codes: int) -> Trait | None:
        """Drop, for privacy in an exported page, a trait that is based on only a few rows."""
        if trait is None or may_quote(result.settings, trait.column.name):
            return _trait(trait) if trait else None
        is_rare = len(trait.own) == 1 and 0 < round(trait.own[0] * sizes[codes[0]]) < FEW_ROWS
        return None if is_rare or is_few[[*codes]].any() else _trait(trait)

    return {
        "clusters": [
            {
                "traits": (shown := [own for trait in each.traits if (own := redact(trait, at))]),
                "withheld": len(shown) < len(each.traits) or leaves_out,
                "suggestion": names[at] if len(shown) == len(each.traits) else "",
                "typical": [examples[row] for row in each.typical if row in examples],
                "neighbor": int(each.neighbor),
                "contrast": redact(each.contrast, at, each.neighbor),
            }
            for at, each in enumerate(clusters)
        ],
        "findings": [
            {
                "kind": each.kind,
                "columns": plain(list(each.columns)),
                "text": each.text,
                "halves": list(each.halves),
                "divides": each.divides,
                "rows": rows.marked(result, np.sort(each.rows)),
            }
            for each in findings_of(result)
        ],
        "grade": "" if has_clumps else described.grade,
        "sampled": any(each.sampled for each in clusters),
    }


def _trait(trait: traits.Trait) -> Trait:
    return {
        "subject": trait.column.title,
        "detail": trait.detail,
        "brief": trait.brief or trait.detail,
        "strength": trait.strength,
        "is_median": trait.is_median,
        "clustered": bool(trait.column.clustered),
        "own": plain(np.round(trait.own, 4)),
        "rest": plain(np.round(trait.rest, 4)),
    }


def _examples(result: Result, typical: list[int]) -> dict[int, Example]:
    """Describe the typical rows, or none with ``hover=[]``, which is an exported page's default."""
    settings = result.settings
    if not typical or settings.hover == () or (settings.exported and not settings.hover):
        return {}
    columns = [(name, v.tolist()) for name, v in rows.hover_values(result, np.array(typical))]
    readers = map(result.extras["reader"].readers.get, result.hover_columns)
    texts = [at for at, reader in enumerate(readers) if reader and reader.is_prose]
    return {
        row: {
            "row": int(row),
            "name": str(result.row_names[row]),
            "cells": [[name, rows.cell(values[at])] for name, values in columns],
            "quote": next((e for to in texts if isinstance(e := columns[to][1][at], str)), ""),
        }
        for at, row in enumerate(typical)
    }


def suggest_names(session: Session, _: Any = None) -> None:
    """Give its suggested name to every cluster whose name is still a number."""
    result = session.finish(["descriptions"])
    names, shown = dict(result.settings.names), result.clustering.answer.names
    for labels, name, fresh in zip(result.members, shown, _suggestions(result), strict=True):
        names |= dict.fromkeys(labels if fresh and str(name).isdigit() else (), fresh)
    session.change({"names": names})


NEEDS = ("descriptions", "divisible", "stability", "clustering", "scene")
DESCRIPTIONS = AddOn(
    name="descriptions",
    compute=_describe,
    needs=("found", "merged", "reader"),
    reads=("data", "hover", "exported"),
    payloads=(Payload("descriptions", _payload, NEEDS),),
    actions={"suggest": suggest_names},
    queries={"finding": _rows_of_finding},
)

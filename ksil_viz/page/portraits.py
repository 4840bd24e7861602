"""What the page says of each cluster, and of what the user did to them."""

from typing import Any

import numpy as np
import pandas as pd

from ksil_core.data.columns.tidying import tidied
from ksil_core.data.notes import Note
from ksil_core.describing.portraits import Portrait, Trait
from ksil_core.scoring.model_labels import last_step
from ksil_core.selection.stability import DISSOLVED, STABLE
from ksil_core.wording import as_typed, count, listing
from ksil_viz.geometry.projection import axis_columns
from ksil_viz.page import messages, rows
from ksil_viz.page.codec import plain
from ksil_viz.study.account import Steadiness
from ksil_viz.study.described import COMPANY, MEASURES
from ksil_viz.study.names import members_of, without
from ksil_viz.study.result import Result

MOST_NAMED_ROWS = 4
MOST_NAMED_COLUMNS = 20


def account(result: Result) -> messages.Account:
    """Give the portraits, the findings and the stabilities, as far as they are known."""
    found = result.steadiness and result.steadiness.found
    portraits = result.account.portraits if result.account else ()
    return {
        "portraits": [
            _portrait(each, examples)
            for each, examples in zip(portraits, _examples(result, portraits), strict=True)
        ],
        "findings": [
            {
                "kind": each.kind,
                "columns": plain(list(each.columns)),
                "text": each.text,
                "halves": list(each.halves),
                **rows.marked(result.scene.input_rows, np.sort(each.rows)),
            }
            for each in result.findings
        ],
        "sampled": any(each.sampled for each in portraits),
        "stability": plain(found.clusters) if found else None,
        "stability_note": _stability_note(result),
    }


def _stability_note(result: Result) -> str:
    if result.steadiness is None or (found := result.steadiness.found) is None:
        return result.steadiness.problem if result.steadiness else ""
    return (
        f"Stability is how much of a cluster comes back in {found.resamples} refits on resampled "
        f"rows: from {STABLE} it is stable, and at {DISSOLVED} or less it dissolves."
    )


def _portrait(portrait: Portrait, examples: list[messages.Example]) -> messages.Portrait:
    return {
        "traits": [_trait(each) for each in portrait.traits],
        "suggestion": portrait.suggestion,
        "typical": examples,
        "neighbor": int(portrait.neighbor),
        "contrast": _trait(portrait.contrast) if portrait.contrast else None,
    }


def _trait(trait: Trait) -> messages.Trait:
    return {
        "subject": trait.subject,
        "detail": trait.detail,
        "clustered": bool(trait.clustered),
        "own": plain(np.round(trait.own, 4)),
        "rest": plain(np.round(trait.rest, 4)),
    }


def _examples(result: Result, portraits: tuple[Portrait, ...]) -> list[list[messages.Example]]:
    """Give each cluster's typical rows. With ``hover=[]``, no row is to be shown."""
    if not portraits or result.study.hover == []:
        return [[] for _ in portraits]
    every = np.array([row for each in portraits for row in each.typical], np.intp)
    columns = [(name, values.tolist()) for name, values in rows.hovered(result, every)]
    examples: dict[int, messages.Example] = {
        row: {
            "row": row,
            "name": str(result.dataset.input_index[row]),
            "cells": [[name, _cell(values[at])] for name, values in columns],
        }
        for at, row in enumerate(every.tolist())
    }
    return [[examples[row] for row in each.typical] for each in portraits]


def _cell(value: Any) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return "–"
    return as_typed(value) if isinstance(value, float) else str(value)[: rows.TEXT_LENGTHS[1]]


def shaded_by(result: Result) -> Any:
    """Give what the colours are made from: a column's name, the stabilities, or nothing."""
    name = getattr(result.settings, "color_by", "cluster")
    if name == COMPANY and result.study.has_model(result.settings):
        return result.steadiness
    return None if name in MEASURES else name


def shading(result: Result) -> messages.Shading:
    """Give the drawn rows' values in whatever they are coloured by."""
    by, scene = shaded_by(result), result.scene
    if by is None:
        return {"column": None}
    if isinstance(by, Steadiness):
        return {"column": rows.column(COMPANY, by.found.company[scene.drawn]) if by.found else None}
    values = rows.values_at(result, by, scene.input_rows)
    return {"column": rows.column(rows.title_of(result, by), tidied(values))}


def edits(result: Result) -> list[messages.Edit]:
    """List what the user did to the clustering, as it now stands."""
    given, excluded = dict(getattr(result.settings, "names", ())), result.dataset.excluded
    found: list[messages.Edit] = []
    if excluded:
        few = listing(result.dataset.input_index[list(excluded)], MOST_NAMED_ROWS)
        found.append({"text": f"Excluded {count(len(excluded), 'row')}: {few}", "labels": []})
    shown = zip(result.clustering.answer.names, members_of(result.clustering), strict=True)
    for name, labels in shown:
        if any(label in given for label in labels):
            did = "Named {} “{}”" if len(labels) == 1 else "Merged {} as “{}”"
            found.append({"text": did.format(listing(labels), name), "labels": plain(labels)})
    return found


def lapsed(result: Result) -> list[Note]:
    """Say which of the user's names no cluster has now."""
    settings = result.settings
    if settings.exported or not result.final or not hasattr(settings, "anchors"):
        return []
    rests = without(settings.anchors, settings.names)
    names = list(dict.fromkeys(f"“{name}”" for each in rests for name in each.names.values()))
    text = f"No cluster is now mostly the rows that were named {listing(names)}."
    return [Note("lapsed", (), text)] if names else []


def report(result: Result, title: str | None, notes: str | None) -> messages.Report:
    """Give a report's head, with what was clustered and how."""
    dataset, model = result.dataset, result.found.model
    answer, columns = result.clustering.answer, listing(dataset.columns, MOST_NAMED_COLUMNS)
    by_name = isinstance(dataset.columns[0], str) and len(dataset.columns) <= 300
    what = columns if by_name else count(len(axis_columns(dataset)), "column")
    by = "" if model is None else f", found by {type(last_step(model)).__name__}"
    total, kept = len(dataset.input_index), int(answer.sizes.sum())
    rows_text = count(kept, "row") if kept == total else f"{kept:,} of {total:,} rows"
    summary = [
        f"{rows_text} are in {len(answer.names):,} clusters{by}. Rows are compared on {what}."
    ]
    return {"title": str(title or "Clusters"), "notes": str(notes or ""), "summary": summary}

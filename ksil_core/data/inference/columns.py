"""Guess how one column is read (its plan `Entry`), with evidence from the other columns."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ksil_core.data.columns import scales
from ksil_core.data.columns.cells import Cells, fold, is_rating
from ksil_core.data.columns.kinds import KINDS
from ksil_core.data.inference import codes, roles
from ksil_core.data.inference.batteries import LEAST_ITEMS
from ksil_core.data.plan import KEYS_OF_KINDS, Entry, Keys, Question
from ksil_core.wording import quoted

NOT_VALUES = (bytes, bytearray, list, dict, set, np.ndarray)
STEPS = range(4, 8)  # the usual lengths of a scale
A_SCALE = Question(
    "The answers to {} are the same, and are read without an order.", "", (("kind", "scale"),)
)


@dataclass(frozen=True, eq=False)
class Evidence:
    """Facts about the whole table that bear on any one column. Overrides do not change them."""

    table: Mapping[Any, Cells]
    _kinds: dict[Any, Entry] = field(default_factory=dict)

    @cached_property
    def codes(self) -> set[float]:
        """The table's missing-value codes, such as -999."""
        return codes.find_codes(self.table.values())

    @cached_property
    def records(self) -> set[Any]:
        """The metadata columns that a survey tool added, such as "Progress"."""
        return roles.find_survey_metadata(self.table)

    @cached_property
    def is_survey(self) -> bool:
        """Whether most columns are answers, and not measurements."""
        measured = (e.is_numeric and not is_rating(e.numbers) for e in self.table.values())
        return 2 * sum(measured) < len(self.table)

    @cached_property
    def orders(self) -> list[tuple[str, ...]]:
        """The ordered levels of each ordinal column, the longest first."""
        found = (self.first_guess(name) for name, cells in self.table.items() if cells.is_words)
        orders = {each.order for each in found if each.kind == "scale" and each.order}
        return sorted(orders, key=lambda each: (-len(each), each))

    def first_guess(self, name: Any) -> Entry:
        """Guess a column's kind from its own values alone."""
        if name not in self._kinds:
            self._kinds[name] = _unusable_entry(self.table[name]) or _guess_kind(self.table[name])
        return self._kinds[name]

    @cached_property
    def answer_sets(self) -> Counter[frozenset[str]]:
        """How many categorical columns have each set of levels."""
        worded = (name for name, cells in self.table.items() if cells.is_words)
        categories = (name for name in worded if self.first_guess(name).kind == "category")
        return Counter(_answers(self.table[name]) for name in categories)

    @cached_property
    def has_battery_from_0(self) -> bool:
        """Whether several ratings have a 0, as where it stands for "skipped"."""
        rated = (e.numbers for e in self.table.values() if e.is_numeric and is_rating(e.numbers))
        return sum(np.nanmin(each) == 0 and np.nanmax(each) > 1 for each in rated) >= LEAST_ITEMS


def guess_entry(name: Any, evidence: Evidence, given: Keys) -> Entry:
    """Guess a column's kind and any cause to leave it out. The user's ``given`` keys win."""
    cells = evidence.table[name]
    if (entry := evidence.first_guess(name)).cause in ("empty", "other"):
        return entry
    given_kind = given.get("kind") or _implied_kind(given)
    found_codes = codes.in_column(cells, evidence.codes) if cells.is_numeric else None
    missing = given.get("missing", found_codes)
    answers = cells.without(missing) if missing or "missing" in given else cells
    if given_kind or answers is not cells:
        entry = _with_given_kind(answers, given_kind, given) if given_kind else _guess_kind(answers)
    if missing is None and entry.kind == "number" and not entry.problem:
        answers = answers.without(missing := codes.in_column(cells, evidence.codes))
    if missing:
        entry = replace(entry, missing=tuple(dict.fromkeys([*missing, *entry.missing])))
    if not given_kind and entry.kind in ("scale", "category") and not cells.is_categorical:
        entry = _complete_scale(entry, answers, evidence)
    entry = _with_cause(entry, answers, evidence, is_given=bool(given_kind))
    question = None
    if "missing" not in given and entry.kind == "category" and not given_kind:
        question = _ask_about_order(cells, evidence)
    elif "missing" not in given and entry.kind == "number" and not entry.cause:
        question = _ask_about_codes(answers, entry, evidence)
    return replace(entry, question=question) if question else entry


def _ask_about_order(cells: Cells, evidence: Evidence) -> Question | None:
    answers = _answers(cells)
    is_battery = len(answers) in STEPS and evidence.answer_sets[answers] >= LEAST_ITEMS
    return scales.ask_about_order(cells.probe) or (A_SCALE if is_battery else None)


def _ask_about_codes(cells: Cells, entry: Entry, evidence: Evidence) -> Question | None:
    question = codes.ask_about_kept(cells, entry.missing)
    is_lone_0 = question and 0 in dict(question.keys)["missing"] and not evidence.has_battery_from_0
    return None if is_lone_0 else question


def _answers(cells: Cells) -> frozenset[str]:
    levels = cells.levels(~cells.unanswered) if cells.probe.is_closed else []
    return frozenset(fold(level.word) for level in levels if level.is_shared)


def _unusable_entry(cells: Cells) -> Entry | None:
    name, few = quoted(cells.name), cells.probe
    is_known = ~np.isnan(cells.extent) if cells.is_numeric else pd.notna(few.column.array)
    if cells.is_words and isinstance(few.column.array[is_known.argmax()], NOT_VALUES):
        return Entry("text", cause="other", problem=f"Column {name} holds lists or bytes.")
    if not is_known.any() or (few.is_closed and few.placeholders.all()):
        return Entry("number", cause="empty", problem=f"Column {name} is empty.")
    return None


def _implied_kind(given: Keys) -> str | None:
    """Infer the kind from the other keys: an order implies "scale", and a separator "ticks"."""
    keys = {key for key in KEYS_OF_KINDS if given.get(key) is not None}
    fitting = (kind for kind in ("scale", *KINDS) if keys <= set(KINDS[kind].keys))
    return next(fitting, None) if keys else None


def _with_given_kind(cells: Cells, kind: str, given: Keys) -> Entry:
    own = {key: given[key] for key in KINDS[kind].keys if given.get(key) is not None}
    entry = KINDS[kind].guess(cells, given) or Entry(kind)
    return replace(entry, reason="Its kind was given.", **own)


def _guess_kind(cells: Cells) -> Entry:
    few = cells.probe
    entry = next(filter(None, (kind.guess(few, None) for kind in KINDS.values())))
    if few is not cells and entry.kind == "number":  # one odd word may be anywhere
        return KINDS[entry.kind].guess(cells, None) or entry
    if entry.kind == "category" and few.is_words and few.is_varied:
        return Entry("text", cause="identifier")
    return entry


def _complete_scale(entry: Entry, cells: Cells, evidence: Evidence) -> Entry:
    """Extend an ordinal scale with the steps that nobody chose here, from another column's."""
    if entry.kind == "scale":
        own = list(map(fold, entry.order or ()))
    else:
        levels = cells.levels(~cells.unanswered) if cells.is_closed else []
        own = [fold(level.word) for level in levels] if len(levels) == 2 else []
    for order in evidence.orders if own else ():
        if set(own) < set(map(fold, order)):
            found = scales.Scale.guess(cells, {"order": order}) or entry
            missing = tuple(dict.fromkeys([*entry.missing, *found.missing]))
            reason = entry.reason if entry.order else "Its answers are steps of another's scale."
            return Entry("scale", missing=missing, order=order, reason=reason)
    return entry


def _cause_of(entry: Entry, cells: Cells, evidence: Evidence) -> str:
    """Return a key of `CAUSES` if the name and values show that it is no measurement, or ""."""
    if entry.kind not in ("number", "flag", "category", "text"):
        return ""
    if not cells.is_numeric and (entry.kind != "number" or entry.problem):
        return roles.cause_of_words(cells.probe)
    if cells.is_words and cells.probe.matching(roles.PADDED).any():
        return roles.cause_of_words(cells.probe) or "identifier"
    return roles.cause_of_numbers(cells, lambda: evidence.is_survey)


def _with_cause(entry: Entry, cells: Cells, evidence: Evidence, is_given: bool) -> Entry:
    if _is_constant(cells.probe, entry):
        return replace(entry, cause="constant")
    cause = _cause_of(entry, cells, evidence)
    if cells.name in evidence.records and cause not in ("key", "identifier"):
        return replace(entry, cause="record")
    is_coded = entry.kind == "number" and cause in ("class", "postcode") and not is_given
    entry = replace(entry, kind="category", problem="") if is_coded else entry
    return replace(entry, cause=cause) if cause else entry


def _is_constant(cells: Cells, entry: Entry) -> bool:
    if entry.order and "" in entry.order:
        return False
    if cells.is_numeric:
        return bool(np.inf > cells.extent[0] == cells.extent[1])
    return cells.is_closed and len(set(cells.folded[~cells.among(["", *entry.missing])])) < 2

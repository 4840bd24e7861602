"""The *plan*: a table's schema, with an `Entry` for each column on how it is read and used.

A *kind* is a column's type, such as "number" or "category", and a *role* is what it is used for.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

ROLES = ("cluster", "describe", "id", "weight", "ignore")
KEYS_OF_KINDS = ("order", "period", "separator")  # the keys that only some kinds take
KEYS = ("role", "kind", "missing", *KEYS_OF_KINDS, "weight", "group", "label")
MOST_MISSING = 0.5  # past this share, a filled row or column would be mostly made up

Keys = Mapping[str, Any]  # some fields of one column's `Entry`, as a user gives them
Overrides = Mapping[Any, Keys]  # the ``plan=`` argument: `Keys` by column


class Question(NamedTuple):
    """A doubtful guess that is put to the user, with an alternative that they can accept."""

    text: str  # with ``{}`` for the columns' names
    answer: str  # the alternative, in words
    keys: tuple[tuple[str, Any], ...]  # the alternative, as overrides of the column's entry

    @property
    def override(self) -> dict[str, Any]:
        """The alternative, as a user would write it in ``plan=``."""
        return {key: list(value) if isinstance(value, tuple) else value for key, value in self.keys}


@dataclass(frozen=True)
class Entry:
    """One column's part of a plan. ``docs/plan.md`` explains the keys."""

    kind: str
    role: str = "cluster"
    missing: tuple[Any, ...] = ()  # the values that stand for a missing one, such as -999
    order: tuple[Any, ...] | None = None
    period: float | None = None
    separator: str | None = None
    weight: float = 1.0
    group: str | None = None  # the columns of a group are in one unit, and are scaled together
    label: str | None = None
    reason: str = ""  # why it has this kind
    note: str = ""  # a sentence for the dataset's notes, with ``{}`` for its name
    cause: str = ""  # why it is not clustered on, as a key of `CAUSES`
    problem: str = ""  # why it cannot be clustered on as it is
    question: Question | None = None

    @property
    def describes(self) -> bool:
        """Whether descriptions and profiles may use it."""
        return self.role in ("cluster", "describe")

    def as_dict(self) -> dict[str, Any]:
        """Return the entry as a dict, in the form of ``plan=`` and `Dataset.plan`."""
        own = {key: getattr(self, key) for key in KEYS}
        why = CAUSES[self.cause].reason if self.cause else ""
        return {
            key: list(value) if isinstance(value, tuple) else value
            for key, value in own.items()
            if value is not None or key not in KEYS_OF_KINDS
        } | {"reason": " ".join(filter(None, [self.reason, self.problem, why]))}


Plan = Mapping[Any, Entry]


class Cause(NamedTuple):
    """Why a column is not clustered on: the role it gets, and the wording for notes and plans."""

    role: str
    note: str
    reason: str


CAUSES = {
    "key": Cause("id", "as identifiers", "Its name and its values are those of a key."),
    "identifier": Cause("id", "as identifiers", "Its values name rows, and measure nothing."),
    "constant": Cause("ignore", "as constant", "It has one value."),
    "empty": Cause("ignore", "as empty", ""),
    "mostly empty": Cause("describe", "as mostly empty", "Most rows lack it."),
    "date": Cause("describe", "as dates or durations", "Times only describe."),
    "date serial": Cause("ignore", "as dates written as numbers", "They stand for dates."),
    "year": Cause("describe", "as years", "Times only describe."),
    "postcode": Cause("describe", "as postcodes", "Postcodes only describe."),
    "class": Cause(
        "describe", "as known classes or earlier clusters", "It holds classes or earlier clusters."
    ),
    "weight": Cause("ignore", "as likely sampling weights", "It looks like a sampling weight."),
    "record": Cause(
        "describe", "as the survey tool's own records", "It is the survey tool's own record."
    ),
    "unrelated": Cause(
        "describe", "as unrelated to every other column", "It is unrelated to every other column."
    ),
    "few": Cause(
        "describe",
        "as the few categories or flags among numbers, to describe the clusters",
        "It only describes, since most columns are numbers.",
    ),
    "unscaled": Cause(
        "describe", "as words, since nothing is scaled", "Words only describe unscaled numbers."
    ),
    "text": Cause("describe", "as text", "Its values seldom repeat, so it only describes."),
    "unread": Cause("ignore", "as unreadable", ""),
    "other": Cause("ignore", "as lists or bytes", ""),
    "weight 0": Cause("describe", "by a weight of 0", "Its weight is 0."),
    "unnamed": Cause("describe", "", "It is not among the features."),
    "given": Cause("describe", "", "Its role was given."),
}

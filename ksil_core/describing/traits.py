"""One thing that sets a cluster apart."""

import re
from dataclasses import dataclass
from typing import Any

# A name with one of these words cannot follow "high" or "low".
SENTENCE = re.compile(
    r"(?<![^\W_])(I|you|we|my|your|me|is|are|do|the|how|what|high|low|no|not|too)(?![^\W_])", re.I
)


@dataclass(frozen=True)
class Trait:
    """A cluster against other rows, in one column. It never holds a cluster's name."""

    column: Any  # for a matrix, a name or a position
    subject: str
    detail: str
    clustered: bool
    strength: float  # from 0 to 1: a difference between two shares of rows
    own: tuple[float, ...]  # a histogram, or the one share that `detail` gives
    rest: tuple[float, ...]
    tag: str = ""  # the trait as part of a name, such as "high income", if it can be one
    brief: str = ""  # the detail without the other rows, where a picture shows those as well
    where: str = ""  # the other rows, such as "in the rest", which ``detail`` ends on a figure of
    is_median: bool = False  # whether its figures are

    @property
    def text(self) -> str:
        """The trait as a phrase."""
        return f"{self.subject} {self.detail} {self.where}"


@dataclass(frozen=True)
class Subject:
    """The column that a trait is about."""

    column: Any
    name: str
    clustered: bool
    short: str  # for a cluster's name; a question has none
    copies: str = ""  # a key that it shares with its near-copies
    is_dimension: bool = False  # of an embedding, and so without a meaning of its own

    def tag(self, degree: str, answer: str = "") -> str:
        """Write "high income", or after a label that is a statement, "Price is fair: Agree"."""
        if SENTENCE.search(self.short):
            return f"{self.short}: {answer or degree}"
        return f"{degree} {self.short}"

    def trait(self, detail: str, strength: float, own: Any, rest: Any, tag: str) -> Trait:
        """Make a trait of this column."""
        own, rest = (tuple(round(float(share), 4) for share in side) for side in (own, rest))
        strength, tag = round(float(strength), 4), self.short and tag
        return Trait(self.column, self.name, detail, self.clustered, strength, own, rest, tag)

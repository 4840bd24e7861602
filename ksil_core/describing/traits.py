"""One thing that sets a cluster apart."""

from dataclasses import dataclass
from typing import Any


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
    tag: str = ""  # the trait as part of a name, such as "high income"
    brief: str = ""  # the detail without the other rows, where a picture shows those as well
    where: str = ""  # the other rows, such as "in the rest", which ``detail`` ends on a figure of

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
    short: str  # for a cluster's name
    copies: str = ""  # a key that it shares with its near-copies
    is_dimension: bool = False  # of an embedding, and so without a meaning of its own

    def trait(self, detail: str, strength: float, own: Any, rest: Any, tag: str) -> Trait:
        """Make a trait of this column."""
        own, rest = (tuple(round(float(share), 4) for share in side) for side in (own, rest))
        strength = round(float(strength), 4)
        return Trait(self.column, self.name, detail, self.clustered, strength, own, rest, tag)

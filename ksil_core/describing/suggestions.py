"""Suggest a short name for each cluster."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from ksil_core.describing.traits import Trait
from ksil_core.wording import shortened

SHORT = 28  # characters; a third trait goes into a name only within these
LONGEST_TAG = 36
MINOR = 0.5  # a trait with under this share of the first's strength is no part of a name
DEGREES = ("high ", "low ", "mid ", "early ", "late ", "no ", "not ", "with ")
JOINT = " & "  # a comma would split a name in a CSV file that is read carelessly
UNREMARKABLE = "Average"


def suggest_names(traits: Sequence[Sequence[Trait]]) -> list[str]:
    """Name clusters after their first traits. No two names are equal, since those would merge.

    A cluster whose first trait has no tag gets no name, since its lesser traits would mislead.
    """
    is_named = [not each or bool(each[0].column.short and each[0].tag) for each in traits]
    traits = [[trait for trait in each if trait.column.short and trait.tag] for each in traits]
    tags = [list(dict.fromkeys(_plain(trait.tag) for trait in each)) for each in traits]
    briefest = lengths = [_length(each) for each in traits]
    for _ in range(2):
        lengths = np.add(lengths, _shared(tags, lengths)).tolist()
    # Where no further trait tells two apart, a number does.
    lengths = np.where(_shared(tags, lengths), briefest, lengths).tolist()
    first: dict[frozenset[str], str] = {}
    chosen = (each[:length] for each, length in zip(tags, lengths, strict=True))
    names = (first.setdefault(frozenset(each), _name(each)) for each in chosen)
    return make_unique([name * has_one for name, has_one in zip(names, is_named, strict=True)])


def _shared(tags: Sequence[Sequence[str]], lengths: Sequence[int]) -> list[bool]:
    """Tell which clusters have the same first tags as another."""
    keys = [frozenset(each[:length]) for each, length in zip(tags, lengths, strict=True)]
    uses = Counter(keys)
    return [uses[key] > 1 for key in keys]


def _plain(tag: str) -> str:
    return shortened(" ".join(tag.replace("_", " ").replace(",", " ").split()), LONGEST_TAG)


def _length(traits: Sequence[Trait]) -> int:
    """Count the traits that go into a name: two strong ones, or three if they are short."""
    major = [trait.tag for trait in traits[:3] if trait.strength >= MINOR * traits[0].strength]
    is_terse = len(JOINT.join(major)) <= SHORT and not any(tag.startswith(DEGREES) for tag in major)
    return len(major) if is_terse else min(len(major), 2)


def _name(tags: Sequence[str]) -> str:
    """Give our own first word a capital, and leave the data's as they are."""
    name = JOINT.join(tags) or UNREMARKABLE
    return name[0].upper() + name[1:] if name.startswith(DEGREES) else name


def make_unique(names: Sequence[str], others: Iterable[str] = ()) -> list[str]:
    """Make names differ from each other, and from some ``others``."""
    distinct: list[str] = []
    taken, last = {name.casefold() for name in others}, Counter[str]()
    for name in names:
        free = name
        while free and free.casefold() in taken:
            last[name] += 1
            free = f"{name} ({last[name] + 1})"
        taken.add(free.casefold())
        distinct.append(free)
    return distinct

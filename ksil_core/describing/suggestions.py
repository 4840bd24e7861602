"""Suggest a short name for each cluster by joining its traits' tags, as in "High income & Gold"."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from ksil_core.describing.traits import Trait
from ksil_core.wording import shorten

SHORT_NAME = 28  # characters; a third trait goes into a name only within these
LONGEST_TAG = 36
MINOR = 0.5  # a trait with under this share of the first's strength is no part of a name
PREFIXES = ("high ", "low ", "mid ", "early ", "late ", "no ", "not ", "with ")
AND = " & "  # a comma would split a name in a CSV file that is read carelessly
UNREMARKABLE = "Average"


def suggest_names(traits: Sequence[Sequence[Trait]]) -> list[str]:
    """Name clusters after their first traits. No two names are equal, since those would merge.

    A cluster whose first trait has no tag gets no name, since its lesser traits would mislead.
    """
    is_named = [not each or bool(each[0].column.short and each[0].tag) for each in traits]
    traits = [[trait for trait in each if trait.column.short and trait.tag] for each in traits]
    tags = [list(dict.fromkeys(_clean_tag(trait.tag) for trait in each)) for each in traits]
    briefest = lengths = [_count_tags(each) for each in traits]
    for _ in range(2):  # add a tag to the names that clash, at most twice
        lengths = np.add(lengths, _clashes(tags, lengths)).tolist()
    # Names that still clash go back to their short form, and get a number.
    lengths = np.where(_clashes(tags, lengths), briefest, lengths).tolist()
    first: dict[frozenset[str], str] = {}  # the same tags in any order give the same name
    chosen = (each[:length] for each, length in zip(tags, lengths, strict=True))
    names = (first.setdefault(frozenset(each), _join_tags(each)) for each in chosen)
    return make_unique([name if ok else "" for name, ok in zip(names, is_named, strict=True)])


def _clashes(tags: Sequence[Sequence[str]], lengths: Sequence[int]) -> list[bool]:
    """Mark the clusters whose first ``lengths`` tags are the same as another's."""
    keys = [frozenset(each[:length]) for each, length in zip(tags, lengths, strict=True)]
    uses = Counter(keys)
    return [uses[key] > 1 for key in keys]


def _clean_tag(tag: str) -> str:
    return shorten(" ".join(tag.replace("_", " ").replace(",", " ").split()), LONGEST_TAG)


def _count_tags(traits: Sequence[Trait]) -> int:
    """Count the traits that go into a name: two strong ones, or three if they are short."""
    major = [trait.tag for trait in traits[:3] if trait.strength >= MINOR * traits[0].strength]
    is_terse = len(AND.join(major)) <= SHORT_NAME and not any(t.startswith(PREFIXES) for t in major)
    return len(major) if is_terse else min(len(major), 2)


def _join_tags(tags: Sequence[str]) -> str:
    """Join tags. Capitalise a leading "high", "low" and so on, but never a word from the data."""
    name = AND.join(tags) or UNREMARKABLE
    return name[0].upper() + name[1:] if name.startswith(PREFIXES) else name


def make_unique(names: Sequence[str], others: Iterable[str] = ()) -> list[str]:
    """Append " (2)", " (3)" and so on to names that repeat, or that are among ``others``."""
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

"""The worded scales of English questionnaires."""

import re
from collections.abc import Sequence

import numpy as np

from ksil_core.data.columns.cells import fold

Scale = list[list[str]]  # the steps from low to high, each with the ways to say it, usual first
MIDDLE = ["neutral", "neither", "undecided"]
STRONG = ["extremely/completely/totally/definitely", "very/strongly/highly"]
STRONG_VERB = ["completely/totally/definitely", "strongly/very much/very"]
MILDER = ["mostly", "", "moderately/fairly/quite", "somewhat/tend to/partly", "slightly/a little"]
NUMBERED = re.compile(r"\(?(\d{1,2})\)?(?: (.*))?")  # as in "1 - Strongly disagree"


def _two_sided(high: str, *lows: str, strong: Sequence[str] = STRONG) -> Scale:
    def side(words: Sequence[str]) -> Scale:
        return [
            [
                phrase.strip()
                for word in words
                for adverb in adverbs.split("/")
                for phrase in (f"{adverb} {word}", f"{word} {adverb}")
            ]
            for adverbs in [*strong, *MILDER]
        ]

    pairs = [pair for low in lows for pair in ((high, low), (low, high))]
    neither = [f"neither {one} {link} {other}" for one, other in pairs for link in ("nor", "or")]
    return [*side([*lows, f"not {high}"]), [*MIDDLE, *neither], *side([high])[::-1]]


def _one_sided(word: str) -> Scale:
    steps = "not at all, not, not very/not too/not so, slightly/a little, somewhat"
    rest = "moderately/fairly, , quite, very, extremely/completely"
    return [[f"{how} {word}".strip() for how in step] for step in _steps(f"{steps}, {rest}")]


def _steps(text: str) -> Scale:
    return [step.split("/") for step in text.split(", ")]


SCALES: list[Scale] = [
    _two_sided("agree", "disagree", strong=STRONG_VERB),
    _two_sided("satisfied", "dissatisfied", "unsatisfied"),
    _two_sided("likely", "unlikely"),
    _two_sided("important", "unimportant"),
    _two_sided("happy", "unhappy"),
    _two_sided("easy", "difficult", "hard"),
    _two_sided("support", "oppose", strong=STRONG_VERB),
    *map(_one_sided, ["satisfied", "likely", "important", "interested", "confident", "concerned"]),
    _steps(
        "never/none of the time, almost never/hardly ever/very rarely, rarely/seldom, "
        "occasionally, sometimes/some of the time, about half the time/half the time, "
        "fairly often, often/frequently, very often/very frequently, usually/most of the time, "
        "almost always/nearly always, always/all the time/all of the time"
    ),
    _steps(
        "never, rarely/less often, yearly/annually/once a year, a few times a year/quarterly, "
        "less than once a month/less than monthly, monthly/once a month, "
        "a few times a month/several times a month, weekly/once a week, "
        "a few times a week/several times a week, daily/every day/once a day, several times a day"
    ),
    _steps(
        "not at all, a little/slightly, somewhat, moderately, quite a bit, a lot/very much/very, "
        "extremely/a great deal"
    ),
    _steps(
        "terrible, very poor/very bad, poor/bad, below average, fair, average/neutral/ok/okay, "
        "above average, good, very good, excellent"
    ),
    _steps("very low, low, medium/mid/middle/moderate/average, high, very high"),
]
STEPS = [{word: at for at, words in enumerate(scale) for word in words} for scale in SCALES]


def plain_step(word: str) -> str:
    """Give the form in which "Strongly_Agree" and "strongly agree." are equal."""
    return fold(re.sub(r"(?<=\D)[-_–,.]|[-_–.=:](?=\D|$)", " ", word)) or word


def ranks_of(words: Sequence[str]) -> dict[str, float]:
    """Rank those of the words that are on the scale that has most of them, from 1.

    The scale's other steps follow, with ranks between those, since new rows may have them.
    """
    plain = {word: plain_step(word) for word in words}
    numbered = {word: found for word in words if (found := NUMBERED.fullmatch(plain[word]))}
    texts = {word: numbered[word][2] if word in numbered else plain[word] for word in words}
    at = max(range(len(SCALES)), key=lambda at: sum(text in STEPS[at] for text in texts.values()))
    steps = {word: STEPS[at][text] for word, text in texts.items() if text in STEPS[at]}
    seen = sorted(set(steps.values()))
    if len(seen) > 1 and set(steps) <= set(numbered):  # between the ends may be bare numbers
        return {word: float(found[1]) for word, found in numbered.items()}
    if len(seen) < 3:  # two levels lie the same way in any order
        return {}
    places = np.interp(
        range(len(SCALES[at])), [-1, *seen, len(SCALES[at])], np.arange(len(seen) + 2)
    ).round(3)
    unseen = {
        each[0]: float(places[step]) for step, each in enumerate(SCALES[at]) if step not in seen
    }
    return {word: float(places[step]) for word, step in steps.items()} | unseen

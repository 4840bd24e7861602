"""The worded scales of English questionnaires."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from ksil_core.data.columns.cells import fold

Scale = list[list[str]]  # the steps from low to high, each with the ways to say it, usual first
MIDDLE = ["neutral", "neither", "undecided"]
STRONG = ["extremely/completely/totally/definitely", "very/strongly/highly"]
STRONG_VERB = ["completely/totally/definitely", "strongly/very much/very"]
MILDER = ["mostly", "", "moderately/fairly/quite", "somewhat/tend to/partly", "slightly/a little"]
# As in "1 - Strongly disagree", "2" and "Agree (4)".
NUMBERED = re.compile(
    r"\(?(?P<first>\d{1,2})\)?(?: (?P<after>.*))?|(?P<before>.*) \((?P<last>\d)\)"
)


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
    _steps("not at all, several days, more than half the days, nearly every day"),
    _steps("none/none at all, a little, some, a moderate amount, a lot, a great deal"),
    _steps("none, minimal, mild, moderate, severe, very severe"),
    _steps(
        "definitely not, probably not, might or might not/maybe/possibly, probably yes/probably, "
        "definitely yes/definitely"
    ),
    _steps(
        "much worse, worse, somewhat worse, slightly worse/a little worse, "
        "about the same/the same, slightly better/a little better, somewhat better, better, "
        "much better"
    ),
    _steps(
        "far below average, below average, somewhat below average, average, "
        "somewhat above average, above average, far above average"
    ),
    _steps("very low, low, medium/mid/middle/moderate/average, high, very high"),
]
STEPS = [{word: at for at, words in enumerate(scale) for word in words} for scale in SCALES]


def plain_step(word: str) -> str:
    """Return the form in which "Strongly_Agree" and "strongly agree." are equal."""
    return fold(re.sub(r"(?<=\D)[-_–,.]|[-_–.=:](?=\D|$)", " ", word)) or word


def ranks_of(words: Sequence[str]) -> dict[str, float]:
    """Rank those of the words that are on the scale that has most of them, from 1.

    The scale's other steps follow, with ranks between those, since new rows may have them.
    """
    at = _scale_of(words)
    steps = {word: STEPS[at][text] for word in words if (text := _parts(word)[1]) in STEPS[at]}
    seen = sorted(set(steps.values()))
    numbers = {word: float(number) for word in words if (number := _parts(word)[0])}
    if len(seen) > 1 and set(steps) <= set(numbers):  # between the ends may be bare numbers
        return numbers
    if len(seen) < 3:  # two levels lie the same way in any order
        return {}
    scale = SCALES[at]
    places = np.interp(range(len(scale)), [-1, *seen, len(scale)], range(len(seen) + 2)).round(3)
    unseen = {ways[0]: step for step, ways in enumerate(scale) if step not in seen}
    return {word: float(places[step]) for word, step in (steps | unseen).items()}


def synonyms(ranks: Mapping[str, float]) -> dict[str, float]:
    """Return the ranks of every way to say these steps, in its plain form."""
    at = _scale_of(list(ranks))
    steps = ((STEPS[at].get(_parts(word)[1]), rank) for word, rank in ranks.items())
    found = {way: rank for step, rank in steps if step is not None for way in SCALES[at][step]}
    return found | {plain_step(word): rank for word, rank in ranks.items()}


def _parts(word: str) -> tuple[str, str]:
    """Split a step into its number and its plain words, either of which may be empty."""
    if found := NUMBERED.fullmatch(plain := plain_step(word)):
        return found["first"] or found["last"], found["after"] or found["before"] or ""
    return "", plain


def _scale_of(words: Sequence[str]) -> int:
    texts = [_parts(word)[1] for word in words]
    return max(range(len(SCALES)), key=lambda at: sum(text in STEPS[at] for text in texts))

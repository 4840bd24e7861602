"""Known English Likert scales, with synonyms for each step. Saved files rely on the synonyms."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache

from ksil_core.data.columns.cells import fold

Scale = list[list[str]]  # the steps from low to high, each a list of synonyms, the usual first
MIDDLE = ["neutral", "neither", "undecided"]
STRONG = ["extremely/completely/totally/definitely", "very/strongly/highly"]
STRONG_VERB = ["completely/totally/definitely", "strongly/very much/very"]
MILDER = ["mostly", "", "moderately/fairly/quite", "somewhat/tend to/partly", "slightly/a little"]
LACKING = "not at all, not, not very/not too/not so"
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
    steps = f"{LACKING}, slightly/a little, somewhat"
    rest = "moderately/fairly, , quite, very, extremely/completely"
    return [[f"{how} {word}".strip() for how in step] for step in _steps(f"{steps}, {rest}")]


def _steps(text: str) -> Scale:  # commas part the steps, and slashes the synonyms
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
        "a few times a month/several times a month, fortnightly/every two weeks, "
        "weekly/once a week, "
        "a few times a week/several times a week, daily/every day/once a day, several times a day"
    ),
    _steps(
        "not at all, a little/slightly, somewhat, moderately, quite a bit, a lot/very much/very, "
        "extremely/a great deal"
    ),
    _steps(
        "terrible, very poor/very bad, poor/bad, below average, fair, average/neutral/ok/okay, "
        "above average, good, very good, excellent, outstanding/exceptional"
    ),
    _steps("not at all, several days, more than half the days, nearly every day"),
    _steps("none/none at all, a little, some, a moderate amount, a lot, a great deal"),
    _steps("none, minimal, mild, moderate, severe, very severe, critical"),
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
    _steps("very low, low, medium/mid/middle/moderate/average, high, very high, critical"),
    _steps(
        "not at all/nothing at all/none at all, not much/not very much/not too much, "
        "a little/only a little, some/somewhat, a fair amount, quite a lot, a lot, a great deal"
    ),
    _steps(
        "definitely would not buy, probably would not buy, might or might not buy, "
        "probably would buy, definitely would buy"
    ),
    _two_sided("positive", "negative"),
    _steps("sd, d, n/u, a, sa"),
]


@lru_cache(4096)
def plain_step(word: str) -> str:
    """Return the form in which "Strongly_Agree" and "strongly agree." are equal."""
    return fold(re.sub(r"(?<=\D)[-_–,.]|[-_–.=:](?=\D|$)", " ", word)) or word


def number_and_words(word: str) -> tuple[int | None, str]:
    """Split a step into its number and its plain words. It may lack either."""
    if found := NUMBERED.fullmatch(plain := plain_step(word)):
        words = found["after"] or found["before"] or ""
        return int(found["first"] or found["last"]), words.strip("()")
    return None, plain


@lru_cache(256)  # the questions of a battery share their words
def match_scale(words: tuple[str, ...]) -> tuple[Scale, dict[str, int]]:
    """Find the known scale that has most of ``words``, and map those to their step's index."""
    texts = {word: number_and_words(word)[1] for word in words}
    stems = Counter(text.split()[-1] for text in texts.values() if text).most_common(2)

    def placed(scale: Scale) -> tuple[Scale, dict[str, int]]:
        steps = {way: at for at, ways in enumerate(scale) for way in ways}
        return scale, {word: steps[text] for word, text in texts.items() if text in steps}

    scales = [*SCALES, *(scale for stem, _ in stems for scale in _scales_for(stem))]
    return max(map(placed, scales), key=lambda each: (len(each[1]), len({*each[1].values()})))


def _scales_for(word: str) -> list[Scale]:
    """Build scales from any word with adverbs, as from "very unfavorably" to "very favorably"."""
    both = _two_sided(word, *(prefix + word for prefix in ("un", "dis", "in", "im", "ir")))
    least, _, barely = ([f"{how} {word}" for how in step] for step in _steps(LACKING))
    return [_one_sided(word), [least, *both[: len(both) // 2], barely, *both[len(both) // 2 :]]]


def synonyms(ranks: Mapping[str, float]) -> dict[str, float]:
    """Map every synonym of the given steps, normalised by `plain_step`, to its rank."""
    scale, steps = match_scale(tuple(ranks))
    found = {way: ranks[word] for word, step in steps.items() for way in scale[step]}
    return found | {plain_step(word): rank for word, rank in ranks.items()}

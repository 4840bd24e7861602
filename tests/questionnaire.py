"""A survey with every kind of answer, and three segments planted in it."""

import numpy as np
import pandas as pd

from tests.oracles import AGREEMENT

OPTIONS = ("Email", "Radio", "Friends, family or colleagues", "Posters")
AGES = ["Under 18", "18–24", "25–44", "45–64", "65+"]
MOODS = ["Grim", "Meh", "Fine", "Chuffed"]  # no usual scale has these


def ticks(ticked, options=OPTIONS, separator=", "):
    return [separator.join(np.array(options, object)[row]) or None for row in ticked]


def answers(n_rows=600, seed=0, options=OPTIONS, separator=", "):
    """Its ratings have a 0 for "skipped", mostly from people who skip several."""
    rng = np.random.default_rng(seed)
    segment = rng.choice(3, n_rows, p=[0.4, 0.35, 0.25])

    def steps(middles, top, spread=0.6):
        found = np.rint(rng.normal(np.take(middles, segment), spread))
        return np.clip(found, 0, top).astype(int)

    chances = np.array([[0.9, 0.7, 0.1, 0.1], [0.1, 0.2, 0.9, 0.1], [0.1, 0.6, 0.2, 0.9]])
    table = {
        "respondent": 1001 + np.arange(n_rows),
        "heard": ticks(rng.random((n_rows, 4)) < chances[segment], options, separator),
        "newsletter": np.where(rng.random(n_rows) < chances[segment, 0], "Newsletter", None),
        "age": np.take(AGES, steps([1, 2, 3.6], 4)),
        "mood": np.take(MOODS, steps([2.7, 0.3, 1.5], 3)),
        "trust 1": np.take(AGREEMENT, steps([3.5, 0.5, 2], 4)),
        "trust 2": np.take(AGREEMENT, steps([1, 2, 3.7], 4)),
    }
    skips = rng.random(n_rows) < 0.25
    for at in range(6):
        rating = 1 + steps(np.roll([0.4, 2, 3.6], at), 4)
        table[f"rating {'abcdef'[at]}"] = np.where(skips & (rng.random(n_rows) < 0.6), 0, rating)
    return pd.DataFrame(table), segment

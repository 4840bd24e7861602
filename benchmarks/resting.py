"""Whether the work that is done while the controls rest delays the next move of a slider."""

from collections.abc import Iterator

import numpy as np

from benchmarks.measure import machine, overlapping, print_table
from benchmarks.page import MOVE, explorer_on

# The add-ons that are done while each kind of work is going on, and the one that is not.
DURING = {
    "at rest": (["stability"], None),
    "describing": ([], "descriptions"),
    "stability": (["k_curve"], "stability"),
    "tracks": (["stability"], "sensitivity_track"),
}
PENDING = "explorer._link.session.job.is_pending({})"
REST_MS = 320  # the page asks for this work once the controls have rested for 300 ms
MOVES = 7


def rows() -> Iterator[tuple[str, ...]]:
    """Return the median time from the slider to the first pixels, at values not seen yet."""
    for n_rows in (20_000, 1_000_000):
        seconds: dict[str, list[float]] = {name: [] for name in DURING}
        values = iter(tenths / 10 for tenths in range(21, 99) if tenths % 5)
        with explorer_on(overlapping(n_rows, 16, 6)[0]) as (notebook, card):
            for _ in range(MOVES):
                for name, (done, going) in DURING.items():
                    if name == "tracks":  # they hold for every sensitivity, but not for a new start
                        notebook.run("explorer.random_state += 1")
                    notebook.page.wait_for_timeout(REST_MS)
                    notebook.until(f"not {PENDING.format(done)}")
                    if going is None:
                        notebook.rested("explorer")
                    is_going = going is None or notebook.value(PENDING.format([going]))
                    first, _ = card.root.evaluate(MOVE, ["sensitivity", next(values)])
                    seconds[name] += [first] * is_going  # else the work was over
        rested = np.median(seconds["at rest"])
        yield (
            f"overlapping, {n_rows:,}",
            *(
                f"{np.median(each) * 1000:.0f} ms, **{np.median(each) / rested:.2f}×**"
                if each
                else "over too soon"
                for each in seconds.values()
            ),
        )


if __name__ == "__main__":
    print(f"{machine()}\n")
    print_table(("rows × 16", *DURING), rows())

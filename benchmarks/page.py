"""Speed in a real JupyterLab page: from a slider to pixels, and frames a second."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import numpy as np
from sklearn.cluster import KMeans

from benchmarks.measure import KINDS, print_table, timed
from tests.browser.driver import Card, Notebook, chromium, jupyter

# A message posted from the drawing frame is delivered once that frame has been painted.
MOVE = """(root, [name, value]) => new Promise((resolve) => {
    const began = performance.now();
    const seconds = [];
    const painted = (last) => {
        const channel = new MessageChannel();
        channel.port1.onmessage = () => {
            seconds.push((performance.now() - began) / 1000);
            if (last) resolve([seconds[0], seconds.at(-1)]);
        };
        channel.port2.postMessage(null);
    };
    const drawn = root.dataset.drawn;
    new MutationObserver((_, observer) => {
        if (root.dataset.drawn === drawn) return;
        const last = root.ariaBusy === "false";
        if (last) observer.disconnect();
        painted(last);
    }).observe(root, { attributeFilter: ["data-drawn", "aria-busy"] });
    const slider = root.querySelector(`[name=${name}]`);
    slider.value = value;
    slider.dispatchEvent(new Event("input", { bubbles: true }));
})"""
FRAME_RATE = """(root, hovering) => new Promise((resolve) => {
    const plot = root.querySelector(".ksil-scatter");
    const { left, top, width, height } = plot.getBoundingClientRect();
    const began = performance.now();
    let frames = 0;
    const frame = () => {
        const seconds = (performance.now() - began) / 1000;
        const place = { clientX: left + width * (0.2 + seconds / 5), clientY: top + height / 2 };
        if (hovering) plot.dispatchEvent(new PointerEvent("pointermove", place));
        else root.querySelector("[aria-label=Play]")?.click();
        frames++;
        if (seconds < 3) requestAnimationFrame(frame);
        else resolve(frames / seconds);
    };
    requestAnimationFrame(frame);
})"""
OPEN = """import numpy as np, ksil_viz
explorer = ksil_viz.KSilExplorer(np.load("X.npy"), n_clusters=6, **{options!r})
explorer"""
SENSITIVITIES = (1.1, 1.6, 3.1, 4.1, 5.1, 6.6, 8.1)  # none is a stop that is worked out ahead
KS = (4, 5, 7, 8, 3)


@contextmanager
def explorer_on(X: np.ndarray, **options: object) -> Iterator[tuple[Notebook, Card]]:
    """Open an explorer at k = 6, and let it come to rest."""
    with chromium() as browser, jupyter() as server:
        np.save(server.folder / "X.npy", X)
        notebook = Notebook(browser, server, OPEN.format(options=options))
        yield notebook, notebook.card().finished()


def move_seconds(notebook: Notebook, card: Card, name: str, values: Sequence[float]) -> np.ndarray:
    """Return the median times to the first pixels and to the final result, at new values."""
    seconds = []
    for value in values:
        notebook.rested("explorer")
        seconds.append(card.root.evaluate(MOVE, [name, value]))
    return np.median(seconds, axis=0)


def rows() -> Iterator[tuple[str, ...]]:
    """Move the sliders on ever larger tables."""
    for kind, make in KINDS.items():
        small = None
        for n_rows in (2_000, 100_000, 200_000, 1_000_000):
            X = make(n_rows, 16, 6)[0]
            kmeans = timed(partial(KMeans(6, n_init=10, random_state=42).fit, X), repeats=1)[0]
            with explorer_on(X) as (notebook, card):
                first, final = move_seconds(notebook, card, "sensitivity", SENSITIVITIES)
                card.root.evaluate(MOVE, ["sensitivity", 2])
                new_k = move_seconds(notebook, card, "n_clusters", KS)[0]
                notebook.rested("explorer")
                hover, playback = (card.root.evaluate(FRAME_RATE, each) for each in (True, False))
            small = small or (first, new_k)
            yield (
                f"{kind}, {n_rows:,}",
                f"{first * 1000:.0f} ms, **{first / small[0]:.2f}×**",
                f"{new_k * 1000:.0f} ms, **{new_k / small[1]:.2f}×**",
                f"{final:.2f} s, **{final / kmeans:.2f}×**",
                f"{playback:.0f} and {hover:.0f}",
            )


if __name__ == "__main__":
    heads = (
        "rows × 16",
        "sensitivity to first pixels, against 2,000 rows",
        "the same for k",
        "sensitivity to the final result, against `KMeans(n_init=10)`",
        "frames a second, playing and hovering",
    )
    print_table(heads, rows())

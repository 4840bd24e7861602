"""Speed in a real JupyterLab page: from a slider to pixels, and frames a second."""

from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.measure import blobs, print_table
from tests.browser.driver import Notebook, chromium, jupyter

# A message posted from the drawing frame is delivered once that frame has been painted.
MOVE = """(root, value) => new Promise((resolve) => {
    const channel = new MessageChannel();
    const began = performance.now();
    channel.port1.onmessage = () => resolve((performance.now() - began) / 1000);
    new MutationObserver((_, observer) => {
        observer.disconnect();
        channel.port2.postMessage(null);
    }).observe(root, { attributeFilter: ["data-drawn"] });
    const slider = root.querySelector("[name=sensitivity]");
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
explorer = ksil_viz.KSilExplorer(np.load("X.npy"), n_clusters={k}, init_method={start!r})
explorer"""


def slider_seconds(X: np.ndarray, k: int, start: str, values: Sequence[float]) -> list[float]:
    """Time a move to each sensitivity, none of which has been fitted before."""
    with chromium() as browser, jupyter() as server:
        np.save(server.folder / "X.npy", X)
        notebook = Notebook(browser, server, OPEN.format(k=k, start=start))
        card, seconds = notebook.card(), []
        for value in values:
            notebook.until("explorer._pending == 0")
            seconds.append(card.root.evaluate(MOVE, value))
        return seconds


def frame_rates() -> Iterator[tuple[str, ...]]:
    """Measure playback and hover on large tables."""
    with chromium() as browser, jupyter() as server:
        for n_rows in (100_000, 1_000_000):
            np.save(server.folder / "X.npy", blobs(n_rows, 16)[0])
            notebook = Notebook(browser, server, OPEN.format(k=8, start="random"))
            notebook.page.set_default_timeout(300_000)
            card = notebook.card()
            notebook.until("explorer._pending == 0")
            hover, playback = (
                card.root.evaluate(FRAME_RATE, hovering) for hovering in (True, False)
            )
            yield f"{n_rows:,} × 16", f"{playback:.0f}", f"{hover:.0f}"
            notebook.close()


if __name__ == "__main__":
    print_table(("explorer", "playback, frames a second", "hover"), frame_rates())

"""Find fallback fonts for characters that matplotlib's default font lacks, such as Chinese."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from typing import Any, TypeVar, cast

from matplotlib import font_manager
from matplotlib.text import Text

F = TypeVar("F", bound=Callable[..., Any])

NO_FONT = (
    "No installed font has some of the letters in this figure, so they are drawn as boxes. Install "
    "one, such as Noto Sans CJK, and delete matplotlib's font cache."
)


def with_fallback_fonts(draw: F) -> F:
    """Decorate a plotting function to add fallback fonts to the Axes or Figure that it returns."""

    @wraps(draw)
    def call(*arguments: Any, **keywords: Any) -> Any:
        drawn = draw(*arguments, **keywords)
        add_fallback_fonts(drawn)
        return drawn

    return cast(F, call)


def add_fallback_fonts(artist: Any) -> None:
    """Add fallback fonts to each text in an artist, and warn of characters that no font has."""
    lacking: set[str] = set()
    texts = artist.findobj(lambda each: isinstance(each, Text) and not each.get_text().isascii())
    for text in texts:
        covered = _code_points(str(font_manager.findfont(text.get_fontproperties())))
        missing = {char for char in text.get_text() if ord(char) not in covered and char != "\n"}
        families = {letter: _family_with(letter) for letter in missing}
        text.set_fontfamily([*text.get_fontfamily(), *sorted(filter(None, set(families.values())))])
        lacking |= {letter for letter, family in families.items() if not family}
    if lacking:
        warnings.warn(NO_FONT, stacklevel=3)
        # The figure is rendered later, so only a global filter can silence matplotlib's warnings.
        codes = "|".join(str(ord(letter)) for letter in sorted(lacking))
        warnings.filterwarnings("ignore", rf"Glyph ({codes}) .* missing from")


@cache
def _code_points(path: str) -> Any:
    with suppress(OSError, RuntimeError):  # a font that has gone, or that FreeType cannot read
        return frozenset(font_manager.get_font(path).get_charmap())
    return frozenset()


@cache
def _family_with(letter: str) -> str:
    fonts = (each for each in font_manager.fontManager.ttflist if "Last Resort" not in each.name)
    upright = sorted(
        (each for each in fonts if each.style == "normal"), key=lambda e: "Sans" not in e.name
    )
    return next((each.name for each in upright if ord(letter) in _code_points(each.fname)), "")

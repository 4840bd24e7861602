"""Find a font for the letters in users' text that matplotlib's own lacks, such as Chinese."""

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
    """Make a function that returns an Axes or a Figure look for fonts before it does."""

    @wraps(draw)
    def call(*arguments: Any, **keywords: Any) -> Any:
        drawn = draw(*arguments, **keywords)
        add_fallback_fonts(drawn)
        return drawn

    return cast(F, call)


def add_fallback_fonts(artist: Any) -> None:
    """Let each text in an artist fall back on fonts that have its letters, or say that none has."""
    lacking: set[str] = set()
    for text in artist.findobj(
        lambda each: isinstance(each, Text) and not each.get_text().isascii()
    ):
        own = _letters_in(str(font_manager.findfont(text.get_fontproperties())))
        missing = {
            letter for letter in text.get_text() if ord(letter) not in own and letter != "\n"
        }
        families = {letter: _family_with(letter) for letter in missing}
        text.set_fontfamily([*text.get_fontfamily(), *sorted(filter(None, set(families.values())))])
        lacking |= {letter for letter, family in families.items() if not family}
    if lacking:
        warnings.warn(NO_FONT, stacklevel=3)
        # The figure is drawn later, by others, so only a lasting filter can quiet those letters.
        codes = "|".join(str(ord(letter)) for letter in sorted(lacking))
        warnings.filterwarnings("ignore", rf"Glyph ({codes}) .* missing from")


@cache
def _letters_in(path: str) -> Any:
    with suppress(OSError, RuntimeError):  # a font that has gone, or that FreeType cannot read
        return frozenset(font_manager.get_font(path).get_charmap())
    return frozenset()


@cache
def _family_with(letter: str) -> str:
    fonts = (each for each in font_manager.fontManager.ttflist if "Last Resort" not in each.name)
    upright = sorted(
        (each for each in fonts if each.style == "normal"), key=lambda e: "Sans" not in e.name
    )
    return next((each.name for each in upright if ord(letter) in _letters_in(each.fname)), "")

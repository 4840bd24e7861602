"""The file around a saved clustering: strict JSON that says what it is."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from ksil_core.saving.atomic import write_whole
from ksil_core.wording import quoted

FORMAT, VERSION = "ksil-clustering", 3
T = TypeVar("T")


def write_document(document: dict[str, Any], path: str | os.PathLike[str]) -> Path:
    """Write a document under the format's name and version."""
    whole = {"format": FORMAT, "version": VERSION, **document}
    return write_whole(
        path, lambda: f"{json.dumps(whole, ensure_ascii=False, allow_nan=False, indent=1)}\n"
    )


def read_document(path: str | os.PathLike[str], interpret: Callable[[dict[str, Any]], T]) -> T:
    """Return what ``interpret`` makes of a file. Its ValueError says what is damaged."""
    content, name = Path(path).expanduser().read_bytes(), quoted(path)
    try:
        document = json.loads(content, parse_constant=_refuse)
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"{name} is damaged, or is not a saved clustering: it is not valid JSON ({error})."
        ) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f'{name} is not a saved clustering: it lacks "format": "{FORMAT}".')
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise ValueError(f'{name} is damaged: "version" must be a whole number from 1.')
    if version > VERSION:
        raise ValueError(
            f"{name} was saved by a newer ksil-viz, in version {version} of the format; this one "
            f"reads up to version {VERSION}. Upgrade ksil-viz."
        )
    try:
        return interpret(document)
    except (ValueError, OverflowError, RecursionError) as error:
        raise ValueError(f"{name} is damaged: {str(error).rstrip('.')}.") from None


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"it holds {constant}")

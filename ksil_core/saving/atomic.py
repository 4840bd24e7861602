"""Write a file atomically, so that a failure leaves an earlier one as it was."""

import os
import shutil
import stat
import uuid
from collections.abc import Callable
from pathlib import Path

from ksil_core.wording import quoted


def write_atomically(path: str | os.PathLike[str], make: Callable[[], str]) -> Path:
    """Check the path, write the text of ``make()`` to a temporary file, and rename that."""
    given = Path(path).expanduser()
    target = given.resolve()  # a link keeps pointing at the file
    if not target.parent.is_dir():
        raise FileNotFoundError(f"There is no folder {quoted(given.parent)} to save in.")
    if target.is_dir():
        raise IsADirectoryError(f"{quoted(given)} is a folder. Give the name of a file.")
    # Replacing a file needs no right to write to it, so that would not be refused by itself.
    if target.exists() and not (
        target.stat().st_mode & stat.S_IWUSR and os.access(target, os.W_OK)
    ):
        raise PermissionError(f"{quoted(given)} is read-only.")
    content, draft = make().encode(), target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if target.is_file():
            shutil.copymode(target, draft)
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)
    return given

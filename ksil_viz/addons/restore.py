"""The add-on that backs up edits and settings in the browser, to restore in a later widget."""

from typing import Any, TypedDict

import numpy as np

from ksil_core.data.sources import rows_of
from ksil_core.parallel import Workers
from ksil_core.saving.digest import digest_of
from ksil_viz.addons.edits import BY_COLUMN
from ksil_viz.edits.log import read_log
from ksil_viz.engine.card import Card
from ksil_viz.engine.parts import AddOn, Payload, Revision
from ksil_viz.engine.result import Result, View
from ksil_viz.engine.session import Session
from ksil_viz.engine.settings import Items, Setting, Settings, Values, thawed
from ksil_viz.page import modules
from ksil_viz.page.codec import plain
from ksil_viz.page.messages import Message
from ksil_viz.page.payloads import from_page, to_page
from ksil_viz.sources.table_rows import AUTO

DIGEST_ROWS, DIGEST_COLUMNS = 1_000, 30  # a digest of a whole large table would be slow
AUTOMATIC = ("n_clusters", "labeling")  # chosen automatically, until the user picks one


class Kept(TypedDict):
    """The backup, stored under its table's ``digest``. It holds no row's values."""

    digest: str
    marks: list[str]  # hashes of columns, which identify the rows after sorting or adding one
    is_changed: bool  # since the card was made
    n_changes: int  # the edits that are in force, and the columns whose plan was changed
    edits: list[Any]
    settings: dict[str, Any]


def _add_digest(shown: Revision, _: Workers) -> Revision:
    """Hash a sample of the table once, in the columns that are clustered at the start.

    The browser finds the backups of version 0.3.0 by this alone, so it must not change.
    """
    if shown.settings.digest:
        return shown
    source, columns = shown.settings.data.source, shown.found.rows.whole.columns
    n_rows = source.shape[0]
    sample = rows_of(source, np.arange(0, n_rows, n_rows // DIGEST_ROWS + 1))
    digest = f"{n_rows}-{digest_of(sample, columns[:DIGEST_COLUMNS])[:32]}"
    return shown.with_settings(digest=digest)


def _settings_to_keep(card: Card, settings: Settings) -> Values:
    """Return the settings that the user can choose in the page, except models and centres."""
    unset = {name: AUTO[name] for name in settings.left_open}
    skipped = ("cluster", *(AUTOMATIC if settings.get("follows_best") else ()))
    skipped += ("k_values",) if settings.get("widens") else ()
    chosen = {
        name: unset.get(name, settings[name]) for name in card.controls if name not in skipped
    }
    return {
        name: to_page(value)
        for name, value in chosen.items()
        if not (hasattr(value, "get_params") or callable(value))
        and not (isinstance(value, Items) and any(isinstance(each, Items) for each in value))
    } | {
        key: [[plain(name), value] for name, value in thawed(settings[key]).items()]
        for key in BY_COLUMN
    }


def _payload(card: Card, result: Result, _: View) -> Kept | None:
    settings = result.settings
    if settings.exported:
        return None
    return {
        "digest": f"{card.name}-{settings.digest}",
        "marks": settings.data.table.identity.marks,
        "is_changed": settings.is_changed,
        # A saved clustering brings its own plan, which does not count as an edit.
        "n_changes": len(settings.edits.in_force) + len(settings.plan) * ("saved" not in settings),
        "edits": settings.edits.as_plain(),
        "settings": _settings_to_keep(card, settings),
    }


def _to_request(card: Card, result: Result, kept: Values) -> Values:
    """Turn backed-up settings into a request, which is empty if they are in force already."""
    kept = {name: value for name, value in kept.items() if name in card.traits}
    if kept == _settings_to_keep(card, result.settings):
        return {}
    columns = {plain(name): name for name in result.settings.data.table.columns}
    by_column = {key: {columns.get(n, n): v for n, v in kept.get(key, ())} for key in BY_COLUMN}
    return from_page(card, result, kept) | by_column


def _restore(session: Session, message: Message) -> None:
    """Restore the edits, followed by any made since, and if possible the settings too."""
    card, result, kept = session.card, session.result, message["values"]
    earlier = read_log(kept["edits"], result.settings.data.table.identity)
    edits = earlier.concat(result.settings.edits)
    asked = _to_request(card, result, kept["settings"])
    try:
        session.change(asked | {"edits": edits}, "Restoring the settings")
    except ValueError as error:
        session.error = f"Restoring the settings was not applied. {error}"
    if error_text := session.error:
        session.change({"edits": edits}, "Restore")
        session.error = session.error or error_text


RESTORE = AddOn(
    name="restore",
    settings=(Setting("digest", ""), Setting("is_changed", False)),
    follow=lambda _, change: {"is_changed": not change.is_opening},
    revise=_add_digest,
    payloads=(Payload("kept", _payload, ("card", "settings")),),
    actions={"restore": _restore},
    panel=modules.FRONTEND / "panels/restore.js",
)

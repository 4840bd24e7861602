"""The add-on for the user's edits (names, merges, splits, exclusions), with undo and redo.

The log in the setting ``edits`` is the only state. Setting ``names`` or ``excluded`` appends an
edit to it, and both are then read back from it.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple, TypedDict

import numpy as np
import pandas as pd

from ksil_core import checks
from ksil_core.arrays import NO_ROWS
from ksil_core.data.row_set import RowSet
from ksil_core.data.sources import positions_of
from ksil_core.parallel import Workers
from ksil_core.selection.splitting import split_labels
from ksil_core.steps import Steps
from ksil_core.wording import count, listing
from ksil_viz import codegen
from ksil_viz.edits.applying import Named, apply_merges, apply_names, apply_splits
from ksil_viz.edits.log import Edit, Exclusion, Log, Split, checked_name, read_log
from ksil_viz.edits.making import excluding_edit, naming_edit
from ksil_viz.edits.matching import Clusters, Matches, matches
from ksil_viz.engine.caching import cached
from ksil_viz.engine.clustering import Clustering
from ksil_viz.engine.parts import AddOn, Arguments, Change, Code, Payload, Revision
from ksil_viz.engine.result import Result, View
from ksil_viz.engine.session import Session
from ksil_viz.engine.settings import Pairs, Setting, Settings, Values
from ksil_viz.page.messages import Message
from ksil_viz.sources.table import EXCLUDED
from ksil_viz.sources.table_code import rows_in_code

MOST_NAMED_ROWS = 4  # in an exclusion's line
BY_COLUMN = ("column_weights", "plan")  # the settings that the Columns tab changes


class EditLine(TypedDict):
    """A change that is in force, by its number in the log."""

    number: int
    kind: str  # "name", "merge", "split", "exclude" or "inactive"
    text: str


class Edits(TypedDict):
    """What the user has done to the clustering."""

    lines: list[EditLine]
    can_undo: bool
    can_redo: bool


class Replan(NamedTuple):
    """An undo record for the Columns tab: its settings before a change, and the log's length."""

    n_edits: int
    columns: Pairs

    @classmethod
    def of(cls, settings: Settings) -> "Replan":
        """Record the present settings."""
        return cls(len(settings.edits.edits), Pairs(settings.only(BY_COLUMN).items()))


class History(NamedTuple):
    """What Undo and Redo need beside the log. Each tuple is a stack."""

    replans: tuple[Replan, ...] = ()
    undone: tuple[Edit | Replan, ...] = ()


def _read_names(parameter: str, value: Any, _: Settings) -> Pairs:
    """Check a mapping from label to name."""
    if not isinstance(value, Mapping | pd.Series | Pairs | None):
        checks.refuse(parameter, "a dict from each cluster's label to its name", value)
    given = dict(() if value is None else value).items()
    return Pairs((label, checked_name(parameter, "" if e is None else e)) for label, e in given)


SETTINGS = (
    replace(EXCLUDED, needs_final=True),
    Setting(
        "names",
        doc="A dict from a cluster's label to its name. Clusters with one name are merged.",
        check=_read_names,
        start=Pairs(),
        incidental=True,
        needs_final=True,
        getter=lambda result: dict(result.settings.names),
    ),
    Setting(
        "edits",
        doc="The log of names, merges, splits and exclusions, from ``edits`` on these rows.",
        start=Log(),
        incidental=True,
    ),
    Setting("history", History(), incidental=True),
    Setting("merges", Pairs()),  # the log's merges: a cache key that renaming does not change
)


def _log_and_k(before: Settings, log: Log) -> Values:
    """Return the settings for switching to ``log``. k drops by one for each excluded cluster."""
    drop = log.dropped_clusters - before.edits.dropped_clusters
    has_k = drop and "n_clusters" in before
    return {"edits": log} | ({"n_clusters": max(before.n_clusters - drop, 2)} if has_k else {})


def _sync_excluded(change: Change) -> Values:
    """Keep ``edits`` and ``excluded`` in agreement, whichever of them is set."""
    asked, before = change.asked, change.before
    table = asked.get("data", before.data).table
    log = read_log(asked["edits"], table.identity) if "edits" in asked else before.edits
    if "excluded" not in asked:
        synced = {} if log.excluded == before.excluded else {"excluded": log.excluded}
        return synced | ({"edits": log} if "edits" in asked else {})
    rows, shown = RowSet(positions_of(asked["excluded"], table.source, "excluded")), change.shown
    # Excluding a whole cluster lowers k, unless the request sets k or the log itself.
    moves_k = "n_clusters" in before and "n_clusters" not in asked and "edits" not in asked
    found = shown.found.unsplit if moves_k and shown else None
    refitted = found if found and found.origin.can_refit else None
    log = log.then(excluding_edit(log, rows, refitted))
    return {"excluded": rows} | (_log_and_k(before, log) if moves_k else {"edits": log})


def _after_edit(log: Log, settings: Settings) -> Values:
    """Return the settings that go with a new log. A new edit leaves nothing to redo."""
    log = Log(log.edits, settings.data.table.identity)
    merges = Pairs(pair for pair in log.namings.items() if len(pair[1].clusters) > 1)
    return {"edits": log, "merges": merges, "history": History(settings.history.replans)}


def _update_history(settings: Settings, change: Change) -> Values:
    """Update the merges and the undo history after a change of settings."""
    own = {} if settings.edits == change.before.edits else _after_edit(settings.edits, settings)
    history = settings.history if "history" in change else own.get("history", settings.history)
    if "history" not in change and any(name in change for name in (*BY_COLUMN, "features")):
        # The columns were set from Python, and undoing the tab's changes would overwrite that.
        history = History((), tuple(each for each in history.undone if isinstance(each, Edit)))
    return own | {"history": history}


@cached()
def clusters_of(found: Clustering) -> Clusters:
    """Convert a clustering to the form that edits are matched against."""
    answer = found.answer
    outside = found.labels.iloc[found.rows.dataset.positions[answer.codes < 0]]
    noise = [str(label) for label in outside.dropna().drop_duplicates()]
    return Clusters(found.rows, answer.codes, answer.names.tolist(), noise)


@cached()
def _matches(found: Clustering, log: Log) -> Matches:
    return matches(log.namings, clusters_of(found))


def _apply_edits(shown: Revision, workers: Workers) -> Steps[Revision]:
    """Apply the splits, log any names that were just set, and then apply merges and names."""
    settings, found = shown.settings, shown.found
    if splits := settings.edits.splits:
        found = yield from apply_splits(found, Pairs(splits.items()), workers)
    if "names" in settings.asked:
        log = settings.edits.then(naming_edit(settings.edits, clusters_of(found), settings.names))
        if log is not settings.edits:
            settings = settings.replace(**_after_edit(log, settings))
    if not (splits or settings.edits.namings):
        return replace(shown, settings=settings.replace(names=Pairs()))
    now, labels = _matches(found, settings.edits), found.answer.names.tolist()
    names = Pairs((labels[code], name) for code, name in sorted(now.names.items()))
    settings = settings.replace(names=names)
    if "follows_best" in settings:  # no automatic choice may replace clusters that were edited
        settings = settings.replace(follows_best=False)
    is_merged = max(now.groups) + 1 < len(labels)
    joined = (yield from apply_merges(found, now.groups, workers)) if is_merged else found
    clustering = apply_names(found, joined, tuple(now.texts)) if names else found
    return Revision(settings, found, joined, clustering)


def undo(session: Session, _: Any = None) -> None:
    """Take back the last edit, or the last change in the Columns tab if that came later."""
    settings = session.settings
    edits, (replans, undone) = settings.edits.edits, settings.history
    if replans and replans[-1].n_edits >= len(edits):
        asked, replans, last = dict(replans[-1].columns), replans[:-1], Replan.of(settings)
    elif edits:
        asked, last = _log_and_k(settings, Log(edits[:-1])), edits[-1]
    else:
        raise ValueError("There is no edit to undo.")
    session.change(asked | {"history": History(replans, (*undone, last))}, "Undo")


def redo(session: Session, _: Any = None) -> None:
    """Put back what was last undone."""
    settings = session.settings
    replans, undone = settings.history
    if not undone:
        raise ValueError("There is no edit to redo.")
    if isinstance(last := undone[-1], Replan):
        asked, replans = dict(last.columns), (*replans, Replan.of(settings))
    else:
        asked = _log_and_k(settings, settings.edits.then(last))
    session.change(asked | {"history": History(replans, undone[:-1])}, "Redo")


def with_undo(settings: Settings, columns: Values) -> Values:
    """Add an undo record to a change of the Columns tab's settings."""
    return columns | {"history": History((*settings.history.replans, Replan.of(settings)))}


def _revert(session: Session, message: Message) -> None:
    settings = session.settings
    if message["number"] in settings.edits.in_force:
        log = settings.edits.then(Edit((), (message["number"],)))
        session.change(_log_and_k(settings, log), "Taking the edit back")


def cluster_of_rows(result: Result, rows: list[int]) -> int | None:
    """Return the code of the shown cluster that holds most of some rows.

    The page refers to a cluster by rows, since a refit may have changed its label meanwhile.
    """
    codes = clusters_of(result.found).codes_at(np.array(rows, dtype=np.intp))
    groups = np.take(result.groups, codes[codes >= 0])
    return int(np.bincount(groups).argmax()) if len(groups) else None


def _name(session: Session, message: Message) -> None:
    result = session.finish()
    names = dict(result.settings.names)
    for rows in message["rows"]:
        if (shown := cluster_of_rows(result, rows)) is None:
            raise ValueError(f"“{message['text']}” was not given, since that cluster has gone.")
        names |= dict.fromkeys(result.members[shown], message["text"])
    session.change({"names": names})


def _exclude(session: Session, _: Message) -> None:
    before = session.settings.excluded.positions
    session.change({"excluded": np.union1d(before, session.view.selection)})
    if not session.error:
        session.set_view(selection=NO_ROWS)


def _describe_edit(result: Result, number: int) -> tuple[str, str]:
    """Return a change's kind and its text, which is empty if a larger merge covers it."""
    log, found = result.settings.edits, result.found
    if isinstance(change := log.in_force[number], Exclusion):
        if not change.rows:
            return "inactive", "An exclusion"
        listed = listing(result.row_names[change.rows.positions], MOST_NAMED_ROWS)
        return "exclude", f"Excluded {count(len(change.rows), 'row')}: {listed}"
    if isinstance(change, Split):
        if number not in found.division_numbers:
            return "inactive", f"A split into {len(change.parts)}"
        division = found.divisions[found.division_numbers.index(number)]
        return "split", f"Split {listing(division.of)} into {listing(division.labels)}"
    now, name = _matches(found, log), f"“{change.name}”" if change.name else ""
    if codes := now.applied.get(number):
        labels = listing([found.answer.names[code] for code in sorted(codes)])
        if len(codes) == 1:
            return "name", f"Named {labels} {name}"
        return "merge", f"Merged {labels} as {name}" if name else f"Merged {labels}"
    is_one = len({now.texts[code] for code in now.matched.get(number, ())}) == 1
    is_covered = change.name in now.texts if change.name else is_one
    what = f"The merge {name}".strip() if len(change.clusters) > 1 else name
    return "inactive", "" if is_covered else what


def _payload(result: Result, _: View) -> Edits:
    settings, is_live, lines = result.settings, not result.settings.exported, []
    for number in settings.edits.in_force:
        kind, text = _describe_edit(result, number)
        if kind != "inactive":
            lines.append(EditLine(number=number, kind=kind, text=text))
        elif text and is_live and result.final:  # a preview cannot tell that no cluster matches
            lines.append(EditLine(number=number, kind=kind, text=f"{text} matches nothing here"))
    return {
        "lines": lines,
        "can_undo": is_live and bool(settings.edits or settings.history.replans),
        "can_redo": is_live and bool(settings.history.undone),
    }


def _code(result: Result) -> Code:
    for each in result.found.divisions:
        given = [f"of={codegen.literal([*each.of])}", f"parts={codegen.literal([*each.labels])}"]
        given += ["spherical=True"] if each.spherical else []
        rows = result.found.origin.space_in_code
        yield codegen.import_of(split_labels)
        yield codegen.call("split_labels", rows, "labels", *given, target="labels")
    if isinstance(result.clustering, Named):
        yield f"labels = labels.map({codegen.literal(result.clustering.mapping)})"


def _arguments(result: Result) -> Arguments:
    """Write the log for the reopening line. An exported page must not hold replaced names."""
    settings = result.settings
    # A Dataset or a saved clustering brings edits of its own, which even an empty log overrides.
    has_own = settings.data.excluded or settings.get("saved")
    if settings.exported:
        splits = tuple(settings.edits.in_force[n] for n in result.found.division_numbers)
        shown = Log().then(Edit(splits)).as_plain()
        return {"edits": codegen.literal(shown) if shown or has_own else None}
    log = settings.edits.serialize(
        lambda e, plain: plain if e.absent else rows_in_code(e.rows, settings, plain)
    )
    written = codegen.literal(log) if log or has_own else None
    return {"names": None, "excluded": None, "edits": written}


EDITS = AddOn(
    name="edits",
    settings=SETTINGS,
    expand=_sync_excluded,
    follow=_update_history,
    revise=_apply_edits,
    payloads=(Payload("edits", _payload, ("settings", "clustering", "final")),),
    actions={"name": _name, "exclude": _exclude, "revert": _revert, "undo": undo, "redo": redo},
    code=_code,
    arguments=_arguments,
)

"""Cross-tabulate how rows moved between two clusterings, matching the rows by index."""

import numpy as np
import pandas as pd

from ksil_core.data.labels import encode
from ksil_core.scoring.diagnosis import MAX_COMPARED_VALUES, crosstab
from ksil_core.wording import quoted

NEW, GONE = "(new)", "(gone)"


def migration(before: pd.Series, after: pd.Series) -> pd.DataFrame:
    """Count the rows that went from each cluster to each other one.

    Parameters
    ----------
    before, after : Series
        Labels, indexed by an identifier of the rows, such as a customer number.

    Returns
    -------
    DataFrame
        Counts, with the labels of ``before`` as the index and those of ``after`` as columns. Rows
        labelled only in ``after`` count under "(new)", and only in ``before`` under "(gone)".

    Examples
    --------
    >>> before = pd.Series({"a": "Loyal", "b": "Loyal", "c": "Lapsed"})
    >>> after = pd.Series({"a": "Loyal", "b": "Lapsed", "d": "Loyal"})
    >>> migration(before, after)  # doctest: +NORMALIZE_WHITESPACE
    after   Lapsed  Loyal  (gone)
    before
    Lapsed       0      0       1
    Loyal        1      1       0
    (new)        0      1       0
    """
    if not isinstance(before, pd.Series) or not isinstance(after, pd.Series):
        raise ValueError("before and after must be Series, whose index says which row is which.")
    (sources, lines), (targets, columns) = _read(before, "before", NEW), _read(after, "after", GONE)
    if not before.index.equals(after.index):
        places = _match_rows(before.index, after.index)
        lost = np.delete(sources, places[places >= 0])
        sources = np.concatenate([np.append(sources, len(lines) - 1)[places], lost])
        targets = np.concatenate([targets, np.full(len(lost), len(columns) - 1)])
    counts = crosstab(sources, targets, (len(lines), len(columns)))
    counts[-1, -1] = 0  # rows that have no label on either side
    return pd.DataFrame(counts, lines, columns)


def _read(labels: pd.Series, side: str, absent: str) -> tuple[np.ndarray, pd.Index]:
    """Encode labels, with one more code for a row that has none."""
    codes, names = encode(labels.convert_dtypes() if labels.dtype.kind == "f" else labels)
    if len(names) > MAX_COMPARED_VALUES:
        raise ValueError(
            f"{side} has {len(names):,} different labels, past the limit of "
            f"{MAX_COMPARED_VALUES:,}. Are they an identifier?"
        )
    every = pd.Index([*names, absent], name=side, tupleize_cols=False)
    return np.where(codes < 0, len(names), codes), every


def _match_rows(before: pd.Index, after: pd.Index) -> np.ndarray:
    for side, index in {"before": before, "after": after}.items():
        if not index.is_unique:
            raise ValueError(
                f"The index of {side} holds {quoted(index[index.duplicated()][0])} twice, so it "
                "cannot say which row is which. Put the rows' identifier in the index."
            )
    places = before.get_indexer(after)
    if len(before) and len(after) and places.max() < 0:
        raise ValueError(
            f"No row is in both: before's index holds such as {quoted(before[0])}, and after's "
            f"such as {quoted(after[0])}. Give both the same identifier, of one type."
        )
    return places

"""The `Reader` class of each column type. `infer` tries them in order, and takes the first fit."""

from ksil_core.arrays import Array
from ksil_core.data.columns.categories import Category
from ksil_core.data.columns.cells import Cells
from ksil_core.data.columns.cycles import Cycle
from ksil_core.data.columns.flags import Flag
from ksil_core.data.columns.numbers import Number, Year
from ksil_core.data.columns.reader import Reader
from ksil_core.data.columns.scales import Scale
from ksil_core.data.columns.texts import Text
from ksil_core.data.columns.ticks import Ticks
from ksil_core.data.columns.times import Date, Duration
from ksil_core.data.plan import Entry

KINDS: dict[str, type[Reader]] = {
    each.kind: each
    for each in (Flag, Date, Duration, Scale, Ticks, Year, Cycle, Number, Text, Category)
}


def read_as(cells: Cells, entry: Entry) -> tuple[Reader, Array, Array]:
    """Return a fitted reader, each row's number and the unreadable rows, cached by entry."""
    if (found := cells.readings.get(entry)) is None:
        reader = KINDS[entry.kind].fit(cells, entry)
        found = cells.readings[entry] = reader, *reader.read(cells)
    return found

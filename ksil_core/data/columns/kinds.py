"""Every kind of column. `infer` tries them in this order, and the first to take a column has it."""

from ksil_core.data.columns.categories import Category
from ksil_core.data.columns.cycles import Cycle
from ksil_core.data.columns.flags import Flag
from ksil_core.data.columns.numbers import Number, Year
from ksil_core.data.columns.reader import Reader
from ksil_core.data.columns.scales import Scale
from ksil_core.data.columns.texts import Text
from ksil_core.data.columns.ticks import Ticks
from ksil_core.data.columns.times import Date, Duration

KINDS: dict[str, type[Reader]] = {
    each.kind: each
    for each in (Flag, Date, Duration, Scale, Ticks, Year, Cycle, Number, Text, Category)
}

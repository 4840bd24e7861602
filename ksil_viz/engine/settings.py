"""Declare a widget's setting once: its validation, trait, control and docs come from that."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import FrozenInstanceError, dataclass, field, replace
from typing import Any

from ksil_core import checks
from ksil_core.data.row_set import RowSet

Values = dict[str, Any]
Check = Callable[[str, Any, "Settings"], Any]
Options = Sequence[tuple[Any, str]]  # (value, label)


class Items(tuple[Any, ...]):
    """A hashable list. It is no plain tuple, since a column's name can be a tuple."""


class Pairs(tuple[tuple[Any, Any], ...]):
    """A hashable dict, as its items."""


def thawed(value: Any) -> Any:
    """Turn a setting's stored, hashable value back into lists and dicts."""
    if isinstance(value, RowSet):
        return value.positions.tolist()
    if isinstance(value, Items):
        return [thawed(item) for item in value]
    if isinstance(value, Pairs):
        return {key: thawed(each) for key, each in value}
    return value.as_plain() if hasattr(value, "as_plain") else value


def frozen(value: Any) -> Any:
    """Undo `thawed`: turn dicts into `Pairs`, and lists and tuples into `Items`."""
    if isinstance(value, Mapping):
        return Pairs((key, frozen(each)) for key, each in value.items())
    return Items(map(frozen, value)) if isinstance(value, list | tuple) else value


def frozen_plan(plan: Mapping[Any, Mapping[str, Any]]) -> Pairs:
    """Freeze the user's per-column overrides, and drop the columns that have none."""
    return frozen({name: keys for name, keys in plan.items() if keys})


class Settings(Mapping[str, Any]):
    """An immutable mapping of all that a result depends on. Each value is also an attribute."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        vars(self).update(values)

    def replace(self, **changes: Any) -> "Settings":
        """Return a copy with other values."""
        return Settings(vars(self) | changes) if changes else self

    def only(self, names: Iterable[str]) -> "Settings":
        """Keep only the named settings that exist. Reading any other is then an error."""
        own = vars(self)
        return Settings({name: own[name] for name in names if name in own})

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"{name!r} is not among the declared settings, {list(self)}.")

    def __setattr__(self, name: str, value: Any) -> None:
        raise FrozenInstanceError("Settings cannot be changed. Use replace().")

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    def __iter__(self) -> Iterator[str]:
        return iter(vars(self))

    def __len__(self) -> int:
        return len(vars(self))

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))

    def __repr__(self) -> str:
        return f"Settings({vars(self)})"


@dataclass(frozen=True)
class Control:
    """How a setting appears in the page. ``kind`` names a factory in ``frontend/controls``."""

    kind: str
    label: str
    hint: str
    min: float = 0
    max: float = 1
    step: float = 1
    extra: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Setting:
    """One keyword of a widget or, without a ``doc``, hidden state that only the parts use.

    ``check`` validates a value and returns its stored, hashable form, or raises ValueError.
    Without a ``check``, the value must be among the ``options``, if those are a fixed list.
    """

    name: str
    default: Any = None
    doc: str = ""
    control: Control | None = None
    check: Check | None = None
    options: Options | Callable[[Any], Options] = ()  # or a function of the result
    start: Any = None  # the stored form of the default, if that differs, such as Pairs() for None
    presets: Mapping[Any, Values] = field(default_factory=dict)  # by option: other settings to set
    extra_grid: Mapping[Any, Values] = field(default_factory=dict)  # by option: more grid to export
    fixed: bool = False  # it can only be passed when the widget is made, so it is no trait
    incidental: bool = False  # changing it needs no new fit
    needs_final: bool = False  # its value refers to clusters, so a change waits for the final fit
    page_only: bool | Callable[[Settings], bool] = False  # the browser applies it without Python
    getter: Callable[[Any], Any] | None = None  # from a result, the value that the trait returns
    exportable: Callable[[Any], Iterable[Any]] | None = None  # the options that an export may list

    @property
    def initial(self) -> Any:
        """The default, in its stored form."""
        return self.default if self.start is None else self.start

    @property
    def is_trait(self) -> bool:
        """Whether users can read and set it on the widget."""
        return bool(self.doc) and not self.fixed

    def with_control(self, **changes: Any) -> "Setting":
        """Return a copy whose control differs in some fields."""
        assert self.control is not None
        return replace(self, control=replace(self.control, **changes))

    def is_page_only(self, settings: Settings) -> bool:
        """Tell whether an exported page can change it without a result computed ahead."""
        return self.page_only(settings) if callable(self.page_only) else self.page_only

    def options_for(self, result: Any) -> Options:
        """List the (value, label) options, which may depend on the result."""
        return self.options(result) if callable(self.options) else self.options

    def checked(self, value: Any, settings: Settings) -> Any:
        """Validate a value and return its stored form, or raise ValueError."""
        if self.check:
            return self.check(self.name, value, settings)
        if callable(self.options) or not self.options:
            return value
        return one_of(self.name, value, [each for each, _ in self.options])


def one_of(name: str, value: Any, values: Sequence[Any]) -> Any:
    """Return the allowed value that equals ``value``, or raise ValueError."""
    if value not in values:
        checks.refuse(name, "one of " + ", ".join(map(repr, values[:20])), value)
    return values[values.index(value)]


def labelled(*values: Any) -> Options:
    """Make options that are their own labels."""
    return [(value, str(value)) for value in values]


def whole(least: int, most: int) -> Check:
    """Make a ``check`` for an integer in a range."""

    def check(name: str, value: Any, _: Settings) -> int:
        if not checks.is_integer(value) or not least <= value <= most:
            checks.refuse(name, f"a whole number from {least} to {most:,}", value)
        return int(value)

    return check


def number(least: float, most: float = float("inf")) -> Check:
    """Make a ``check`` for a number in a range."""
    return lambda name, value, _: checks.number(name, value, least, most)


def names_of(*settings: Setting) -> tuple[str, ...]:
    """List some settings' names."""
    return tuple(each.name for each in settings)


def format_value(value: Any) -> str:
    """Write a setting's value for people: short, and without quotes."""
    if isinstance(value, Items):
        is_range = all(isinstance(item, int) for item in value)
        return f"{value[0]} to {value[-1]}" if is_range else "given"
    if hasattr(value, "get_params"):
        return type(value).__name__
    return f"{value:g}" if isinstance(value, float) else getattr(value, "__name__", str(value))

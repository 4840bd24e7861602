"""A setting is declared once. Its check, its control in the page and its ipywidget follow."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache
from typing import Any, ClassVar, Self

from ksil_core import checks

Values = dict[str, Any]
Check = Callable[[str, Any], Any]
Options = Sequence[tuple[Any, str]]  # (value, label)

EDIT = "edit"  # a setting that has no control: the page changes it by actions


class Items(tuple[Any, ...]):
    """A list, frozen. A plain tuple would not do, since a column's name can be one."""


class Pairs(tuple[tuple[Any, Any], ...]):
    """A dict, frozen."""


def thawed(value: Any) -> Any:
    """Give a setting's value as users write it, with lists and dicts."""
    if isinstance(value, Pairs):
        return dict(value)
    return [thawed(item) for item in value] if isinstance(value, Items) else value


@dataclass(frozen=True)
class Control:
    """How a setting appears. ``kind`` names a factory in ``frontend/controls``, or is EDIT."""

    kind: str
    label: str
    hint: str
    min: float = 0
    max: float = 1
    step: float = 1
    page_only: bool = False  # the page alone acts on it, so nothing is recomputed
    presets: Mapping[Any, Values] = field(default_factory=dict)  # what each option sets as well
    extra: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Setting:
    """A default, a control and a check. Options may depend on a study and its settings."""

    default: Any
    control: Control
    check: Check | None = None
    options: Options | Callable[[Any, Any], Options] = ()
    by_label: bool = False  # its value refers to clusters, which a preview may number otherwise

    def field(self) -> Any:
        """Make it a field of a `Settings` class."""
        return field(default=self.default, metadata={"setting": self})

    def offered(self, study: Any, settings: Any) -> Options:
        """List the values on offer, with their labels."""
        return self.options(study, settings) if callable(self.options) else self.options

    def checked(self, name: str, value: Any, study: Any, settings: Any) -> Any:
        """Give the value as it is stored, or raise ValueError."""
        if self.check:
            return self.check(name, value)
        values = [each for each, _ in self.offered(study, settings)]
        if value not in values:
            checks.refuse(name, "one of " + ", ".join(map(repr, values[:20])), value)
        return values[values.index(value)]


@dataclass(frozen=True)
class Settings:
    """Everything that a result depends on, other than the study's data."""

    after_fit: ClassVar[tuple[str, ...]] = ("exported", "x", "y")  # no clustering depends on these
    exported: bool = False  # for a page that others will see, with only the columns meant for it

    @classmethod
    @cache
    def declared(cls) -> dict[str, Setting]:
        """Give the fields that have a control, by name."""
        return {f.name: f.metadata["setting"] for f in fields(cls) if "setting" in f.metadata}

    def values(self) -> Values:
        """Give those fields' values."""
        return {name: getattr(self, name) for name in self.declared()}

    def controlled(self) -> Values:
        """Give the values that the page has a control for."""
        declared = self.declared().items()
        return {name: getattr(self, name) for name, each in declared if each.control.kind != EDIT}

    def page_only(self) -> Values:
        """Give the values that no result depends on."""
        declared = self.declared().items()
        return {name: getattr(self, name) for name, each in declared if each.control.page_only}

    def without(self, *names: str) -> Self:
        """Give the settings with these, and the page's own, at their defaults."""
        reset = {*names, *self.page_only()}
        defaults: Values = {each.name: each.default for each in fields(self) if each.name in reset}
        return replace(self, **defaults)

    def key(self, *names: str) -> Self:
        """Give only what a clustering depends on, less some more: a key for a memo."""
        return self.without(*self.after_fit, *names)


def labelled(*values: Any) -> Options:
    """Make options that are their own labels."""
    return [(value, str(value)) for value in values]


def whole(least: int, most: int) -> Check:
    """Check a whole number in a range."""

    def check(name: str, value: Any) -> int:
        if not checks.is_whole(value) or not least <= value <= most:
            checks.refuse(name, f"a whole number from {least} to {most:,}", value)
        return int(value)

    return check


def number(least: float, most: float = float("inf")) -> Check:
    """Check a number in a range."""
    return lambda name, value: checks.number(name, value, least, most)


def anything(name: str, value: Any) -> Any:
    """Leave a value to be checked against the data, where the error can say more."""
    return value

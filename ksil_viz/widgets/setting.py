"""A setting is declared once. Its check, its control in the page and its ipywidget follow."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import traitlets

from ksil_core import checks
from ksil_viz.page.codec import plain

Check = Callable[[str, Any], Any]
Options = Sequence[tuple[Any, str]]  # (value, label)


class SettingError(traitlets.TraitError, ValueError):
    """A value that a setting does not take."""


@dataclass(frozen=True)
class Control:
    """How a setting appears. ``kind`` names a factory in ``frontend/controls``."""

    kind: str
    label: str
    hint: str
    min: float = 0
    max: float = 1
    step: float = 1
    page_only: bool = False  # the page alone acts on it, so nothing is recomputed
    extra: Mapping[str, Any] = field(default_factory=dict)


class Setting(traitlets.TraitType[Any, Any]):
    """A validated, synced trait with a control. Options may depend on the widget's data."""

    def __init__(
        self,
        default: Any,
        control: Control,
        check: Check | None = None,
        options: Options | Callable[[Any], Options] = (),
    ) -> None:
        super().__init__(default, allow_none=default is None)
        self.control, self._check, self._options = control, check, options
        self.tag(sync=True, to_json=lambda value, _: plain(value), from_json=self._from_page)

    def options(self, widget: Any) -> Options:
        """List the values on offer, with their labels."""
        return self._options(widget) if callable(self._options) else self._options

    def validate(self, obj: Any, value: Any) -> Any:
        """Give the value as it is stored, or raise `SettingError`."""
        name = str(self.name)
        try:
            if self._check:
                return self._check(name, value)
            values = [each for each, _ in self.options(obj)]
            if value not in values:
                checks.refuse(name, "one of " + ", ".join(map(repr, values[:20])), value)
            return values[values.index(value)]
        except ValueError as error:
            raise SettingError(str(error)) from None

    def _from_page(self, value: Any, widget: Any) -> Any:
        # A column's name may be a tuple or a date, which the page knows only as text.
        real = {plain(each): each for each, _ in self.options(widget) if not isinstance(each, list)}
        if isinstance(value, list):
            return [item if isinstance(item, list) else real.get(item, item) for item in value]
        return real.get(value, value)

    def for_page(self, widget: Any) -> dict[str, Any]:
        """Give what ``lib/types.js`` calls a Control."""
        fields = asdict(self.control)
        options = [[plain(value), label] for value, label in self.options(widget)]
        return {**fields.pop("extra"), **fields, "name": self.name, "options": options}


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

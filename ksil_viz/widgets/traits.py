"""Traits that only mirror the session: setting one asks the widget for a change."""

from typing import Any

import traitlets

from ksil_viz.page.codec import plain


class SettingError(traitlets.TraitError, ValueError):
    """A value that a setting does not take."""


class Mirror(traitlets.TraitType):
    """A trait whose value is whatever the widget last `show`ed in it."""

    def __init__(self, default: Any, help: str, sync: bool = True) -> None:
        super().__init__(default, allow_none=True, help=help)
        if sync:
            self.tag(sync=True, to_json=lambda value, _: plain(value))

    def set(self, obj: Any, value: Any) -> None:
        """Ask for a value."""
        try:
            obj.update(**{str(self.name): value})
        except ValueError as error:
            raise SettingError(str(error)) from None

    def show(self, obj: Any, value: Any) -> None:
        """Take a value, and tell the page and any observers."""
        super().set(obj, value)


class CompletedMirror(Mirror):
    """A trait that holds only what the user said, and is read with all that was inferred."""

    def get(self, obj: Any, cls: Any = None) -> Any:
        """Return the whole value."""
        if obj.comm is None:
            return super().get(obj, cls)
        return obj.card.settings[self.name].completed(obj.result)

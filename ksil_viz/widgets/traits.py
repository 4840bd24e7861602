"""Give a widget's class a trait for each of its card's settings, and document its keywords."""

from collections.abc import Callable
from functools import partial
from inspect import cleandoc, signature
from typing import Any

import traitlets

from ksil_viz.engine.settings import Values, thawed
from ksil_viz.page import payloads
from ksil_viz.page.codec import plain

OWN_KEYWORDS = {  # keywords that are not settings, since no result depends on them
    "selection": "The rows that are selected, in any form that ``excluded`` takes.",
    "iteration": "The iteration that is shown.",
    "layout": "An ipywidgets layout.",
}


class SettingError(traitlets.TraitError, ValueError):
    """An invalid value for a setting."""


class Mirror(traitlets.TraitType):
    """A trait that mirrors the session. Setting it calls ``update``, and only `show` stores."""

    def __init__(
        self, default: Any, help: str, sync: bool, getter: Callable[[Any], Any] | None = None
    ) -> None:
        super().__init__(default, allow_none=True, help=help)
        self._getter = getter
        if sync:
            self.tag(sync=True, to_json=lambda value, _: plain(value))

    def get(self, obj: Any, cls: Any = None) -> Any:
        """Return the stored value or, for a ``getter`` setting, that of the final result."""
        # A widget has no comm until it is made, and none once it is closed.
        if self._getter and obj.comm is not None:
            return self._getter(obj.result)
        return super().get(obj, cls)

    def set(self, obj: Any, value: Any) -> None:
        """Ask the widget to change the setting."""
        try:
            obj.update(**{str(self.name): value})
        except ValueError as error:
            raise SettingError(str(error)) from None

    def show(self, obj: Any, value: Any) -> None:
        """Store a value, and tell the page and any observers."""
        super().set(obj, value)


def page_traits(cls: Any) -> list[str]:
    """Name the private traits that carry data to the page."""
    return [f"_{name}" for name in ("shell", "status", "look", "seen", *payloads.by_name(cls.card))]


def keywords_of(cls: Any) -> Values:
    """Return the defaults in the signature of the class that names the card."""
    owner: Any = next(each for each in cls.__mro__ if "card" in vars(each))
    return {name: e.default for name, e in list(signature(owner.__init__).parameters.items())[1:]}


def _refuse_to_set(name: str, widget: Any, value: Any) -> None:
    raise AttributeError(f"{name} cannot be changed. Make another {type(widget).__name__} with it.")


def declare(cls: Any) -> None:
    """Add the traits of ``cls.card``, and fill in the docstring's ``{parameters}``."""
    traits: Values = {name: traitlets.Any({}).tag(sync=True) for name in page_traits(cls)}
    for name, each in cls.card.traits.items():
        traits[name] = Mirror(thawed(each.initial), each.doc, bool(each.control), each.getter)
    for name, trait in traits.items():
        setattr(cls, name, trait)
        trait.class_init(cls, name)
    for name, each in cls.card.settings.items():
        if each.fixed and each.doc and not hasattr(cls, name):
            setattr(cls, name, property(fset=partial(_refuse_to_set, name)))
    docs = OWN_KEYWORDS | {name: each.doc for name, each in cls.card.settings.items()}
    lines = ["Parameters", "-" * 10, *(f"{name}\n    {docs[name]}" for name in keywords_of(cls))]
    cls.__doc__ = cleandoc(cls.__doc__ or "").replace("{parameters}", "\n".join(lines))

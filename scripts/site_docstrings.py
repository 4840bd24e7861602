"""Give the reference the classes' own docstrings, and the signatures' own defaults."""

import inspect
from typing import Any

import griffe

import ksil_core
import ksil_viz


class TrueDocstrings(griffe.Extension):
    """Mends what would be read from the source alone."""

    def on_class_members(self, *, cls: griffe.Class, agent: Any, **_: Any) -> None:
        """Take a docstring that is filled in at import, and those of methods that are shared."""
        if public := getattr(ksil_viz, cls.name, None) or getattr(ksil_core, cls.name, None):
            shared = {n: e for n, e in cls.attributes.items() if callable(vars(public).get(n))}
            for real, own in [(public, cls), *((vars(public)[n], e) for n, e in shared.items())]:
                parsing = {
                    "parser": agent.docstring_parser,
                    "parser_options": agent.docstring_options,
                }
                own.docstring = griffe.Docstring(inspect.getdoc(real) or "", parent=own, **parsing)

    def on_object(self, *, obj: griffe.Object, **_: Any) -> None:
        """Griffe takes the first of some choices for the default, and one for a whole line."""
        if not (obj.docstring and isinstance(obj, griffe.Function | griffe.Class)):
            return
        for section in obj.docstring.parsed:
            if section.kind is griffe.DocstringSectionKind.parameters:
                for each in section.value:
                    if each.name in obj.parameters:
                        each.value = obj.parameters[each.name].default

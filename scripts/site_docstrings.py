"""Let the reference show the widgets' docstrings as they are once their settings are filled in."""

import inspect
from typing import Any

import griffe

import ksil_viz


class FilledDocstrings(griffe.Extension):
    """Takes them from the classes themselves, and not from the source."""

    def on_class_members(self, *, cls: griffe.Class, agent: Any, **_: Any) -> None:
        """Replace a widget's docstring, and those of the methods that it shares with others."""
        if widget := getattr(ksil_viz, cls.name, None):
            shared = {n: e for n, e in cls.attributes.items() if callable(vars(widget).get(n))}
            for real, own in [(widget, cls), *((vars(widget)[n], e) for n, e in shared.items())]:
                parsing = {
                    "parser": agent.docstring_parser,
                    "parser_options": agent.docstring_options,
                }
                own.docstring = griffe.Docstring(inspect.getdoc(real) or "", parent=own, **parsing)

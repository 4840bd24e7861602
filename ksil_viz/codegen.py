"""Write the Python that reproduces a result. Every user's string goes through ``repr``."""

import math
from collections.abc import Iterable
from inspect import signature
from typing import Any

import numpy as np

import ksil_core
from ksil_core.data.sources import table_of
from ksil_viz.engine.card import Card
from ksil_viz.engine.parts import Arguments, Import
from ksil_viz.engine.result import Result
from ksil_viz.engine.settings import Items, Pairs

WIDTH = 88  # of a line, as ruff and black have it
POSITIONAL = ("data", "labels")


class RawCode(str):
    """Source code, which `literal` writes without quotes."""


def to_code(card: Card, result: Result) -> str:
    """Join the parts' code, and end with the line that reopens the card."""
    lines = [line for part in card.parts for line in part.code(result)]
    by_module: dict[str, list[str]] = {}
    for module, name in sorted({line for line in lines if isinstance(line, Import)}):
        by_module.setdefault(module, []).append(name)
    head = [f"from {module} import {', '.join(names)}" for module, names in by_module.items()]
    body = [line for line in lines if isinstance(line, str)]
    line = reopening_line(card, result).replace("\n", "\n# ")
    return "\n".join([*head, "", *body, "", "# To reopen the card:", f"# {line}", ""])


def reopening_line(card: Card, result: Result) -> str:
    """Write the call that opens a card on this result."""
    settings = result.settings
    own = {name: text for part in card.parts for name, text in part.arguments(result).items()}
    defaults = {name: each.initial for name, each in card.settings.items()}
    for name, each in card.settings.items():
        defaults |= each.presets[settings[name]] if each.presets else {}
    written = {
        name: own[name] if name in own else literal(settings[name])
        for name, each in card.settings.items()
        if name in own or (each.doc and settings[name] != defaults[name])
    }
    first = [text for name in POSITIONAL if (text := written.pop(name, None))]
    keywords = [f"{name}={text}" for name, text in written.items() if text]
    return f"{card.name}({', '.join([*first, *keywords])})"


def keywords(result: Result, *names: str) -> Arguments:
    """Write some settings as keywords of the reopening call, even those at their defaults."""
    return {name: literal(result.settings[name]) for name in names}


def literal(value: Any) -> str:
    """Write a value as source."""
    if isinstance(value, RawCode):
        return value
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | Items):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, Pairs | dict):
        return f"{{{', '.join(f'{literal(k)}: {literal(v)}' for k, v in dict(value).items())}}}"
    if isinstance(value, tuple):
        return f"({''.join(literal(item) + ', ' for item in value)})"
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    if isinstance(value, str):
        return repr(str(value))
    if value is None or isinstance(value, int | float | range):
        return repr(value)
    if hasattr(value, "get_params"):
        return f"{type(value).__name__}({', '.join(changed_params(value))})"
    return f"...  # a {type(value).__name__}, which cannot be written as code\n"


def column(name: Any, table: Any) -> RawCode:
    """Write a column's name, or its position if `literal` cannot, as for a date."""
    text = literal(name)
    if "\n" in text:  # only the placeholder for an unwritable value has a line break
        text = f"data.columns[{table_of(table).columns.get_loc(name)}]"
    return RawCode(text)


def columns(names: Iterable[Any], table: Any) -> str:
    """Write a list of columns."""
    return literal([column(name, table) for name in names])


def call(function: str, *arguments: str, target: str) -> str:
    """Write ``target = function(arguments)``, with one argument per line if it is long."""
    start = f"{target} = {function}("
    line = f"{start}{', '.join(arguments)})"
    if len(line) <= WIDTH:
        return line
    return start + "".join(f"\n    {argument}," for argument in arguments) + "\n)"


def changed_params(model: Any) -> list[str]:
    """Write the parameters that differ from the class's defaults."""
    defaults = signature(type(model)).parameters
    written = {name: literal(value) for name, value in model.get_params(deep=False).items()}
    return [
        f"{name}={written[name]}"
        for name, default in defaults.items()
        if name in written and (name == "n_clusters" or written[name] != literal(default.default))
    ]


def import_of(named: Any) -> Import:
    """Return the import of a class or a function, from its public module."""
    parts = named.__module__.split(".")
    is_public = parts[0] == "ksil_core" and named.__name__ in ksil_core.__all__
    public = parts[:1] if is_public else [part for part in parts if not part.startswith("_")]
    return Import(".".join(public) or "__main__", named.__name__)

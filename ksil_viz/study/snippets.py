"""Write the Python that reproduces a result. Every user's string goes through ``repr``."""

import math
from collections.abc import Iterable
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd

from ksil_core import Dataset
from ksil_core.data.dataset import settled
from ksil_core.data.features import ModelColumns
from ksil_core.data.sources import columns_of, table_of
from ksil_core.ordering import largest_first
from ksil_viz.study.setting import Items, Pairs

WIDTH = 88
GIVEN_LABELS = "# `data` and `labels` are as you gave them (for a `model`, its labels)."


def literal(value: Any) -> str:
    """Write a value as source."""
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


def column(name: Any, table: Any) -> str:
    """Write a column's name, or its position if the name is a date or some other object."""
    text = literal(name)
    return f"data.columns[{table_of(table).columns.get_loc(name)}]" if "\n" in text else text


def columns(names: Iterable[Any], table: Any) -> str:
    """Write a list of columns."""
    return f"[{', '.join(column(name, table) for name in names)}]"


def call(function: str, *arguments: str, target: str = "", then: str = "") -> str:
    """Write one statement, an argument a line if it is long."""
    start = f"{target} = {function}(" if target else f"{function}("
    line = f"{start}{', '.join(arguments)}){then}"
    if len(line) <= WIDTH:
        return line
    return start + "".join(f"\n    {argument}," for argument in arguments) + f"\n){then}"


def changed_params(model: Any) -> list[str]:
    """Write the parameters that differ from the class's defaults."""
    defaults = signature(type(model)).parameters
    written = {name: literal(value) for name, value in model.get_params(deep=False).items()}
    return [
        f"{name}={written[name]}"
        for name, default in defaults.items()
        if name in written and (name == "n_clusters" or written[name] != literal(default.default))
    ]


def import_of(model: Any) -> tuple[str, str]:
    """Give the public module and the name of a model's class."""
    parts = type(model).__module__.split(".")
    public = parts[:1] if parts[0] == "ksil_core" else [p for p in parts if not p.startswith("_")]
    return ".".join(public) or "__main__", type(model).__name__


def weights(given: Iterable[tuple[Any, float]], table: Any) -> str:
    """Write a dict of weights by column."""
    return f"{{{', '.join(f'{column(name, table)}: {weight!r}' for name, weight in given)}}}"


def prepare_line(dataset: Dataset, table: Any, data: str) -> str:
    """Write the call that prepares ``data``."""
    arguments, scale, head = [data], dataset.scaling.method, ""
    if isinstance(table, pd.DataFrame) or dataset.columns != list(columns_of(table)):
        features = columns(dataset.columns, table)
        if any(note.kind == "opaque" for note in dataset.record):
            head = f"from {ModelColumns.__module__} import ModelColumns  # the model reads them\n"
            features = f"ModelColumns({features})"
        arguments.append(f"features={features}")
    arguments.append(f"scale={scale!r}")
    if dataset.missing != settled(table, scale, "auto")[1]:
        arguments.append(f"missing={dataset.missing!r}")
    if given := [(n, w) for n, w in dataset.column_weights.items() if n in dataset.columns]:
        arguments.append(f"column_weights={weights(given, table)}")
    arguments += [f"excluded={list(dataset.excluded)}"] if dataset.excluded else []
    return head + call("prepare", *arguments, target="dataset")


def script(imports: Iterable[tuple[str, str]], *lines: str) -> str:
    """Put imports and statements together."""
    by_module: dict[str, list[str]] = {}
    for module, name in sorted(set(imports)):
        by_module.setdefault(module, []).append(name)
    head = [f"from {module} import {', '.join(names)}" for module, names in by_module.items()]
    return "\n".join([*head, "", *lines, ""])


def fit_script(
    preparing: str,
    model: Any,
    *,
    renumbers: bool = False,
    imports: Iterable[tuple[str, str]] = (),
    data: str = "# `data` is your table.",
) -> str:
    """Write the code that prepares ``data``, fits a model and lines up its labels."""
    labels = "model.fit_predict(dataset.X)"
    if renumbers:
        imports = [*imports, (largest_first.__module__, "largest_first")]
        labels = f"largest_first({labels})"
    return script(
        [("ksil_core", "prepare"), import_of(model), *imports],
        data,
        preparing,
        call(type(model).__name__, *changed_params(model), target="model"),
        f"labels = dataset.align({labels})",
    )


def brief(value: Any) -> str:
    """Write a setting's value for people: short, and without quotes."""
    if isinstance(value, Items):
        whole = all(isinstance(item, int) for item in value)
        return f"{value[0]} to {value[-1]}" if whole else "given"
    if hasattr(value, "get_params"):
        return type(value).__name__
    return f"{value:g}" if isinstance(value, float) else getattr(value, "__name__", str(value))

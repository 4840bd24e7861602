"""Write ``frontend/lib/types.js`` from the Python messages and the cards' payloads."""

import inspect
import textwrap
import types
from typing import (
    Annotated,
    Any,
    Literal,
    NotRequired,
    Union,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

import ksil_viz
from ksil_viz.page import messages, modules, payloads

PATH = modules.FRONTEND / "lib" / "types.js"
HEAD = "// What crosses to Python and back, with arrays decoded. `make types` writes this file.\n"
PLAIN = {str: "string", int: "number", float: "number", bool: "boolean", type(None): "null"}


def written(hint: Any, found: dict[str, Any]) -> str:
    """Write a type as JSDoc, and add each TypedDict in it to those that were ``found``."""
    origin, inner = get_origin(hint), get_args(hint)
    if is_typeddict(hint):
        if found.setdefault(hint.__name__, hint) is not hint:
            raise TypeError(f"Two messages are called {hint.__name__}.")
        return hint.__name__
    if origin is Annotated:
        return inner[1]
    if origin is NotRequired:
        return written(inner[0], found)
    if origin is Literal:
        return " | ".join(f'"{each}"' for each in inner)
    if origin in (Union, types.UnionType):
        return " | ".join(written(each, found) for each in inner)
    if origin is list:
        item = written(inner[0], found)
        return f"({item})[]" if " | " in item else f"{item}[]"
    if origin is dict:
        return f"Record<string, {written(inner[1], found)}>"
    return "any" if hint is Any else PLAIN[hint]


def typedef(name: str, about: str, fields: dict[str, str]) -> str:
    """Write one type's comment."""
    lines = textwrap.wrap(about.replace("``", "`"), 96)
    lines += [f"@typedef {{object}} {name}"]
    lines += [f"@property {{{kind}}} {field}" for field, kind in fields.items()]
    return "".join(["/**\n", *(f" * {line}\n" for line in lines), " */\n"])


def source() -> str:
    """Return the file's text."""
    found = {each.__name__: each for each in (messages.Shell, messages.Status, messages.Message)}
    kinds: dict[str, set[str]] = {}
    for widget in filter(inspect.isclass, vars(ksil_viz).values()):
        for name, make, _ in payloads.by_name(widget.card).values():
            kinds.setdefault(name, set()).add(written(get_type_hints(make)["return"], found))
    fields = {name: min(own) if len(own) == 1 else "any" for name, own in sorted(kinds.items())}
    about = "Every payload of any card, by its name. One that differs by card has no type here."
    blocks = {"Payloads": typedef("Payloads", about, fields)}
    while waiting := [found[name] for name in found if name not in blocks]:
        for each in waiting:
            fields = {
                f"[{name}]" if name in each.__optional_keys__ else name: written(hint, found)
                for name, hint in get_type_hints(each, include_extras=True).items()
            }
            about = " ".join(inspect.cleandoc(each.__doc__).split())
            blocks[each.__name__] = typedef(each.__name__, about, fields)
    return "\n".join([HEAD, *(blocks[name] for name in sorted(blocks)), "export {};\n"])


if __name__ == "__main__":
    PATH.write_text(source(), encoding="utf-8")

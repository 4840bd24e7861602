"""The player widget's example data sets, called scenes. All have the same shape and columns."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ksil_viz import codegen
from ksil_viz.engine.parts import Arguments, Change, Code, Import
from ksil_viz.engine.result import Result
from ksil_viz.engine.settings import Control, Setting, Values, one_of
from ksil_viz.engine.table import GivenTable, Table
from ksil_viz.lessons.scenes import SCENES
from ksil_viz.sources.table import TABLE
from ksil_viz.sources.table_code import prepare_code

SCENE = Setting(
    "scene",
    doc='One of "win", "tie" and "guard", in place of data. It also sets the other defaults.',
    control=Control("select", "Scene", "Sets the data and controls"),
    options=[(name, each.title) for name, each in SCENES.items()],
    presets={name: each.preset for name, each in SCENES.items()},
)


def _expand(change: Change) -> Values:
    before = change.before.scene
    name = one_of("scene", change.asked.get("scene", before or "win"), list(SCENES))
    if name == before:
        return {}
    X = SCENES[name].make(**SCENES[name].arguments)[0]
    keys = np.arange(len(X)) + len(X) * list(SCENES).index(name)  # row keys, unique across scenes
    data = GivenTable(Table.of(pd.DataFrame(X, columns=["x", "y"])), keys=keys)
    return {"scene": name, "data": data, "excluded": change.asked.get("excluded")}


def _code(result: Result) -> Code:
    _, make, arguments, _ = SCENES[result.settings.scene]
    written = ", ".join(f"{name}={value!r}" for name, value in arguments.items())
    call = f'data = DataFrame({make.__name__}({written})[0], columns=["x", "y"])'
    return [codegen.import_of(make), Import("pandas", "DataFrame"), call, *prepare_code(result)]


def _arguments(result: Result) -> Arguments:
    settings, written = result.settings, dict(TABLE.arguments(result))
    is_preset = settings.scale == SCENES[settings.scene].preset["scale"]
    return written | {
        "data": None,
        "features": None if "features" in settings.left_open else written["features"],
        "scale": None if is_preset else repr(settings.scale),
    }


SCENES_SOURCE = TABLE.but(SCENE, expand=_expand, code=_code, arguments=_arguments)
TABLE_WITHOUT_SCENE = TABLE.but(replace(SCENE, options=[(None, "your data")], presets={}))

"""Imports point one way: from later layers to earlier ones."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

from ksil_core.data.columns.kinds import KINDS

ROOT = Path(__file__).parents[2]
FRONTEND = ROOT / "ksil_viz" / "frontend"
# The loose modules of ksil_core are helpers below all of these.
LAYERS = [
    *(
        f"ksil_core.{name}"
        for name in ("data", "distances", "scoring", "fitting", "selection", "describing")
    ),
    "ksil_core.saving",
    "ksil_core",
    *(f"ksil_viz.{name}" for name in ("geometry", "lessons", "engine", "codegen", "plots", "page")),
    *(
        f"ksil_viz.{name}"
        for name in ("sources", "clusterers", "edits", "addons", "widgets", "cards")
    ),
    "ksil_viz",
]
PAGE_LAYERS = ["lib", "controls", "panels", "card", "widgets"]
FIRST_USE = {
    "matplotlib": "ksil_viz.geometry",
    **dict.fromkeys(["anywidget", "ipywidgets", "traitlets", "IPython"], "ksil_viz.widgets"),
}


def height(module):
    layer = FIRST_USE.get(module.split(".")[0], ".".join(module.split(".")[:2]))
    return LAYERS.index(layer) if layer in LAYERS else -1


def python_imports():
    for path in ROOT.glob("ksil_*/**/*.py"):
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((module, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{module} has a relative import"
                for alias in node.names:
                    inner = f"{node.module}.{alias.name}"
                    is_file = ROOT.joinpath(*inner.split(".")).with_suffix(".py").exists()
                    yield module, inner if is_file else node.module


def test_only_plot_results_points_back():
    upward = {(user, used) for user, used in python_imports() if height(used) > height(user)}
    assert upward == {
        ("ksil_core.selection.compsil", "ksil_viz"),
    }


@pytest.mark.parametrize("folder", PAGE_LAYERS[:-1])
def test_page_modules_import_no_later_layer(folder):
    sources = [path.read_text(encoding="utf-8") for path in (FRONTEND / folder).glob("*.js")]
    assert sources
    imported = set(re.findall(r'from "\.\./(\w+)/', "".join(sources)))
    assert imported <= set(PAGE_LAYERS[: PAGE_LAYERS.index(folder)])


def test_the_core_loads_no_plotting_or_widget_library():
    code = "import sys, ksil_core; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "ksil_core.fitting" in loaded
    assert not set(loaded) & {*FIRST_USE, "ksil_viz"}


def test_no_module_reaches_into_another_objects_private_members():
    reached = [
        f"{path.name}: {ast.unparse(node)}"
        for path in ROOT.glob("ksil_viz/**/*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Attribute)
        and re.fullmatch(r"_\w*[^_]", node.attr)
        and ast.unparse(node.value) not in ("self", "cls")
    ]
    assert reached == []


def test_few_files_ask_what_kind_a_column_is():
    kinds = "|".join(each.__name__ for each in KINDS.values())
    asks = re.compile(rf"isinstance\([^()]*, ({kinds})\b|kind [!=]= ({kinds})\.kind")
    names = "|".join(KINDS)
    by_name = re.compile(rf"(entry|reader|\])\.kind ([!=]=|in|not in) \(?\"({names})\"")
    asking = {
        path.relative_to(ROOT).as_posix()
        for path in ROOT.glob("ksil_*/**/*.py")
        if path.parent.name not in ("columns", "inference")
        and "ksil_core.data" in (text := path.read_text(encoding="utf-8"))
        and (asks.search(text) or by_name.search(text))
    }
    assert asking == {
        "ksil_core/data/planning.py",
        "ksil_core/data/preparation.py",
        "ksil_core/describing/search.py",
    }

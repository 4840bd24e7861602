"""The shape that the architecture page describes, and its guides."""

import dataclasses
import importlib
import inspect
import pkgutil
import re
from pathlib import Path

import numpy as np
import pytest
from ipywidgets import Widget
from scipy.spatial.distance import cdist

import ksil_viz
from ksil_viz.engine.session import Session
from ksil_viz.engine.settings import Setting, thawed
from ksil_viz.widgets.base import CardWidget
from ksil_viz.widgets.traits import OWN_KEYWORDS
from tests.viz import page_side

PAGE = Path(__file__).parents[2] / "docs" / "architecture.md"
GUIDES = "\n".join(re.findall(r"^```python\n(.*?)^```", PAGE.read_text("utf-8"), re.M | re.S))
WIDGETS = [each for each in vars(ksil_viz).values() if inspect.isclass(each)]


def test_no_class_has_two_parents_or_a_long_line_of_them():
    names = (each.name for each in pkgutil.walk_packages(ksil_viz.__path__, "ksil_viz."))
    modules = [importlib.import_module(name) for name in names if "tsne_worker" not in name]
    classes = {e for module in modules for e in vars(module).values() if inspect.isclass(e)}
    ours = {each for each in classes if each.__module__.startswith("ksil_viz")}
    assert {ksil_viz.KSelector, Session} < ours
    for each in ours:
        assert len(ours.intersection(each.__bases__)) <= 1, each
        assert len(ours.intersection(each.__mro__[1:])) <= 1 + issubclass(each, CardWidget), each


def test_only_one_module_knows_of_pipelines():
    sources = {
        path.name: path.read_text("utf-8") for path in PAGE.parents[1].glob("ksil_*/**/*.py")
    }
    asking = r"sklearn\.(pipeline|frozen)|best_estimator_|\.named_steps"
    assert [name for name, text in sources.items() if re.search(asking, text)] == ["models.py"]


@pytest.mark.parametrize("widget", WIDGETS, ids=lambda widget: widget.__name__)
def test_a_signature_and_a_docstring_have_every_setting_as_it_is_declared(widget):
    declared = {name: each for name, each in widget.card.settings.items() if each.doc}
    own = {name: Setting(name, doc=doc) for name, doc in OWN_KEYWORDS.items()}
    parameters = inspect.signature(widget).parameters
    assert set(parameters) - set(own) == set(declared)
    for name, parameter in parameters.items():
        setting = (own | declared)[name]
        assert parameter.default == thawed(setting.default) or (
            parameter.default is parameter.empty and name in ("data", "labels")
        ), name
        assert f"{name}\n    {setting.doc}" in widget.__doc__


@pytest.fixture
def guides(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(GUIDES, names)
    return names


def test_a_card_is_computed_drawn_and_exported_without_a_widget(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Widget, "__init__", pytest.fail)
    exec(GUIDES.partition("from dataclasses")[0], names := {})
    assert (names["result"].labels.nunique(), (tmp_path / "penguins.html").exists()) == (4, True)
    with pytest.raises(dataclasses.FrozenInstanceError):
        names["result"].settings.n_clusters = 5


def test_the_guides_card_has_all_that_the_others_have(guides):
    cutter, data = guides["cutter"], guides["penguins"]
    page_side.change(cutter, height=10)
    page_side.name(cutter, 0, "Own")
    assert cutter._widths == {"values": []}
    page_side.rest(cutter)
    labels, X = cutter.labels.dropna().to_numpy(), cutter.dataset.X
    expected = [cdist(*[X[labels == name]] * 2).max() for name in cutter.report.clusters.index]
    np.testing.assert_allclose(cutter._widths["values"], expected)
    assert ("Own" in labels, len(cutter.stability), cutter.error) == (True, len(expected), "")
    names = {**guides, "data": data}
    exec(cutter.to_code(), names)
    assert names["labels"].equals(cutter.labels)
    assert eval(cutter.to_code().splitlines()[-1][2:], names).labels.equals(cutter.labels)


def test_an_add_on_is_cached_by_what_it_declares_and_can_read_nothing_else(guides):
    runs = []

    def counted(*arguments):
        runs.append(0)
        return guides["widths"](*arguments)

    def session_with(addon):
        card = dataclasses.replace(guides["EXPLORER"], addons=(*guides["EXPLORER"].addons, addon))
        return Session(card, {"data": guides["penguins"]})

    session, counts = session_with(guides["WIDTHS"].but(compute=counted)), []
    for change in [
        {},
        {"names": {0: "A"}},
        {"width_rows": 9},
        {"n_clusters": 4},
        {"n_clusters": 3},
    ]:
        session.update(change)
        session.finish(["widths"])
        counts.append(len(runs))
    assert counts == [1, 1, 2, 3, 3]
    with pytest.raises(AttributeError, match="'width_rows' is not among the declared"):
        session_with(guides["WIDTHS"].but(reads=())).finish(["widths"])

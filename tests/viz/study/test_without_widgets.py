import dataclasses
import inspect
import json

import pytest
from ipywidgets import Widget

import ksil_viz
from ksil_viz.page.export import to_html
from ksil_viz.plots.results import figure_of
from ksil_viz.study.explorer import ExplorerStudy
from ksil_viz.widgets.base import StudyWidget
from tests import oracles

WIDGETS = [each for each in vars(ksil_viz).values() if each in StudyWidget.__subclasses__()]


def test_a_clustering_is_computed_drawn_and_exported(penguins, tmp_path, monkeypatch):
    monkeypatch.setattr(Widget, "__init__", pytest.fail)
    result = ExplorerStudy(penguins).result(n_clusters=4)
    labels = result.labels.dropna().to_numpy(int)
    assert result.report.macro == pytest.approx(
        oracles.macro(oracles.silhouettes(result.dataset.X, labels), labels)
    )
    assert "n_clusters=4" in figure_of(result).get_suptitle()
    assert to_html(result, tmp_path / "a.html", {"n_clusters": [2]}).stat().st_size > 10_000
    assert json.loads(json.dumps(dataclasses.asdict(result.settings)))["n_clusters"] == 4
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.settings.n_clusters = 5


@pytest.mark.parametrize("widget", WIDGETS, ids=lambda widget: widget.__name__)
def test_a_signature_lists_every_setting_with_its_default(widget):
    parameters = inspect.signature(widget).parameters
    assert all(each.kind != each.VAR_KEYWORD for each in parameters.values())
    special = {"KSelector": ["n_clusters", "k_values"], "SilhouetteInspector": ["scale"]}
    for name, setting in widget.study_type.settings_type.declared().items():
        if name in (
            "names",
            "excluded",
            "column_weights",
        ):  # an empty dict or list is no safe default
            assert parameters[name].default is None
            continue
        assert parameters[name].default == setting.default or name in special[widget.__name__]

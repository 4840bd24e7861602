"""Settings as ordinary ipywidgets, for people who lay out their own dashboards."""

from collections.abc import Callable
from typing import Any

import ipywidgets

from ksil_core import checks
from ksil_viz.engine.result import Result
from ksil_viz.engine.settings import Control, Options, Setting

TOOLTIP = "tooltip" if hasattr(ipywidgets.DOMWidget, "tooltip") else "description_tooltip"  # in 7
Show = Callable[[Any], Any]  # from a setting's value to its control's


def linked_control(widget: Any, setting: Setting, result: Result) -> Any:
    """Make a setting's ipywidget, and keep the two in step."""
    name, spec = setting.name, setting.control
    assert spec is not None
    control, show = _make(spec, setting.offered(result))
    showing = False

    def follow_setting(_: Any = None) -> None:
        nonlocal showing
        showing = True
        try:
            control.value = show(getattr(widget, name))
        finally:
            showing = False

    def follow_control(change: Any) -> None:
        if not showing:
            with widget.showing_bad_values():
                setattr(widget, name, _read(spec, change.new))

    follow_setting()
    widget.observe(follow_setting, name)
    control.observe(follow_control, "value")
    return control


def _read(spec: Control, value: Any) -> Any:
    if spec.kind == "span":
        return list(range(value[0], value[1] + 1))
    if spec.kind == "number" and value != 1 and value == int(value):
        return int(value)  # a count, not a share
    return list(value) if spec.kind == "columns" else value


def _make(spec: Control, options: Options) -> tuple[Any, Show]:
    values, pairs = [value for value, _ in options], [(text, value) for value, text in options]
    shared = {
        "description": spec.label,
        TOOLTIP: spec.hint,
        "style": {"description_width": "7em"},
    }
    bounds = {"min": spec.min, "max": spec.max, "step": spec.step}
    if spec.kind == "span":
        span = ipywidgets.IntRangeSlider(**bounds, **shared)
        return span, lambda ks: (ks[0], _reaching(span, ks[-1]))
    if spec.kind in ("slider", "objective"):
        kind = ipywidgets.IntSlider if isinstance(spec.step, int) else ipywidgets.FloatSlider
        slider = kind(**bounds, **shared)
        return slider, lambda value: _reaching(slider, value)
    if spec.kind == "columns":
        several = ipywidgets.SelectMultiple(options=pairs, **shared)
        return several, lambda names: tuple(value for value in values if value in (names or ()))
    if spec.kind == "toggle":
        return ipywidgets.Checkbox(**shared), bool
    if options:
        menu = ipywidgets.Dropdown(options=pairs, **shared)
        return menu, lambda value: value if value in values else menu.value
    kind = ipywidgets.FloatText if spec.kind == "number" else ipywidgets.IntText
    return kind(**shared), lambda value: value


def _reaching(slider: Any, value: Any) -> Any:
    """Widen a slider that would otherwise clamp a value set in Python."""
    if not checks.is_number(value):
        return slider.value
    slider.max = max(slider.max, value)
    return value

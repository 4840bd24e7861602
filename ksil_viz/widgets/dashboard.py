"""Settings as ordinary ipywidgets, for people who lay out their own dashboards."""

from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets
import traitlets

from ksil_core import checks
from ksil_viz.engine.result import Result
from ksil_viz.engine.settings import Control, Options, Setting
from ksil_viz.widgets.link import Link

# ipywidgets 7 has the older name.
TOOLTIP = "tooltip" if hasattr(ipywidgets.DOMWidget, "tooltip") else "description_tooltip"
Show = Callable[[Any], Any]  # from a setting's value to its control's


def linked_controls(widget: Any, link: Link, names: Sequence[str]) -> ipywidgets.VBox:
    """Return the ipywidgets of some settings, by default of those at the top of the card."""
    with link.working() as session:
        card, result = session.card, session.result
    if unknown := [name for name in names if name not in card.controls]:
        raise ValueError(f"There is no control {unknown[0]!r}. Choose from {list(card.controls)}.")
    wanted = (card.controls[name] for name in names or card.shown)
    return ipywidgets.VBox([_link_control(widget, link, each, result) for each in wanted])


def _link_control(widget: Any, link: Link, setting: Setting, result: Result) -> Any:
    """Make a setting's ipywidget, and keep the two in step."""
    name, spec = setting.name, setting.control
    assert spec is not None
    control, show = _make_control(spec, setting.options_for(result))
    showing = False

    def follow_setting(_: Any = None) -> None:
        nonlocal showing
        showing = True
        try:
            control.value = show(getattr(widget, name))
        finally:
            showing = False

    def follow_control(change: Any) -> None:
        try:
            if not showing:
                setattr(widget, name, _to_setting(spec, change.new))
        except traitlets.TraitError as error:  # raised in a callback, it would reach no cell
            with link.working() as session:
                session.error = str(error)

    follow_setting()
    widget.observe(follow_setting, name)
    control.observe(follow_control, "value")
    return control


def _to_setting(spec: Control, value: Any) -> Any:
    if spec.kind == "span":
        return list(range(value[0], value[1] + 1))
    if spec.kind == "number" and value != 1 and value == int(value):
        return int(value)  # a count, not a share
    return list(value) if spec.kind == "columns" else value


def _make_control(spec: Control, options: Options) -> tuple[Any, Show]:
    values, pairs = [value for value, _ in options], [(text, value) for value, text in options]
    shared = {"description": spec.label, TOOLTIP: spec.hint, "style": {"description_width": "7em"}}
    bounds = {"min": spec.min, "max": spec.max, "step": spec.step}
    if spec.kind == "span":
        span = ipywidgets.IntRangeSlider(**bounds, **shared)
        return span, lambda ks: (ks[0], _widen_to(span, ks[-1]))
    if spec.kind in ("slider", "objective"):
        kind = ipywidgets.IntSlider if isinstance(spec.step, int) else ipywidgets.FloatSlider
        slider = kind(**bounds, **shared)
        return slider, lambda value: _widen_to(slider, value)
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


def _widen_to(slider: Any, value: Any) -> Any:
    """Raise a slider's maximum so that it does not clamp a value, and return the value."""
    if not checks.is_number(value):
        return slider.value
    slider.max = max(slider.max, value)
    return value

"""What the page computes too. ``shared.test.js`` holds it to the same fixtures."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from numpy.testing import assert_allclose

from ksil_viz.geometry import bands
from ksil_viz.geometry.partition import Partition
from ksil_viz.geometry.projection import Axis, Projection
from ksil_viz.page.actions import in_lasso
from ksil_viz.page.codec import pack_silhouettes
from tests.oracles import unpack

SHARED = json.loads((Path(__file__).parent / "shared.json").read_text())
LABEL_PIXELS = 8  # the page's label height, less its gap


def test_packed_silhouettes():
    case = SHARED["packed"]
    assert unpack(pack_silhouettes(np.array(case["values"], float))).tolist() == case["steps"]


def test_micro_and_macro():
    case = SHARED["averages"]
    shown = Partition(
        None, None, None, None, np.array(case["sizes"]), np.array(case["means"]), "", ()
    )
    assert_allclose([shown.micro, shown.macro], [case["micro"], case["macro"]])


def test_the_silhouette_axis_begins_at_a_round_number():
    assert [[lowest, bands.axis_floor(lowest)] for lowest, _ in SHARED["floors"]] == SHARED[
        "floors"
    ]


def test_the_silhouette_axis_ends_just_past_the_bars():
    assert all(bands.axis_ceiling(highest) == end for highest, end in SHARED["ceilings"])


def test_lanes():
    for case in SHARED["lanes"]["cases"]:
        middles, _ = bands.lanes(np.array(case["sizes"]), LABEL_PIXELS / SHARED["lanes"]["height"])
        assert_allclose(middles, case["middles"])


def test_a_lasso_with_a_notch():
    case = SHARED["lasso"]
    result = SimpleNamespace(
        dataset=SimpleNamespace(positions=np.arange(len(case["points"]))),
        scene=SimpleNamespace(
            projection=Projection((Axis("", None),) * 2, None, np.array(case["points"]), True)
        ),
    )
    assert in_lasso(result, case["polygon"]).tolist() == np.flatnonzero(case["inside"]).tolist()


def test_a_logged_axis_reads_in_the_columns_own_values():
    case = SHARED["axis"]
    axis = Axis("", None, case["offset"], case["factor"], case["knee"])
    points = np.column_stack([case["coordinates"]] * 2)
    found = Projection((axis, axis), None, points, False).axis_units(points)
    assert_allclose(found[:, 0], case["ticks"], atol=1e-6)

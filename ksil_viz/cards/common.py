"""The add-ons (optional features) that the explorer, the selector and the inspector share."""

from ksil_viz.addons.axes import AXES
from ksil_viz.addons.changes import CHANGES, FLOW
from ksil_viz.addons.colours import colours
from ksil_viz.addons.column_values import COLUMN_VALUES
from ksil_viz.addons.columns import COLUMNS, DOUBTS
from ksil_viz.addons.descriptions import DESCRIPTIONS
from ksil_viz.addons.downloads import DOWNLOADS
from ksil_viz.addons.edits import EDITS
from ksil_viz.addons.focus import FOCUS
from ksil_viz.addons.maps import MAPS
from ksil_viz.addons.profile import PROFILE, READER, VARIABLES
from ksil_viz.addons.restore import RESTORE
from ksil_viz.addons.splits import SPLITS
from ksil_viz.addons.stability import STABILITY
from ksil_viz.addons.why import CONTRIBUTIONS, WHY
from ksil_viz.engine.parts import AddOn
from ksil_viz.plots.results import CLUSTER_PLOTS

PLOTS = {**CLUSTER_PLOTS, "flow": FLOW}
# The controls that sit beside the map or in a tab, and not at the top of the card.
PLACED = ("projection", "x", "y", "color_by", "cluster", "features", "statistic", "scales")


def with_usual_addons(*own: AddOn, measures: tuple[str, ...] = ()) -> tuple[AddOn, ...]:
    """List the shared add-ons, with a card's ``own`` before the slowest. They run in this order."""
    editing = EDITS, RESTORE, DOUBTS, CHANGES
    drawing = FOCUS, AXES, MAPS, colours(*measures)
    reading = READER, DESCRIPTIONS, VARIABLES, CONTRIBUTIONS, PROFILE, COLUMN_VALUES, COLUMNS, WHY
    return *editing, *drawing, *reading, DOWNLOADS, *own, SPLITS, STABILITY

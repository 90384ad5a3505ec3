"""Pictures of vectors and scores from any method. Knows nothing of how they were trained."""

from typing import TYPE_CHECKING

from pyg_deepwalk.core.lazy import lazy_exports

if TYPE_CHECKING:
    from pyg_deepwalk.plots.curves import loss_curve as loss_curve
    from pyg_deepwalk.plots.curves import share_curves as share_curves
    from pyg_deepwalk.plots.maps import node_map as node_map
    from pyg_deepwalk.plots.matrices import confusion_matrix as confusion_matrix
    from pyg_deepwalk.plots.matrices import heatmap as heatmap
    from pyg_deepwalk.plots.webpage import html_report as html_report

__all__, __getattr__, __dir__ = lazy_exports(__name__, __file__)

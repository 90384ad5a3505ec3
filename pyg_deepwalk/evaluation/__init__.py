"""Scores node vectors from any method, and knows nothing of how they were trained."""

from typing import TYPE_CHECKING

from pyg_deepwalk.core.lazy import lazy_exports

if TYPE_CHECKING:
    from pyg_deepwalk.evaluation.communities import cluster as cluster
    from pyg_deepwalk.evaluation.inputs import Trainings as Trainings
    from pyg_deepwalk.evaluation.links.evaluate import evaluate_links as evaluate_links
    from pyg_deepwalk.evaluation.links.splits import EdgeSplit as EdgeSplit
    from pyg_deepwalk.evaluation.links.splits import split_edges as split_edges
    from pyg_deepwalk.evaluation.nodes.comparison import compare as compare
    from pyg_deepwalk.evaluation.nodes.evaluate import evaluate as evaluate
    from pyg_deepwalk.evaluation.report import Report as Report

__all__, __getattr__, __dir__ = lazy_exports(__name__, __file__)

"""Named sets of options. Imports nothing heavy."""

from dataclasses import dataclass

from pyg_deepwalk.core.errors import check_choice
from pyg_deepwalk.core.options import Checked, option

#: The values were chosen on validation nodes.
RECIPES: dict[str, dict[str, object]] = {
    "plain": {},
    "fast": {"walks_per_node": 4, "lr": 0.5, "smooth": 5, "self_weight": 0.15, "whiten": True},
    "enhanced": {
        "smooth": 5,
        "self_weight": 0.0,
        "whiten": True,
        "whiten_power": 0.7,
        "degree_weight": 0.1,
        "norm": 2.0,
    },
    "links": {},  # Its options follow from the graph: see link_options.
}


def link_options(mean_degree: float) -> dict[str, int]:
    """Returns the options of the recipe ``links``, which were chosen on validation edges.

    A narrow window fits the edges themselves, and more walks cover them all. In a sparse graph a
    node's few edges say too little, and the usual window does best.
    """
    if mean_degree >= 50:
        return {"window_size": 1, "walks_per_node": min(max(round(0.6 * mean_degree), 40), 300)}
    return {"window_size": 2, "walks_per_node": 20} if mean_degree >= 10 else {}


@dataclass(frozen=True)
class Recipe(Checked):
    """A named set of options.

    Args:
        recipe: plain is DeepWalk by itself. enhanced adds the post-processing that did best over
            many graphs. fast trains little, and then smooths and whitens. links trains for score
            and recommend, with a narrower window and more walks the denser the graph is. An option
            that you give overrides the recipe. The default is plain, or links for a table with two
            kinds of node if you give no window_size, walks_per_node, epochs or metapath.
    """

    recipe: str | None = option(None, check_choice, RECIPES)

"""Named sets of options. Imports nothing heavy."""

from dataclasses import dataclass

from pyg_deepwalk.core.errors import check_choice

#: Each option here must default to ``None``: Lightning passes on defaults like any other value.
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
}


@dataclass(frozen=True)
class Recipe:
    """A named set of options.

    Args:
        recipe: plain is DeepWalk as published. enhanced adds the post-processing that did best over
            many graphs. fast trains little, and then smooths and whitens. An option that you give
            overrides the recipe.
    """

    recipe: str = "plain"

    def __post_init__(self) -> None:
        check_choice("recipe", self.recipe, RECIPES)

"""The options that decide the walks. Imports nothing heavy."""

from dataclasses import dataclass
from typing import Any

from pyg_deepwalk.core.errors import InputError, check_choice, check_int, check_positive
from pyg_deepwalk.core.options import Checked, option
from pyg_deepwalk.walks.metapath_text import metapath_text, parse_metapaths

WALKERS = ("auto", "torch_cluster", "native")
MAX_WALK_LENGTH = 1024


@dataclass(frozen=True, kw_only=True)
class WalkOptions(Checked):
    """How to walk a graph.

    Args:
        walk_length: The number of nodes in a walk, from 2 to 1,024.
        walks_per_node: The number of walks from each node in one epoch. By default 10, and
            more where walks end early, or start only at a metapath's first type.
        p: node2vec's return parameter. Below 1, walks tend to step back.
        q: node2vec's in-out parameter. Below 1, walks tend to move away.
        metapath: The types of node that a walk visits in turn, as in author-paper-author, with
            commas between several metapaths. In Python also PyG's list of edge types.
        weight_power: Walks and smoothing take each edge's weight to this power, from above 0 to 1.
            Below 1 it damps skewed weights.
        walker: What draws the walks: native, which is built in, or torch_cluster. With auto a new
            model takes native, and a saved one keeps its walker.
    """

    walk_length: int = option(40, check_int, 2, MAX_WALK_LENGTH)
    walks_per_node: int | None = option(None, check_int)
    p: float = option(1.0, check_positive)
    q: float = option(1.0, check_positive)
    weight_power: float = option(1.0, check_positive)
    metapath: str | list[Any] | None = None
    walker: str = option("auto", check_choice, WALKERS)

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, value in (("p", self.p), ("q", self.q)):
            if not 1e-6 <= value <= 1e6:
                raise InputError(f"{name} must be from 1e-6 to 1e6, not {value!r}.")
        if self.weight_power > 1:
            raise InputError(f"weight_power must be at most 1, not {self.weight_power!r}.")
        if self.metapath is not None:
            paths = parse_metapaths(self.metapath)
            vars(self)["metapath"] = metapath_text(paths)
            if self.is_biased:
                raise InputError("A metapath decides each step, so it takes no p or q. Drop them.")
            if self.walk_length <= (steps := max(map(len, paths))):
                raise InputError(f"walk_length must be at least {steps + 1} for this metapath.")

    @property
    def is_biased(self) -> bool:
        return self.p != 1 or self.q != 1

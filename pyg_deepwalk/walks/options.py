"""The options that decide the walks. Imports nothing heavy."""

from dataclasses import dataclass

from pyg_deepwalk.core.errors import InputError, check_choice, check_int, check_positive

WALKERS = ("auto", "torch_cluster", "native")
MAX_WALK_LENGTH = 1024


@dataclass(frozen=True, kw_only=True)
class WalkOptions:
    """How to walk a graph.

    Args:
        walk_length: The number of nodes in a walk, from 2 to 1,024.
        walks_per_node: The number of walks from each node in one epoch. By default 10, and
            more where walks end early.
        p: node2vec's return parameter. Below 1, walks tend to step back.
        q: node2vec's in-out parameter. Below 1, walks tend to move away.
        walker: What draws the walks: torch_cluster, native, or auto, which takes torch-cluster for
            uniform walks if it is installed.
    """

    walk_length: int = 40
    walks_per_node: int | None = None
    p: float = 1.0
    q: float = 1.0
    walker: str = "auto"

    def __post_init__(self) -> None:
        checked = vars(self)  # Plain numbers, because NumPy's would not load from a checkpoint.
        checked["walk_length"] = check_int("walk_length", self.walk_length, 2, MAX_WALK_LENGTH)
        if self.walks_per_node is not None:
            checked["walks_per_node"] = check_int("walks_per_node", self.walks_per_node)
        for name in ("p", "q"):
            checked[name] = check_positive(name, checked[name])
            if not 1e-6 <= checked[name] <= 1e6:
                raise InputError(f"{name} must be from 1e-6 to 1e6, not {checked[name]!r}.")
        check_choice("walker", self.walker, WALKERS)

    @property
    def is_biased(self) -> bool:
        return self.p != 1 or self.q != 1

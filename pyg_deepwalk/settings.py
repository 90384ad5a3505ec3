"""The options of a DeepWalk model: their meaning, defaults and checks. Imports nothing heavy."""

from dataclasses import dataclass

from pyg_deepwalk.errors import InputError, check_choice, check_int, check_positive

WALKERS = ("auto", "torch_cluster", "native")
MAX_WALK_LENGTH = 1024
MAX_SEED = 2**63 - 1


@dataclass(frozen=True)
class Settings:
    """How to walk a graph and train on the walks.

    Args:
        embedding_dim: The length of each vector.
        walk_length: The number of nodes in a walk.
        window_size: How many steps apart two nodes of a walk may be and still form a pair.
        walks_per_node: The number of walks from each node in one epoch. By default 10, and
            more where walks end early.
        num_negative_samples: The number of negatives for each pair, in expectation.
        p: node2vec's return parameter. Below 1, walks tend to step back.
        q: node2vec's in-out parameter. Below 1, walks tend to move away.
        walker: torch_cluster, native, or auto, which takes torch-cluster for uniform walks if it
            is installed.
        lr: The first learning rate of row-wise Adagrad. By default it follows from the graph and
            the length of the run.
        batch_size: The number of walks in one update. By default it follows from the graph.
        seed: The source of all randomness. By default it is drawn from torch's generator.
    """

    embedding_dim: int = 128
    walk_length: int = 40
    window_size: int = 5
    walks_per_node: int | None = None
    num_negative_samples: int = 5
    p: float = 1.0
    q: float = 1.0
    walker: str = "auto"
    lr: float | None = None
    batch_size: int | None = None
    seed: int | None = None

    def __post_init__(self) -> None:
        checked: dict[str, object] = {
            "walk_length": check_int("walk_length", self.walk_length, 2, MAX_WALK_LENGTH),
            "walker": check_choice("walker", self.walker, WALKERS),
        }
        for name in ("embedding_dim", "window_size", "num_negative_samples"):
            checked[name] = check_int(name, getattr(self, name))
        for name in ("p", "q"):
            checked[name] = check_positive(name, getattr(self, name))
            if not 1e-6 <= getattr(self, name) <= 1e6:
                raise InputError(f"{name} must be from 1e-6 to 1e6, not {getattr(self, name)!r}.")
        if self.walks_per_node is not None:
            checked["walks_per_node"] = check_int("walks_per_node", self.walks_per_node)
        if self.lr is not None:
            checked["lr"] = check_positive("lr", self.lr, below=1000)
        if self.batch_size is not None:
            checked["batch_size"] = check_int("batch_size", self.batch_size, 1, 2**20)
        if self.seed is not None:
            checked["seed"] = check_int("seed", self.seed, 0, MAX_SEED)
        # Plain Python numbers, because a checkpoint that held NumPy's would not load safely.
        self.__dict__.update(checked)

    @property
    def is_biased(self) -> bool:
        return self.p != 1 or self.q != 1

    @property
    def method(self) -> str:
        """The method's name in reports."""
        return f"DeepWalk (p={self.p:g}, q={self.q:g})" if self.is_biased else "DeepWalk"

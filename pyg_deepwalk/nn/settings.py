"""The options of a DeepWalk model. Imports nothing heavy."""

from dataclasses import dataclass

from pyg_deepwalk.core.errors import check_choice, check_int, check_positive
from pyg_deepwalk.core.options import option
from pyg_deepwalk.walks.options import WalkOptions

MAX_SEED = 2**63 - 1


@dataclass(frozen=True, kw_only=True)
class Settings(WalkOptions):
    """How to walk a graph and train on the walks.

    Args:
        embedding_dim: The length of each vector.
        window_size: How many steps apart two nodes of a walk may be and still form a pair.
        num_negative_samples: The expected number of negative samples for each pair.
        typed_negatives: Whether each negative sample has the type of a node in the walks that share
            it, and is drawn among the nodes of that type.
        lr: The initial learning rate of row-wise Adagrad. By default it follows from the graph and
            the length of the run.
        batch_size: The number of walks in one update. By default it follows from the graph and
            from the type of the device.
        dtype: How the two tables are stored: float32, or bfloat16 in half the memory. Arithmetic
            and exported vectors are float32 either way.
        seed: The source of all randomness. By default it is 0 on the command line, and is drawn
            from torch's generator in Python.
    """

    embedding_dim: int = option(128, check_int)
    window_size: int = option(5, check_int)
    num_negative_samples: int = option(5, check_int)
    typed_negatives: bool = False
    lr: float | None = option(None, check_positive, 1000)
    batch_size: int | None = option(None, check_int, 1, 2**20)
    dtype: str = option("float32", check_choice, ("float32", "bfloat16"))
    seed: int | None = option(None, check_int, 0, MAX_SEED)

    @property
    def method(self) -> str:
        """The method's name in reports."""
        name = "DeepWalk" if self.metapath is None else "metapath2vec"
        details = [f"p={self.p:g}, q={self.q:g}"] * self.is_biased
        details += [f"weight_power={self.weight_power:g}"] * (self.weight_power != 1)
        details += ["typed negatives"] * bool(self.typed_negatives)
        return f"{name} ({', '.join(details)})" if details else name

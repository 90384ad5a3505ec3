"""The options of a sweep. Imports nothing heavy."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class SweepOptions:
    """How a sweep chooses its best combination.

    Args:
        task: nodes, to predict the labels, or links.
        scorer: One classifier of evaluate, or one score of link prediction. By default logistic
            for nodes. For links it is hadamard with a grid, and otherwise link.
        metric: What to choose by. By default micro_f1, r2 for numeric labels, or auc for links.
        repeats: The number of validation splits of the nodes. By default a grid takes 3, and the
            built-in search cross-validates. A given split with validation nodes is fitted this
            many times, by default once.
        seed: The seed of the splits and of the first training.
        split: given, for the masks of a Data or the split column of a label file, or random, which
            ignores them. By default given, if there is such a split. In Python, also a dict with
            the rows of train, valid and test.
    """

    task: str = "nodes"
    scorer: str | None = None
    metric: str | None = None
    repeats: int | None = None
    seed: int = 0
    split: Any = None


#: Options that the built-in search varies, and whose defaults are not ``None``. A parser must pass
#: them on only if the user gave them.
SEARCHED = ("recipe", "window_size", "weight_power")

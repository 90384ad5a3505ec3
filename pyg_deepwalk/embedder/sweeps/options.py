"""The options of a sweep. Imports nothing heavy."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SweepOptions:
    """How a sweep chooses its best combination.

    Args:
        task: nodes, to predict the labels, or links.
        scorer: One classifier of evaluate, or one score of link prediction. By default logistic
            for nodes and hadamard for links.
        metric: What to choose by. By default micro_f1, r2 for numeric labels, or auc for links.
        repeats: The number of validation splits of the nodes. By default 3.
        seed: The seed of the splits and of the first training.
    """

    task: str = "nodes"
    scorer: str | None = None
    metric: str | None = None
    repeats: int | None = None
    seed: int = 0

"""The options of seeds and sweeps. Imports nothing heavy."""

from dataclasses import dataclass
from typing import Any

from pyg_deepwalk.core.errors import check_choice, check_int
from pyg_deepwalk.core.options import Checked, option


@dataclass(frozen=True, kw_only=True)
class Seeds(Checked):
    """How often to train, and how many trainings run side by side.

    Args:
        seeds: The number of trainings, with the seeds seed, seed + 1 and so on. The splits are
            the same for all of them.
        workers: How many trainings run at once. It changes no score. By default one for each seed,
            as far as threads and memory allow, or one for each GPU in a device such as
            cuda:0,cuda:1.
    """

    seeds: int = option(1, check_int, 1, 1000)
    workers: int | None = option(None, check_int)


@dataclass(frozen=True)
class SweepOptions(Checked):
    """How a sweep chooses its best combination.

    Args:
        task: nodes, to predict the labels, or links.
        scorer: One classifier of evaluate, or one score of link prediction. By default logistic
            for nodes. For links it is hadamard with a grid, and otherwise blend, or link on a graph
            with under 30 validation edges.
        metric: What to choose by, with the first as the default. For classes micro_f1, macro_f1,
            weighted_f1 or accuracy; for numbers r2, or the lowest mae or rmse; for links auc, ap,
            hits@10, hits@100 or mrr.
        repeats: The number of validation splits of the nodes. By default a grid takes 3, and the
            built-in search cross-validates. A given split with validation nodes is fitted this
            many times, by default once.
        seed: The seed of the splits and of the first training.
        split: given, for the masks of a Data or the split column of a label file, or random, which
            ignores them. By default given, if there is such a split. In Python, also a dict with
            the rows of train, valid and test.
    """

    task: str = option("nodes", check_choice, ("nodes", "links"))
    scorer: str | None = None
    metric: str | None = None
    repeats: int | None = None
    seed: int = option(0, check_int, 0)
    split: Any = None

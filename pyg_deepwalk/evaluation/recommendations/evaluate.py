"""A method's lists beside the baselines', for new purchases and for repeats."""

import numpy as np

from pyg_deepwalk.core.messages import count
from pyg_deepwalk.core.progress import tracked
from pyg_deepwalk.evaluation.recommendations.baselines import BUY_AGAIN, Ranker, baselines
from pyg_deepwalk.evaluation.recommendations.metrics import list_metrics
from pyg_deepwalk.evaluation.recommendations.splits import LogSplit
from pyg_deepwalk.evaluation.report import Report
from pyg_deepwalk.evaluation.rows import Row, wins

# The number of list entries that are held at a time.
_BLOCK = 2**15


def evaluate_lists(
    methods: dict[str, Ranker], split: LogSplit, k: int, sample: int | None = None, seed: int = 0
) -> Report:
    """Scores the lists of all customers who have a test purchase, or of a ``sample`` of them.

    The first of the ``methods`` is ours, and the report names each other row that beats it.
    """
    rankers, notes = methods | baselines(split), list(split.notes)
    ours, *others = rows = [Row(method, {}) for method in rankers]
    active = np.flatnonzero((split.new + split.repeat).sum(axis=1))
    if sample is not None and sample < len(active):
        notes.append(f"Only a random sample of {sample:,} of {len(active):,} customers is scored.")
        active = np.sort(np.random.default_rng(seed).choice(active, sample, replace=False))
    for task, bought in (("new", split.new), ("repeat", split.repeat)):
        scored, repeats = active[bought.sum(axis=1)[active] > 0], task == "repeat"
        if not len(scored):
            notes.append(f"There are no {task} purchases to score.")
            continue
        notes.append(
            f"{count(bought[scored].nnz, f'{task} purchase')} by {count(len(scored), 'customer')} "
            f"are scored, on lists that {'may hold' if repeats else 'leave out'} earlier purchases."
        )
        parts = np.array_split(scored, min(len(scored), 1 + len(scored) * k // _BLOCK))
        for row in (row for row in rows if repeats or row.name != BUY_AGAIN):
            steps = tracked(parts, f"{row.name}, {task} purchases", len(scored), len)
            blocks = ((part, rankers[row.name](part, k, repeats)) for part in steps)
            scores = list_metrics(blocks, bought)
            row.runs.update({f"{task}_{metric}@{k}": [value] for metric, value in scores.items()})
    won = (wins([row], [ours], [m for m in row.runs if "coverage" not in m]) for row in others)
    verdict = [note for each in won for note in each]
    notes = (verdict or [f"No baseline beats {ours.name} in recall or NDCG."]) + notes
    settings = {"k": k, "until": split.until, "sample": sample, "seed": seed}
    return Report("Backtest", rows, settings, notes)

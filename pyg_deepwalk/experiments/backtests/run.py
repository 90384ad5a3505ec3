"""``backtest``: how well the recommendations would have foreseen later purchases."""

import logging
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.options import split_options, takes_options
from pyg_deepwalk.core.types import GraphSource
from pyg_deepwalk.embedder.functions import Recommender
from pyg_deepwalk.embedder.job import Embedder
from pyg_deepwalk.embedder.options import EMBEDDING, Config
from pyg_deepwalk.evaluation.recommendations.baselines import Ranker, given_lists
from pyg_deepwalk.evaluation.recommendations.evaluate import evaluate_lists
from pyg_deepwalk.evaluation.recommendations.splits import LogSplit, split_log
from pyg_deepwalk.evaluation.report import Report
from pyg_deepwalk.experiments.backtests.options import NOT_TAKEN, BacktestOptions
from pyg_deepwalk.experiments.runner import train
from pyg_deepwalk.readers.options import ReadOptions

logger = logging.getLogger(__name__)


@takes_options(BacktestOptions, *EMBEDDING, skip=NOT_TAKEN)
def backtest(log: GraphSource, *, seed: int = 0, progress: bool = False, **options: Any) -> Report:
    """Trains on a log up to a date, and scores the recommendations on the purchases that followed.

    The later rows reach neither training, nor the choice of the half-life, nor the ranking.

    Args:
        log: A file or a DataFrame with a row for each purchase. The first of its two ``columns``
            holds the customers, and the second the products.
        seed: The seed of the training and of any sample.
        progress: Whether to show progress during a long training.
        **options: Those of ``BacktestOptions`` and ``embed``.

    Returns:
        Recall, NDCG and catalogue coverage of the model and the baselines, for new purchases and
        for repeats. Its ``scores`` have keys such as ``"Popularity/new_recall@10"``.
    """
    if refused := [name for name in NOT_TAKEN if options.get(name) is not None]:
        raise InputError(f"A backtest learns from the log's earlier rows alone. Drop {refused[0]}.")
    kinds = BacktestOptions, Config, ReadOptions
    how, config, read = split_options(options | {"seed": seed}, *kinds)
    split = split_log(log, read, how.until, how.test)
    logger.info("%s", split.notes[0])
    others = {} if how.lists is None else {"Your lists": given_lists(split, how.lists)}
    model = train(split.train, config, progress)
    name = "DeepWalk + short walks" if how.score == "mix" else "DeepWalk"
    report = evaluate_lists(
        {name: _ranker(model, split, how.score)} | others, split, how.k, how.sample, seed
    )
    report.settings.update(score=how.score, half_life=split.train.schema.half_life)
    if model.features is not None:
        report.notes.append(
            "The features are used as given. They must not reflect the test period."
        )
    return replace(report, metadata=model.metadata())


def _ranker(model: Embedder, split: LogSplit, score: str) -> Ranker:
    """Returns the lists that ``recommend`` would serve."""
    ids, place = split.train.graph.ids, model.search().finder.exact
    recommender = cache(lambda repeats: Recommender(model, score=score, include_neighbors=repeats))

    def rank(rows: np.ndarray, k: int, repeats: bool) -> np.ndarray:
        lists = np.full((len(rows), k), -1)
        found = recommender(repeats).for_each([ids[row] for row in split.customers[rows]], k)
        for line, matches in zip(lists, found, strict=True):
            line[: len(matches)] = [place[match.id] for match in matches]
        return split.column[lists]

    return rank

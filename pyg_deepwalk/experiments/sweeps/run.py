"""``sweep``: chooses options on validation data, and tests the winner alone."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import pandas as pd

from pyg_deepwalk.core.options import split_options, takes_options
from pyg_deepwalk.core.types import GraphSource, LabelSource, StrPath
from pyg_deepwalk.embedder.options import EMBEDDING, Config
from pyg_deepwalk.embedder.state import check_targets
from pyg_deepwalk.evaluation.layout import heading, scale_of
from pyg_deepwalk.evaluation.report import Report, check_report_path
from pyg_deepwalk.evaluation.rows import Row
from pyg_deepwalk.experiments.options import Seeds, SweepOptions
from pyg_deepwalk.experiments.runner import devices_of, train
from pyg_deepwalk.experiments.seeds import for_scoring
from pyg_deepwalk.experiments.sweeps.files import State, files_beside
from pyg_deepwalk.experiments.sweeps.grid import (
    checked_grid,
    combinations,
    flags_of,
    name_of,
    place_of,
)
from pyg_deepwalk.experiments.sweeps.search import noise, search, split_training_options
from pyg_deepwalk.experiments.sweeps.tasks import TASKS
from pyg_deepwalk.experiments.sweeps.trials import TrialCache, Validation, apply_trial
from pyg_deepwalk.io.output import check_outputs
from pyg_deepwalk.links.sources import load_training_source
from pyg_deepwalk.readers.options import ReadOptions


@dataclass(frozen=True, eq=False, repr=False)
class SweepReport(Report):
    """A row of validation scores for each trial, and the row ``test`` for the winner.

    Attributes:
        best: The options that the winner adds to those that were given.
    """

    best: dict[str, Any] = field(default_factory=dict)


@takes_options(SweepOptions, Seeds, *EMBEDDING)
def sweep(
    source: GraphSource,
    grid: Mapping[str, Iterable[Any]] | None = None,
    *,
    labels: LabelSource | None = None,
    output: StrPath | None = None,
    save_model: StrPath | None = None,
    **options: Any,
) -> SweepReport:
    """Finds the best combination of training options, from a grid or by the built-in search.

    For the test score on random splits, the classifier is fitted on all other labelled nodes.

    Args:
        source: A graph, as for :func:`~pyg_deepwalk.embed`.
        grid: The values to try for any of its training options, such as ``{"epochs": [1, 2]}``.
            By default, the built-in search varies the options that you do not give. The last option
            may have 100 values, and the others together 100 combinations.
        labels: ``Labels``, or what ``read_labels`` takes. By default, the source's own.
        output: The report's file. Beside it go the heatmaps of score and time, and the record of
            finished trials, from which a later call goes on.
        save_model: Where to save the model of the best combination, trained on the whole graph.
        **options: Those of ``SweepOptions`` and ``Seeds``, and those of ``embed`` for all trials.

    Returns:
        A report with the validation scores of each combination, and the test scores of the best
        one. Its attribute ``best`` holds that combination.

    Example:
        >>> import networkx as nx
        >>> report = sweep(nx.karate_club_graph(), {"epochs": [1, 2]}, task="links")
        >>> [row.name for row in report.rows]
        ['epochs=1', 'epochs=2', 'test']
    """
    how, seeds, config, read = split_options(options, SweepOptions, Seeds, Config, ReadOptions)
    config, plan = config.with_options(seed=how.seed), None if grid is None else checked_grid(grid)
    state, *heatmaps = [None] if output is None else files_beside(output)
    inputs = chain([source, labels], config.inputs, *(plan or {}).values())
    check_outputs(output, save_model, state, *heatmaps, inputs=inputs)
    if output is not None:
        check_report_path(output)
    data = load_training_source(source, read, labels)
    check_targets(None, save_model, data.graph.ids)

    task = TASKS[how.task](data, how, plan is None)
    cache = TrialCache(for_scoring(data, task.held_out), config, seeds, keep=plan is None)
    tried = Validation(cache, task, how.metric, State(state))
    if plan is None:
        best = search(tried)
        rule = f"The winner is the simplest within noise ({noise(tried):.2g}) of the best"
    else:
        tried.score(trials := combinations(plan), len(trials))
        best, rule = tried.leader(), "The winner is the best"
    test = task.score(cache.vectors(best), "test")

    whole = for_scoring(data, data.labels if how.task == "nodes" else None)
    whole, winning = apply_trial(best, whole, config)
    if "device" in winning.given:
        winning = winning.with_options(device=devices_of(winning)[0])
    notes = [
        f"{rule} by validation {tried.metric}: {name_of(best)}. The row test is its test score; "
        "the other rows are validation scores.",
        f"To reproduce it, give embed the same graph and: {flags_of(winning, whole.options)}",
        *task.notes,
        *test.notes,
    ]
    settings = {"task": how.task, "metric": tried.metric, **task.settings}
    settings |= {"grid": plan, "seed": how.seed, "seeds": seeds.seeds}
    rows = [*tried.rows(), Row("test", test.rows[0].runs)]
    report = SweepReport("Sweep", rows, settings, notes, {}, test.metadata, best)
    if output is not None:
        report.save(output)
        _draw(list(plan or ()), tried, *heatmaps)
    if save_model is not None:
        cache.forget()
        train(whole, winning).save(save_model)
    return report


def _draw(grid: list[str], tried: Validation, score: StrPath | None, time: StrPath | None) -> None:
    """Lays the trials out by the options of a grid, or by post-processing and training."""
    from pyg_deepwalk.plots import heatmap

    def table(metric: str) -> pd.DataFrame:
        columns: dict[str, dict[str, float]] = {}
        for row in tried.rows():
            training, after = map(name_of, split_training_options(trial := tried.trials[row.name]))
            down, across = place_of(trial) if grid else (after, training)
            columns.setdefault(across, {})[down] = scale_of(metric) * row.mean[metric]
        *others, last = grid or ["post-processing", "training"]
        return pd.DataFrame(columns).rename_axis(index=", ".join(others), columns=last)

    heatmap(table(tried.metric), score, title="Validation score", label=heading(tried.metric))
    heatmap(table("embed_seconds"), time, title="Training time", label="Seconds")

"""``sweep``: chooses options on validation data, and tests the winner alone."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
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
from pyg_deepwalk.experiments.seeds import for_scoring, scored
from pyg_deepwalk.experiments.sweeps.files import Files, State, files_beside
from pyg_deepwalk.experiments.sweeps.grid import Grid, flags_of, name_of
from pyg_deepwalk.experiments.sweeps.search import noise, search, split_training_options
from pyg_deepwalk.experiments.sweeps.tasks import TASKS
from pyg_deepwalk.experiments.sweeps.trials import TrialCache, Validation, apply_trial
from pyg_deepwalk.io.output import check_outputs
from pyg_deepwalk.links.sources import load_training_source
from pyg_deepwalk.readers.options import ReadOptions
from pyg_deepwalk.readers.source import Source

logger = logging.getLogger(__name__)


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

    Args:
        source: A graph, as for :func:`~pyg_deepwalk.embed`.
        grid: The values to try for any of its training options, such as ``{"epochs": [1, 2]}``.
            By default, the built-in search varies the options that you do not give.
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
    plan = Sweep(None if grid is None else Grid(grid), how, seeds, config, read, output, save_model)
    plan.check_files(source, labels)
    return plan.run(load_training_source(source, read, labels))


@dataclass(frozen=True)
class Sweep:
    """The parsed arguments of :func:`sweep`."""

    grid: Grid | None
    how: SweepOptions
    seeds: Seeds
    config: Config
    read: ReadOptions
    output: StrPath | None
    save_model: StrPath | None

    def check_files(self, *inputs: object) -> None:
        """Refuses outputs that cannot be written, or that would replace an input."""
        varied = chain(*self.grid.values.values()) if self.grid else ()
        outputs = [self.output, self.save_model]
        check_targets(None, self.save_model)
        if self.output is not None:
            check_report_path(self.output)
            outputs += files_beside(self.output)
        check_outputs(*outputs, inputs=[*inputs, *self.config.inputs, *varied])

    def run(self, data: Source) -> SweepReport:
        """Runs the sweep on a source that has been read."""
        grid, how, output = self.grid, self.how, self.output
        check_targets(None, self.save_model, data.graph.ids)
        config = self.config.with_options(seed=how.seed)
        state = State(None if output is None else files_beside(output).state)
        task = TASKS[how.task](data, how, grid is None)
        cache = TrialCache(for_scoring(data, task.held_out), config, self.seeds, keep=grid is None)
        tried = Validation(cache, task, how.metric, state)
        if grid is None:
            best = search(tried, self.read.directed)
            rule = f"The winner is the simplest within noise ({noise(tried):.2g}) of the best"
        else:
            tried.score(grid.trials, len(grid.trials))
            best, rule = tried.leader(), "The winner is the best"
        test = task.score(scored(cache.vectors(best)), "test")
        whole = for_scoring(data, data.labels if how.task == "nodes" else None)
        whole, winning = apply_trial(best, whole, config)
        winning = winning.with_options(device=devices_of(winning)[0])
        read = replace(self.read, directed=False) if "directed" in best else self.read
        notes = [
            f"{rule} by validation {tried.metric}: {name_of(best)}. The row test is its test "
            "score; the other rows are validation scores.",
            f"To reproduce it, give embed the same graph and: {flags_of(winning, read)}",
            *task.notes,
            *test.notes,
        ]
        settings = {"task": how.task, "metric": tried.metric, **task.settings}
        settings |= {"grid": grid and grid.values, "seed": how.seed, "seeds": self.seeds.seeds}
        rows = [*tried.rows(), Row("test", test.rows[0].runs)]
        report = SweepReport("Sweep", rows, settings, notes, {}, test.metadata, best)
        if output is not None:
            report.save(output)
            _draw(grid, tried, files_beside(output))
        if self.save_model is not None:
            cache.forget()
            train(whole, winning).save(self.save_model)
        return report


def _draw(grid: Grid | None, tried: Validation, files: Files) -> None:
    from pyg_deepwalk.plots import heatmap

    def table(metric: str) -> pd.DataFrame:
        numbers = [scale_of(metric) * row.mean[metric] for row in tried.rows()]
        if grid is not None:
            return grid.table(numbers)
        parts = map(split_training_options, tried.trials.values())
        places = [(name_of(training), name_of(after)) for training, after in parts]
        names = ["training", "post-processing"]
        series = pd.Series(numbers, pd.MultiIndex.from_tuples(places, names=names))
        return series.unstack("training", sort=False)

    metric = tried.metric
    heatmap(table(metric), files.score, title="Validation score", label=heading(metric))
    heatmap(table("embed_seconds"), files.seconds, title="Training time", label="Seconds")

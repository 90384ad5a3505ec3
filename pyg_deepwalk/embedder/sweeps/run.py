"""``sweep``: chooses options on validation data, and tests the winner alone."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import pandas as pd

from pyg_deepwalk.core.errors import check_choice, check_int
from pyg_deepwalk.core.options import takes_options
from pyg_deepwalk.core.types import GraphSource, LabelSource, StrPath
from pyg_deepwalk.embedder.functions import embed
from pyg_deepwalk.embedder.options import EMBEDDING, Seeds
from pyg_deepwalk.embedder.state import check_targets
from pyg_deepwalk.embedder.sweeps.cells import Cells, Validation, viewed
from pyg_deepwalk.embedder.sweeps.files import Files, State, files_beside
from pyg_deepwalk.embedder.sweeps.grid import Grid, flags_of, name_of
from pyg_deepwalk.embedder.sweeps.options import SweepOptions
from pyg_deepwalk.embedder.sweeps.search import halves, noise, search
from pyg_deepwalk.embedder.sweeps.tasks import TASKS
from pyg_deepwalk.embedder.trainers import for_scoring, scored, take
from pyg_deepwalk.embedder.workers import devices_of
from pyg_deepwalk.evaluation.layout import heading, scale_of
from pyg_deepwalk.evaluation.report import Report, check_report_path
from pyg_deepwalk.evaluation.rows import Row
from pyg_deepwalk.io.output import check_outputs
from pyg_deepwalk.readers.options import ReadOptions
from pyg_deepwalk.readers.source import Source, load_source

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False, repr=False)
class SweepReport(Report):
    """A row of validation scores for each cell, and the row ``test`` for the winner.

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
            finished cells, from which a later call goes on.
        save_model: Where to save the model of the best combination, trained on the whole graph.
        **options: Those of ``SweepOptions`` and ``Seeds``, and those of ``embed`` for all cells.

    Returns:
        A report with the validation scores of each combination, and the test scores of the best
        one. Its attribute ``best`` holds that combination.

    Example:
        >>> import networkx as nx
        >>> report = sweep(nx.karate_club_graph(), {"epochs": [1, 2]}, task="links")
        >>> [row.name for row in report.rows]
        ['epochs=1', 'epochs=2', 'test']
    """
    reading = take(options, ReadOptions)
    _check_files(grid, output, save_model, [source, labels, *options.values()])
    data = load_source(source, reading, labels)
    return run_sweep(data, grid, reading, output, save_model, options)


def run_sweep(
    data: Source,
    grid: Mapping[str, Iterable[Any]] | None,
    reading: ReadOptions,
    output: StrPath | None,
    save_model: StrPath | None,
    options: dict[str, Any],
) -> SweepReport:
    """Does the work of :func:`sweep`, on a source that was read as ``reading`` says."""
    plan, files = _check_files(grid, output, save_model, [*options.values()])
    check_targets(None, save_model, data.graph.ids)
    how, seeds = take(options, SweepOptions), take(options, Seeds)
    options["seed"] = seed = check_int("seed", how.seed, 0)
    task, state = check_choice("task", how.task, TASKS), State(files and files.state)
    job = TASKS[task](data, how, plan is None)
    cells = Cells(for_scoring(data, job.held_out, None), options, seeds, keep=plan is None)
    tried = Validation(cells, job, how.metric, state)
    if plan is None:
        best = search(tried, reading.directed)
        rule = f"The winner is the simplest within noise ({noise(tried):.2g}) of the best"
    else:
        tried.score(plan.cells)
        best, rule = tried.leader(), "The winner is the best"
    test = job.score(scored(cells.vectors(best)), "test")
    winning = options | best | {"device": devices_of(options | best)[0]}
    notes = [
        f"{rule} by validation {tried.metric}: {name_of(best)}. The row test is its test score; "
        "the other rows are validation scores.",
        f"To reproduce it, give embed the same graph and: {flags_of(_changed(winning, reading))}",
        *job.notes,
        *test.notes,
    ]
    settings = {"task": task, "metric": tried.metric, **job.settings, "grid": plan and plan.values}
    settings |= {"seed": seed, "seeds": seeds.seeds}
    rows = [*tried.rows(), Row("test", test.rows[0].runs)]
    report = SweepReport("Sweep", rows, settings, notes, {}, test.metadata, best)
    if output is not None and files is not None:
        report.save(output)
        _draw(plan, tried, files)
    if save_model is not None:
        cells.forget()
        source, winning = viewed(
            for_scoring(data, data.labels if task == "nodes" else None, None), winning
        )
        embed(source, save_model=save_model, **winning)
    return report


def _check_files(
    grid: Any, output: StrPath | None, model: StrPath | None, inputs: list[Any]
) -> tuple[Grid | None, Files | None]:
    plan, files = None if grid is None else Grid(grid), None
    inputs += [value for values in plan.values.values() for value in values] if plan else []
    check_targets(None, model)
    if output is not None:
        check_report_path(output)
        files = files_beside(output)
    check_outputs(output, model, *files or (), inputs=inputs)
    return plan, files


def _changed(options: dict[str, Any], reading: ReadOptions) -> dict[str, Any]:
    """Returns the options of ``embed`` that do not have their default values."""
    defaults = {item.name: item.default for kind in EMBEDDING for item in fields(kind)}
    options = vars(reading) | options
    return {name: value for name, value in options.items() if str(value) != str(defaults[name])}


def _draw(plan: Grid | None, tried: Validation, files: Files) -> None:
    from pyg_deepwalk.plots import heatmap

    def table(metric: str) -> pd.DataFrame:
        numbers = [scale_of(metric) * row.mean[metric] for row in tried.rows()]
        if plan is not None:
            return plan.table(numbers)
        places = [tuple(map(name_of, halves(cell))) for cell in tried.cells.values()]
        names = ["training", "post-processing"]
        series = pd.Series(numbers, pd.MultiIndex.from_tuples(places, names=names))
        return series.unstack("training", sort=False)

    metric = tried.metric
    heatmap(table(metric), files.score, title="Validation score", label=heading(metric))
    heatmap(table("embed_seconds"), files.seconds, title="Training time", label="Seconds")

"""Trains each cell of a grid, chooses on validation data, and tests the winner alone."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from pyg_deepwalk import __version__
from pyg_deepwalk.core.errors import InputError, check_choice, check_int
from pyg_deepwalk.core.options import takes_options
from pyg_deepwalk.core.types import GraphSource, LabelSource, StrPath
from pyg_deepwalk.embedder.job import Embedder
from pyg_deepwalk.embedder.options import EMBEDDING, Seeds
from pyg_deepwalk.embedder.sweeps.files import Files, State, files_beside, key_of
from pyg_deepwalk.embedder.sweeps.grid import Grid, name_of
from pyg_deepwalk.embedder.sweeps.options import SweepOptions
from pyg_deepwalk.embedder.sweeps.tasks import LOWER_IS_BETTER, TASKS, Task
from pyg_deepwalk.embedder.trainers import for_scoring, scored, take, train_seeds
from pyg_deepwalk.embedder.workers import count_workers, devices_of
from pyg_deepwalk.evaluation.inputs import Trainings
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
        best: The winner's values from the grid.
    """

    best: dict[str, Any] = field(default_factory=dict)


@takes_options(SweepOptions, Seeds, *EMBEDDING)
def sweep(
    source: GraphSource,
    grid: Mapping[str, Iterable[Any]],
    *,
    labels: LabelSource | None = None,
    output: StrPath | None = None,
    **options: Any,
) -> SweepReport:
    """Finds the best combination of training options. All are checked before the first trains.

    Args:
        source: A graph, as for :func:`~pyg_deepwalk.embed`.
        grid: The values to try for any of its training options, such as ``{"epochs": [1, 2]}``.
        labels: ``Labels``, or what ``read_labels`` takes. By default, the source's own.
        output: The report's file. Beside it go the heatmaps of score and time, and the record of
            finished cells, from which a later call goes on.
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
    how, seeds, reading = (take(options, kind) for kind in (SweepOptions, Seeds, ReadOptions))
    plan, seed = Grid(grid), check_int("seed", how.seed, 0)
    task = check_choice("task", how.task, TASKS)
    values = [*options.values(), *(value for cell in plan.cells for value in cell.values())]
    files = None
    if output is not None:
        check_report_path(output)
        files = files_beside(output)
        check_outputs(output, *files, inputs=[source, labels, *values])
    state = State(files and files.state)
    data = load_source(source, reading, labels)
    job = TASKS[task](data, how.scorer, how.repeats, seed)
    metric = check_choice("metric", how.metric or job.metrics[0], job.metrics)
    cells = {name_of(cell): {**options, "seed": seed, **cell} for cell in plan.cells}
    keys = _keys(data, job, cells, seed, seeds.seeds)
    rows, winner, trainings = _validate(data, job, cells, keys, state, metric, seeds)
    test = job.score(scored(trainings), "test")
    best = plan.cells[rows.index(winner)]
    notes = [
        f"The winner by validation {metric} is {winner.name}. The row test is its test score; "
        "the other rows are validation scores.",
        *job.notes,
        *test.notes,
    ]
    settings = {"task": task, "metric": metric, **job.settings, "grid": plan.values, "seed": seed}
    settings |= {"seeds": seeds.seeds}
    test_row = Row("test", test.rows[0].runs)
    report = SweepReport("Sweep", [*rows, test_row], settings, notes, {}, test.metadata, best)
    if output is not None and files is not None:
        report.save(output)
        _draw(plan, rows, metric, files)
    return report


def _keys(
    data: Source, job: Task, cells: dict[str, dict[str, Any]], seed: int, seeds: int
) -> dict[str, str]:
    """Checks each cell, and returns the key of all that its scores depend on."""
    edges = job.graph.fingerprint, job.graph.rowptr, job.graph.col, job.graph.weight
    shared = key_of(__version__, *edges, job.truth, job.settings, seed, seeds)
    keys = {}
    for name, options in cells.items():
        try:
            source = for_scoring(data, job.held_out, options.get("features"))
            options = options | {"device": devices_of(options)[0]}
            model = Embedder.of(source, **options)
            features = model.features and model.features.values
            keys[name] = key_of(shared, options, model.metadata(), features)
        except InputError as error:
            raise InputError(f"In the cell {name}: {error}") from error
    return keys


def _validate(
    data: Source,
    job: Task,
    cells: dict[str, dict[str, Any]],
    keys: dict[str, str],
    state: State,
    metric: str,
    how: Seeds,
) -> tuple[list[Row], Row, Trainings]:
    """Returns each cell's row, the first of the best rows, and its vectors."""
    if done := sum(key in state.cells for key in keys.values()):
        logger.info("%d of %d cells are done already, in %s.", done, len(cells), state.path)
    source = for_scoring(data, job.held_out, None)  # Each cell's features are checked already.
    workers = min(count_workers(job.graph, options, how) for options in cells.values())

    def train(names: list[str]) -> dict[str, Trainings]:
        chosen = [cells[name] for name in names]
        return dict(zip(names, train_seeds(source, chosen, how.seeds, workers), strict=True))

    def rows() -> list[Row]:
        return [Row(name, state.cells[key]) for name, key in keys.items() if key in state.cells]

    def winner() -> Row:
        return (min if metric in LOWER_IS_BETTER else max)(rows(), key=lambda row: row.mean[metric])

    # Only as many cells as occupy the workers train at once, so few vectors wait to be scored.
    waiting, size = (
        [name for name in cells if keys[name] not in state.cells],
        -(-workers // how.seeds),
    )
    kept: dict[str, Trainings] = {}
    for start in range(0, len(waiting), size):
        kept |= train(group := waiting[start : start + size])
        for name in group:
            runs, seconds = (
                job.score(scored(kept[name]), "validation").rows[0].runs,
                kept[name].seconds,
            )
            state.add(keys[name], runs | {"embed_seconds": list(seconds)})
            place, score = f"{len(rows())}/{len(cells)} {name}", fmean(runs[metric])
            logger.info("%s: %s %.4f, trained in %.1f s", place, metric, score, fmean(seconds))
        best = winner().name
        kept = {best: kept[best]} if best in kept else {}
    # If an earlier run trained the winner, its seeds give the same vectors again.
    best = winner().name
    return rows(), winner(), (kept or train([best]))[best]


def _draw(plan: Grid, rows: list[Row], metric: str, files: Files) -> None:
    from pyg_deepwalk.plots import heatmap

    scores = plan.table([scale_of(metric) * row.mean[metric] for row in rows])
    heatmap(scores, files.score, title="Validation score", label=heading(metric))
    seconds = plan.table([row.mean["embed_seconds"] for row in rows])
    heatmap(seconds, files.seconds, title="Training time", label="Seconds")

"""The built-in search: the cells that a sweep with no grid tries, and how it chooses among them."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from pyg_deepwalk.core.errors import InputError, check_int
from pyg_deepwalk.core.options import takes_options
from pyg_deepwalk.core.types import GraphSource, LabelSource
from pyg_deepwalk.embedder.options import EMBEDDING, Seeds, split_embedding
from pyg_deepwalk.embedder.recipes import with_recipe
from pyg_deepwalk.embedder.sweeps.cells import AFTER_TRAINING, Cell, Cells, Validation
from pyg_deepwalk.embedder.sweeps.files import State
from pyg_deepwalk.embedder.sweeps.grid import name_of
from pyg_deepwalk.embedder.sweeps.options import SweepOptions
from pyg_deepwalk.embedder.sweeps.tasks import node_task
from pyg_deepwalk.embedder.trainers import for_scoring, take
from pyg_deepwalk.evaluation.inputs import Trainings
from pyg_deepwalk.evaluation.layout import lower_is_better
from pyg_deepwalk.evaluation.nodes.comparison import PerSplit
from pyg_deepwalk.evaluation.nodes.splits import NodeSplit
from pyg_deepwalk.nn.settings import Settings
from pyg_deepwalk.readers.convert import as_source
from pyg_deepwalk.readers.options import ReadOptions
from pyg_deepwalk.readers.source import Source, load_source

# These were chosen on validation nodes.
_ENHANCED: Cell = {"recipe": "enhanced"}
#: For labels that neighbours share.
_SMOOTH: list[Cell] = [
    {"smooth": 5, "degree_power": 0.5, "whiten_power": 0.5},
    {"smooth": 8, "whiten_power": 0.5},
    {"smooth": 7, "self_weight": 0.08, "whiten": True, "norm": 1.5},
]
#: For labels that depend on which nodes are the neighbours.
_ONE_HOP: Cell = {"smooth": 1, "self_weight": 0, "degree_power": 0.5, "whiten": True}
_SHALLOW: list[Cell] = [
    _ONE_HOP | {"smooth": [1, 6], "whiten_power": 0.5},
    _ONE_HOP | {"smooth": [1, 4], "degree_weight": 0.2},
]
#: A fourth root is close to a logarithm for weights from 1 to 10,000.
_DAMPED: Cell = {"weight_power": 0.25}
#: A table of more numbers than this gets two epochs in the long training, in place of three.
_SMALL_TABLE = 2_000_000
#: Cells are scored on the same nodes and mostly fail on the same ones, so a difference between two
#: of them has about this share of the standard error of one score.
_PAIRED = 0.5


def search(tried: Validation, directed: bool | None) -> Cell:
    """Tries the built-in cells, and returns the winner. ``directed`` is the user's option."""
    fixed, source = tried.maker.options, tried.maker.source
    # The model's own scores do not depend on post-processing.
    final = tried.job.settings["scorer"] not in ("link", "blend") and "recipe" not in fixed
    taken = {name for name, value in with_recipe(fixed).items() if value is not None}
    if source.sequences is not None or "walks_per_node" in taken:
        taken.add("epochs")
    dim = check_int("embedding_dim", fixed.get("embedding_dim", Settings.embedding_dim))

    def score(training: Cell, steps: list[Cell]) -> None:
        cells = [training | each for each in (steps if final else [{}])]
        cells = [{name: cell[name] for name in cell if name not in taken} for cell in cells]
        tried.score([cell for cell in cells if not cell or _fits(fixed | cell)])

    def leading(training: Cell) -> Cell:
        cells = (cell for cell in tried.cells.values() if halves(cell)[0] == training)
        return halves(max(cells, key=tried.merit))[1]

    forms: list[Cell] = [{}]
    if source.sequences is None:
        if directed is None and "metapath" not in taken and not source.graph.is_undirected:
            forms.append({"directed": False})
        if (weight := source.graph.weight) is not None and _skewed(weight):
            forms += [form | _DAMPED for form in forms]
    for form in forms:
        score(form, [{}, _ENHANCED])
    form = halves(_simplest(tried))[0]
    epochs = 3 if source.graph.num_nodes * dim <= _SMALL_TABLE else 2
    score(form, [_ONE_HOP])
    shallow = leading(form).get("smooth") == 1
    score(form, _SHALLOW if shallow else _SMOOTH)
    steps, short, long = leading(form), {"window_size": 2}, {"window_size": 10, "epochs": epochs}
    # Training takes most of the time. Labels that favour few hops tend to favour a short window.
    for training in (short, long) if shallow else (long, short):
        score(form | training, [steps])
        if final and "window_size" in _simplest(tried):
            break
    return _simplest(tried)


def halves(cell: Cell) -> tuple[Cell, Cell]:
    """Returns a cell's options for training, and those for post-processing."""
    after = {name: value for name, value in cell.items() if name in AFTER_TRAINING}
    return {name: value for name, value in cell.items() if name not in after}, after


@takes_options(Seeds, *EMBEDDING)
def searched(
    source: GraphSource, labels: LabelSource | None = None, *, seed: int = 0, **options: Any
) -> PerSplit:
    """Returns the built-in search as a row for ``compare``, which runs it on each split.

    Args:
        source: The graph that ``compare`` gets.
        labels: The labels that it gets. By default, the source's own.
        seed: The seed of the validation splits and of the first training.
        **options: ``scorer``, and the options of ``Seeds`` and ``embed`` that stay fixed.
    """
    reading = take(options, ReadOptions)
    data = as_source(load_source(source, reading), labels)
    return per_split(data, reading.directed, options | {"seed": seed})


def per_split(data: Source, directed: bool | None, options: dict[str, Any]) -> PerSplit:
    """Does the work of :func:`searched`. All splits share the trainings."""
    if data.labels is None:
        raise InputError("There are no labels. Give labels, or a graph that has its own.")
    how, seeds = take(options, SweepOptions), take(options, Seeds)
    options["seed"] = how.seed
    maker = Cells(for_scoring(data, data.labels, None), options, seeds, keep=True)
    winners: dict[str, Trainings] = {}

    def choose(split: NodeSplit) -> tuple[Trainings, str]:
        best = search_split(data, split, maker, how, directed)
        if (name := name_of(best)) not in winners:
            winners[name] = maker.vectors(best)
        return winners[name], name

    return PerSplit(choose)


def search_split(
    data: Source, split: NodeSplit, maker: Cells, how: SweepOptions, directed: bool | None
) -> Cell:
    """Returns the winner on one split of the labelled nodes, whose test labels it never reads."""
    parts = {"train": split.train, "test": split.test}
    # With part="validation", the given validation nodes are the ones to be scored.
    if split.validation is not None and not np.isin(split.validation, split.test).any():
        parts["validation"] = split.validation
    job = node_task(data, replace(how, split=parts), search=True)
    return search(Validation(maker, job, how.metric, State(None)), directed)


def noise(tried: Validation) -> float:
    """Returns the largest difference from the best score that is put down to chance."""
    best = tried.merit(tried.leader())
    # A score is treated as a proportion, though R² may be negative, and an error as a scale.
    variance = best**2 if lower_is_better(tried.metric) else max(best * (1 - best), 0)
    return _PAIRED * math.sqrt(variance / tried.job.size)


def _simplest(tried: Validation) -> Cell:
    """The one-standard-error rule: the best of the simplest cells that are about as good as any."""
    least = tried.merit(tried.leader()) - noise(tried)
    close = [cell for cell in tried.cells.values() if tried.merit(cell) >= least]
    return min(close, key=lambda cell: (_complexity(cell), -tried.merit(cell)))


def _complexity(cell: Cell) -> tuple[int, int]:
    """First each change to the graph or the training counts, and then anything but a recipe."""
    return len(halves(cell)[0]), len(cell) if cell in ({}, _ENHANCED) else 2


def _skewed(weight: np.ndarray) -> bool:
    return bool(weight.std(dtype=np.float64) > weight.mean(dtype=np.float64))


def _fits(options: dict[str, Any]) -> bool:
    """Whether the vectors have enough columns for a cell's post-processing."""
    settings, _, steps, _ = split_embedding(options)
    try:
        steps.check_dimension(settings.embedding_dim)
    except InputError:
        return False
    return True

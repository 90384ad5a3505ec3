"""The built-in search: what a sweep with no grid tries, and how it chooses."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.options import option_names, split_options, takes_options
from pyg_deepwalk.core.types import GraphSource, LabelSource
from pyg_deepwalk.embedder.options import EMBEDDING, Config
from pyg_deepwalk.embedder.recipes import RECIPES, link_options
from pyg_deepwalk.embeddings.options import Sharpening
from pyg_deepwalk.evaluation.inputs import Trainings
from pyg_deepwalk.evaluation.layout import lower_is_better
from pyg_deepwalk.evaluation.nodes.comparison import PerSplit
from pyg_deepwalk.evaluation.nodes.splits import NodeSplit
from pyg_deepwalk.experiments.options import Seeds, SweepOptions
from pyg_deepwalk.experiments.seeds import for_scoring
from pyg_deepwalk.experiments.sweeps.files import State
from pyg_deepwalk.experiments.sweeps.grid import Trial, name_of
from pyg_deepwalk.experiments.sweeps.tasks import node_task
from pyg_deepwalk.experiments.sweeps.trials import TrialCache, Validation
from pyg_deepwalk.links.sources import load_training_source
from pyg_deepwalk.readers.convert import as_source
from pyg_deepwalk.readers.options import ReadOptions

_AFTER_TRAINING = ("recipe", *option_names(Sharpening))
# These were chosen on validation nodes.
_ENHANCED: Trial = {"recipe": "enhanced"}
#: For labels that neighbours share.
_SMOOTH: list[Trial] = [
    {"smooth": 5, "degree_power": 0.5, "whiten_power": 0.5},
    {"smooth": 8, "whiten_power": 0.5},
    {"smooth": 7, "self_weight": 0.08, "whiten": True, "norm": 1.5},
]
#: For labels that depend on which nodes are the neighbours.
_ONE_HOP: Trial = {"smooth": 1, "self_weight": 0, "degree_power": 0.5, "whiten": True}
_SHALLOW: list[Trial] = [
    _ONE_HOP | {"smooth": [1, 6], "whiten_power": 0.5},
    _ONE_HOP | {"smooth": [1, 4], "degree_weight": 0.2},
]
#: A fourth root is close to a logarithm for weights from 1 to 10,000.
_DAMPED: Trial = {"weight_power": 0.25}
#: A table of more numbers than this gets two epochs in the long training, in place of three.
_SMALL_TABLE = 2_000_000
#: Trials are scored on the same nodes and mostly fail on the same ones, so a difference between two
#: of them has about this share of the standard error of one score.
_PAIRED = 0.5


def search(tried: Validation) -> Trial:
    """Tries the built-in trials, and returns the winner."""
    fixed, source = tried.cache.config, tried.cache.source
    # The model's own scores do not depend on post-processing.
    final = tried.task.settings["scorer"] not in ("link", "blend") and "recipe" not in fixed.given
    taken = {name for name, value in fixed.given.items() if value is not None}
    taken |= set(RECIPES[fixed.recipe])
    if source.sequences is not None or "walks_per_node" in taken:
        taken.add("epochs")
    dim = fixed.settings.embedding_dim

    def score(training: Trial, steps: list[Trial]) -> None:
        trials = [training | each for each in (steps if final else [{}])]
        trials = [{name: trial[name] for name in trial if name not in taken} for trial in trials]
        tried.score([trial for trial in trials if not trial or _fits(fixed, trial)])

    def leading(training: Trial) -> Trial:
        trials = (t for t in tried.trials.values() if split_training_options(t)[0] == training)
        return split_training_options(max(trials, key=tried.merit))[1]

    forms: list[Trial] = [{}]
    if source.sequences is None:
        free = source.options.directed is None and "metapath" not in taken
        if free and not source.graph.is_undirected:
            forms.append({"directed": False})
        if (weight := source.graph.weight) is not None and _skewed(weight):
            forms += [form | _DAMPED for form in forms]
    for form in forms:
        score(form, [{}, _ENHANCED])
    form = split_training_options(_simplest(tried))[0]
    epochs = 3 if source.graph.num_nodes * dim <= _SMALL_TABLE else 2
    if tried.task.settings["scorer"] in ("link", "blend"):
        graph = source.graph
        walks = link_options(graph.num_edges / graph.num_nodes).get("walks_per_node", 0)
        for window, least in (2, 20), (1, 40):
            training = {"window_size": window, "walks_per_node": max(least, walks // window)}
            score(form | training, [{}])
        best = tried.leader()
        tested = best.get("walks_per_node")
        longer = {"walks_per_node": 2 * tested} if isinstance(tested, int) else {}
        for change in {"embedding_dim": dim // 2}, longer or {"window_size": 10, "epochs": epochs}:
            score(best | change, [{}])
        return _simplest(tried)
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


def split_training_options(trial: Trial) -> tuple[Trial, Trial]:
    """Returns a trial's options for training, and those for post-processing."""
    after = {name: value for name, value in trial.items() if name in _AFTER_TRAINING}
    return {name: value for name, value in trial.items() if name not in after}, after


@takes_options(Seeds, *EMBEDDING)
def searched(
    source: GraphSource, labels: LabelSource | None = None, *, seed: int = 0, **options: Any
) -> PerSplit:
    """Returns the built-in search as a row for ``compare``, which runs it on each split.

    All splits share the trainings.

    Args:
        source: The graph that ``compare`` gets.
        labels: The labels that it gets. By default, the source's own.
        seed: The seed of the validation splits and of the first training.
        **options: ``scorer``, and the options of ``Seeds`` and ``embed`` that stay fixed.
    """
    kinds = SweepOptions, Seeds, Config, ReadOptions
    how, seeds, config, read = split_options(options | {"seed": seed}, *kinds)
    data = as_source(load_training_source(source, read), labels)
    if data.labels is None:
        raise InputError("There are no labels. Give labels, or a graph that has its own.")
    cache = TrialCache(for_scoring(data, data.labels), config, seeds, keep=True)
    winners: dict[str, Trainings] = {}

    def choose(split: NodeSplit) -> tuple[Trainings, str]:
        best = search_split(split, cache, how)
        if (name := name_of(best)) not in winners:
            winners[name] = cache.vectors(best)
        return winners[name], name

    return PerSplit(choose)


def search_split(split: NodeSplit, cache: TrialCache, how: SweepOptions) -> Trial:
    """Returns the winner on one split of the labelled nodes, whose test labels it never reads."""
    parts = {"train": split.train, "test": split.test}
    # With part="validation", the given validation nodes are the ones to be scored.
    if split.validation is not None and not np.isin(split.validation, split.test).any():
        parts["validation"] = split.validation
    task = node_task(cache.source, replace(how, split=parts), search=True)
    return search(Validation(cache, task, how.metric, State(None)))


def noise(tried: Validation) -> float:
    """Returns the largest difference from the best score that is put down to chance."""
    best = tried.merit(tried.leader())
    # A score is treated as a proportion, though R² may be negative, and an error as a scale.
    variance = best**2 if lower_is_better(tried.metric) else max(best * (1 - best), 0)
    return _PAIRED * math.sqrt(variance / tried.task.size)


def _simplest(tried: Validation) -> Trial:
    """The one-standard-error rule: the best of the simplest trials that are nearly the best."""
    least = tried.merit(tried.leader()) - noise(tried)
    close = [trial for trial in tried.trials.values() if tried.merit(trial) >= least]
    return min(close, key=lambda trial: (_complexity(trial), -tried.merit(trial)))


def _complexity(trial: Trial) -> tuple[int, int]:
    """First each change to the graph or the training counts, and then anything but a recipe."""
    return len(split_training_options(trial)[0]), len(trial) if trial in ({}, _ENHANCED) else 2


def _skewed(weight: np.ndarray) -> bool:
    return bool(weight.std(dtype=np.float64) > weight.mean(dtype=np.float64))


def _fits(fixed: Config, trial: Trial) -> bool:
    """Whether the vectors have enough columns for a trial's post-processing."""
    steps = fixed.with_options(**split_training_options(trial)[1]).sharpening
    try:
        steps.check_dimension(fixed.settings.embedding_dim)
    except InputError:
        return False
    return True

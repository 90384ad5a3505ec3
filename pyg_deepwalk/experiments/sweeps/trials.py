"""Trains and scores trials. A trial is some options, added to those that all trials share."""

import logging
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from time import perf_counter

from pyg_deepwalk import __version__
from pyg_deepwalk.core.errors import InputError, check_choice
from pyg_deepwalk.core.memory import available_bytes
from pyg_deepwalk.embedder.job import Embedder
from pyg_deepwalk.embedder.options import Config
from pyg_deepwalk.embeddings.features import fit_features
from pyg_deepwalk.embeddings.neighbours import both_ways
from pyg_deepwalk.evaluation.inputs import Trainings
from pyg_deepwalk.evaluation.layout import lower_is_better
from pyg_deepwalk.evaluation.rows import Row
from pyg_deepwalk.evaluation.threads import allowed_threads
from pyg_deepwalk.experiments.options import Seeds
from pyg_deepwalk.experiments.runner import count_workers, devices_of, train_all
from pyg_deepwalk.experiments.seeds import for_scoring
from pyg_deepwalk.experiments.sweeps.files import State, key_of
from pyg_deepwalk.experiments.sweeps.grid import Trial, name_of
from pyg_deepwalk.experiments.sweeps.tasks import Task
from pyg_deepwalk.readers.source import Source

logger = logging.getLogger(__name__)
# Trainings are kept for later only while this many times their size is free.
_HEADROOM = 8
# Each trial that is being scored holds its own final vectors.
_MOST_AT_ONCE = 3


def apply_trial(trial: Trial, source: Source, config: Config) -> tuple[Source, Config]:
    """Returns what a trial trains on, and how. Of the options for reading it may set direction."""
    if trial.get("directed") is False:
        schema = replace(source.schema, directed=False)
        read = replace(source.options, directed=False)
        source = replace(source, graph=both_ways(source.graph), schema=schema, options=read)
    return source, _config_of(trial, config)


class TrialCache:
    """Makes the vectors of trials. Those that differ only in post-processing share one training.

    Args:
        source: What to train on.
        config: The options that all trials share, with the first seed.
        seeds: How often each trial is trained.
        keep: Whether to keep every training while there is room, because it may be needed again.
    """

    def __init__(self, source: Source, config: Config, seeds: Seeds, keep: bool) -> None:
        self.source, self.config, self.seeds, self.keep = source, config, seeds, keep
        self._trained: dict[Hashable, list[tuple[Embedder, float]]] = {}

    def train(self, trials: Sequence[Trial]) -> Iterator[list[Trial]]:
        """Trains only as many trials as occupy the workers, and yields them, until all are done."""
        groups: dict[Hashable, list[Trial]] = {}
        for trial in trials:
            groups.setdefault(self._key(trial), []).append(trial)
        yield from (group for key, group in groups.items() if key in self._trained)
        waiting, seeds = [key for key in groups if key not in self._trained], self.seeds.seeds
        configs = [_config_of(trial, self.config) for trial in trials]
        workers = min((count_workers(self.source.graph, c, self.seeds) for c in configs), default=1)
        size = -(-workers // seeds)
        for keys in (waiting[start : start + size] for start in range(0, len(waiting), size)):
            plain = [groups[key][0] | {"features": None, "feature_columns": None} for key in keys]
            jobs = [apply_trial(trial, self.source, self.config) for trial in plain]
            trained = train_all(jobs, seeds, workers, _on_cpu)
            self._trained |= {k: trained[i * seeds : (i + 1) * seeds] for i, k in enumerate(keys)}
            del trained  # Or forget could not free it.
            yield [trial for key in keys for trial in groups[key]]

    def vectors(self, trial: Trial) -> Trainings:
        """Returns a trial's final vectors. If its training was dropped, the seeds give it again."""
        list(self.train([trial]))
        config, vectors, seconds = _config_of(trial, self.config), [], []
        features = fit_features(config.training.features, self.source, config.sharpening)
        for model, spent in self._trained[self._key(trial)]:
            start, final = perf_counter(), replace(model, sharpening=config.sharpening)
            vectors.append(replace(final, features=features).with_tables())
            seconds.append(spent + perf_counter() - start)
        return Trainings(vectors, seconds)

    def forget(self, but: Trial | None = None) -> None:
        """Drops all trainings. ``but`` spares one trial's, and all if they are kept and fit."""
        models = (each.model for trained in self._trained.values() for each, _ in trained)
        held = sum(2 * model.tables.inputs.nbytes for model in models)
        if but is None or not self.keep or _HEADROOM * held > available_bytes():
            wanted = None if but is None else self._key(but)
            self._trained = {key: each for key, each in self._trained.items() if key == wanted}

    def _key(self, trial: Trial) -> Hashable:
        """Returns all that a trial's training depends on. Its ``init`` outlives the cache."""
        config = _config_of(trial, self.config).for_graph(self.source.graph, self.source.schema)
        how = config.training.epochs, id(config.training.init), str(config.training.device)
        return config.settings, *how, trial.get("directed")


class Validation:
    """The trials that have been tried on one task, and their validation scores."""

    def __init__(self, cache: TrialCache, task: Task, metric: str | None, state: State) -> None:
        self.cache, self.task, self.state = cache, task, state
        self.metric = check_choice("metric", metric or task.metrics[0], task.metrics)
        self.trials: dict[str, Trial] = {}
        self._keys: dict[str, str] = {}
        graph, seeds = cache.source.graph, (cache.config.settings.seed, cache.seeds.seeds)
        edges = graph.fingerprint, graph.rowptr, graph.col, graph.weight
        self._shared = key_of(__version__, *edges, task.truth, task.settings, *seeds)

    def score(self, trials: Sequence[Trial], total: int | None = None) -> None:
        """Checks these trials, and then scores those that the state does not hold.

        Args:
            trials: Those that were tried before are skipped.
            total: The number of trials in the whole sweep, if that is known, for the log.
        """
        new = {name_of(trial): trial for trial in trials if name_of(trial) not in self.trials}
        self._keys |= {name: self._key(trial) for name, trial in new.items()}
        self.trials |= new
        waiting = [trial for name, trial in new.items() if self._keys[name] not in self.state.runs]
        if done := len(new) - len(waiting):
            logger.info("%d of %d trials are done already, in %s.", done, len(new), self.state.path)
        alone = not self.task.one_fit or self.cache.seeds.seeds > 1
        size = 1 if alone else min(allowed_threads(), _MOST_AT_ONCE)
        for group in self.cache.train(waiting):
            for start in range(0, len(group), size):
                self._record(group[start : start + size], total)
            self.cache.forget(but=self.leader())

    def rows(self) -> list[Row]:
        """Returns the row of each trial that has been scored."""
        done = self.state.runs
        return [Row(name, done[key]) for name, key in self._keys.items() if key in done]

    def merit(self, trial: Trial) -> float:
        """Returns a trial's mean score, with the sign that makes more better."""
        score = fmean(self.state.runs[self._keys[name_of(trial)]][self.metric])
        return -score if lower_is_better(self.metric) else score

    def leader(self) -> Trial:
        """Returns the first of the best trials so far."""
        return max((self.trials[row.name] for row in self.rows()), key=self.merit)

    def _record(self, trials: Sequence[Trial], total: int | None) -> None:
        """Scores one trial, or side by side several that have one run each."""
        made = [self.cache.vectors(trial) for trial in trials]
        together = Trainings([z for each in made for z in each.vectors])
        every = self.task.score(together, "validation").rows[0].runs
        for i, (name, trainings) in enumerate(zip(map(name_of, trials), made, strict=True)):
            runs = {metric: values[i :: len(trials)] for metric, values in every.items()}
            self.state.add(self._keys[name], runs | {"embed_seconds": list(trainings.seconds)})
            place = f"{len(self.rows())}{f'/{total}' if total else '.'} {name}"
            score, seconds = fmean(runs[self.metric]), fmean(trainings.seconds)
            logger.info("%s: %s %.4f, trained in %.1f s", place, self.metric, score, seconds)

    def _key(self, trial: Trial) -> str:
        """Checks a trial, and returns the key of all that its scores depend on."""
        try:
            source, config = apply_trial(trial, self.cache.source, self.cache.config)
            for_scoring(self.cache.source, self.task.held_out, *config.inputs)
            model = Embedder.build(source, config.with_options(device="cpu"))
            config = config.with_options(device=devices_of(config)[0])
        except InputError as error:
            if not trial:
                raise
            raise InputError(f"With {name_of(trial)}: {error}") from error
        given, features = dict(config.given), model.features and model.features.values
        return key_of(self._shared, given, trial.get("directed"), model.metadata(), features)


def _config_of(trial: Trial, shared: Config) -> Config:
    return shared.with_options(**{name: trial[name] for name in trial if name != "directed"})


def _on_cpu(trained: Embedder) -> Embedder:
    trained.model.cpu()
    return trained

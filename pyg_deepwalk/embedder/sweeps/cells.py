"""Trains and scores cells. A cell is a set of options, added to those that all cells share."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from statistics import fmean
from time import perf_counter
from typing import Any, TypeAlias

import torch

from pyg_deepwalk import __version__
from pyg_deepwalk.core.errors import InputError, check_choice
from pyg_deepwalk.core.memory import available_bytes
from pyg_deepwalk.embedder.job import Embedder
from pyg_deepwalk.embedder.options import Seeds
from pyg_deepwalk.embedder.recipes import with_recipe
from pyg_deepwalk.embedder.sweeps.files import State, key_of
from pyg_deepwalk.embedder.sweeps.grid import name_of
from pyg_deepwalk.embedder.sweeps.tasks import Task
from pyg_deepwalk.embedder.trainers import for_scoring, scored, train_seeds
from pyg_deepwalk.embedder.workers import count_workers, devices_of
from pyg_deepwalk.embeddings.neighbours import both_ways
from pyg_deepwalk.embeddings.options import Sharpening
from pyg_deepwalk.evaluation.inputs import Trainings
from pyg_deepwalk.evaluation.layout import lower_is_better
from pyg_deepwalk.evaluation.rows import Row
from pyg_deepwalk.evaluation.threads import allowed_threads
from pyg_deepwalk.links.tables import WithTables
from pyg_deepwalk.readers.source import Source

logger = logging.getLogger(__name__)

Cell: TypeAlias = dict[str, Any]
#: The options that only act after training.
AFTER_TRAINING = {"recipe", "features", *(item.name for item in fields(Sharpening))}
# Trainings are kept for later only while this many times their size is free.
_HEADROOM = 8
# Each cell that is being scored holds its own final vectors.
_MOST_AT_ONCE = 3


def viewed(source: Source, options: dict[str, Any]) -> tuple[Source, dict[str, Any]]:
    """Applies ``directed=False`` to a loaded source, and returns the other options."""
    options = dict(options)
    if options.pop("directed", None) is False:
        reading = replace(source.reading, directed=False)
        source = replace(source, graph=both_ways(source.graph), reading=reading)
    return source, options


class Cells:
    """Makes the vectors of cells. Those that differ only in post-processing share one training.

    Args:
        source: What to train on.
        options: The options of ``embed`` that all cells share, with the first seed.
        seeds: How often each cell is trained.
        keep: Whether to keep every training while there is room, because it may be needed again.
    """

    def __init__(self, source: Source, options: dict[str, Any], seeds: Seeds, keep: bool) -> None:
        self.source, self.options, self.seeds, self.keep = source, options, seeds, keep
        self._trained: dict[str, Trainings] = {}

    def untrained(self, cell: Cell) -> Embedder:
        """Checks a cell, and returns its model."""
        source, options = viewed(self.source, self.options | cell)
        devices_of(options)
        return Embedder.of(source, **options | {"device": "cpu"})

    def each(self, cells: Sequence[Cell]) -> Iterator[list[Cell]]:
        """Trains only as many cells as occupy the workers, and yields them, until all are done."""
        groups: dict[str, list[Cell]] = {}
        for cell in cells:
            groups.setdefault(self._key(cell), []).append(cell)
        graph, seeds, waiting = self.source.graph, self.seeds, []
        workers = min(
            (count_workers(graph, self._training(c, False), seeds) for c in cells), default=1
        )
        for key in groups:
            if key in self._trained:
                yield groups[key]
            else:
                waiting.append(key)
        size = -(-workers // seeds.seeds)
        for start in range(0, len(waiting), size):
            batch: dict[Any, dict[str, Cell]] = {}
            for key in waiting[start : start + size]:
                options = self._training(groups[key][0])
                batch.setdefault(options.get("directed"), {})[key] = options
            for jobs in batch.values():
                sources, plain = zip(
                    *(viewed(self.source, job) for job in jobs.values()), strict=True
                )
                trained = train_seeds(sources[0], plain, seeds.seeds, workers)
                self._trained |= zip(jobs, trained, strict=True)
            yield [cell for key in waiting[start : start + size] for cell in groups[key]]

    def vectors(self, cell: Cell) -> Trainings:
        """Returns a cell's final vectors. If its training was dropped, the seeds give it again."""
        list(self.each([cell]))
        trained, model = self._trained[self._key(cell)], self.untrained(cell)
        if not model.steps:
            return trained
        vectors, seconds = [], []
        for plain, spent in zip(trained.vectors, trained.seconds, strict=True):
            start = perf_counter()
            model.model.embedding.weight.detach().copy_(torch.from_numpy(plain.vectors))
            about = model.metadata() | {
                name: plain.metadata[name] for name in ("settings", "epochs")
            }
            vectors.append(WithTables(plain.ids, model.vectors(), about, plain.tables))
            seconds.append(spent + perf_counter() - start)
        return Trainings(vectors, seconds)

    def forget(self, but: Cell | None = None) -> None:
        """Drops all trainings. ``but`` spares one cell's, and all if they are kept and fit."""
        held = sum(2 * z.vectors.nbytes for each in self._trained.values() for z in each.vectors)
        if but is None or not self.keep or _HEADROOM * held > available_bytes():
            wanted = None if but is None else self._key(but)
            self._trained = {key: each for key, each in self._trained.items() if key == wanted}

    def _training(self, cell: Cell, alone: bool = True) -> dict[str, Any]:
        """Returns a cell's options that act on training, or unless ``alone`` all but direction."""
        options = with_recipe(self.options | cell)
        left_out = AFTER_TRAINING if alone else {"directed"}
        return {name: value for name, value in options.items() if name not in left_out}

    def _key(self, cell: Cell) -> str:
        return key_of(self._training(cell))


class Validation:
    """The cells that have been tried on one task, and their validation scores."""

    def __init__(self, maker: Cells, job: Task, metric: str | None, state: State) -> None:
        self.maker, self.job, self.state = maker, job, state
        self.metric = check_choice("metric", metric or job.metrics[0], job.metrics)
        self.cells: dict[str, Cell] = {}
        self._keys: dict[str, str] = {}
        edges = job.graph.fingerprint, job.graph.rowptr, job.graph.col, job.graph.weight
        seeds = maker.options["seed"], maker.seeds.seeds
        self._shared = key_of(__version__, *edges, job.truth, job.settings, *seeds)

    def score(self, cells: Sequence[Cell]) -> None:
        """Checks all these cells, and then scores those that the state does not hold."""
        new = {name_of(cell): cell for cell in cells if name_of(cell) not in self.cells}
        self._keys |= {name: self._key(cell) for name, cell in new.items()}
        self.cells |= new
        waiting = [cell for name, cell in new.items() if self._keys[name] not in self.state.cells]
        if done := len(new) - len(waiting):
            logger.info("%d of %d cells are done already, in %s.", done, len(new), self.state.path)
        alone = not self.job.one_fit or self.maker.seeds.seeds > 1
        size = 1 if alone else min(allowed_threads(), _MOST_AT_ONCE)
        for group in self.maker.each(waiting):
            for start in range(0, len(group), size):
                self._record(group[start : start + size])
            self.maker.forget(but=self.leader())

    def rows(self) -> list[Row]:
        """Returns the row of each cell that has been scored."""
        done = self.state.cells
        return [Row(name, done[key]) for name, key in self._keys.items() if key in done]

    def merit(self, cell: Cell) -> float:
        """Returns a cell's mean score, with the sign that makes more better."""
        score = fmean(self.state.cells[self._keys[name_of(cell)]][self.metric])
        return -score if lower_is_better(self.metric) else score

    def leader(self) -> Cell:
        """Returns the first of the best cells so far."""
        return max((self.cells[row.name] for row in self.rows()), key=self.merit)

    def _record(self, cells: Sequence[Cell]) -> None:
        """Scores one cell, or side by side several that have one run each."""
        made = [self.maker.vectors(cell) for cell in cells]
        together = Trainings([z for each in made for z in each.vectors])
        every = self.job.score(scored(together), "validation").rows[0].runs
        for i, (name, trainings) in enumerate(zip(map(name_of, cells), made, strict=True)):
            runs = {metric: values[i :: len(cells)] for metric, values in every.items()}
            self.state.add(self._keys[name], runs | {"embed_seconds": list(trainings.seconds)})
            place = f"{len(self.rows())}/{len(self.cells)} {name}"
            score, seconds = fmean(runs[self.metric]), fmean(trainings.seconds)
            logger.info("%s: %s %.4f, trained in %.1f s", place, self.metric, score, seconds)

    def _key(self, cell: Cell) -> str:
        """Checks a cell, and returns the key of all that its scores depend on."""
        options = self.maker.options | cell
        try:
            given = map(options.get, ("features", "init"))
            for_scoring(self.maker.source, self.job.held_out, *given)
            model = self.maker.untrained(cell)
            features = model.features and model.features.values
            options["device"] = devices_of(options)[0]
            return key_of(self._shared, options, model.metadata(), features)
        except InputError as error:
            if not cell:
                raise
            raise InputError(f"With {name_of(cell)}: {error}") from error

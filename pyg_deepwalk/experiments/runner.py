"""One training, and many side by side on CPU threads or on several GPUs."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from queue import SimpleQueue
from time import perf_counter

import torch
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from pyg_deepwalk.backends.cpu.threads import SharedThreads, num_threads
from pyg_deepwalk.backends.devices import check_device
from pyg_deepwalk.core.errors import InputError, check_int
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.memory import available_bytes, require_memory
from pyg_deepwalk.core.messages import count
from pyg_deepwalk.core.progress import progress
from pyg_deepwalk.embedder.job import Embedder
from pyg_deepwalk.embedder.options import Config
from pyg_deepwalk.experiments.options import Seeds
from pyg_deepwalk.nn.settings import MAX_SEED
from pyg_deepwalk.readers.source import Source


def train(source: Source, config: Config, show: bool = False) -> Embedder:
    """Returns a trained model. Every experiment trains through this function."""
    return Embedder.build(source, config).fit(progress=show)


def train_all[Result](
    jobs: Sequence[tuple[Source, Config]],
    seeds: int,
    workers: int,
    keep: Callable[[Embedder], Result],
    show: bool = True,
) -> list[tuple[Result, float]]:
    """Trains each job with ``seeds`` seeds, from its own seed on.

    The workers are threads. The kernels release the GIL, and a new process would spend longer on
    its imports than a small graph takes to train.

    Returns:
        For each training in order, what ``keep`` makes of its model, and the seconds that it took.
    """
    runs = []
    for source, config in jobs:
        first = check_int("seed", config.settings.seed, 0, MAX_SEED - seeds + 1)
        runs += [(source, config, seed) for seed in range(first, first + seeds)]
        load_kernels(source.graph, config)
    workers, alone = min(workers, len(runs)), len(runs) == 1
    idle: SimpleQueue[int] = SimpleQueue()
    for worker in range(workers):
        idle.put(worker)

    def timed(source: Source, config: Config, seed: int, worker: int = 0) -> tuple[Result, float]:
        devices, start = devices_of(config), perf_counter()
        config = config.with_options(seed=seed, device=devices[worker % len(devices)])
        return keep(train(source, config, show and alone)), perf_counter() - start

    def work(run: tuple[Source, Config, int]) -> tuple[Result, float]:
        worker = idle.get()
        try:
            with threads.share():
                return timed(*run, worker)
        finally:
            idle.put(worker)
            advance(1)

    if alone:
        return [timed(*runs[0])]
    shown = progress("Trainings", len(runs)) if show else nullcontext(lambda _: None)
    # The BLAS limit is global, so a worker that ended its own would lift that of the others.
    with threadpool_limits(1, "blas"), shown as advance, SharedThreads() as threads:
        return Parallel(workers, backend="threading", batch_size=1)(map(delayed(work), runs))


def load_kernels(graph: Graph, config: Config) -> None:
    """Trains on a single edge, so that loading the kernels is no part of a measured time."""
    pair = Graph.from_edge_index([[0, 1], [1, 0]], None if graph.weight is None else [1.0, 1.0])
    for device in map(check_device, devices_of(config)):
        names = ["p", "q", "walker"]
        if device.type == "cuda":  # The Triton step is compiled for each of these.
            names += ["embedding_dim", "walk_length", "window_size"]
        same = {name: getattr(config.settings, name) for name in names}
        Embedder.of(pair, seed=0, device=device, **same).fit()


def devices_of(config: Config) -> list[str | torch.device]:
    """Returns the devices that the option ``device`` lists, as in ``"cuda:0,cuda:1"``."""
    given = config.training.device
    given = [name.strip() for name in given.split(",")] if isinstance(given, str) else given
    devices = list(given) if isinstance(given, list | tuple) and given else [given]
    gpus = [device.index or 0 for device in map(check_device, devices) if device.type == "cuda"]
    if len(devices) > 1 and len(set(gpus)) < len(devices):
        raise InputError("Several devices must be different GPUs. For the CPU, set workers.")
    return devices


def count_workers(graph: Graph, config: Config, how: Seeds) -> int:
    """Returns how many trainings run at once, and refuses a number that the memory cannot hold."""
    features, sharpening = config.training.features, config.sharpening
    has_features = features is not None and features is not False
    columns = config.settings.embedding_dim + has_features * sharpening.feature_dim
    table = 4 * columns * graph.num_nodes
    # Two tables and the samplers, or the working copies of sharpening beside them.
    each = table * (6 if has_features or sharpening.smooth or sharpening.whiten else 2)
    each += 64 * graph.num_nodes + 24 * graph.num_edges
    # A result keeps both tables. Scoring may copy them, and a sweep keeps its best trial's.
    results = 4 * how.seeds * table
    devices, workers = devices_of(config), how.workers
    if check_device(devices[0]).type == "cuda":
        if (workers := workers or len(devices)) > len(devices):
            raise InputError("Each GPU takes one worker. List more in device, or drop workers.")
    elif workers is None:
        workers = max(1, min(num_threads(), how.seeds, (available_bytes() - results) // each))
    if how.seeds > 1 or workers > 1:
        what = f"Training {count(how.seeds, 'seed')} on {count(workers, 'worker')}"
        require_memory(results + workers * each, what, "Lower seeds, workers or embedding_dim.")
    return workers

"""Running independent trainings side by side, on CPU threads or on several GPUs."""

from collections.abc import Sequence
from contextlib import nullcontext
from queue import SimpleQueue
from time import perf_counter
from typing import Any

from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from pyg_deepwalk.backends.cpu.threads import SharedThreads, num_threads
from pyg_deepwalk.backends.devices import check_device
from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.memory import available_bytes, require_memory
from pyg_deepwalk.core.messages import count
from pyg_deepwalk.core.progress import progress
from pyg_deepwalk.embedder.job import Embedder
from pyg_deepwalk.embedder.options import Seeds, Training, split_embedding
from pyg_deepwalk.embeddings.vectors import Embeddings
from pyg_deepwalk.readers.source import Source


def devices_of(options: dict[str, Any]) -> list[Any]:
    """Returns the devices that the option ``device`` lists, as in ``"cuda:0,cuda:1"``."""
    given = options.get("device", Training.device)
    given = [name.strip() for name in given.split(",")] if isinstance(given, str) else given
    devices = list(given) if isinstance(given, list | tuple) and given else [given]
    gpus = [device.index or 0 for device in map(check_device, devices) if device.type == "cuda"]
    if len(devices) > 1 and len(set(gpus)) < len(devices):
        raise InputError("Several devices must be different GPUs. For the CPU, set workers.")
    return devices


def count_workers(graph: Graph, options: dict[str, Any], how: Seeds) -> int:
    """Returns how many trainings run at once, and refuses a number that the memory cannot hold."""
    settings, training, sharpening, _ = split_embedding(options)
    blended = training.features is not None and training.features is not False
    columns = settings.embedding_dim + blended * sharpening.feature_dim
    table = 4 * columns * graph.num_nodes
    # Two tables and the samplers, or the working copies of sharpening beside them.
    each = table * (6 if blended or sharpening.smooth or sharpening.whiten else 2)
    each += 64 * graph.num_nodes + 24 * graph.num_edges
    # A result keeps both tables. Scoring may copy them, and a sweep keeps its best cell's.
    results = 4 * how.seeds * table
    devices, workers = devices_of(options), how.workers
    if check_device(devices[0]).type == "cuda":
        if (workers := workers or len(devices)) > len(devices):
            raise InputError("Each GPU takes one worker. List more in device, or drop workers.")
    elif workers is None:
        workers = max(1, min(num_threads(), how.seeds, (available_bytes() - results) // each))
    if how.seeds > 1 or workers > 1:
        what = f"Training {count(how.seeds, 'seed')} on {count(workers, 'worker')}"
        require_memory(results + workers * each, what, "Lower seeds, workers or embedding_dim.")
    return workers


def train_all(
    source: Source, jobs: Sequence[dict[str, Any]], workers: int, show: bool
) -> list[tuple[Embeddings, float]]:
    """Returns the vectors and the seconds of each job, which holds the options of ``embed``.

    The workers are threads. The kernels release the GIL, and a new process would spend longer on
    its imports than a small graph takes to train.
    """

    def train(job: dict[str, Any], worker: int) -> tuple[Embeddings, float]:
        devices, start = devices_of(job), perf_counter()
        job = job | {"device": devices[worker % len(devices)]}
        return _embed(source, progress=show and len(jobs) == 1, **job), perf_counter() - start

    if len(jobs) == 1:
        return [train(jobs[0], 0)]
    workers = min(workers, len(jobs))
    idle: SimpleQueue[int] = SimpleQueue()
    for worker in range(workers):
        idle.put(worker)

    def work(job: dict[str, Any]) -> tuple[Embeddings, float]:
        worker = idle.get()
        try:
            with threads.share():
                return train(job, worker)
        finally:
            idle.put(worker)
            advance(1)

    shown = progress("Trainings", len(jobs)) if show else nullcontext(lambda _: None)
    # The BLAS limit is global, so a worker that ended its own would lift that of the others.
    with threadpool_limits(1, "blas"), shown as advance, SharedThreads() as threads:
        return Parallel(workers, backend="threading", batch_size=1)(map(delayed(work), jobs))


def _embed(source: Source, *, progress: bool, **options: Any) -> Embeddings:
    """As ``embed``, with the two tables that the model's own link score needs."""
    return Embedder.of(source, **options).fit(progress=progress).with_tables()

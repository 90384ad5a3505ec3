"""Runs independent fits side by side."""

import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import ThreadpoolController

from pyg_deepwalk.core.memory import cpu_limit
from pyg_deepwalk.core.progress import tracked

# Each running fit holds its own scaled copy of the vectors.
MAX_WORKERS = 8


def map_threads[Job, Result](
    function: Callable[[Job], Result], jobs: Iterable[Job], name: str = "Fitting"
) -> list[Result]:
    """Maps on as many threads as BLAS may use, and shows the progress under ``name``.

    Each job gets one BLAS thread, which is quicker for products this small and makes the scores
    the same at any thread count. An error or Ctrl-C drops the jobs that have not started.
    """
    pools, allowed, jobs = _pools(), allowed_threads(), list(jobs)

    def run(job: Job) -> Result:
        with pools.select(user_api="openmp").limit(limits=1):  # OpenMP's limit is per thread.
            return function(job)

    # scikit-learn edits the warning filters without a lock, so they are put back afterwards.
    with (
        pools.limit(limits=1),
        warnings.catch_warnings(),
        ThreadPoolExecutor(min(allowed, MAX_WORKERS)) as executor,
    ):
        try:
            return list(tracked(executor.map(run, jobs), name, len(jobs)))
        finally:
            executor.shutdown(cancel_futures=True)


def allowed_threads() -> int:
    """As many threads as BLAS and OpenMP may both use, within any CPU quota."""
    return min(min((pool["num_threads"] for pool in _pools().info()), default=1), cpu_limit())


def _pools() -> ThreadpoolController:
    # SciPy's Matrix Market reader registers a pool too, and reports 0 threads for "all".
    return ThreadpoolController().select(user_api=["blas", "openmp"])

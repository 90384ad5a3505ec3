import signal
import threading

import numpy as np
import pytest
import torch
from platforms import posix
from threadpoolctl import threadpool_info

from pyg_deepwalk import Embedder, InputError, embed, embed_seeds
from pyg_deepwalk.backends.cpu.threads import SharedThreads, num_threads
from pyg_deepwalk.embedder.options import Config
from pyg_deepwalk.experiments import runner
from pyg_deepwalk.experiments.options import Seeds
from pyg_deepwalk.nn.run import Run

SMALL = {"embedding_dim": 8, "walks_per_node": 2}


@pytest.mark.parametrize(("count", "threads"), [(1, 2), (2, 1), (2, 4), (3, 2)])
def test_each_seed_is_that_of_embed(blocks, walker, set_threads, small_chunks, count, threads):
    how = SMALL | {"walker": walker, "whiten": True, "epochs": 2}
    expected = [embed(blocks.graph, seed=seed, **how).vectors for seed in range(3, 8)]
    set_threads(threads)
    pools, state = threadpool_info(), torch.get_rng_state()
    trainings = embed_seeds(blocks.graph, 5, seed=3, workers=count, **how)
    assert np.array_equal([each.vectors for each in trainings.vectors], expected)
    assert len(trainings.seconds) == 5
    assert not np.array_equal(expected[0], expected[1])
    assert (threadpool_info(), torch.get_num_threads()) == (pools, threads)
    assert torch.get_rng_state().equal(state)


def test_the_last_worker_takes_over_the_threads(set_threads, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "4")
    set_threads(4)
    with SharedThreads() as threads, threads.share():
        with threads.share():
            assert num_threads() == 2
        assert threads.per_worker() == 4


def test_each_gpu_trains_one_seed_at_a_time(blocks, monkeypatch):
    together, busy, used = threading.Barrier(2, timeout=20), set(), {}

    def train(source, config, show):
        device, seed = config.training.device, config.settings.seed
        model = Embedder.of(source, seed=seed, **SMALL)
        assert device not in busy
        busy.add(used.setdefault(seed, device))
        together.wait()
        busy.remove(device)
        return model

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 3)
    monkeypatch.setattr(runner, "load_kernels", lambda *_: None)
    monkeypatch.setattr(runner, "train", train)
    vectors = embed_seeds(blocks.graph, 6, device="cuda:0, cuda:2").vectors
    assert [each.metadata["settings"]["seed"] for each in vectors] == list(range(6))
    assert sorted(used.values()) == ["cuda:0"] * 3 + ["cuda:2"] * 3


@pytest.mark.parametrize("error", [pytest.param(KeyboardInterrupt, marks=posix), InputError])
def test_ctrl_c_or_an_error_stops_every_worker(blocks, monkeypatch, error):
    chunk, together, chunks = Run.chunk, threading.Barrier(2, timeout=20), []

    def watched(run, number):
        chunks.append(run.seed)
        if number == 2:
            together.wait()
        if (run.seed, number) == (1, 2):
            if error is InputError:
                raise InputError("It failed.")
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return chunk(run, number)

    monkeypatch.setattr(Run, "chunk", watched)
    with pytest.raises(error):
        embed_seeds(blocks.graph, 2, workers=2, epochs=5000, **SMALL)
    ended = len(chunks)
    embed(blocks.graph, seed=9, **SMALL)
    assert ended < 2000
    assert chunks[ended:] == [9]


def test_the_default_workers_fit_the_threads_and_the_memory(blocks, monkeypatch):
    def count(seeds):
        return runner.count_workers(blocks.graph, Config(), Seeds(seeds=seeds))

    monkeypatch.setattr(runner, "num_threads", lambda: 8)
    assert [count(1), count(3), count(10)] == [1, 3, 8]
    monkeypatch.setattr(runner, "available_bytes", lambda: 5_000_000)
    assert count(10) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seeds": 0}, "seeds must"),
        ({"workers": 0}, "workers must"),
        ({"seed": 2**63 - 1}, "seed must"),
        ({"device": "cuda:0,cuda"}, "different GPUs"),
        ({"device": "cpu,cpu"}, "set workers"),
        ({"device": "cuda:0,cuda:5"}, "finds 2 GPUs"),
        ({"device": "cuda:0", "workers": 2}, "one worker"),
        ({"seeds": 1000, "embedding_dim": 10**7}, "1,000 seeds on 1 worker would need"),
        ({"output": "z.csv"}, "not an option"),
    ],
)
def test_mistakes_are_named(blocks, monkeypatch, options, message):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    with pytest.raises(InputError, match=message):
        embed_seeds(blocks.graph, **{"seeds": 2, **options})

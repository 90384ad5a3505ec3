"""Whole runs on a GPU: from Python, from the command line and through Lightning."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from steps import on_the_host

from pyg_deepwalk import DeepWalk, Embedder, Embeddings, embed
from pyg_deepwalk.cli import main
from pyg_deepwalk.datasets import planted_partition
from pyg_deepwalk.nn.settings import Settings
from pyg_deepwalk.walks.sequences import Sequences

RING = torch.tensor([[0, 1, 2, 3, 4, 1, 2, 3, 4, 0], [1, 2, 3, 4, 0, 0, 1, 2, 3, 4]])
TINY = {"embedding_dim": 8, "walk_length": 4, "walks_per_node": 1, "batch_size": 3, "seed": 0}
KINDS = {"uniform": {}, "weighted": {"edge_weight": torch.arange(10.0) + 1}, "biased": {"q": 0.5}}
ROUNDING = {"rtol": 1e-3, "atol": 1e-6}


@pytest.fixture(autouse=True)
def _short_counting_pass(monkeypatch):
    monkeypatch.setattr("pyg_deepwalk.walks.corpus._COUNTING_WALKS", 8)


@pytest.fixture
def edges(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "edges.csv").write_text("source,target\na,b\nb,c\nc,d\nd,e\ne,a\n")
    return "edges.csv"


def accuracy(model, labels):
    z = model().detach().cpu().numpy()
    return cross_val_score(KNeighborsClassifier(metric="cosine"), z, labels.y).mean()


def test_fit_finds_the_communities_and_an_untrained_model_does_not(device, step):
    nodes, walks = (20_000, 10) if device.type == "cuda" else (45, 2)
    data = planted_partition(nodes, 10 * nodes, num_blocks=3, mixing=0.05)
    options = {"walks_per_node": walks, "batch_size": max(6, nodes // 200), "seed": 0}
    model = DeepWalk(data.graph, 16, **options).to(device)
    assert accuracy(model, data.labels) < 0.55
    assert accuracy(model.fit(), data.labels) > 0.95


@pytest.mark.parametrize("kind", [*KINDS, "sequences"])
def test_a_run_is_the_cpus_to_rounding(device, step, kind):
    options = TINY | KINDS.get(kind, {})
    sequences = [[0, 1, 2, 3, 4, 0], [3, 1]] if kind == "sequences" else None
    with on_the_host():
        expected = DeepWalk(RING, walker="native", **options).fit(sequences=sequences)
    model = DeepWalk(RING, **options).to(device).fit(sequences=sequences)
    assert model.settings == expected.settings
    for found, wanted in zip(model.tables, expected.tables, strict=True):
        torch.testing.assert_close(found.cpu(), wanted, **ROUNDING)


def test_one_seed_gives_the_same_bytes(device, step, blocks):
    edges, options = (blocks.graph, {"seed": 0}) if device.type == "cuda" else (RING, TINY)
    first, second = (DeepWalk(edges, **options).to(device).fit()() for _ in range(2))
    assert torch.equal(first, second)


@pytest.mark.parametrize("kind", [*KINDS, "sequences"])
def test_no_chunk_waits_for_the_host(device, step, kind):
    """Only a card can fail this. tests/backends/gpu/test_no_waits.py proves it without one."""
    model = DeepWalk(RING, **TINY | KINDS.get(kind, {})).to(device)
    corpus = Sequences.on(model.graph, [range(5)], 4, 0) if kind == "sequences" else None
    run, before = model.new_run(3, corpus), model().clone()
    run.train(run.chunk(0))  # The first one compiles.
    set_mode = torch.cuda.set_sync_debug_mode if device.type == "cuda" else lambda mode: None
    try:
        set_mode("error")
        for number in (1, 2):  # One is recorded, and one only replayed.
            run.train(chunk := run.chunk(number))
        loss = model.loss(*run.sample(chunk, 8))
    finally:
        set_mode("default")
    assert loss.isfinite()
    assert not torch.equal(model(), before)


def test_the_settings_name_the_walker_that_drew_the_walks(device, walker):
    with on_the_host():
        asked = DeepWalk(RING, walker=walker, **TINY)
        trained = DeepWalk.blank(asked.graph, Settings(**TINY), asked.settings).fit()
        walks = next(asked.walks())
    assert DeepWalk(RING, **TINY).to(device).settings.walker == "native"
    assert trained.to(device).settings.walker == walker
    assert trained.fit().cpu().settings.walker == "native"
    assert torch.is_tensor(trained.to(device).new_run(1).chunk(0).walks)
    assert asked.to(device).settings.walker == walker
    assert asked.new_run(1).chunk(0).walks.tolist() == walks.tolist()
    assert np.array_equal(next(asked.fit().walks()), walks)


@pytest.mark.parametrize("workers", [0, 2])
def test_the_loader_gives_cpu_batches_for_a_loop_on_the_device(device, workers):
    model = DeepWalk(RING, **TINY).to(device).fit()
    batches = list(model.loader(2, num_workers=workers))
    assert [nodes.device.type for batch in batches for nodes in batch] == ["cpu"] * 6
    model.loss(*(nodes.to(device) for nodes in batches[0])).backward()
    assert model.embedding.weight.grad.any()


def test_embed_trains_on_the_device(device, step, edges):
    flags = [f"--{name}={value}" for name, value in TINY.items()]
    main(["embed", edges, f"--device={device}", "--output=z.npz", "--save_model=m.pt", *flags])
    with on_the_host():
        expected = embed(edges, walker="native", **TINY)
    for found in map(Embeddings.load, ("z.npz", "m.pt")):
        np.testing.assert_allclose(found.vectors, expected.vectors, **ROUNDING)
        assert found.metadata == expected.metadata


def test_embed_trains_on_sequences_on_the_device(device):
    sequences = [["a", "b", "c", "a", "d", "b"], ["e", "e"]]
    found = embed(sequences, sequences=True, device=device, **TINY)
    with on_the_host():
        expected = embed(sequences, sequences=True, **TINY)
    np.testing.assert_allclose(found.vectors, expected.vectors, **ROUNDING)


def test_lightning_gives_the_bytes_of_fit_in_a_checkpoint_that_needs_no_gpu(
    device, step, edges, tmp_path
):
    flags = [f"--model.{name}={value}" for name, value in TINY.items()]
    accelerator = "gpu" if device.type == "cuda" else "cpu"
    main(["fit", f"--data.graph={edges}", f"--trainer.accelerator={accelerator}", *flags])
    (path,) = tmp_path.rglob("last.ckpt")
    expected = Embedder.of(edges, **TINY).model.to(device).fit()
    code = "import sys, pyg_deepwalk as p; p.Embedder.load(sys.argv[1]).embeddings().save('z.npz')"
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    subprocess.run([sys.executable, "-c", code, path], env=hidden, check=True)
    found = Embeddings.load("z.npz")
    assert np.array_equal(found.vectors, expected().detach().cpu())
    assert found.metadata["settings"]["walker"] == "native"

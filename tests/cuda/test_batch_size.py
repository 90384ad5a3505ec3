"""Each way to train takes the batch size of its device."""

import numpy as np
import pytest
import torch
from steps import on_the_host

from pyg_deepwalk import DeepWalk, Embedder, embed
from pyg_deepwalk.cli import main

SMALL = {"embedding_dim": 8, "walk_length": 4, "walks_per_node": 1, "seed": 0}
# The limit of the cache, and a quarter of 400 nodes in walks of 4.
ON_CPU, ON_GPU = 4, 16


@pytest.fixture(autouse=True)
def _small_cache(monkeypatch):
    monkeypatch.setattr("pyg_deepwalk.nn.batch_size._CPU_TOKENS", ON_CPU * 4)


def test_a_moved_model_lists_the_walks_that_it_will_train_on(device, blocks, small_chunks):
    with on_the_host():
        model = DeepWalk(blocks.graph, **SMALL)
    assert model.settings.batch_size == ON_CPU
    assert model.to(device).settings.batch_size == ON_GPU
    walks, run = next(model.walks()), model.new_run(1)
    assert run.shape.batch_size == ON_GPU
    assert run.chunk(0).walks.tolist() == walks.tolist()


def test_a_trained_model_keeps_its_record_until_it_trains_elsewhere(device, blocks):
    with on_the_host():
        model = DeepWalk(blocks.graph, **SMALL).fit()
    assert model.to(device).settings.batch_size == ON_CPU
    assert model.fit().settings.batch_size == ON_GPU
    with on_the_host():
        assert model.cpu().settings.batch_size == ON_GPU
        assert model.fit().settings.batch_size == ON_CPU


def test_walks_in_a_small_part_of_the_graph_keep_the_small_size(device, blocks):
    model = DeepWalk(blocks.graph, **SMALL).to(device).fit()
    assert model.new_run(1, model.corpus(np.arange(40))).shape.batch_size == ON_CPU
    assert model.fit(1, sequences=[range(40)] * 20).settings.batch_size == ON_CPU
    assert model.fit(1, sequences=[range(400)]).settings.batch_size == ON_GPU


def test_embed_takes_the_size_of_its_device(device, blocks):
    assert embed(blocks.graph, device=device, **SMALL).metadata["settings"]["batch_size"] == ON_GPU


def test_lightning_takes_the_size_of_its_device_and_resumes_with_the_recorded_one(
    device, blocks, small_chunks, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    edges = np.c_[blocks.graph.row, blocks.graph.col]
    np.savetxt("edges.csv", edges, "%d", ",", header="source,target", comments="")
    accelerator = f"--trainer.accelerator={'gpu' if device.type == 'cuda' else 'cpu'}"

    def fit(folder, *flags):
        options = [f"--model.{name}={value}" for name, value in SMALL.items()]
        place = "--data.graph=edges.csv", f"--trainer.default_root_dir={folder}"
        main(["fit", *place, "--model.walker=native", *options, *flags])
        (path,) = tmp_path.glob(f"{folder}/**/last.ckpt")
        return path, Embedder.load(path).model

    assert fit("new", accelerator)[1].settings.batch_size == ON_GPU
    with on_the_host():
        path, _ = fit("cut", "--trainer.max_steps=1")
        whole = Embedder.of("edges.csv", walker="native", **SMALL).fit().model
    _, resumed = fit("resumed", accelerator, f"--ckpt_path={path}")
    assert resumed.settings.batch_size == ON_CPU
    torch.testing.assert_close(resumed(), whole(), rtol=1e-3, atol=1e-5)

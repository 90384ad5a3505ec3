import csv
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from lightning.fabric import accelerators as fabric_accelerators
from lightning.pytorch import Trainer
from lightning.pytorch.accelerators import CUDAAccelerator, MPSAccelerator
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.loggers import CSVLogger

from pyg_deepwalk import DeepWalk, Embedder, Embeddings, InputError, infer, recommend, update
from pyg_deepwalk.datasets import planted_partition
from pyg_deepwalk.lightning import GraphDataModule, LitDeepWalk
from pyg_deepwalk.skipgram.cpu.step import CpuStep

SMALL = {"embedding_dim": 16, "walk_length": 20, "walks_per_node": 4, "batch_size": 16, "seed": 0}
pytestmark = pytest.mark.usefixtures("small_chunks")  # Four chunks in an epoch.


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def data(blocks):
    return lambda **options: GraphDataModule(blocks.graph.to_data(), blocks.labels, **options)


def trainer(**options):
    quiet = {"enable_progress_bar": False, "enable_model_summary": False, "logger": False}
    return Trainer(**{"accelerator": "cpu", "log_every_n_steps": 1, **quiet, **options})


def fitted(data, epochs=1, settings=SMALL, ckpt_path=None, **options):
    module = LitDeepWalk(epochs, repeats=1, **settings)
    trainer(**options).fit(module, datamodule=data, ckpt_path=ckpt_path)
    return module


def test_lightning_gives_the_bytes_of_fit_and_a_second_fit_goes_on(blocks, data, walker):
    settings = SMALL | {"walker": walker}
    module, model = fitted(data(), 2, settings), DeepWalk(blocks.graph, **settings).fit(2)
    assert torch.equal(module(), model())
    assert module.trainer.global_step == 8
    trainer().fit(module, datamodule=data())
    assert torch.equal(module(), model.fit(2)())


@pytest.mark.parametrize(
    ("when", "count"),
    [({"every_n_train_steps": 1}, 12), ({"save_on_train_epoch_end": False}, 6), ({}, 6)],
    ids=["batch", "validation", "default"],
)
def test_a_resume_from_any_checkpoint_ends_with_the_same_bytes(
    data, walker, when, count, set_threads
):
    settings = SMALL | {"walker": walker, "seed": None}
    every = ModelCheckpoint("all", save_top_k=-1, **when)
    whole = fitted(data(), 3, settings, callbacks=[every], val_check_interval=0.5)
    paths = list(Path("all").iterdir())
    assert len(paths) == count
    set_threads(3)
    for path in paths:
        resumed = fitted(data(), 3, settings, path, limit_val_batches=0)
        assert torch.equal(resumed(), whole()), path
        assert (resumed.trainer.global_step, resumed.model.epochs_trained) == (12, 3)


@pytest.mark.parametrize("steps", [1, 4, 6])
def test_a_run_that_was_cut_short_resumes_where_it_stood(data, steps):
    fitted(data(), 2, max_steps=steps).trainer.save_checkpoint("cut.ckpt")
    assert torch.equal(fitted(data(), 2, ckpt_path="cut.ckpt")(), fitted(data(), 2)())


def test_the_log_has_a_falling_loss_validation_within_an_epoch_and_the_walker(data):
    fitted(data(), logger=CSVLogger(".", "log", 0), val_check_interval=0.5)
    rows = list(csv.DictReader(Path("log/version_0/metrics.csv").read_text().splitlines()))
    loss, f1 = (
        [float(row[key]) for row in rows if row[key]]
        for key in ("train/loss", "val/logistic/weighted_f1")
    )
    assert (len(loss), len(f1)) == (4, 2)
    assert loss[0] == pytest.approx(6 * np.log(2), rel=0.02)
    assert loss[-1] < 0.7 * loss[0]
    assert "walker: auto" not in Path("log/version_0/hparams.yaml").read_text()


def test_a_checkpoint_opens_everywhere(data):
    module = fitted(data())
    module.trainer.save_checkpoint("a.ckpt")
    assert torch.equal(LitDeepWalk.load_from_checkpoint("a.ckpt")(), module())
    assert torch.equal(Embedder.load("a.ckpt").model.context_state, module.model.context_state)
    assert torch.equal(Embeddings.load("a.ckpt").to_tensor(), module())
    (scores,) = trainer().test(LitDeepWalk(repeats=1), datamodule=data(), ckpt_path="a.ckpt")
    assert scores["test/logistic/weighted_f1"] > 0.9


def test_infer_update_and_recommend_take_a_trained_module(blocks, data):
    new = pd.DataFrame([[0, 400], [1, 400]])
    calls = [
        lambda model: infer(model, new).vectors,
        lambda model: update(model, new).embeddings().vectors,
        lambda model: [match.id for match in recommend(model, 0)],
    ]
    module, plain = fitted(data()), Embedder.of(blocks.graph, **SMALL).fit()
    for call in calls:
        np.testing.assert_array_equal(call(module), call(plain))
        with pytest.raises(InputError, match="untrained"):
            call(LitDeepWalk())


def test_unseeded_sequences_resume_in_the_order_of_their_checkpoint():
    carts = GraphDataModule(np.arange(900).reshape(-1, 3).tolist(), sequences=True)
    settings = SMALL | {"seed": None}
    cut = fitted(carts, 3, settings, max_steps=1)
    cut.trainer.save_checkpoint("cut.ckpt")
    whole = fitted(carts, 3, settings | {"seed": cut.model.seed})
    assert torch.equal(fitted(carts, 3, settings, "cut.ckpt")(), whole())


def test_no_held_out_edge_is_walked(data, walker, monkeypatch):
    chunks, train = [], CpuStep.__call__
    monkeypatch.setattr(CpuStep, "__call__", lambda *a: (chunks.append(a[1]), train(*a)))
    links = data(link_prediction=True)
    fitted(links, 2, SMALL | {"walker": walker})
    walks = np.concatenate([chunk.walks for chunk in chunks])
    walked = set(map(frozenset, zip(walks[:, :-1].flat, walks[:, 1:].flat, strict=True)))
    edges = {part: set(map(frozenset, e.T)) for part, e in links.split.positives.items()}
    assert walked == edges["train"]
    assert walked.isdisjoint(edges["validation"] | edges["test"])
    assert len(edges["test"]) > 300


def test_links_of_a_random_graph_are_predicted_at_chance():
    data = GraphDataModule(
        planted_partition(1500, 15_000, 1, 0).graph.to_data(), link_prediction=True
    )
    (scores,) = trainer().test(fitted(data, settings={"seed": 0}), datamodule=data)
    for name in ("blend", "link", "hadamard", "blend_without_vectors"):
        assert scores[f"test/{name}/auc"] == pytest.approx(0.5, abs=0.04), name


@pytest.mark.parametrize("stage", ["fit", "test"])
@pytest.mark.parametrize("other", [{"link_prediction": False}, {"split_seed": 1}])
def test_a_checkpoint_of_another_graph_or_split_is_refused(data, stage, other):
    fitted(data(link_prediction=True)).trainer.save_checkpoint("a.ckpt")
    changed = data(**{"link_prediction": True} | other)
    with pytest.raises(InputError, match="another graph"):
        getattr(trainer(), stage)(LitDeepWalk(**SMALL), datamodule=changed, ckpt_path="a.ckpt")


def test_what_would_go_wrong_in_silence_is_refused(blocks, data):
    fitted(data()).trainer.save_checkpoint("a.ckpt")
    with pytest.raises(InputError, match="walk_length=20, not 9"):
        fitted(data(), settings=SMALL | {"walk_length": 9}, ckpt_path="a.ckpt")
    with pytest.raises(InputError, match="untrained"):
        trainer().test(LitDeepWalk(), datamodule=data())
    with pytest.raises(InputError, match=r"model\.epochs"):
        fitted(data(), max_epochs=5)
    with pytest.raises(InputError, match="accumulate_grad_batches"):
        fitted(data(), accumulate_grad_batches=2)
    with pytest.raises(InputError, match="nothing to score"):
        trainer().test(LitDeepWalk(), datamodule=GraphDataModule(blocks.graph.to_data()))


@pytest.mark.parametrize("precision", ["16-true", "bf16-true", "16-mixed", "bf16-mixed", "64-true"])
def test_other_precisions_are_refused_before_they_change_the_vectors(data, precision):
    module = fitted(data())
    before = module().clone()
    for stage in ("fit", "validate", "test", "predict"):
        with pytest.raises(InputError, match=f"precision=.*{precision}"):
            getattr(trainer(precision=precision), stage)(module, datamodule=data())
        torch.testing.assert_close(module(), before, rtol=0, atol=0)


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        (MPSAccelerator, {}, "accelerator=mps"),
        (MPSAccelerator, {"accelerator": "gpu"}, "accelerator=mps"),
        (CUDAAccelerator, {"precision": "16-mixed"}, "precision=16-mixed"),
    ],
)
def test_apple_gpus_and_loss_scaling_are_refused_by_name(data, monkeypatch, kind, options, message):
    for each in (MPSAccelerator, CUDAAccelerator):
        for twin in (each, getattr(fabric_accelerators, each.__name__)):  # "auto" asks Fabric's.
            monkeypatch.setattr(twin, "is_available", staticmethod(partial(bool, each is kind)))
    monkeypatch.setattr(kind, "parse_devices", staticmethod(lambda _: [0]))
    monkeypatch.setattr(kind, "auto_device_count", staticmethod(lambda: 1))
    monkeypatch.setattr(kind, "setup_device", lambda *_: None)
    monkeypatch.setattr(kind, "teardown", lambda *_: None)
    with pytest.raises(InputError, match=message):
        Trainer(logger=False, **options).fit(LitDeepWalk(), datamodule=data())


@pytest.mark.parametrize(("monitor", "splits"), [(None, 5), ("val/logistic/accuracy", 1)])
def test_a_checkpoint_chosen_on_validation_is_tested_on_unseen_nodes_alone(data, monitor, splits):
    chosen = ModelCheckpoint("best", monitor=monitor, mode="max")
    fitted(data(), 2, callbacks=[chosen])
    module = LitDeepWalk(classifiers=["logistic"])
    trainer().test(module, datamodule=data(), ckpt_path=chosen.best_model_path)
    assert len(module.reports[0].rows[0].runs["accuracy"]) == splits

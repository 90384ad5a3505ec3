"""Each of Lightning's own callbacks and common flags works, or is refused before training."""

import re
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest
import torch
from lightning.pytorch import Trainer
from lightning.pytorch import callbacks as stock
from lightning.pytorch.loggers import CSVLogger

from pyg_deepwalk import DeepWalk, InputError
from pyg_deepwalk.cli import main
from pyg_deepwalk.lightning import GraphDataModule, LitDeepWalk

SMALL = {"embedding_dim": 16, "walk_length": 20, "walks_per_node": 2, "batch_size": 16, "seed": 0}
pytestmark = pytest.mark.usefixtures("small_chunks")  # Two chunks in an epoch.
WORKING = {
    "Callback": {},
    "Checkpoint": {},
    "DeviceStatsMonitor": {"cpu_stats": bool(find_spec("psutil"))},
    "EarlyStopping": {"monitor": "train/loss"},
    "LambdaCallback": {},
    "LearningRateMonitor": {},
    "ModelCheckpoint": {"monitor": "train/loss"},
    "ModelSummary": {},
    "OnExceptionCheckpoint": {"dirpath": "."},
    "ProgressBar": {},
    "RichModelSummary": {},
    "RichProgressBar": {},
    "SpikeDetection": {},
    "TQDMProgressBar": {},
    "ThroughputMonitor": {"batch_size_fn": lambda _: 1},
    "Timer": {"duration": "00:01:00:00"},
}
REFUSED = {
    "BackboneFinetuning": {},
    "BaseFinetuning": {},
    "BatchSizeFinder": {},
    "EMAWeightAveraging": {},
    "GradientAccumulationScheduler": {"scheduling": {1: 2}},
    "LearningRateFinder": {},
    "ModelPruning": {"pruning_fn": "l1_unstructured"},
    "StochasticWeightAveraging": {"swa_lrs": 0.1},
    "WeightAveraging": {},
}


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    torch.use_deterministic_algorithms(False)


@pytest.fixture
def fit(blocks):
    def fit(data=None, **options):
        module, quiet = LitDeepWalk(2, "logistic", 1, **SMALL), {"logger": CSVLogger(".")}
        quiet = {} if "barebones" in options else quiet | {"log_every_n_steps": 1}
        trainer = Trainer(accelerator="cpu", **quiet | options)
        trainer.fit(module, datamodule=data or GraphDataModule(blocks.graph))
        return module

    return fit


@pytest.fixture
def expected(blocks):
    return DeepWalk(blocks.graph, **SMALL).fit(2)()


def test_every_stock_callback_is_tried():
    assert set(stock.__all__) == {*WORKING, *REFUSED, "BasePredictionWriter"}


@pytest.mark.parametrize("name", WORKING)
def test_a_callback_leaves_the_vectors_as_they_are(name, fit, expected):
    if name.startswith("Rich") and not find_spec("rich"):
        with pytest.raises(ModuleNotFoundError, match=name):  # Lightning's own refusal.
            getattr(stock, name)()
        return
    assert torch.equal(fit(callbacks=getattr(stock, name)(**WORKING[name]))(), expected)


def test_a_prediction_writer_gets_the_vectors(fit, expected):
    class Writer(stock.BasePredictionWriter):
        def write_on_epoch_end(self, trainer, module, predictions, batch_indices):
            predictions[0].save("z.npy")

    module = fit(callbacks=Writer("epoch"))
    (vectors,) = module.trainer.predict(module, datamodule=module.trainer.datamodule)
    assert Path("z.npy").exists()
    assert torch.equal(vectors.to_tensor(), expected)


@pytest.mark.parametrize(
    "flags",
    [
        {"barebones": True},
        {"benchmark": False, "deterministic": True, "detect_anomaly": True, "profiler": "simple"},
        {"enable_checkpointing": False, "logger": False, "inference_mode": False},
        {"min_epochs": 1, "min_steps": 1, "max_epochs": 2, "max_time": "00:01:00:00"},
        {"reload_dataloaders_every_n_epochs": 1, "use_distributed_sampler": False},
        {"sync_batchnorm": True, "num_sanity_val_steps": -1, "check_val_every_n_epoch": 2},
    ],
    ids=lambda flags: next(iter(flags)),
)
def test_a_flag_leaves_the_vectors_as_they_are(flags, fit, expected):
    assert torch.equal(fit(**flags)(), expected)


@pytest.mark.parametrize(
    ("flag", "value", "steps"),
    [("fast_dev_run", True, 1), ("max_steps", 3, 3), ("limit_train_batches", 1, 2)],
)
def test_a_flag_cuts_the_run_short(flag, value, steps, fit):
    assert fit(**{flag: value}).position == steps


@pytest.mark.parametrize(
    "name", [*REFUSED, "accumulate_grad_batches", "gradient_clip_val", "overfit_batches"]
)
def test_what_cannot_work_is_refused_by_name_before_training(name, fit, monkeypatch):
    monkeypatch.setattr(LitDeepWalk, "training_step", lambda *_: 1 / 0)
    options = {"callbacks": getattr(stock, name)(**REFUSED[name])} if name in REFUSED else {name: 2}
    with pytest.raises(InputError, match=name):
        fit(**options)


def test_the_manual_lists_what_is_logged_and_the_monitor_has_the_true_rate(fit, blocks):
    data = GraphDataModule(blocks.graph, blocks.labels, link_prediction=True)
    module = fit(data, callbacks=stock.LearningRateMonitor("step"))
    module.trainer.test(module, datamodule=data, verbose=False)
    log = pd.read_csv(Path(module.trainer.log_dir, "metrics.csv"))
    assert log["lr-FusedOptimizer"].dropna().tolist() == pytest.approx(
        log["train/lr"].dropna().tolist()
    )
    manual = (Path(__file__).parents[2] / "docs" / "lightning.md").read_text("utf-8")
    table = manual.partition("| Prefix")[2].partition("\n\n")[0]
    listed = {
        prefix + name
        for row in table.splitlines()[2:]
        for prefixes, names in [[re.findall(r"`(.+?)`", cell) for cell in row.split("|")[1:3]]]
        for prefix in prefixes
        for name in names
    }
    assert set(log) - {"epoch", "step"} == listed


def test_a_fast_dev_run_scores_and_writes_no_file(capsys):
    flags = ["--model.epochs=3", "--model.classifiers=logistic", "--model.repeats=1"]
    flags += ["--model.embedding_dim=8", "--then_test=true", "--output=z.npz"]
    main(["fit", "--data.graph=copurchase", "--trainer.fast_dev_run=true", *flags])
    assert "logistic" in capsys.readouterr().out
    assert not list(Path().iterdir())

"""Several ranks as real processes, joined by gloo on the loopback address."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest

from pyg_deepwalk import DeepWalk, Embedder, Embeddings
from pyg_deepwalk.cli import main
from pyg_deepwalk.datasets import load_dataset, planted_partition

SETTINGS = {
    "embedding_dim": 22,
    "walk_length": 20,
    "walks_per_node": 10,
    "batch_size": 256,
    "seed": 0,
}
FIT = ["fit", "--data.graph=copurchase", *(f"--model.{k}={v}" for k, v in SETTINGS.items())]
MODULE = ["-m", "pyg_deepwalk"]


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Starts Python in a scratch folder, and ends all that it started after the test."""
    monkeypatch.chdir(tmp_path)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = str(probe.getsockname()[1])
    shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "OMP_NUM_THREADS": "1"}
    shared["GLOO_SOCKET_IFNAME"] = "lo" if sys.platform == "linux" else "lo0"
    started = []

    def start(*args, **variables):
        command = [sys.executable, *(arg.format(port=port) for arg in args)]
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        environment = os.environ | shared | variables
        started.append(psutil.Popen(command, env=environment, start_new_session=True, **streams))
        return started[-1]

    yield start
    for process in started:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, 9)


def finish(process, succeeds=True):
    output, _ = process.communicate(timeout=300)
    assert (process.returncode == 0) == succeeds, output
    return output


def assert_same_model(path, epochs=1):
    expected = DeepWalk(load_dataset("copurchase").graph, **SETTINGS).fit(epochs)
    for found, wanted in zip(Embedder.load(path).model.tables, expected.tables, strict=True):
        np.testing.assert_allclose(found, wanted, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("ranks", [2, 3, 4])
def test_ranks_train_the_vectors_of_one_process_and_report_once(start, tmp_path, ranks):
    options = ["--output=z.npz", "--then_test=true", "--model.classifiers=[logistic]"]
    output = finish(start(*MODULE, *FIT, f"--trainer.devices={ranks}", *options))
    (checkpoint,) = tmp_path.glob("lightning_logs/*/checkpoints/*")
    assert_same_model(checkpoint)
    assert (Embeddings.load("z.npz").vectors == Embeddings.load(checkpoint).vectors).all()
    assert output.count("Node classification") == output.count("Vectors:") == 1
    assert len(list(tmp_path.glob("lightning_logs/*"))) == 1


def test_two_launchers_act_as_two_machines(start):
    launcher = ["-m", "torch.distributed.run", "--nnodes=2", "--master_addr=127.0.0.1"]
    launcher += ["--master_port={port}", "--local_addr=127.0.0.1"]
    machines = [
        start(*launcher, f"--node_rank={rank}", *MODULE, *FIT, "--checkpoint.dirpath=.")
        for rank in range(2)
    ]
    assert "Starting with 2 processes" in "".join(map(finish, machines))
    assert_same_model("last.ckpt")


def test_the_variables_of_srun_suffice(start):
    job = {"SLURM_NTASKS": "2", "SLURM_STEP_NUM_TASKS": "2", "SLURM_STEP_NUM_NODES": "1"}
    job |= {"SLURM_NTASKS_PER_NODE": "2"}
    job |= {"SLURM_JOB_NAME": "test", "SLURM_NODEID": "0", "SLURM_NODELIST": "127.0.0.1"}
    ranks = [
        start(*MODULE, *FIT, "--checkpoint.dirpath=.", **job, SLURM_PROCID=i, SLURM_LOCALID=i)
        for i in "01"
    ]
    assert "Starting with 2 processes" in "".join(map(finish, ranks))
    assert_same_model("last.ckpt")


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--data.link_prediction=true", "graph"),
        ("--model.seed=1", "seed"),
        ("--trainer.limit_val_batches=0", "limit_val"),
    ],
)
def test_ranks_that_were_given_different_work_stop(start, flag, cause):
    ranks = [
        start(*MODULE, *FIT, "--trainer.num_nodes=2", *extra, NODE_RANK=str(rank))
        for rank, extra in enumerate([[], [flag]])
    ]
    for rank in ranks:
        assert f"error: The ranks differ in their {cause}" in finish(rank, succeeds=False)


@pytest.mark.parametrize(("victim", "resumed_on"), [(0, 1), (1, 3)])
def test_a_killed_rank_ends_the_job_which_resumes_at_another_size(
    start, tmp_path, victim, resumed_on
):
    saving = ["--checkpoint.dirpath=.", "--trainer.limit_val_batches=0"]
    job = start(
        *MODULE,
        *FIT,
        *saving,
        "--checkpoint.every_seconds=0.001",
        "--model.epochs=3",
        "--trainer.devices=2",
    )
    while not (tmp_path / "last.ckpt").exists():
        assert job.poll() is None, job.stdout.read()
        time.sleep(0.01)
    [job, *job.children()][victim].kill()
    finish(job, succeeds=False)  # Its output ends only when every rank has.
    assert Embeddings.load("last.ckpt").metadata["epochs"] < 3
    resume = ["fit", "--ckpt_path=last.ckpt", *saving, f"--trainer.devices={resumed_on}"]
    main(resume) if resumed_on == 1 else finish(start(*MODULE, *resume))
    assert_same_model("last.ckpt", epochs=3)


OWN_TRAINER = """
import torch
from lightning.pytorch import Trainer
from pyg_deepwalk import DeepWalk, InputError
from pyg_deepwalk.lightning import GraphDataModule, LitDeepWalk, SplitColumns

options = dict(accelerator="cpu", devices=2, logger=False, enable_checkpointing=False)
data = GraphDataModule("copurchase")
try:
    Trainer(**options).fit(LitDeepWalk(), datamodule=data)
except InputError as error:
    print(error)

settings = dict(embedding_dim=10, walks_per_node=1, batch_size=256)
module = LitDeepWalk(**settings)
for _ in range(2):
    trainer = Trainer(strategy=SplitColumns(), **options)
    trainer.fit(module, datamodule=data)
assert [table.shape for table in module.parameters()] == [(3000, 5)] * 2
if trainer.is_global_zero:
    alone = DeepWalk(data.train_graph, seed=module.model.seed, **settings).fit().fit()
    torch.testing.assert_close(module(), alone(), atol=1e-4, rtol=0)
    print("One model.")
trainer.strategy.barrier()

gathers, gather = [], torch.distributed.gather
torch.distributed.gather = lambda *args: gathers.append(1) or gather(*args)
options |= dict(enable_checkpointing=True, num_sanity_val_steps=0)
Trainer(strategy=SplitColumns(), **options).fit(module, datamodule=data)
assert len(gathers) == 3, gathers  # The vectors to validate, then both tables once.
"""


def test_a_users_own_trainer_is_refused_with_ddp_and_trains_one_model_unseeded(start, tmp_path):
    (tmp_path / "train.py").write_text(OWN_TRAINER)
    output = finish(start("train.py"))
    assert "Write Trainer(strategy=SplitColumns(), ...)" in output
    assert "One model." in output


# Like NCCL, these collectives refuse the tables once Lightning has moved them off their device.
STRICT_COLLECTIVES = """
import inspect
import numpy as np
import torch.distributed as dist
from lightning.pytorch import Trainer
from lightning.pytorch.callbacks import EarlyStopping
from pyg_deepwalk.datasets import planted_partition
from pyg_deepwalk.lightning import GraphDataModule, LitDeepWalk, SplitColumns

class Module(LitDeepWalk):
    on_device = False

    def to(self, *args):
        Module.on_device = True
        return super().to(*args)

    def cpu(self):
        Module.on_device = False
        return super().cpu()

def strict(collective):
    def call(*args, **kwargs):
        # Lightning makes the tensors of its own collectives on the device.
        ours = inspect.currentframe().f_back.f_globals["__name__"].startswith("pyg_deepwalk")
        assert Module.on_device or not ours, f"{collective.__name__} was called after teardown"
        return collective(*args, **kwargs)
    return call

for name in ("gather", "all_gather", "all_reduce", "reduce"):
    setattr(dist, name, strict(getattr(dist, name)))

blocks = planted_partition(200, 2000, 4, 0.15)
data = GraphDataModule(blocks.graph.to_data(), blocks.labels)
common = dict(accelerator="cpu", logger=False, enable_checkpointing=False)
endings = {
    "whole": dict,
    "finished": dict,
    "max_steps": lambda: dict(max_steps=1),
    "no_steps": lambda: dict(max_steps=0),
    "early": lambda: dict(callbacks=[EarlyStopping("val/logistic/accuracy", 9, patience=1)]),
}
for name, options in endings.items():
    split = Module(3, "logistic", 1, embedding_dim=8, walks_per_node=1, batch_size=100, seed=0)
    trainer = Trainer(strategy=SplitColumns(), devices=2, **common, **options())
    trainer.fit(split, datamodule=data, ckpt_path="whole.ckpt" if name == "finished" else None)
    trainer.save_checkpoint(f"{name}.ckpt")
    for stage in ("validate", "test", "predict") if name == "max_steps" else ["predict"]:
        getattr(trainer, stage)(split, datamodule=data)
    if trainer.is_global_zero:
        np.save(name, split.embeddings().vectors)
        print(f"{name} took {trainer.global_step} steps.")
"""


def test_nothing_is_exchanged_after_teardown_however_fit_ends(start, tmp_path):
    (tmp_path / "train.py").write_text(STRICT_COLLECTIVES)
    output = finish(start("train.py"))
    for name, steps in {
        "whole": 3,
        "finished": 3,
        "max_steps": 1,
        "no_steps": 0,
        "early": 2,
    }.items():
        assert f"{name} took {steps} steps." in output
    graph = planted_partition(200, 2000, 4, 0.15).graph
    model = DeepWalk(graph, embedding_dim=8, walks_per_node=1, batch_size=100, seed=0)
    np.testing.assert_array_equal(np.load("no_steps.npy"), model().detach())
    model.fit(3)
    for name in ("whole", "finished"):
        np.testing.assert_allclose(np.load(f"{name}.npy"), model().detach(), atol=1e-3)


def test_ranks_export_and_test_the_best_checkpoint_and_keep_an_earlier_run(start, tmp_path):
    (tmp_path / "last.ckpt").write_text("An earlier run.")
    best = {"monitor": "train/loss", "mode": "max", "dirpath": ".", "filename": "best"}
    callbacks = [{"class_path": "ModelCheckpoint", "init_args": best}]
    (tmp_path / "best.yaml").write_text(json.dumps({"trainer": {"callbacks": callbacks}}))
    options = ["--output=z.npz", "--then_test=true", "--model.classifiers=[logistic]"]
    options += ["--config=best.yaml", "--checkpoint.dirpath=.", "--model.epochs=2"]
    finish(start(*MODULE, *FIT, "--trainer.devices=2", "--model.repeats=1", *options))
    assert (Embeddings.load("z.npz").vectors == Embeddings.load("best.ckpt").vectors).all()
    assert (Embeddings.load("z.npz").vectors != Embeddings.load("last-v1.ckpt").vectors).any()
    assert (tmp_path / "last.ckpt").read_text() == "An earlier run."

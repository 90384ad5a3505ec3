"""Several ranks as real processes, joined by gloo on the loopback address.

Importing Lightning takes most of a rank's time. So only the tests of launching start new
interpreters, and the others fork their ranks from a server that has imported it once.
"""

import json
import multiprocessing
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from functools import cache

import numpy as np
import psutil
import pytest
import torch
from platforms import posix

from pyg_deepwalk import DeepWalk, Embedder, Embeddings
from pyg_deepwalk.cli import main
from pyg_deepwalk.datasets import load_dataset, planted_partition
from pyg_deepwalk.evaluation import Report, evaluate

pytestmark = posix

SETTINGS = {
    "embedding_dim": 22,
    "walk_length": 20,
    "walks_per_node": 10,
    "batch_size": 256,
    "seed": 0,
}
FIT = ["fit", "--data.graph=copurchase", *(f"--model.{k}={v}" for k, v in SETTINGS.items())]
MODULE = ["-m", "pyg_deepwalk"]
RUN_MAIN = "from pyg_deepwalk.cli import main; main(args)"
RANK = """
import os, torch
from lightning.pytorch.utilities import rank_zero_only

os.chdir(log.parent)
os.environ.update(variables)
with log.open("w") as file:
    os.dup2(file.fileno(), 1)
    os.dup2(file.fileno(), 2)
torch.set_num_threads(1)
rank_zero_only.rank = int(log.stem)  # Lightning reads it from the variables on import.
"""


@pytest.fixture
def shared(tmp_path, monkeypatch):
    """Enters a scratch folder, and returns the variables by which ranks find each other."""
    monkeypatch.chdir(tmp_path)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = str(probe.getsockname()[1])
    shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "OMP_NUM_THREADS": "1"}
    return shared | {"GLOO_SOCKET_IFNAME": "lo" if sys.platform == "linux" else "lo0"}


@pytest.fixture
def fork(shared, tmp_path):
    """Runs ``code`` in one process for each pair of arguments and variables, for their outputs."""
    server, started = multiprocessing.get_context("forkserver"), []
    modules = ["cli.trainer", "lightning.cli", "evaluation.nodes.evaluate"]
    late = ["numba.np.arraymath", "numba.np.linalg", "numba.typed.typeddict", "torch_cluster"]
    server.set_forkserver_preload(["pytest", *(f"pyg_deepwalk.{name}" for name in modules), *late])

    def fork(ranks, code=RUN_MAIN, succeeds=True):
        logs = [tmp_path / f"{rank}.log" for rank in range(len(ranks))]
        for log, (args, variables) in zip(logs, ranks, strict=True):
            names = {"log": log, "args": args, "variables": shared | variables, "__name__": "rank"}
            started.append(server.Process(target=exec, args=(RANK + code, names)))
            started[-1].start()
        for process, log in zip(started[-len(ranks) :], logs, strict=True):
            process.join(300)
            assert process.exitcode == (0 if succeeds else 1), log.read_text()
        return [log.read_text() for log in logs]

    yield fork
    for process in started:
        process.kill()


def local(count, *args):
    """The ranks of one machine, as Lightning's launcher would start them."""
    flags = [*args, f"--trainer.devices={count}"]
    return [(flags, {"LOCAL_RANK": str(rank), "WORLD_SIZE": str(count)}) for rank in range(count)]


@pytest.fixture
def start(shared):
    """Starts a new Python, and ends all that it started after the test."""
    started = []

    def start(*args, **variables):
        command = [sys.executable, *(arg.format(port=shared["MASTER_PORT"]) for arg in args)]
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


@cache
def one_process(epochs):
    return DeepWalk(load_dataset("copurchase").graph, **SETTINGS).fit(epochs)


def assert_same_model(path, epochs=1):
    expected = one_process(epochs)
    for found, wanted in zip(Embedder.load(path).model.tables, expected.tables, strict=True):
        np.testing.assert_allclose(found, wanted, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("ranks", [2, 3, 4])
def test_ranks_train_the_vectors_of_one_process_and_report_once(fork, tmp_path, ranks):
    options = ["--output=z.npz", "--then_test=true", "--model.classifiers=[logistic]"]
    output = "".join(fork(local(ranks, *FIT, "--model.repeats=1", *options)))
    (checkpoint,) = tmp_path.glob("lightning_logs/*/checkpoints/*")
    assert_same_model(checkpoint)
    assert (Embeddings.load("z.npz").vectors == Embeddings.load(checkpoint).vectors).all()
    assert output.count("Node classification") == output.count("Vectors:") == 1
    assert len(list(tmp_path.glob("lightning_logs/*"))) == 1


def test_the_checkpoint_of_ranks_remembers_the_rows_of_a_log(fork, tmp_path):
    rows = (f"c{i % 7},p{i % 11},2024-01-{1 + i % 28:02}\n" for i in range(200))
    (tmp_path / "log.csv").write_text("customer,product,date\n" + "".join(rows))
    fork(local(2, *FIT, "--data.graph=log.csv", "--data.time=date", "--checkpoint.dirpath=."))
    model = Embedder.load("last.ckpt")
    np.testing.assert_array_equal(
        model.update("log.csv").model.graph.weight, model.model.graph.weight
    )


def test_ranks_train_save_and_export_bfloat16_tables(fork, tmp_path):
    flags = ["--model.dtype=bfloat16", "--output=z.npz", "--trainer.limit_val_batches=0"]
    fork(local(2, *FIT, *flags))
    (checkpoint,) = tmp_path.glob("lightning_logs/*/checkpoints/*")
    table, exported = Embedder.load(checkpoint).model.tables.inputs, Embeddings.load("z.npz")
    assert table.dtype == torch.bfloat16
    assert (exported.vectors == table.float().numpy()).all()
    wanted = one_process(1).tables.inputs
    assert (table - wanted).norm() < 0.1 * wanted.norm()


def test_two_launchers_act_as_two_machines(start):
    launcher = ["-m", "torch.distributed.run", "--nnodes=2", "--master_addr=127.0.0.1"]
    launcher += ["--master_port={port}", "--local_addr=127.0.0.1"]
    args = [*MODULE, *FIT, "--checkpoint.dirpath=.", "--trainer.limit_val_batches=0"]
    machines = [start(*launcher, f"--node_rank={rank}", *args) for rank in range(2)]
    assert "Starting with 2 processes" in "".join(map(finish, machines))
    assert_same_model("last.ckpt")


def srun(count, *args):
    """The tasks of one machine, as SLURM would start them."""
    job = dict.fromkeys(("NTASKS", "STEP_NUM_TASKS", "NTASKS_PER_NODE"), count)
    job |= {"STEP_NUM_NODES": 1, "JOB_NAME": "test", "JOB_ID": 77, "NODEID": 0}
    tasks = (job | {"NODELIST": "127.0.0.1", "PROCID": i, "LOCALID": i} for i in range(count))
    return [(list(args), {f"SLURM_{k}": str(v) for k, v in task.items()}) for task in tasks]


# The signal reaches the last rank as step 2 begins, and rank 0 at least 20 ms later.
REQUEUE = """
import signal, time
from pyg_deepwalk.lightning import LitDeepWalk

os.environ["PATH"] = f"{log.parent}{os.pathsep}{os.environ['PATH']}"
step, last = LitDeepWalk.training_step, int(variables["SLURM_NTASKS"]) - 1

def training_step(self, batch):
    if self.position == 1 and self.global_rank == last:
        signal.raise_signal(signal.SIGUSR1)
    loss = step(self, batch)
    if self.position == 1 and self.global_rank != last:
        signal.signal(signal.SIGALRM, lambda *_: signal.raise_signal(signal.SIGUSR1))
        signal.setitimer(signal.ITIMER_REAL, 0.02)
    return loss

LitDeepWalk.training_step = training_step
"""


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_requeued_job_saves_between_steps_and_then_tests_what_it_exports(fork, tmp_path, ranks):
    (tmp_path / "scontrol").write_text('#!/bin/sh\necho "$@" >> calls\n')
    (tmp_path / "scontrol").chmod(0o755)
    args = [*FIT, "--model.epochs=3", "--trainer.limit_val_batches=0", "--model.repeats=1"]
    args += ["--model.classifiers=logistic", "--checkpoint.dirpath=."]
    fork(srun(ranks, *args, "--trainer.max_steps=2", "--trainer.logger=false"), REQUEUE + RUN_MAIN)
    assert (tmp_path / "calls").read_text() == "requeue 77\n"
    assert torch.load("hpc_ckpt_1.ckpt")["pyg_deepwalk"]["run"]["position"] == 2

    output, *_ = fork(srun(ranks, *args, "--then_test=true", "--output=z.npz"))
    assert "Restored all states" in output
    assert_same_model("last-v1.ckpt", epochs=3)
    assert Embedder.load("last-v1.ckpt").ranking is not None
    (report,) = tmp_path.glob("lightning_logs/*/test-*.json")
    how = {"graph": "copurchase", "classifiers": "logistic", "repeats": 1}
    assert Report.load(report).scores == evaluate(Embeddings.load("z.npz"), **how).scores


OWN_DATASET = """
import time
from torch_geometric.data import InMemoryDataset
from torch_geometric.datasets import KarateClub

class Club(InMemoryDataset):
    processed_file_names = "club.pt"

    def __init__(self, root):
        super().__init__(root)
        self.load(self.processed_paths[0])

    def process(self):
        with open("processed.txt", "a") as file:
            file.write("x")
        time.sleep(1)
        self.save([KarateClub()[0]], self.processed_paths[0])
"""


def test_one_rank_of_a_machine_processes_a_dataset(fork, tmp_path):
    (tmp_path / "own.py").write_text(OWN_DATASET)
    args = ["fit", "--data.graph.class_path=own.Club", "--data.graph.root=club", "--output=z.npz"]
    importable = "import sys, torch_geometric; sys.path.append(str(log.parent)); "
    fork(srun(2, *args, "--trainer.limit_val_batches=0"), importable + RUN_MAIN)
    assert (tmp_path / "processed.txt").read_text() == "x"


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--data.link_prediction=true", "graph"),
        ("--model.seed=1", "seed"),
        ("--trainer.limit_val_batches=0", "limit_val"),
    ],
)
def test_ranks_that_were_given_different_work_stop(fork, flag, cause):
    args = [*FIT, "--trainer.num_nodes=2"]
    ranks = [(args, {"NODE_RANK": "0"}), ([*args, flag], {"NODE_RANK": "1"})]
    for output in fork(ranks, succeeds=False):
        assert f"error: The ranks differ in their {cause}" in output


@pytest.mark.parametrize(("victim", "resumed_on"), [(0, 1), (1, 3)])
def test_a_killed_rank_ends_the_job_which_resumes_at_another_size(
    start, fork, tmp_path, victim, resumed_on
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
    resume = ["fit", "--ckpt_path=last.ckpt", *saving]
    main(resume) if resumed_on == 1 else fork(local(resumed_on, *resume))
    assert_same_model("last.ckpt", epochs=3)


OWN_TRAINER = """
import torch
from lightning.pytorch import Trainer
from pyg_deepwalk import DeepWalk, InputError, recommend
from pyg_deepwalk.lightning import GraphDataModule, LitDeepWalk, SplitColumns

options = dict(accelerator="cpu", devices=2, logger=False, enable_checkpointing=False)
data = GraphDataModule("copurchase")
try:
    Trainer(**options).fit(LitDeepWalk(), datamodule=data)
except InputError as error:
    print(error)

settings = dict(embedding_dim=10, walks_per_node=1, batch_size=256)
torch.manual_seed(int(variables["LOCAL_RANK"]))  # Forked ranks would draw the same seed.
module = LitDeepWalk(**settings)
for _ in range(2):
    trainer = Trainer(strategy=SplitColumns(), **options)
    trainer.fit(module, datamodule=data)
assert [table.shape for table in module.parameters()] == [(3000, 5)] * 2
if trainer.is_global_zero:
    alone = DeepWalk(data.train_graph, seed=module.model.seed, **settings).fit().fit()
    torch.testing.assert_close(module(), alone(), atol=1e-4, rtol=0)
    assert len(recommend(module, data.train_graph.ids[0], 3)) == 3
    print("One model.")
else:
    try:
        recommend(module, 0)
    except InputError as error:
        print(error)
trainer.strategy.barrier()

gathers, gather = [], torch.distributed.gather
torch.distributed.gather = lambda *args: gathers.append(1) or gather(*args)
options |= dict(enable_checkpointing=True, num_sanity_val_steps=0)
Trainer(strategy=SplitColumns(), **options).fit(module, datamodule=data)
assert len(gathers) == 3, gathers  # The vectors to validate, then both tables once.
"""


def test_a_users_own_trainer_is_refused_with_ddp_and_trains_one_model_unseeded(fork):
    output, other = fork(local(2), OWN_TRAINER)
    assert "only rank 0 has the whole model" in other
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


def test_nothing_is_exchanged_after_teardown_however_fit_ends(fork):
    output, _ = fork(local(2), STRICT_COLLECTIVES)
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


def test_ranks_export_and_test_the_best_checkpoint_and_keep_an_earlier_run(fork, tmp_path):
    (tmp_path / "last.ckpt").write_text("An earlier run.")
    best = {"monitor": "train/loss", "mode": "max", "dirpath": ".", "filename": "best"}
    callbacks = [{"class_path": "ModelCheckpoint", "init_args": best}]
    (tmp_path / "best.yaml").write_text(json.dumps({"trainer": {"callbacks": callbacks}}))
    options = ["--output=z.npz", "--then_test=true", "--model.classifiers=[logistic]"]
    options += ["--config=best.yaml", "--checkpoint.dirpath=.", "--model.epochs=2"]
    fork(local(2, *FIT, "--model.repeats=1", *options))
    assert (Embeddings.load("z.npz").vectors == Embeddings.load("best.ckpt").vectors).all()
    assert (Embeddings.load("z.npz").vectors != Embeddings.load("last-v1.ckpt").vectors).any()
    assert (tmp_path / "last.ckpt").read_text() == "An earlier run."

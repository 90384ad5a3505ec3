"""With no variable set, a GPU takes the Triton kernels once they have passed their checks."""

import random
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from steps import record_as_a_call

from pyg_deepwalk import DeepWalk
from pyg_deepwalk.backends.gpu import replay, support
from pyg_deepwalk.nn.tables import offset_contexts
from pyg_deepwalk.skipgram import steps
from pyg_deepwalk.skipgram.tables import Objective, Shape

pytest.importorskip("triton")
from pyg_deepwalk.skipgram.triton.step import TritonStep
from pyg_deepwalk.walks.triton_walker import TritonWalker

RING = torch.tensor([[0, 1, 2, 3, 4, 1, 2, 3, 4, 0], [1, 2, 3, 4, 0, 0, 1, 2, 3, 4]])
TINY = {"embedding_dim": 8, "walk_length": 4, "walks_per_node": 1, "batch_size": 3, "seed": 0}


@pytest.fixture(autouse=True)
def _nothing_set(device, triton, monkeypatch):
    monkeypatch.delenv(support.TRITON_VARIABLE)
    monkeypatch.setattr("pyg_deepwalk.walks.corpus._COUNTING_WALKS", 8)
    if device.type == "cpu":
        monkeypatch.setattr(support, "_triton_runs_on", lambda device: True)
        monkeypatch.setattr("pyg_deepwalk.skipgram.triton.step.UPDATE_VALUES", 2**13)
        monkeypatch.setattr(replay, "_record", record_as_a_call)
        build = TritonStep.__init__

        def with_replays(self, *arguments):
            build(self, *arguments)
            self.replays = None if self.shard else replay.Replays()

        monkeypatch.setattr(TritonStep, "__init__", with_replays)
    support._passes.cache_clear()
    yield
    support._passes.cache_clear()


def taken(run):
    return type(run.step).__name__, type(run.corpus.walker).__name__


def random_states():
    states = [torch.get_rng_state(), *torch.cuda.get_rng_state_all()]
    numpy = np.random.get_state()[1:3]  # noqa: NPY002
    return random.getstate(), numpy[0].tolist(), numpy[1], [state.tolist() for state in states]


def test_the_default_is_triton_after_one_check_that_leaves_no_trace(device, monkeypatch, caplog):
    monkeypatch.setattr(steps, "step_agrees", check := Mock(wraps=steps.step_agrees))
    model = DeepWalk(RING, seed=0).to(device)
    offset_contexts(model.tables, model.graph, model.settings)
    model.mark_changed()
    tables, states = [table.clone() for table in model.tables], random_states()
    with torch.inference_mode():
        runs = [model.new_run(1), model.new_run(1)]
    assert caplog.text == ""
    assert list(map(taken, runs)) == [("TritonStep", "TritonWalker")] * 2
    assert check.call_count == 1
    assert all(map(torch.equal, model.tables, tables))
    assert random_states() == states


@pytest.mark.parametrize(
    ("dim", "length", "whole_dim"), [(1, 2, None), (43, 40, 128), (600, 3, None), (5, 70, None)]
)
def test_a_sound_step_passes_at_other_shapes(device, dim, length, whole_dim):
    assert steps.step_agrees(
        device, dim, torch.float32, Objective(10, 50), Shape(9, length, 16), whole_dim
    )


def fails(*arguments):
    raise RuntimeError("out of resources:\n    shared memory")


def replays_old_walks(launch, tensors):
    old = [tensor.clone() for tensor in tensors]
    return SimpleNamespace(replay=lambda: launch(*old)), list(map(torch.empty_like, tensors))


def writes_nan(self, *arguments):
    self.tables.contexts[0, 0] = torch.nan


@pytest.mark.parametrize(
    ("target", "name", "fault", "message"),
    [
        (replay, "_record", fails, "failed (RuntimeError: out of resources: shared memory)"),
        (replay, "_record", replays_old_walks, "gave a wrong result"),
        (TritonStep, "_train", writes_nan, "gave a wrong result"),
    ],
)
def test_a_faulty_step_gives_way_to_the_torch_step(
    device, monkeypatch, caplog, target, name, fault, message
):
    monkeypatch.setattr(target, name, fault)
    model = DeepWalk(RING, **TINY).to(device).fit()
    assert taken(model.new_run(1)) == ("TorchStep", "TritonWalker")
    (line,) = caplog.text.splitlines()
    assert f"The Triton step {message}" in line
    monkeypatch.setenv(support.TRITON_VARIABLE, "0")
    assert torch.equal(model(), DeepWalk(RING, **TINY).to(device).fit()())


@pytest.mark.parametrize(
    ("options", "stand_in"),
    [({"edge_weight": torch.arange(10.0) + 1}, "TorchWalker"), ({"q": 0.5}, "NativeWalker")],
)
def test_a_faulty_walker_gives_way_to_one_with_the_same_walks(
    device, monkeypatch, caplog, options, stand_in
):
    monkeypatch.setattr(steps, "step_agrees", lambda *variant: True)
    model = DeepWalk(RING, **TINY | options).to(device)
    sound = model.new_run(1)
    walks, walk = sound.chunk(0).walks.tolist(), TritonWalker.__call__
    assert taken(sound) == ("TritonStep", "TritonWalker")
    support._passes.cache_clear()
    monkeypatch.setattr(TritonWalker, "__call__", lambda *given: walk(*given).clamp(min=0))
    run = model.new_run(1)
    assert taken(run) == ("TritonStep", stand_in)
    assert run.chunk(0).walks.tolist() == walks
    assert caplog.text.count("The Triton walker gave a wrong result") == 1

import subprocess
import sys
from unittest.mock import Mock

import pytest
import torch
from torch._subclasses import FakeTensorMode

from pyg_deepwalk import DeepWalk, InputError
from pyg_deepwalk.backends.gpu.support import TRITON_VARIABLE, _triton_runs_on, use_triton
from pyg_deepwalk.skipgram import steps as backends

PATH = torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]])
CUDA = torch.device("cuda")


@pytest.fixture
def machine(monkeypatch):
    """Pretends to have this release of Triton and a card of this capability."""

    def pretend(release, capability=(9, 0)):
        monkeypatch.delenv(TRITON_VARIABLE, raising=False)
        monkeypatch.setitem(sys.modules, "triton", release and Mock(__version__=release))
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: capability)

    _triton_runs_on.cache_clear()
    yield pretend
    _triton_runs_on.cache_clear()


def takes_triton(passes=True):
    return use_triton(CUDA, "step", lambda device: passes)


@pytest.mark.parametrize("release", ["3.6.0", "3.10.0"])
@pytest.mark.parametrize("passes", [False, True])
def test_the_variable_overrules_the_check(monkeypatch, machine, release, passes):
    machine(release)
    for value, expected in [("", passes), ("0", False), ("1", True)]:
        monkeypatch.setenv(TRITON_VARIABLE, value)
        assert takes_triton(passes) == expected
    monkeypatch.setenv(TRITON_VARIABLE, "yes")
    with pytest.raises(InputError, match=TRITON_VARIABLE):
        takes_triton()


def test_an_old_card_does_not_take_triton_unasked(machine):
    machine("3.7.1", (7, 5))
    assert not takes_triton()


def test_without_a_c_compiler_a_card_takes_torch_and_says_why_once(machine, caplog):
    machine("3.7.1")
    start = sys.modules["triton"].runtime.driver.active.get_current_target
    start.side_effect = RuntimeError("Failed to find C compiler")
    assert [takes_triton(), takes_triton()] == [False, False]
    assert caplog.text.count("Failed to find C compiler") == 1


@pytest.mark.parametrize("release", [None, "3.5.1"])
def test_without_a_recent_triton_only_asking_for_it_is_an_error(monkeypatch, machine, release):
    machine(release)
    assert not takes_triton()
    monkeypatch.setenv(TRITON_VARIABLE, "1")
    with pytest.raises(InputError, match="not installed"):
        takes_triton()


@pytest.mark.parametrize(("dim", "dtype"), [(8, torch.float64), (2**14 + 1, torch.float32)])
def test_other_precisions_and_very_wide_tables_take_the_torch_step(monkeypatch, dim, dtype):
    monkeypatch.setenv(TRITON_VARIABLE, "1")
    run = DeepWalk(PATH, dim).to("meta", dtype).new_run(1)
    assert isinstance(run.step, backends.TorchStep)


def test_training_on_the_cpu_never_imports_triton(monkeypatch):
    monkeypatch.setenv(TRITON_VARIABLE, "1")
    code = (
        "import sys, torch, pyg_deepwalk;"
        "pyg_deepwalk.DeepWalk(torch.tensor([[0], [1]]), q=2).fit();"
        "assert 'triton' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(("batch_size", "needed"), [(None, "0.8"), (128, "0.3")])
def test_a_card_without_room_is_refused_before_anything_moves(monkeypatch, batch_size, needed):
    """A chunk has at least 32 mini-batches, which by default have 4,096 walks here."""
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (10**8, 10**10))
    for name in ("memory_reserved", "memory_allocated"):
        monkeypatch.setattr(torch.cuda, name, lambda device: 0)
    nodes = torch.arange(700_000)
    model = DeepWalk(torch.stack([nodes, nodes.roll(1)]), 2, batch_size=batch_size)
    with FakeTensorMode():
        on_the_card = torch.empty(0, device="cuda")
    with pytest.raises(InputError, match=f"need {needed} GB on cuda:0, and 0.1 GB are free"):
        torch.nn.Sequential(model)._apply(lambda tensor: on_the_card)
    assert all(table.is_cpu for table in model.tables)
    assert model.settings.batch_size == (batch_size or 64)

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


@pytest.mark.parametrize("default", [False, True])
def test_the_variable_overrules_the_default(monkeypatch, machine, default):
    machine("3.10.0")
    for value, expected in [("", default), ("0", False), ("1", True)]:
        monkeypatch.setenv(TRITON_VARIABLE, value)
        assert use_triton(CUDA, default) == expected
    monkeypatch.setenv(TRITON_VARIABLE, "yes")
    with pytest.raises(InputError, match=TRITON_VARIABLE):
        use_triton(CUDA, True)


def test_an_old_card_does_not_take_triton_unasked(machine):
    machine("3.7.1", (7, 5))
    assert not use_triton(CUDA, True)


def test_without_a_c_compiler_a_card_takes_torch_and_says_why_once(machine, caplog):
    machine("3.7.1")
    start = sys.modules["triton"].runtime.driver.active.get_current_target
    start.side_effect = RuntimeError("Failed to find C compiler")
    assert [use_triton(CUDA, True), use_triton(CUDA, True)] == [False, False]
    assert caplog.text.count("Failed to find C compiler") == 1


@pytest.mark.parametrize("release", [None, "3.2.0"])
def test_without_a_recent_triton_only_asking_for_it_is_an_error(monkeypatch, machine, release):
    machine(release)
    assert not use_triton(CUDA, True)
    monkeypatch.setenv(TRITON_VARIABLE, "1")
    with pytest.raises(InputError, match="not installed"):
        use_triton(CUDA, True)


@pytest.mark.parametrize(("dim", "dtype"), [(8, torch.float64), (2**14 + 1, torch.float32)])
def test_other_precisions_and_very_wide_tables_take_the_torch_step(monkeypatch, dim, dtype):
    monkeypatch.setenv(TRITON_VARIABLE, "1")
    run = DeepWalk(PATH, dim).to("meta", dtype).new_run(1)
    assert isinstance(run.train, backends.TorchStep)


def test_training_on_the_cpu_never_imports_triton(monkeypatch):
    monkeypatch.setenv(TRITON_VARIABLE, "1")
    code = (
        "import sys, torch, pyg_deepwalk;"
        "pyg_deepwalk.DeepWalk(torch.tensor([[0], [1]]), q=2).fit();"
        "assert 'triton' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_card_without_room_is_refused_before_anything_moves(monkeypatch):
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (10**8, 10**10))
    for name in ("memory_reserved", "memory_allocated"):
        monkeypatch.setattr(torch.cuda, name, lambda device: 0)
    model = DeepWalk(PATH, 128, num_nodes=200_000)
    with FakeTensorMode():
        on_the_card = torch.empty(0, device="cuda")
    with pytest.raises(InputError, match=r"need 0\.2 GB on cuda:0, and 0\.1 GB are free"):
        torch.nn.Sequential(model)._apply(lambda tensor: on_the_card)
    assert all(table.is_cpu for table in model.tables)

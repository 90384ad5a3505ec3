"""Each test here runs on a GPU if there is one, and else takes a GPU's path on the CPU."""

from dataclasses import replace
from functools import cache
from threading import Lock

import pytest
import torch

from pyg_deepwalk.backends.gpu.support import TRITON_VARIABLE


@pytest.fixture(params=["cuda", "cpu"])
def device(request, monkeypatch):
    monkeypatch.delenv(TRITON_VARIABLE, raising=False)
    if (request.param == "cuda") != torch.cuda.is_available():
        pytest.skip("needs a GPU" if request.param == "cuda" else "the GPU runs this test instead")
    if request.param == "cpu":
        monkeypatch.setattr("pyg_deepwalk.backends.gpu.support.HOST_TYPES", ())
    return torch.device(request.param)


@pytest.fixture
def triton(device, monkeypatch):
    """Switches the Triton kernels on. On the CPU, Triton's interpreter runs them."""
    function = pytest.importorskip("triton").JITFunction
    monkeypatch.setenv(TRITON_VARIABLE, "1")
    if device.type == "cuda":
        return
    # TRITON_INTERPRET does the same, but only if it is set before torch first imports Triton.
    from triton.language import int1
    from triton.runtime.interpreter import InterpretedFunction, InterpreterBuilder

    interpreted, lock = cache(InterpretedFunction), Lock()

    def run(self, *args, **kwargs):
        with lock:  # The interpreter has one global state, and some tests have ranks in threads.
            return interpreted(self.fn).run(*args, **kwargs)

    # The interpreter gives a comparison the type of its operands, so it broadcasts a scalar one as
    # integers. From version 3.9 on, it then refuses them as a mask. The compiler has no such fault.
    def binary_op(*args, original=InterpreterBuilder.binary_op):
        result = original(*args)
        return replace(result, dtype=int1) if result.data.dtype == bool else result

    monkeypatch.setattr(InterpreterBuilder, "binary_op", binary_op)
    monkeypatch.setattr(function, "run", run)
    monkeypatch.setattr(function, "__call__", lambda self, *a, **k: interpreted(self.fn)(*a, **k))


@pytest.fixture(params=["TorchStep", "TritonStep"])
def step(request, device, monkeypatch):
    """The name of the step that training takes."""
    if request.param == "TritonStep":
        request.getfixturevalue("triton")
        if device.type == "cpu":  # The interpreter's time goes with the number of programs.
            monkeypatch.setattr("pyg_deepwalk.skipgram.triton.step.UPDATE_VALUES", 2**13)
    else:
        monkeypatch.setenv(TRITON_VARIABLE, "0")
    return request.param

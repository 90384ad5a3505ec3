"""A GPU's path on the meta device, whose tensors have no values for the host to wait for."""

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from pyg_deepwalk import DeepWalk
from pyg_deepwalk.backends.gpu.support import TRITON_VARIABLE
from pyg_deepwalk.walks.corpus import RandomWalks
from pyg_deepwalk.walks.sequences import Sequences

triton = pytest.importorskip("triton")


class Crossings(TorchDispatchMode):
    """Lists the operations that involve both the host's memory and the device's."""

    def __init__(self):
        super().__init__()
        self.found = []

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **kwargs or {})
        tensors = [t for t in tree_leaves((args, kwargs, result)) if torch.is_tensor(t)]
        if len({tensor.device for tensor in tensors}) > 1:
            self.found.append(function)
        return result


@pytest.mark.parametrize("fused", [False, True])
@pytest.mark.parametrize("kind", ["uniform", "weighted", "biased", "sequences"])
def test_only_the_order_of_a_round_and_the_rates_cross_over(blocks, monkeypatch, kind, fused):
    launches = []
    monkeypatch.setattr(triton.JITFunction, "run", lambda self, *a, **k: launches.append(self))
    for corpus in (RandomWalks, Sequences):  # Counts come back once, before training.
        monkeypatch.setattr(corpus, "frequency", lambda self, threads: blocks.graph.strength)
    monkeypatch.setenv(TRITON_VARIABLE, "1" if fused or kind == "biased" else "0")
    if not fused:
        monkeypatch.setattr("pyg_deepwalk.skipgram.steps.use_triton", lambda *args: False)
    edge_index = blocks.graph.to_data().edge_index
    options = {"weighted": {"edge_weight": edge_index.sum(0)}, "biased": {"p": 2}}.get(kind, {})
    model = DeepWalk(edge_index, walk_length=5, walks_per_node=1, batch_size=90, **options)
    corpus = Sequences.on(model.graph, [range(3)] * 400, 5, 0) if kind == "sequences" else None
    run = model.to("meta").new_run(1, corpus)
    with Crossings() as crossings:
        run.train(chunk := run.chunk(0))
    assert [nodes.device.type for nodes in chunk[:2]] == ["meta", "meta"]
    assert crossings.found == [torch.ops.aten._to_copy.default] * (2 + fused)
    assert len(chunk.rates) == 5
    assert len(launches) == 4 * 5 * fused + (kind == "biased" or (fused and kind != "sequences"))


@pytest.mark.parametrize(
    "wait",
    [lambda x: x.sum().item(), torch.nonzero, torch.unique, lambda x: x[x > 0], lambda x: x.cpu()],
)
def test_the_meta_device_refuses_each_kind_of_wait(wait):
    with pytest.raises((RuntimeError, NotImplementedError)):
        wait(torch.ones(3, device="meta"))

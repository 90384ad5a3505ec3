"""Compiles each launch that the Triton code makes, for a card that need not be there.

``python compile_kernels.py 90`` prints one JSON line for each kernel. It is a program of its own,
as Triton cannot compile in a process in which it has interpreted.
"""

import json
import sys
from itertools import product
from types import SimpleNamespace

import numpy as np
import torch
import triton
from triton.backends.compiler import GPUTarget

from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.skipgram.tables import Chunk, Objective, Shape, Shard, Tables
from pyg_deepwalk.skipgram.triton.check import step_agrees
from pyg_deepwalk.skipgram.triton.step import TritonStep
from pyg_deepwalk.walks.native import NativeWalker
from pyg_deepwalk.walks.triton_walker import TritonWalker

# Shared memory follows from the tile and the strip alone, and the defaults have the largest.
STEPS = [
    (128, Shape(32, 40, 20), 5, None),
    (43, Shape(32, 40, 20), 5, Shard(128, lambda tensor: None)),
    (16, Shape(32, 40, 20), 5, None),
    (4099, Shape(2, 1024, 16), 2000, None),
    (1, Shape(1, 2, 16), 1, None),
]


def compile_launches(capability):
    target, kernels, run = GPUTarget("cuda", capability, 32), {}, triton.JITFunction.run
    triton.runtime.driver.set_active(
        SimpleNamespace(
            get_current_target=lambda: target,
            get_current_device=lambda: 0,
            get_current_stream=lambda device: 0,
        )
    )

    def compile_only(self, *args, warmup, **kwargs):
        kernel = run(self, *args, warmup=True, **kwargs)
        kernels[kernel.hash] = kernel

    triton.JITFunction.run = compile_only
    for dim, shape, window, shard in STEPS:
        tables = Tables(*(torch.ones(size) for size in [(2, dim), (2, dim), 2, 2]))
        nodes = (np.zeros((shape.batch_size, size), np.int32) for size in shape[1:3])
        chunk = Chunk(*nodes, np.ones(shape.batch_size, np.int32), np.float32([0.1]))
        TritonStep(tables, Objective(window, 5), shape, shard)(chunk)
    halves = Tables(*(table.bfloat16() for table in tables[:2]), *tables[2:])
    TritonStep(halves, Objective(window, 5), shape, shard)(chunk)
    compiled = len(kernels)
    for dim, shape, window, shard in STEPS[:2]:
        step_agrees(
            torch.device("cpu"),
            dim,
            torch.float32,
            Objective(window, 5),
            shape,
            shard and shard.dim,
        )
    assert len(kernels) == compiled, "The self-check must run the kernels that train."
    for weight, p in product([None, [1.0, 2.0]], [1, 2]):
        walker = NativeWalker(Graph.from_edge_index([[0, 1], [1, 0]], weight), p=p)
        TritonWalker(walker, torch.device("cpu"))(torch.arange(2), 40, 2**62, 1)
    leaves = np.arange(2, 142)  # Two hubs with a heavy edge between them, and an extreme q.
    edges, weight = [np.r_[0, leaves % 2], np.r_[1, leaves]], np.r_[1e6, np.ones(140)]
    walker = NativeWalker(Graph.from_edge_index(np.array(edges), weight), q=1e6)
    TritonWalker(walker, torch.device("cpu"))(torch.arange(2), 40, 2**62, 1)
    return kernels.values()


if __name__ == "__main__":
    for kernel in compile_launches(int(sys.argv[1])):
        facts = {"name": kernel.name, "shared": kernel.metadata.shared, "ptx": kernel.asm["ptx"]}
        print(json.dumps(facts | {"binary": len(kernel.asm["cubin"])}))

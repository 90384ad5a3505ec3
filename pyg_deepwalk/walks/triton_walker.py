"""The built-in walker in Triton, with one walk in each lane of a warp.

A lane takes part in an operation only where its mask is set. ``edges`` is a tuple of pointers:
the first edge and the edge count of each node, the targets, and, or else ``None``, the alias
entries, the weights, each node's total weight, and the ``sums`` and ``ready`` of the built-in
walker. The number of leaves in ``sums`` comes last.
"""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from pyg_deepwalk.core import graph
from pyg_deepwalk.walks.device_edges import device_edges
from pyg_deepwalk.walks.native import NativeWalker

PAD = tl.constexpr(graph.PAD)
_LANES = tl.constexpr(32)
_MIN_TRIALS = tl.constexpr(16)  # As in the built-in walker, or the walks would differ from its own.


class TritonWalker:
    def __init__(self, walker: NativeWalker, device: torch.device) -> None:
        self.edges = device_edges(walker, device)
        host = walker.edges
        self.weights = [
            torch.tensor(array, device=device) if len(array) else None
            for array in (host.weight, host.strength, host.sums, host.ready)
        ]
        self.leaves = len(host.sums) // 2
        # In a tensor, since Triton would round a float argument to 32 bits.
        self.bias = torch.tensor(walker.bias, dtype=torch.float64, device=device)
        self.biased = walker.bias != (1, 1, 1)

    def __call__(self, starts: Tensor, length: int, key: int, threads: int) -> Tensor:
        walks = starts.new_empty((len(starts), length), dtype=torch.int32)
        walks[:, 0] = starts
        arguments = *self.edges, *self.weights, self.leaves, self.bias, walks, len(walks), key
        with torch.cuda.device_of(walks):
            grid = (triton.cdiv(len(walks), _LANES.value),)
            _walk[grid](*arguments, length, self.biased, num_warps=1, enable_fp_fusion=False)
        return walks


@triton.jit(do_not_specialize=["leaves", "size", "key", "length"])
def _walk(
    first: tl.tensor,
    count: tl.tensor,
    col: tl.tensor,
    entries: tl.tensor,
    weight: tl.tensor,
    strength: tl.tensor,
    sums: tl.tensor,
    ready: tl.tensor,
    leaves: tl.int64,
    factors: tl.tensor,
    walks: tl.tensor,
    size: tl.int64,
    key: tl.int64,
    length: tl.int64,
    BIASED: tl.constexpr,
) -> None:
    edges = first, count, col, entries, weight, strength, sums, ready, leaves
    bias = tl.load(factors), tl.load(factors + 1), tl.load(factors + 2)
    i = tl.program_id(0).to(tl.int64) * _LANES + tl.arange(0, _LANES)
    last = tl.load(walks + i * length, i < size, PAD)
    node = _neighbour(edges, _edges_of(edges, last), _random_bits(key, i * length + 1), i < size)
    tl.store(walks + i * length + 1, node, i < size)
    step = tl.full([], 2, tl.int64)
    while step < length:
        bits = _random_bits(key, i * length + step)
        if BIASED:
            chosen = _biased_step(edges, bias, last, node, bits)
        else:
            chosen = _neighbour(edges, _edges_of(edges, node), bits, i < size)
        tl.store(walks + i * length + step, chosen, i < size)
        last = node
        node = chosen
        step += 1


@triton.jit
def _biased_step(
    edges: tl.tuple, bias: tl.tuple, last: tl.tensor, node: tl.tensor, key: tl.tensor
) -> Any:
    back, near, far = bias
    low, high = tl.minimum(near, far), tl.maximum(near, far)
    own, lasts = _edges_of(edges, node), _edges_of(edges, last)
    pending = own[1] > 0
    chosen = tl.full([_LANES], PAD, tl.int32)
    if edges[7] is not None:
        row = tl.load(edges[7] + _find(edges, lasts, node, pending), pending, PAD)
        chosen = _neighbour(edges, _edges_of(edges, row), key, pending)
        pending &= row == PAD
    excess = tl.where(pending, tl.maximum(back - high, 0), 0)
    excess *= _chance(edges, node, own, last, excess > 0)
    trials = _MIN_TRIALS + (own[1] if edges[6] is None else tl.minimum(own[1], lasts[1]))
    trial = tl.zeros([_LANES], tl.int64)
    trying = pending
    while _any(trying):
        height = _fraction(_random_bits(key, 2 * trial)).to(tl.float64) * (high + excess)
        proposal = _neighbour(edges, own, _random_bits(key, 2 * trial + 1), trying)
        surely = (height >= high) | ((proposal != last) & (height < low))
        factor = _factor(edges, bias, last, lasts, proposal, trying & ~surely)
        accepted = trying & (surely | (height < factor))
        chosen = tl.where(accepted, tl.where(height >= high, last, proposal), chosen)
        pending &= ~accepted
        trial += 1
        trying = pending & (trial < trials)
    exact = _exact_step(edges, bias, last, lasts, own, key, 2 * trials, pending)
    return tl.where(pending, exact, chosen)


@triton.jit
def _exact_step(
    edges: tl.tuple,
    bias: tl.tuple,
    last: tl.tensor,
    lasts: tl.tuple,
    own: tl.tuple,
    key: tl.tensor,
    used: tl.tensor,
    mask: tl.tensor,
) -> Any:
    stop = own[0] + own[1]
    e, total = own[0], tl.zeros([_LANES], tl.float64)
    while _any(mask & (e < stop)):
        size, mass = _block(edges, bias, last, lasts, e, stop, mask & (e < stop))
        total += mass
        e += size
    e, left = own[0], total * _fraction(_random_bits(key, used)).to(tl.float64)
    going, span = mask, tl.full([_LANES], 1, tl.int64)
    while _any(going):
        size, mass = _block(edges, bias, last, lasts, e, stop, going)
        span = tl.where(going, size, span)
        left -= mass
        going &= (left >= 0) & (e + size < stop)
        e += tl.where(going, size, 0)
    if edges[6] is not None:
        while _any(span > 1):
            going = span > 1
            span = tl.where(going, span >> 1, span)
            used += 1
            at = (edges[8] + e) // span
            share = _fraction(_random_bits(key, used)).to(tl.float64)
            both, first = tl.load(edges[6] + (at >> 1), going, 0), tl.load(edges[6] + at, going, 0)
            e += tl.where(going & (share * both >= first), span, 0)
    return tl.load(edges[2] + e, mask, PAD)


@triton.jit
def _neighbour(edges: tl.tuple, own: tl.tuple, bits: tl.tensor, mask: tl.tensor) -> Any:
    e = own[0] + ((bits >> 24).to(tl.float64) * 2.0**-40 * own[1].to(tl.float64)).to(tl.int64)
    mask &= own[1] > 0
    if edges[3] is None:
        node = tl.load(edges[2] + e, mask, PAD)
    else:
        keep = tl.load(edges[3] + 3 * e, mask, 0).to(tl.float32, bitcast=True)
        node = tl.load(edges[3] + 3 * e + tl.where(_fraction(bits) < keep, 1, 2), mask, PAD)
    return node


@triton.jit
def _block(
    edges: tl.tuple,
    bias: tl.tuple,
    last: tl.tensor,
    lasts: tl.tuple,
    e: tl.tensor,
    stop: tl.tensor,
    mask: tl.tensor,
) -> Any:
    target, size = tl.load(edges[2] + e, mask, PAD), tl.full([_LANES], 1, tl.int64)
    if edges[6] is None:
        weight = _weight(edges, e, mask)
    else:
        later = _find(edges, lasts, target, mask)
        limit = tl.load(edges[2] + later, mask & (later < lasts[0] + lasts[1]), 2**31 - 1)
        limit = tl.where(last >= target, tl.minimum(limit, last), limit)
        at, growing = edges[8] + e, mask
        while _any(growing):
            growing &= ((at & 1) == 0) & (e + 2 * size <= stop)
            growing &= tl.load(edges[2] + e + 2 * size - 1, growing, 0) < limit
            at = tl.where(growing, at >> 1, at)
            size = tl.where(growing, 2 * size, size)
        weight = tl.load(edges[6] + at, mask, 0)
    return size, weight * _factor(edges, bias, last, lasts, target, mask)


@triton.jit
def _factor(
    edges: tl.tuple,
    bias: tl.tuple,
    last: tl.tensor,
    lasts: tl.tuple,
    target: tl.tensor,
    mask: tl.tensor,
) -> Any:
    near = _leads_to(edges, lasts, _find(edges, lasts, target, mask), target, mask)
    return tl.where(target == last, bias[0], tl.where(near, bias[1], bias[2]))


@triton.jit
def _chance(
    edges: tl.tuple, node: tl.tensor, own: tl.tuple, target: tl.tensor, mask: tl.tensor
) -> Any:
    """The probability that an unbiased step from ``node`` goes to ``target``."""
    e, weight = _find(edges, own, target, mask), tl.zeros([_LANES], tl.float64)
    found = _leads_to(edges, own, e, target, mask)
    while _any(found):
        weight += _weight(edges, e, found)
        e += 1
        found = _leads_to(edges, own, e, target, found)
    if edges[5] is None:
        total = tl.maximum(own[1], 1).to(tl.float64)
    else:
        total = tl.load(edges[5] + node, mask, 1)
    return weight / total


@triton.jit
def _find(edges: tl.tuple, own: tl.tuple, target: tl.tensor, mask: tl.tensor) -> Any:
    """The first of the edges ``own`` that goes to ``target`` or a later node."""
    e, count = own[0], tl.where(mask, own[1], 0)
    while _any(count > 0):
        half = count >> 1
        before = (count > 0) & (tl.load(edges[2] + e + half, count > 0, 0) < target)
        e += tl.where(before, half + 1, 0)
        count = tl.where(before, count - half - 1, half)
    return e


@triton.jit
def _leads_to(
    edges: tl.tuple, own: tl.tuple, e: tl.tensor, target: tl.tensor, mask: tl.tensor
) -> Any:
    mask &= e < own[0] + own[1]
    return mask & (tl.load(edges[2] + e, mask, PAD) == target)


@triton.jit
def _edges_of(edges: tl.tuple, node: tl.tensor) -> Any:
    return tl.load(edges[0] + node, node != PAD, 0), tl.load(edges[1] + node, node != PAD, 0)


@triton.jit
def _weight(edges: tl.tuple, e: tl.tensor, mask: tl.tensor) -> Any:
    return (mask if edges[4] is None else tl.load(edges[4] + e, mask, 0)).to(tl.float64)


@triton.jit
def _random_bits(key: tl.tensor, counter: tl.tensor) -> Any:
    x = key.to(tl.uint64) + (counter + 1).to(tl.uint64) * 0x9E3779B97F4A7C15
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9
    x = (x ^ (x >> 27)) * 0x94D049BB133111EB
    return x ^ (x >> 31)


@triton.jit
def _fraction(bits: tl.tensor) -> Any:
    return (bits & 0xFFFFFF).to(tl.float32) * 2.0**-24


@triton.jit
def _any(mask: tl.tensor) -> Any:
    return tl.max(mask.to(tl.int32)) > 0

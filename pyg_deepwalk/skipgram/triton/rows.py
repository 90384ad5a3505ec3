"""Step 5 in Triton: sum each row's gradients in a fixed order, and take one Adagrad step.

``keys`` are a mini-batch's rows, sorted, and ``order`` has the slot of each. A key is the node for
an input row and ``-2 - node`` for a context row, which leaves ``PAD`` as it is. Equal keys form a
run, and only the program that holds its first key writes that row, so nothing is atomic.

A hub's run may be most of the mini-batch. So :func:`fold` first sums long runs in parallel, in
pieces of ``FAN`` keys and then of ``FAN ** 2``, and :func:`update` adds one slot for each piece.
"""

from typing import Any

import triton
import triton.language as tl

from pyg_deepwalk.skipgram import tables
from pyg_deepwalk.skipgram.triton.tile import PAD

FAN = tl.constexpr(32)
_ABREAST = tl.constexpr(4)
_SPREAD = tl.constexpr(tables.SPREAD)


@triton.jit(do_not_specialize=["size", "stride"], do_not_specialize_on_alignment=["keys", "order"])
def fold(
    keys: tl.tensor,
    order: tl.tensor,
    size: tl.int64,
    slots: tl.tensor,
    stride: tl.int64,
    DIM: tl.constexpr,
    STRIP: tl.constexpr,
) -> None:
    """Where a run crosses a multiple of ``FAN * stride``, sums it from there to the next one."""
    first = (tl.program_id(0).to(tl.int64) + 1) * FAN * stride
    key = tl.load(keys + first)
    if (key != PAD) & (key == tl.load(keys + first - 1)):
        at = first + tl.arange(0, FAN) * stride
        same = tl.load(keys + at, at < size, PAD) == key
        sources = slots + tl.load(order + at, at < size, 0) * DIM
        target = slots + tl.load(order + first) * DIM
        for start in range(0, DIM, STRIP):
            k = start + tl.arange(0, STRIP)
            tl.store(target + k, tl.sum(_read(sources, same, k, DIM), axis=0), k < DIM)


@triton.jit(do_not_specialize=["size"], do_not_specialize_on_alignment=["keys", "order", "lr"])
def update(
    keys: tl.tensor,
    order: tl.tensor,
    size: tl.int64,
    slots: tl.tensor,
    norms: tl.tensor,
    inputs: tl.tensor,
    contexts: tl.tensor,
    input_state: tl.tensor,
    context_state: tl.tensor,
    lr: tl.tensor,
    WHOLE_DIM: tl.constexpr,
    DIM: tl.constexpr,
    ROWS: tl.constexpr,
    WIDTH: tl.constexpr,
    SUM: tl.constexpr,
    DESCEND: tl.constexpr,
) -> None:
    """h += mean(g²), x -= lr g / √h, for the runs that start among ``ROWS`` keys.

    With ``SUM`` alone it stops at the squared ``norms``, and with ``DESCEND`` alone it goes on from
    them, so that ranks can sum them in between.
    """
    at, k = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS), tl.arange(0, WIDTH)
    key = tl.load(keys + at, at < size, PAD)
    leads = (key != PAD) & (key != tl.load(keys + at - 1, (at > 0) & (at < size), PAD))
    repeats = leads & (key == tl.load(keys + at + 1, at + 1 < size, PAD))
    sums = slots + tl.load(order + at, at < size, 0) * DIM
    gradient = _read(sums, leads, k, DIM)
    if DESCEND:  # Read early, so that these wait for the memory together with the gradients.
        node = tl.where(key >= 0, key, -2 - key).to(tl.int64)
        state = tl.where(key >= 0, input_state + node, context_state + node)
        rows = tl.where(key >= 0, inputs + node * DIM, contexts + node * DIM)
        h, x, rate = tl.load(state, leads, 1), _read(rows, leads, k, DIM), tl.load(lr)
    if SUM:
        gradient = _add_rest(gradient, keys, order, size, slots, at + 1, key, repeats, k, DIM)
        squares = tl.sum(gradient * gradient, axis=1)
    else:
        squares = tl.load(norms + at, leads, 0)
    tl.debug_barrier()  # Several threads may read one value, and all must before it changes.
    if DESCEND:
        h += squares / WHOLE_DIM
        tl.store(state, h, leads)
        x -= (rate * tl.rsqrt(h))[:, None] * gradient
        if inputs.dtype.element_ty == tl.bfloat16:
            x = _round_rows(x, node, rate, key < 0)
        _write(rows, leads, k, x, DIM)
    else:
        _write(sums, repeats, k, gradient, DIM)
        tl.store(norms + at, squares, at < size)


@triton.jit
def _round_rows(x: tl.tensor, node: tl.tensor, rate: tl.tensor, stochastic: tl.tensor) -> Any:
    """Returns float32 values that bfloat16 holds exactly, as the torch step rounds them."""
    noise = ((node + rate.to(tl.int32, bitcast=True)) % 2**31 * _SPREAD >> 16) & 0xFFFF
    bits = x.to(tl.int32, bitcast=True) + tl.where(stochastic, noise.to(tl.int32), 0x8000)[:, None]
    return (bits & -0x10000).to(tl.float32, bitcast=True)


@triton.jit
def _add_rest(
    total: tl.tensor,
    keys: tl.tensor,
    order: tl.tensor,
    size: tl.tensor,
    slots: tl.tensor,
    at: tl.tensor,
    key: tl.tensor,
    going: tl.tensor,
    k: tl.tensor,
    DIM: tl.constexpr,
) -> Any:
    """Adds each run's slots from ``at`` on, several at a time so that their reads overlap."""
    while tl.max(going.to(tl.int32)) > 0:
        for _ in tl.static_range(_ABREAST):
            going &= tl.load(keys + at, at < size, PAD) == key
            total += _read(slots + tl.load(order + at, at < size, 0) * DIM, going, k, DIM)
            at += tl.where(at % (FAN * FAN) == 0, FAN * FAN, tl.where(at % FAN == 0, FAN, 1))
        going &= tl.load(keys + at, at < size, PAD) == key
    return total


@triton.jit
def _read(rows: tl.tensor, mask: tl.tensor, k: tl.tensor, DIM: tl.constexpr) -> Any:
    return tl.load(rows[:, None] + k[None, :], mask[:, None] & (k < DIM)[None, :], 0).to(tl.float32)


@triton.jit
def _write(
    rows: tl.tensor, mask: tl.tensor, k: tl.tensor, values: tl.tensor, DIM: tl.constexpr
) -> None:
    tl.store(rows[:, None] + k[None, :], values, mask[:, None] & (k < DIM)[None, :])

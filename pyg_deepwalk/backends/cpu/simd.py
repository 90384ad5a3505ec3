"""Explicit float32 vectors for Numba, which LLVM lowers to whatever the processor has.

A *vector* is ``LANES`` floats, and a *strip* is ``COLUMNS`` vectors in a row: ``SPAN`` floats. A
*block* is ``ROWS`` strips: the accumulators of a small matrix product, sized to stay in registers.
An array is a matrix, or the addresses of its rows, so a single row is passed as ``row[None]``.
A matrix of uint16 holds bfloat16 values, which are converted as they are loaded and stored.
Nothing here checks bounds.
"""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, models, register_model

from pyg_deepwalk.backends.cpu.jit import CACHE_LINE

_, _, _FEATURES = cpu_target.target_context.codegen().magic_tuple()
LANES = 16 if "+avx512f" in _FEATURES else 8
ROWS, COLUMNS = LANES // 4, 4
SPAN = COLUMNS * LANES

_I32 = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_BITS, _HALF_BITS = ir.VectorType(_I32, LANES), ir.VectorType(ir.IntType(16), LANES)


class _VectorType(types.Type):
    pass


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


Vector = _VectorType(f"float32x{LANES}")
Strip = types.UniTuple(Vector, COLUMNS)
Block = types.UniTuple(Vector, ROWS * COLUMNS)


class _Matrix:
    """A two-dimensional array as the code generator sees it."""

    stored, suffix, align = _VECTOR, "f32", 4

    def __init__(self, context: Any, builder: Any, numba_type: Any, value: Any) -> None:
        self.context, self.builder, self.type = context, builder, numba_type
        self.array = context.make_array(numba_type)(context, builder, value)

    def item(self, *index: Any) -> Any:
        return cgutils.get_item_pointer(self.context, self.builder, self.type, self.array, index)

    def at(self, i: Any, j: Any, down: int = 0, right: int = 0, kind: Any = None) -> Any:
        item = self.item(self.builder.add(i, i.type(down)), self.builder.add(j, j.type(right)))
        return item if kind is None else self.builder.bitcast(item, kind.as_pointer())

    def load(self, i: Any, j: Any, down: int = 0, right: int = 0) -> Any:
        address = self.at(i, j, down, right, self.stored)
        return self.decode(self.builder.load(address, align=self.align))

    def store(self, value: Any, i: Any, j: Any, down: int = 0, right: int = 0) -> None:
        value = self.encode(value)
        self.builder.store(value, self.at(i, j, down, right, value.type), align=self.align)

    def decode(self, stored: Any) -> Any:
        return stored

    def encode(self, vector: Any) -> Any:
        return vector


class _BFloat16(_Matrix):
    """A matrix of the upper halves of float32 values."""

    stored, suffix, align = _HALF_BITS, "i16", 2

    def decode(self, stored: Any) -> Any:
        bits = self.builder.shl(self.builder.zext(stored, _BITS), _BITS(16))
        return self.builder.bitcast(bits, _VECTOR)

    def encode(self, vector: Any) -> Any:
        """Rounds towards zero. :func:`add_to_bits` comes first, to round otherwise."""
        bits = self.builder.bitcast(vector, _BITS)
        return self.builder.trunc(self.builder.lshr(bits, _BITS(16)), _HALF_BITS)


class _Scattered(_Matrix):
    """A matrix whose rows lie anywhere, given as a one-dimensional array of their addresses."""

    def item(self, *index: Any) -> Any:
        i, j = index
        row = self.builder.load(super().item(i))
        return self.builder.gep(self.builder.inttoptr(row, ir.FloatType().as_pointer()), [j])


_MATRICES = {
    (2, types.float32): _Matrix,
    (2, types.uint16): _BFloat16,
    (1, types.int64): _Scattered,
}


def _instruction(result: Any) -> Callable[[Callable[..., Any]], Any]:
    """Makes an intrinsic of ``emit(builder, *args)``, which kernels call with ``args`` alone.

    ``emit`` gets arrays as matrices, integers as indices, floats broadcast to vectors, and blocks
    as lists of vectors.
    """

    def convert(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.Array):
            return _MATRICES[kind.ndim, kind.dtype](context, builder, kind, value)
        if isinstance(kind, types.Integer):
            return context.cast(builder, value, kind, types.intp)
        if isinstance(kind, types.Float):
            return _broadcast(builder, context.cast(builder, value, kind, types.float32))
        return cgutils.unpack_tuple(builder, value) if kind in (Strip, Block) else value

    def decorate(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            pairs = zip(signature.args[0], cgutils.unpack_tuple(builder, args[0]), strict=True)
            value = emit(builder, *(convert(context, builder, *pair) for pair in pairs))
            if result in (Strip, Block):
                return context.make_tuple(builder, result, value)
            return context.get_dummy_value() if result == types.void else value

        def typer(_: Any, *args: Any) -> Any:
            return result(types.StarArgTuple.from_types(args)), generate

        typer.__name__, typer.__doc__ = emit.__name__, emit.__doc__
        return intrinsic(typer)

    return decorate


def _shuffle(builder: Any, a: Any, b: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_I32, len(lanes)), lanes))


def _broadcast(builder: Any, scalar: Any) -> Any:
    empty = ir.VectorType(scalar.type, LANES)(ir.Undefined)
    first = builder.insert_element(empty, scalar, _I32(0))
    return _shuffle(builder, first, first, [0] * LANES)


def _call(builder: Any, name: str, result: Any, *args: Any, **options: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args, **options)


def _fma(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return _call(builder, f"llvm.fmuladd.v{LANES}f32", _VECTOR, a, b, c)


fma = _instruction(Vector)(_fma)
multiply = _instruction(Vector)(lambda builder, a, b: builder.fmul(a, b))
divide = _instruction(Vector)(lambda builder, a, b: builder.fdiv(a, b))
broadcast = _instruction(Vector)(lambda builder, value: value)
load = _instruction(Vector)(lambda builder, matrix, i, j: matrix.load(i, j))
store = _instruction(types.void)(lambda builder, matrix, i, j, value: matrix.store(value, i, j))


@_instruction(Vector)
def clamp(builder: Any, x: Any, low: Any, high: Any) -> Any:
    x = builder.select(builder.fcmp_ordered(">", x, low), x, low)
    return builder.select(builder.fcmp_ordered("<", x, high), x, high)


@_instruction(types.float32)
def total(builder: Any, x: Any) -> Any:
    """The sum of the lanes."""
    name, zero = f"llvm.vector.reduce.fadd.v{LANES}f32", ir.FloatType()(-0.0)
    return _call(builder, name, zero.type, zero, x, fastmath=("reassoc",))


def _prefetcher(write: bool, rows: int, floats: int) -> Any:
    def emit(builder: Any, matrix: _Matrix, i: Any, j: Any) -> None:
        for down, right in product(range(rows), range(0, floats, CACHE_LINE // 4)):
            address = matrix.at(i, j, down, right, ir.IntType(8))
            _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, *map(_I32, (+write, 3, 1)))

    return _instruction(types.void)(emit)


#: To reserve a line is to prefetch it for writing, which takes it from the other cores' caches.
reserve = _prefetcher(True, 1, 1)
prefetch_strip, reserve_strip = _prefetcher(False, 1, SPAN), _prefetcher(True, 1, SPAN)
prefetch_block, reserve_block = _prefetcher(False, ROWS, SPAN), _prefetcher(True, ROWS, SPAN)


@_instruction(Strip)
def load_strip(builder: Any, matrix: _Matrix, i: Any, j: Any) -> Any:
    return [matrix.load(i, j, 0, c * LANES) for c in range(COLUMNS)]


@_instruction(types.void)
def store_strip(builder: Any, matrix: _Matrix, i: Any, j: Any, strip: Any) -> None:
    for c, value in enumerate(strip):
        matrix.store(value, i, j, 0, c * LANES)


def _tail(builder: Any, matrix: _Matrix, i: Any, j: Any) -> Iterator[tuple[Any, Any, Any]]:
    """The address, alignment and mask of each vector of a strip that passes the row's end."""
    left = builder.trunc(builder.sub(builder.extract_value(matrix.array.shape, 1), j), _I32)
    for right in range(0, SPAN, LANES):
        lanes = ir.VectorType(_I32, LANES)([*range(right, right + LANES)])
        inside = builder.icmp_signed("<", lanes, _broadcast(builder, left))
        yield matrix.at(i, j, 0, right, matrix.stored), _I32(matrix.align), inside


@_instruction(Strip)
def load_tail(builder: Any, matrix: _Matrix, i: Any, j: Any) -> Any:
    """Loads the rest of a row, and zeros past its end."""
    name, kind = f"llvm.masked.load.v{LANES}{matrix.suffix}.p0", matrix.stored
    places = _tail(builder, matrix, i, j)
    return [matrix.decode(_call(builder, name, kind, *at, kind(None))) for at in places]


@_instruction(types.void)
def store_tail(builder: Any, matrix: _Matrix, i: Any, j: Any, strip: Any) -> None:
    """Stores as much of a strip as the row has room for."""
    name = f"llvm.masked.store.v{LANES}{matrix.suffix}.p0"
    for value, at in zip(strip, _tail(builder, matrix, i, j), strict=True):
        _call(builder, name, ir.VoidType(), matrix.encode(value), *at)


@_instruction(Strip)
def fma_strip(builder: Any, factor: Any, a: Any, b: Any) -> Any:
    """``factor * a + b``"""
    return [_fma(builder, factor, x, y) for x, y in zip(a, b, strict=True)]


@_instruction(Strip)
def add_to_bits(builder: Any, strip: Any, number: Any) -> Any:
    """Adds an integer to the bit pattern of each float."""
    more = _broadcast(builder, builder.trunc(number, _I32))
    return [builder.bitcast(builder.add(builder.bitcast(x, _BITS), more), _VECTOR) for x in strip]


@_instruction(Vector)
def add_squares(builder: Any, squares: Any, strip: Any) -> Any:
    """Sums the strip first, so that the strips of a row do not wait for each other."""
    more = builder.fmul(strip[0], strip[0])
    for x in strip[1:]:
        more = _fma(builder, x, x, more)
    return builder.fadd(squares, more)


@_instruction(Block)
def zero_block(builder: Any) -> Any:
    return [_VECTOR(None)] * (ROWS * COLUMNS)


def _multiply_add(builder: Any, block: Any, left: list[Any], right: list[Any]) -> Any:
    return [_fma(builder, left[n // COLUMNS], right[n % COLUMNS], x) for n, x in enumerate(block)]


@_instruction(Block)
def add_dots(builder: Any, block: Any, a: _Matrix, i: Any, b: _Matrix, j: Any, k: Any) -> Any:
    """``block[r, c] += a[i + r, k:k + SPAN] * b[j + c, k:k + SPAN]``, summed into the lanes."""
    for at in range(0, SPAN, LANES):
        left = [a.load(i, k, r, at) for r in range(ROWS)]
        block = _multiply_add(builder, block, left, [b.load(j, k, c, at) for c in range(COLUMNS)])
    return block


@_instruction(types.void)
def store_dots(builder: Any, out: _Matrix, i: Any, j: Any, block: Any) -> None:
    """``out[i + r, j + c] = block[r, c].sum()``, by a tree that folds two vectors into one."""
    quads = range(0, LANES, 4)
    within_quads = [q + offset for q in quads for offset in (0, 2, LANES, LANES + 2)], 1
    across_quads = [2 * q + offset for q in quads for offset in range(4)], 4
    while len(block) > 1:
        even, gap = within_quads if len(block) > ROWS else across_quads
        odd = [lane + gap for lane in even]
        block = [
            builder.fadd(_shuffle(builder, a, b, even), _shuffle(builder, a, b, odd))
            for a, b in zip(block[::2], block[1::2], strict=True)
        ]
    for r, q in enumerate(quads):
        out.store(_shuffle(builder, block[0], block[0], [*range(q, q + 4)]), i, j, r)


@_instruction(Block)
def add_scaled(
    builder: Any, block: Any, a: _Matrix, i: Any, j: Any, b: _Matrix, row: Any, k: Any
) -> Any:
    """``block[r] += a[i + r, j] * b[row, k:k + SPAN]``"""
    left = [_broadcast(builder, builder.load(a.at(i, j, r))) for r in range(ROWS)]
    right = [b.load(row, k, 0, c * LANES) for c in range(COLUMNS)]
    return _multiply_add(builder, block, left, right)


@_instruction(types.void)
def store_block(builder: Any, out: _Matrix, i: Any, k: Any, block: Any) -> None:
    """``out[i + r, k:k + SPAN] = block[r]``"""
    for n, value in enumerate(block):
        out.store(value, i, k, n // COLUMNS, n % COLUMNS * LANES)

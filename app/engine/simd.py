"""SIMD vectors of sixteen floats, for kernels.

Rows of factors are too short for the loops that LLVM vectorises by itself, which spend their time
on set-up. These are LLVM's portable vectors: it maps them onto the registers that a CPU has.
Positions count elements from the start of a C-ordered array.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from app.engine.arrays import Floats

WIDTH = 16
_BYTES = 4 * WIDTH
_INT = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_BYTE_VECTOR = ir.VectorType(ir.IntType(8), WIDTH)
_FAST = ("reassoc", "contract", "nsz")


class _Vector(types.Type):  # type: ignore[misc]
    """Numba's type for a vector. Vectors can be added, subtracted, multiplied and divided."""


_SIMD = _Vector("Vector")
register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def aligned_zeros(rows: int, columns: int) -> Floats:
    """A matrix that starts on a cache line, so that no vector in it need straddle two."""
    memory = np.zeros(rows * columns + WIDTH, np.float32)
    first = -memory.ctypes.data % _BYTES // 4
    return memory[first : first + rows * columns].reshape(rows, columns)


def _operator(symbol: Callable[..., Any], instruction: str) -> None:
    type_callable(symbol)(lambda _: lambda a, b: _SIMD if a == b == _SIMD else None)
    lower_builtin(symbol, _SIMD, _SIMD)(
        lambda _, builder, __, values: getattr(builder, instruction)(*values, flags=_FAST)
    )


_operator(operator.add, "fadd")
_operator(operator.iadd, "fadd")
_operator(operator.sub, "fsub")
_operator(operator.mul, "fmul")
_operator(operator.truediv, "fdiv")


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _shuffle(builder: Any, a: Any, b: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.VectorType(_INT, len(picks))(picks))


def _broadcast(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, WIDTH)(None), value, _INT(0))
    return _shuffle(builder, first, first, [0] * WIDTH)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    return builder.bitcast(builder.gep(array.data, [values[1]]), _VECTOR.as_pointer())


def _checked_address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Under NUMBA_BOUNDSCHECK=1, the first and last floats touched must lie in the array."""
    if config.BOUNDSCHECK:
        size = context.make_array(signature.args[0])(context, builder, values[0]).nitems
        at, left = values[1:3]
        width = left.type(WIDTH)
        touched = builder.select(builder.icmp_signed("<", left, width), left, width)
        for index in at, builder.add(at, builder.sub(touched, left.type(1))):
            cgutils.do_boundscheck(context, builder, index, size)
    return _address(context, builder, signature, values)


def _is_floats(array: Any) -> bool:
    return bool(array.dtype == types.float32 and array.layout == "C")


def _mask(builder: Any, left: Any) -> Any:
    lanes = ir.VectorType(_INT, WIDTH)(list(range(WIDTH)))
    return builder.icmp_signed("<", lanes, _broadcast(builder, builder.trunc(left, _INT)))


@intrinsic  # type: ignore[untyped-decorator]
def broadcast(_: Any, value: Any) -> Any:
    """One number in every lane."""
    return _SIMD(types.float32), lambda _, builder, __, values: _broadcast(builder, values[0])


@intrinsic  # type: ignore[untyped-decorator]
def load(_: Any, array: Any, at: Any, left: Any) -> Any:
    """The floats or bytes from `at`. Where fewer than WIDTH are `left` in a row, zeros fill up."""
    is_bytes = array.dtype == types.int8 and array.layout == "C"
    kind, name, align = (_BYTE_VECTOR, "v16i8", 1) if is_bytes else (_VECTOR, "v16f32", 4)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _checked_address(context, builder, signature, values)
        address, left = builder.bitcast(address, kind.as_pointer()), values[2]
        result = cgutils.alloca_once(builder, _VECTOR)

        def keep(lanes: Any) -> None:
            builder.store(builder.sitofp(lanes, _VECTOR) if is_bytes else lanes, result)

        with builder.if_else(builder.icmp_signed(">=", left, left.type(WIDTH))) as (whole, part):
            with whole:
                keep(builder.load(address, align=align))
            with part:
                rest = address, _INT(align), _mask(builder, left), kind(None)
                keep(_call(builder, f"llvm.masked.load.{name}.p0", kind, *rest))
        return builder.load(result)

    return (_SIMD(array, types.intp, types.intp), emit) if is_bytes or _is_floats(array) else None


@intrinsic  # type: ignore[untyped-decorator]
def store(_: Any, array: Any, at: Any, left: Any, lanes: Any) -> Any:
    """Write from `at`, no more than the floats `left` in the row."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address, left = _checked_address(context, builder, signature, values), values[2]
        with builder.if_else(builder.icmp_signed(">=", left, left.type(WIDTH))) as (whole, part):
            with whole:
                builder.store(values[3], address, align=4)
            with part:
                rest = values[3], address, _INT(4), _mask(builder, left)
                _call(builder, "llvm.masked.store.v16f32.p0", ir.VoidType(), *rest)

    return (types.void(array, types.intp, types.intp, _SIMD), emit) if _is_floats(array) else None


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Ask for the cache line at `at` ahead of its use. Any position is harmless."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _INT(0), _INT(3), _INT(1))

    return types.void(array, types.intp), emit


@intrinsic  # type: ignore[untyped-decorator]
def horizontal_sums(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """The sums of four vectors, for little more than the price of one."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def fold(x: Any, y: Any, run: int, count: int) -> Any:
            low = [lane for lane in range(count) if lane // run % 2 == 0]
            halves = (_shuffle(builder, x, y, [at + by for at in low]) for by in (0, run))
            return builder.fadd(*halves)

        sums = fold(fold(values[0], values[1], 8, 32), fold(values[2], values[3], 8, 32), 4, 32)
        sums = fold(sums, sums, 2, 16)
        sums = fold(sums, sums, 1, 8)
        each = [builder.extract_element(sums, _INT(lane)) for lane in range(4)]
        return context.make_tuple(builder, signature.return_type, each)

    return types.UniTuple(types.float32, 4)(*[_SIMD] * 4), emit

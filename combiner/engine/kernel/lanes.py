"""A numba type for one number in every lane. It is an LLVM vector, so each operation on it is SIMD by construction.

Lanes have the precision of the array from which they are loaded, so the kernel is written once for both precisions.
No operation mixes lanes, so a fit's result does not depend on its lane or on its neighbours.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from combiner.arrays import Floats, Ints
from combiner.engine.records import Indices, Reals, lane_count

Lanes: TypeAlias = Any

OPTIONS = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
compiled = njit(**OPTIONS)
inlined = njit(forceinline=True, **OPTIONS)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        super().__init__(f"Lanes({dtype})")
        self.dtype = dtype
        self.vector = ir.VectorType(ir.DoubleType() if dtype.bitwidth == 64 else ir.FloatType(), lane_count(dtype.name))


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, kind.vector)


def _lanes_among(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, _LanesType)), None)


def _vector(context: Any, builder: Any, value: Any, kind: Any, wanted: Any) -> Any:
    """A value in all lanes: a number is repeated."""
    if kind == wanted:
        return value
    number = context.cast(builder, value, kind, wanted.dtype)
    first = builder.insert_element(ir.Constant(wanted.vector, ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(ir.IntType(32), wanted.vector.count), None))


def _address(builder: Any, kind: Any, array: Any, index: Any) -> Any:
    entry = builder.gep(array, [builder.mul(index, index.type(kind.vector.count))])
    return builder.bitcast(entry, kind.vector.as_pointer())


def _precision(value: Any) -> Any:
    return np.finfo(np.float64 if value.type.element == ir.DoubleType() else np.float32)


def _call(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *values: Any) -> Any:
        vector = values[0].type
        signature, suffix = ir.FunctionType(vector, [vector] * len(values)), f"f{_precision(values[0]).bits}"
        function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{vector.count}{suffix}")
        return builder.call(function, values)

    return emit


def _on_vectors(emit: Callable[..., Any]) -> Callable[..., Any]:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_vector(context, builder, *pair, signature.return_type) for pair in pairs))

    return lower


def _unary(emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda context, a: (a(a), _on_vectors(emit)))


def _repeated(vector: Any, number: float) -> Any:
    return ir.Constant(vector, [number] * vector.count)


def _exponent_bits(builder: Any, value: Any) -> Any:
    precision = _precision(value)
    words = ir.VectorType(ir.IntType(precision.bits), value.type.count)
    return builder.and_(builder.bitcast(value, words), _repeated(words, (2**precision.nexp - 1) << precision.nmant))


def _exponent(builder: Any, value: Any) -> Any:
    bits, precision = _exponent_bits(builder, value), _precision(value)
    shifted = builder.lshr(bits, _repeated(bits.type, precision.nmant))
    biased = builder.sitofp(builder.trunc(shifted, ir.VectorType(ir.IntType(32), value.type.count)), value.type)
    return builder.fsub(biased, _repeated(value.type, precision.maxexp - 1.0))


# For a positive number: the largest power of two that is not above it, and that power's exponent.
power_of_two = _unary(lambda builder, value: builder.bitcast(_exponent_bits(builder, value), value.type))
exponent = _unary(_exponent)
sqrt = _unary(_call("sqrt"))
absolute = _unary(_call("fabs"))
nearest_integer = _unary(_call("rint"))


@intrinsic
def fma(context: Any, a: Any, b: Any, c: Any) -> Any:
    """a b + c."""
    return _lanes_among(a, b, c)(a, b, c), _on_vectors(_call("fmuladd"))


@intrinsic
def if_less(context: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then` where a < b, and `otherwise` elsewhere, as where either is NaN."""
    choose = _on_vectors(lambda builder, a, b, x, y: builder.select(builder.fcmp_ordered("<", a, b), x, y))
    return _lanes_among(a, b)(a, b, then, otherwise), choose


@intrinsic
def lanes(context: Any, array: Any) -> Any:
    """The number of lanes in an [entry, lane] array."""
    return types.int64(array), lambda *_: ir.IntType(64)(lane_count(array.dtype.name))


@intrinsic
def by_precision(context: Any, array: Any, double: Any, single: Any) -> Any:
    """One of two numbers, by the precision of an array."""
    return types.float64(array, double, single), lambda *rest: rest[-1][1 if array.dtype.bitwidth == 64 else 2]


@intrinsic
def rounded(context: Any, array: Any, number: Any) -> Any:
    """A number as an array would hold it."""
    return array.dtype(array, array.dtype), lambda *rest: rest[-1][1]


@intrinsic
def splat(context: Any, array: Any, number: Any) -> Any:
    """A number in all the lanes that an array has."""
    kind = _LanesType(array.dtype)
    return kind(array, number), lambda context, builder, _, values: _vector(context, builder, values[1], number, kind)


@intrinsic
def load(context: Any, array: Any, index: Any) -> Any:
    """Entry `index` of an [entry, lane] array."""
    kind = _LanesType(array.dtype)
    return kind(array, types.int64), lambda _, builder, __, at: builder.load(_address(builder, kind, *at), align=8)


@intrinsic
def store(context: Any, array: Any, index: Any, value: Any) -> Any:
    kind = _LanesType(array.dtype)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(_vector(context, builder, values[2], value, kind), _address(builder, kind, *values[:2]), align=8)

    return types.none(array, types.int64, value), emit


@intrinsic
def call(context: Any, address: Any, registers: Any, matrix: Any, offset: Any) -> Any:
    """Call the function at an address with two arrays, each from `offset` bytes on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        arrays = [cgutils.pointer_add(builder, array, values[3]) for array in values[1:3]]
        function = ir.FunctionType(ir.VoidType(), [array.type for array in arrays])
        builder.call(builder.inttoptr(values[0], function.as_pointer()), arrays)

    return types.none(types.int64, registers, matrix, types.int64), emit


def _register(operation: Callable[..., Any], instruction: str) -> None:
    type_callable(operation)(lambda context: lambda a, b: _lanes_among(a, b))
    for pair in [(_LanesType, _LanesType), (_LanesType, types.Float), (types.Float, _LanesType)]:
        lower_builtin(operation, *pair)(_on_vectors(lambda builder, a, b: getattr(builder, instruction)(a, b)))


_register(operator.add, "fadd")
_register(operator.sub, "fsub")
_register(operator.mul, "fmul")
_register(operator.truediv, "fdiv")


def reader(record: Any) -> Any:
    """A compiled function that turns the table of `records.table` back into a record.

    Its second argument is any number in the kernel's precision.
    """

    def typed(context: Any, table: Any, real: Any) -> Any:
        arrays = {Reals: real, Floats: types.float64, Ints: types.int64, Indices: types.uint32}
        known = {int: types.int64, float: types.float64} | {key: types.CPointer(item) for key, item in arrays.items()}
        fields = [known[kind] for kind in record.__annotations__.values()]
        result = types.BaseTuple.from_types(fields, record)

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            words = (builder.gep(values[0], [ir.IntType(64)(index)]) for index in range(len(fields)))
            kinds = (context.get_value_type(field).as_pointer() for field in fields)
            loaded = [builder.load(builder.bitcast(word, kind)) for word, kind in zip(words, kinds, strict=True)]
            return context.make_tuple(builder, result, loaded)

        return result(table, real), emit

    return intrinsic(typed)

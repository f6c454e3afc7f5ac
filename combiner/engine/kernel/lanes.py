"""A numba type for one number in every lane. It is an LLVM vector, so each operation on it is SIMD by construction.

No operation mixes lanes, so a fit's result does not depend on its lane or on its neighbours.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from combiner.arrays import Floats, Ints
from combiner.engine.records import LANES

Lanes: TypeAlias = Any

OPTIONS = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
compiled = njit(**OPTIONS)
inlined = njit(forceinline=True, **OPTIONS)

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_FIELD_TYPES = {
    Floats: types.CPointer(types.float64),
    Ints: types.CPointer(types.int64),
    int: types.int64,
    float: types.float64,
}


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_LANES = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _vector(builder: Any, value: Any) -> Any:
    """A value in all lanes: a float is repeated."""
    if value.type == _VECTOR:
        return value
    first = builder.insert_element(ir.Constant(_VECTOR, ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(ir.IntType(32), LANES), None))


def _address(builder: Any, array: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(array, [builder.mul(index, index.type(LANES))]), _VECTOR.as_pointer())


def _call(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *values: Any) -> Any:
        signature = ir.FunctionType(_VECTOR, [_VECTOR] * len(values))
        function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{LANES}f64")
        return builder.call(function, values)

    return emit


def _on_vectors(emit: Callable[..., Any]) -> Callable[..., Any]:
    return lambda context, builder, signature, values: emit(builder, *(_vector(builder, value) for value in values))


def _unary(emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda context, a: (_LANES(a), _on_vectors(emit)))


def _exponent_bits(builder: Any, value: Any) -> Any:
    words = ir.VectorType(ir.IntType(64), LANES)
    return builder.and_(builder.bitcast(value, words), ir.Constant(words, [0x7FF << 52] * LANES))


def _exponent(builder: Any, value: Any) -> Any:
    bits = _exponent_bits(builder, value)
    biased = builder.trunc(
        builder.lshr(bits, ir.Constant(bits.type, [52] * LANES)), ir.VectorType(ir.IntType(32), LANES)
    )
    return builder.fsub(builder.sitofp(biased, _VECTOR), ir.Constant(_VECTOR, [1023.0] * LANES))


# For a positive number: the largest power of two that is not above it, and that power's exponent.
power_of_two = _unary(lambda builder, value: builder.bitcast(_exponent_bits(builder, value), _VECTOR))
exponent = _unary(_exponent)
splat = _unary(lambda builder, value: value)
sqrt = _unary(_call("sqrt"))
absolute = _unary(_call("fabs"))
nearest_integer = _unary(_call("rint"))


@intrinsic
def fma(context: Any, a: Any, b: Any, c: Any) -> Any:
    """a b + c."""
    return _LANES(a, b, c), _on_vectors(_call("fmuladd"))


@intrinsic
def if_less(context: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then` where a < b, and `otherwise` elsewhere, as where either is NaN."""
    choose = _on_vectors(lambda builder, a, b, x, y: builder.select(builder.fcmp_ordered("<", a, b), x, y))
    return _LANES(a, b, then, otherwise), choose


@intrinsic
def load(context: Any, array: Any, index: Any) -> Any:
    """Entry `index` of an [entry, lane] array."""
    return _LANES(array, types.int64), lambda _, builder, __, values: builder.load(_address(builder, *values), align=8)


@intrinsic
def store(context: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(_vector(builder, values[2]), _address(builder, *values[:2]), align=8)

    return types.none(array, types.int64, value), emit


def _register(operation: Callable[..., Any], instruction: str) -> None:
    pairs = [(_LANES, _LANES), (_LANES, types.float64), (types.float64, _LANES)]
    type_callable(operation)(lambda context: lambda a, b: _LANES if (a, b) in pairs else None)
    for pair in pairs:
        lower_builtin(operation, *pair)(_on_vectors(lambda builder, a, b: getattr(builder, instruction)(a, b)))


_register(operator.add, "fadd")
_register(operator.sub, "fsub")
_register(operator.mul, "fmul")
_register(operator.truediv, "fdiv")


def reader(record: Any) -> Any:
    """A compiled function that turns the table of `records.table` back into a record."""
    fields = [_FIELD_TYPES[kind] for kind in record.__annotations__.values()]
    result = types.BaseTuple.from_types(fields, record)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words = (builder.gep(values[0], [ir.IntType(64)(index)]) for index in range(len(fields)))
        kinds = (context.get_value_type(field).as_pointer() for field in fields)
        loaded = [builder.load(builder.bitcast(word, kind)) for word, kind in zip(words, kinds, strict=True)]
        return context.make_tuple(builder, result, loaded)

    return intrinsic(lambda context, table: (result(table), emit))

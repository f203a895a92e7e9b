"""Eight floats as one value, for the loops that LLVM does not vectorise well by itself.

Lanes add, subtract and multiply with lanes, or with a float of their own dtype on the right. A comparison gives a byte
with a bit for each lane. Where registers are narrower, LLVM splits them. Arrays here are flat and contiguous.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 8
_INDEX, _MASK = ir.IntType(32), ir.VectorType(ir.IntType(1), LANES)
_UNORDERED = ("reassoc", "nnan", "nsz")


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), LANES))


register_model(Lanes)(_Model)


def _instruction(definition: Callable[..., Any]) -> Any:
    """`definition` takes the arguments' types, and returns the signature and a function that emits the code."""
    return intrinsic(prefer_literal=True)(definition)


def _emitting(emit: Callable[..., Any]) -> Callable[..., Any]:
    return lambda context, builder, signature, arguments: emit(builder, *arguments)


def _call(builder: Any, name: str, result: Any, *arguments: Any, flags: tuple[str, ...] = ()) -> Any:
    """LLVM's function `name`, in its overload for the last argument."""
    last = arguments[-1].type
    suffix = f"v{last.count}{last.element.intrinsic_name}" if isinstance(last, ir.VectorType) else last.intrinsic_name
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name.format(suffix)}")
    return builder.call(function, arguments, fastmath=flags)


def _integers(numbers: Iterable[int]) -> Any:
    values = list(numbers)
    return ir.Constant(ir.VectorType(_INDEX, len(values)), values)


def _spread(builder: Any, value: Any) -> Any:
    if isinstance(value.type, ir.VectorType):
        return value
    one = builder.insert_element(ir.Constant(ir.VectorType(value.type, LANES), None), value, _INDEX(0))
    return builder.shuffle_vector(one, one, _integers([0] * LANES))


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    assert kind.ndim == 1 and kind.layout == "C", "lanes lie side by side in memory"
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [index])
    return builder.bitcast(first, ir.VectorType(context.get_value_type(kind.dtype), LANES).as_pointer())


def _define(operation: Any, emit: Callable[..., Any], result: Any = None) -> None:
    def typed(a: Any, b: Any) -> Any:
        return (result or a) if isinstance(a, Lanes) and b in (a, a.dtype) else None

    type_callable(operation)(lambda context: typed)
    lower_builtin(operation, Lanes, types.Any)(_emitting(lambda builder, a, b: emit(builder, a, _spread(builder, b))))


_define(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=["contract"]))
_define(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=["contract"]))
_define(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=["contract"]))
_define(operator.ge, lambda builder, a, b: builder.bitcast(builder.fcmp_ordered(">=", a, b), ir.IntType(8)), types.u1)


@_instruction
def spread(typing: Any, value: Any) -> Any:
    """The float in every lane."""
    return Lanes(value)(value), _emitting(_spread)


@_instruction
def read(typing: Any, array: Any, index: Any) -> Any:
    """`array[index : index + LANES]`, all of which must exist."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, *arguments), align=1)

    return Lanes(array.dtype)(array, types.intp), generate


@_instruction
def write(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, array, *arguments[:2]), align=1)

    return types.void(array, types.intp, Lanes(array.dtype)), generate


@_instruction
def where(typing: Any, bits: Any, yes: Any, no: Any) -> Any:
    """Lane k of `yes` if bit k is set, and else of `no`."""
    return yes(types.u1, yes, yes), _emitting(
        lambda builder, bits, a, b: builder.select(builder.bitcast(bits, _MASK), a, b)
    )


@_instruction
def lesser(typing: Any, a: Any, b: Any) -> Any:
    """Of two floats, or of two lanes, that hold no NaN. Python's min keeps a loop scalar."""
    return a(a, a), _emitting(lambda builder, a, b: _call(builder, "minnum.{}", a.type, a, b, flags=_UNORDERED))


@_instruction
def greater(typing: Any, a: Any, b: Any) -> Any:
    return a(a, a), _emitting(lambda builder, a, b: _call(builder, "maxnum.{}", a.type, a, b, flags=_UNORDERED))


@_instruction
def magnitude(typing: Any, lanes: Any) -> Any:
    return lanes(lanes), _emitting(lambda builder, a: _call(builder, "fabs.{}", a.type, a))


@_instruction
def root(typing: Any, lanes: Any) -> Any:
    return lanes(lanes), _emitting(lambda builder, a: _call(builder, "sqrt.{}", a.type, a))


@_instruction
def total(typing: Any, lanes: Any) -> Any:
    def emit(builder: Any, a: Any) -> Any:
        return _call(builder, "vector.reduce.fadd.{}", a.type.element, a.type.element(0), a, flags=("reassoc", "nsz"))

    return lanes.dtype(lanes), _emitting(emit)


@_instruction
def largest(typing: Any, lanes: Any) -> Any:
    def emit(builder: Any, a: Any) -> Any:
        return _call(builder, "vector.reduce.fmax.{}", a.type.element, a, flags=_UNORDERED)

    return lanes.dtype(lanes), _emitting(emit)


@_instruction
def rotated(typing: Any, lanes: Any, places: Any) -> Any:
    """Lane k takes the value of lane k + `places`, which must be a literal."""
    if not isinstance(places, types.IntegerLiteral):
        return None
    order = _integers((k + places.literal_value) % LANES for k in range(LANES))
    return lanes(lanes, places), _emitting(lambda builder, a, _: builder.shuffle_vector(a, a, order))


@_instruction
def transposed(typing: Any, rows: Any) -> Any:
    """A tuple of eight lanes, as a matrix: by exchanging ever larger blocks across the diagonal."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = cgutils.unpack_tuple(builder, arguments[0])
        for bit in (1, 2, 4):
            upper = _integers(LANES + k - bit if k & bit else k for k in range(LANES))
            lower = _integers(LANES + k if k & bit else k + bit for k in range(LANES))
            pairs = ((values[row & ~bit], values[row | bit], lower if row & bit else upper) for row in range(LANES))
            values = [builder.shuffle_vector(*pair) for pair in pairs]
        return context.make_tuple(builder, rows, values)

    return rows(rows), generate

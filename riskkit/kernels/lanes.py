"""A SIMD vector of four doubles, as a numba type.

Each lane holds one parameter vector (a chain, a start point, a simulated participant), and all
lanes evaluate the same gambles. Table indices are then equal across lanes, so every instruction is
a vector instruction, and kernels read as scalar code. Comparisons give masks, for `where` and
`any_lane`.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import intrinsic, lower_builtin, models, register_model

LANES = 4

type Lanes = Any
type Mask = Any
type LaneArray = Any

_DOUBLES = ir.VectorType(ir.DoubleType(), LANES)
_WORDS = ir.VectorType(ir.IntType(64), LANES)
_INDEX = ir.IntType(64)
_LAYOUTS = {
    "Lanes": _DOUBLES,
    "Mask": ir.VectorType(ir.IntType(1), LANES),
    "LaneArray": ir.LiteralStructType([_DOUBLES.as_pointer(), _INDEX]),  # pointer, row length
}


class _LaneType(types.Type):
    pass


@register_model(_LaneType)
class _LaneModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lane_type: _LaneType) -> None:
        super().__init__(manager, lane_type, _LAYOUTS[lane_type.name])


_lanes, _mask, _array = (_LaneType(name) for name in _LAYOUTS)


def _broadcast(context: Any, builder: Any, value: Any, value_type: Any) -> Any:
    """Splat a scalar `value`; return any other unchanged."""
    if not isinstance(value_type, types.Number):
        return value
    scalar = context.cast(builder, value, value_type, types.float64)
    first = builder.insert_element(_DOUBLES(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _make_lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    def lower(context: Any, builder: Any, call_signature: Any, values: Any) -> Any:
        arguments = zip(values, call_signature.args, strict=True)
        return emit(builder, *(_broadcast(context, builder, *argument) for argument in arguments))

    return lower


def _declare_typing(function: Any, accepts: Callable[..., bool], result: Any) -> None:
    class Template(AbstractTemplate):
        def generic(self, argument_types: Any, keywords: Any) -> Any:
            return (
                signature(result, *map(types.unliteral, argument_types))
                if accepts(*argument_types)
                else None
            )

    infer_global(function)(Template)


def _define_operator(function: Any, operand: Any, result: Any, emit: Callable[..., Any]) -> None:
    _declare_typing(function, lambda *argument_types: operand in argument_types, result)
    vector = _LaneType
    scalar = types.Number
    for argument_types in ((vector,), (vector, vector), (vector, scalar), (scalar, vector)):
        lower_builtin(function, *argument_types)(_make_lowering(emit))


def _make_arithmetic(name: str) -> Callable[..., Any]:
    return lambda builder, a, b: getattr(builder, name)(a, b, flags=("contract",))


def _make_comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(symbol, a, b)


def _make_llvm_call(name: str) -> Callable[..., Any]:
    def emit(builder: Any, x: Any) -> Any:
        function_type = ir.FunctionType(_DOUBLES, [_DOUBLES])
        full_name = f"llvm.{name}.v{LANES}f64"
        function = cgutils.get_or_insert_function(builder.module, function_type, full_name)
        return builder.call(function, [x])

    return emit


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _prefix in ("", "i"):
        _define_operator(
            getattr(operator, _prefix + _name), _lanes, _lanes, _make_arithmetic(_instruction)
        )
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items():
    _define_operator(getattr(operator, _name), _lanes, _mask, _make_comparison(_symbol))
_define_operator(operator.neg, _lanes, _lanes, lambda builder, x: builder.fneg(x))
_define_operator(abs, _lanes, _lanes, _make_llvm_call("fabs"))
_define_operator(operator.and_, _mask, _mask, lambda builder, a, b: builder.and_(a, b))
_define_operator(operator.or_, _mask, _mask, lambda builder, a, b: builder.or_(a, b))
_define_operator(operator.invert, _mask, _mask, lambda builder, a: builder.not_(a))


def _define_unary(result: Any, emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda typing, x: (result(types.unliteral(x)), _make_lowering(emit)))


def _define_bitwise(emit: Callable[..., Any]) -> Any:
    return _define_unary(_lanes, lambda b, x: b.bitcast(emit(b, b.bitcast(x, _WORDS)), _DOUBLES))


def _emit_any(builder: Any, mask: Any) -> Any:
    bits = ir.IntType(LANES)
    return builder.icmp_unsigned("!=", builder.bitcast(mask, bits), bits(0))


splat = _define_unary(_lanes, lambda builder, x: x)
sqrt = _define_unary(_lanes, _make_llvm_call("sqrt"))
any_lane = _define_unary(types.boolean, _emit_any)
# For an integer k, the low bits of 2**52 + 1023 + k are the exponent field of 2**k, and back.
shift_low_bits_to_exponent = _define_bitwise(lambda b, x: b.shl(x, _WORDS([52] * LANES)))
shift_exponent_to_low_bits = _define_bitwise(
    lambda b, x: b.or_(b.lshr(x, _WORDS([52] * LANES)), _WORDS([1075 << 52] * LANES))
)


@intrinsic
def _where(typing: Any, mask: Any, a: Any, b: Any) -> Any:
    return _lanes(mask, a, b), _make_lowering(lambda builder, *values: builder.select(*values))


@intrinsic
def _extract_lane(typing: Any, x: Any, lane: Any) -> Any:
    return types.float64(x, types.intp), lambda c, builder, s, args: builder.extract_element(*args)


@intrinsic
def _insert_lane(typing: Any, x: Any, value: Any, lane: Any) -> Any:
    call_signature = _lanes(x, types.float64, types.intp)
    return call_signature, lambda c, builder, s, args: builder.insert_element(*args)


@intrinsic
def _view(typing: Any, array: Any) -> Any:
    if array.dtype != types.float64 or array.layout != "C" or array.ndim not in (2, 3):
        return None

    def lower(context: Any, builder: Any, call_signature: Any, values: Any) -> Any:
        source = context.make_array(array)(context, builder, values[0])
        start = builder.bitcast(source.data, _DOUBLES.as_pointer())
        row_length = builder.extract_value(source.shape, 1) if array.ndim == 3 else _INDEX(1)
        return cgutils.make_anonymous_struct(builder, [start, row_length])

    return _array(array), lower


where: Any = _where  # where(mask, a, b)
extract_lane: Any = _extract_lane  # extract_lane(x, lane): one double
insert_lane: Any = _insert_lane  # insert_lane(x, value, lane): x with one double replaced
view: Any = _view  # an array of shape (n, LANES) or (n, m, LANES), indexed as [i] or [i, j]


def _compute_address(context: Any, builder: Any, array: Any, index: Any, value_type: Any) -> Any:
    parts = [(index, value_type)]
    if isinstance(value_type, types.Tuple | types.UniTuple):
        parts = list(zip(cgutils.unpack_tuple(builder, index), value_type.types, strict=True))
    row, *column = (context.cast(builder, *part, types.int64) for part in parts)
    if column:
        row = builder.add(builder.mul(row, builder.extract_value(array, 1)), column[0])
    return builder.gep(builder.extract_value(array, 0), [row])


_declare_typing(operator.getitem, lambda array, index: array == _array, _lanes)
_declare_typing(operator.setitem, lambda array, index, value: array == _array, types.none)


@lower_builtin(operator.getitem, _LaneType, types.Any)
def _load(context: Any, builder: Any, call_signature: Any, values: Any) -> Any:
    return builder.load(
        _compute_address(context, builder, values[0], values[1], call_signature.args[1]), align=8
    )


@lower_builtin(operator.setitem, _LaneType, types.Any, types.Any)
def _store(context: Any, builder: Any, call_signature: Any, values: Any) -> Any:
    address = _compute_address(context, builder, values[0], values[1], call_signature.args[1])
    builder.store(_broadcast(context, builder, values[2], call_signature.args[2]), address, align=8)
    return context.get_dummy_value()

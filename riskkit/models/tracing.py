"""Forward-mode automatic differentiation of a NumPy formula, recorded as a kernel's tape.

The formula is called with real arrays for its input and with `Dual` numbers for its parameters
(Griewank and Walther, 2008). NumPy itself therefore computes whatever does not depend on a
parameter, once, and the tape holds only the rest.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from riskkit.kernels import tape
from riskkit.kernels.tape import Tapes

_MAX_INSTRUCTIONS = 10_000
_MAX_UNROLLED_EXPONENT = 16
_SERIES_THRESHOLD = 1e-3  # below it, expm1 and log1p use four terms of their series


class TracingError(TypeError):
    """A formula applies an unsupported operation to a parameter."""


class Register(NamedTuple):
    """The result of an instruction."""

    number: int
    stride: int


type Operand = Any  # a Register, or a constant: a scalar, or a vector over the table's entries


class TapeRecorder:
    """Records programs, one after another."""

    def __init__(self) -> None:
        self._programs: list[list[tuple[int, int, int, int]]] = []
        self._data: list[np.ndarray] = [np.empty(0)]
        self._entry_count = 0

    def start_program(self, slots: Sequence[int], entry_count: int) -> list[Dual]:
        """Return the parameters in `slots`, as the independent variables of a new program."""
        self._programs.append([])
        self._entry_count = entry_count
        registers = [self._append(tape.LOAD_PARAMETER, 0, slot, 0) for slot in slots]
        return [Dual(self, register, {j: 1.0}) for j, register in enumerate(registers)]

    def store_result(self, result: Any) -> None:
        """Store `result` in column 0 of the table, and its derivative j in column 1 + j."""
        dual = _as_dual(self, result)
        columns = {0: dual.value} | {1 + j: tangent for j, tangent in dual.tangents.items()}
        for column, operand in columns.items():
            self._append(tape.STORE, 1, self._load(operand).number, column)

    def finish(self) -> Tapes:
        instructions = [instruction for program in self._programs for instruction in program]
        return Tapes(
            offsets=np.cumsum([0, *map(len, self._programs)], dtype=np.int64),
            instructions=np.array(instructions, np.int64).reshape(-1, 4),
            data=np.concatenate(self._data),
        )

    def emit(self, opcode: int, left: Operand, right: Operand = None) -> Operand:
        """Return the result of an operation. Constants are folded."""
        right = left if right is None else right
        if not isinstance(left, Register) and not isinstance(right, Register):
            return _CONSTANT_OPERATIONS[opcode](left, right)
        if opcode == tape.MULTIPLY and (_is_one(left) or _is_one(right)):
            return right if _is_one(left) else left
        left = self._load(left)
        right = self._load(right)
        return self._append(opcode, max(left.stride, right.stride), left.number, right.number)

    def _load(self, operand: Operand) -> Register:
        if isinstance(operand, Register):
            return operand
        values = np.asarray(operand, float)
        if values.shape not in ((), (1,), (self._entry_count,)):
            raise TracingError(f"it combines a parameter with an array of shape {values.shape}")
        offset = sum(map(len, self._data))
        self._data.append(values.flatten())
        return self._append(tape.LOAD_DATA, int(values.size != 1), offset, 0)

    def _append(self, opcode: int, stride: int, left: int, right: int) -> Register:
        program = self._programs[-1]
        if len(program) == _MAX_INSTRUCTIONS:
            raise TracingError(f"it takes more than {_MAX_INSTRUCTIONS:,} operations")
        program.append((opcode, stride, left, right))
        return Register(len(program) - 1, stride)


def _is_one(operand: Operand) -> bool:
    return isinstance(operand, float) and operand == 1


_CONSTANT_OPERATIONS: dict[int, Callable[[Any, Any], Any]] = {
    tape.ADD: np.add,
    tape.SUBTRACT: np.subtract,
    tape.MULTIPLY: np.multiply,
    tape.DIVIDE: np.divide,
    tape.EXP: lambda x, _: np.exp(x),
    tape.LOG: lambda x, _: np.log(x),
    tape.LESS: lambda a, b: np.less(a, b).astype(float),
    tape.MASK: lambda condition, x: np.where(condition > 0, x, 0.0),
}


class Dual(NDArrayOperatorsMixin):
    """A value, and its derivatives by the parameters on which it depends."""

    def __init__(
        self, recorder: TapeRecorder, value: Operand, tangents: dict[int, Operand]
    ) -> None:
        self.recorder = recorder
        self.value = value
        self.tangents = tangents

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        # An augmented assignment passes `out`; returning a new value rebinds its variable.
        if ufunc.__name__ not in _RULES or method != "__call__" or options.keys() - {"out"}:
            _reject_operation(ufunc.__name__)
        return _RULES[ufunc.__name__](*(_as_dual(self.recorder, operand) for operand in inputs))

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        if function is np.clip:
            return _clip(*arguments, **options)
        if function is not np.where:
            _reject_operation(function.__name__)
        return _where(*(_as_dual(self.recorder, operand) for operand in arguments))

    def __bool__(self) -> NoReturn:
        raise TracingError("it branches on a parameter; use np.where, np.minimum or np.maximum")

    def __float__(self) -> NoReturn:
        raise TracingError("it converts a parameter to a float; use NumPy, not the math module")

    def __array__(self, *arguments: Any, **options: Any) -> NoReturn:
        _reject_operation("np.asarray")


def _reject_operation(name: str) -> NoReturn:
    raise TracingError(
        f"it applies {name} to a parameter; the supported functions are {', '.join(_RULES)}"
    )


def _as_dual(recorder: TapeRecorder, operand: Any) -> Dual:
    if isinstance(operand, Dual):
        return operand
    return Dual(recorder, np.array(operand, float)[()], {})


def _apply_chain_rule(value: Operand, *terms: tuple[Dual, Operand]) -> Dual:
    """Return `value` with the derivatives that follow from (operand, partial derivative) pairs."""
    recorder = terms[0][0].recorder
    tangents: dict[int, Operand] = {}
    for operand, partial in terms:
        for j, tangent in operand.tangents.items():
            term = recorder.emit(tape.MULTIPLY, partial, tangent)
            tangents[j] = recorder.emit(tape.ADD, tangents[j], term) if j in tangents else term
    return Dual(recorder, value, tangents)


def _add(a: Dual, b: Dual) -> Dual:
    return _apply_chain_rule(a.recorder.emit(tape.ADD, a.value, b.value), (a, 1.0), (b, 1.0))


def _subtract(a: Dual, b: Dual) -> Dual:
    return _apply_chain_rule(a.recorder.emit(tape.SUBTRACT, a.value, b.value), (a, 1.0), (b, -1.0))


def _multiply(a: Dual, b: Dual) -> Dual:
    product = a.recorder.emit(tape.MULTIPLY, a.value, b.value)
    return _apply_chain_rule(product, (a, b.value), (b, a.value))


def _divide(a: Dual, b: Dual) -> Dual:
    emit = a.recorder.emit
    reciprocal = emit(tape.DIVIDE, 1.0, b.value)
    quotient = emit(tape.MULTIPLY, a.value, reciprocal)
    if not b.tangents:
        return _apply_chain_rule(quotient, (a, reciprocal))
    partial = emit(tape.MULTIPLY, quotient, emit(tape.MULTIPLY, -1.0, reciprocal))
    return _apply_chain_rule(quotient, (a, reciprocal), (b, partial))


def _exp(x: Dual) -> Dual:
    value = x.recorder.emit(tape.EXP, x.value)
    return _apply_chain_rule(value, (x, value))


def _log(x: Dual) -> Dual:
    emit = x.recorder.emit
    return _apply_chain_rule(emit(tape.LOG, x.value), (x, emit(tape.DIVIDE, 1.0, x.value)))


def _less(a: Dual, b: Dual) -> Dual:
    return Dual(a.recorder, a.recorder.emit(tape.LESS, a.value, b.value), {})


def _mask(condition: Dual, x: Dual) -> Dual:
    """Return `x` where `condition` holds, and elsewhere 0, even if `x` is not finite there."""
    emit = x.recorder.emit
    tangents = {j: emit(tape.MASK, condition.value, tangent) for j, tangent in x.tangents.items()}
    return Dual(x.recorder, emit(tape.MASK, condition.value, x.value), tangents)


def _where(condition: Dual, a: Dual, b: Dual) -> Dual:
    return _mask(condition, a) + _mask(1 - condition, b)


def _power(base: Dual, exponent: Dual) -> Dual:
    is_constant = not isinstance(exponent.value, Register) and np.ndim(exponent.value) == 0
    if (
        is_constant
        and exponent.value % 1 == 0
        and 0 < abs(exponent.value) <= _MAX_UNROLLED_EXPONENT
    ):
        product = base  # repeated multiplication also holds for a negative base
        for _ in range(int(abs(exponent.value)) - 1):
            product = product * base
        return product if exponent.value > 0 else 1 / product
    power = _exp(exponent * _log(base))
    if not isinstance(base.value, Register) and np.all(base.value > 0):
        return power
    return _mask(base > 0, power)


def _clip(x: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    for function, bound in zip([np.maximum, np.minimum] * 2, [a_min, a_max, min, max], strict=True):
        x = x if bound is None else function(x, bound)
    return x


def _expit(x: Dual) -> Dual:
    """The derivative comes from the value, since that of exp(-x) can overflow."""
    value = 1 / (1 + _exp(-Dual(x.recorder, x.value, {})))
    return _apply_chain_rule(value.value, (x, (value * (1 - value)).value))


def _expm1(x: Dual) -> Dual:
    series = x * (1 + x * (1 / 2 + x * (1 / 6 + x / 24)))
    return _where(abs(x) < _SERIES_THRESHOLD, series, _exp(x) - 1)


def _log1p(x: Dual) -> Dual:
    series = x * (1 - x * (1 / 2 - x * (1 / 3 - x / 4)))
    return _where(abs(x) < _SERIES_THRESHOLD, series, _log(1 + x))


# By the name of the NumPy or SciPy function. A comparison gives 0 or 1.
_RULES: dict[str, Callable[..., Dual]] = {
    "add": _add,
    "subtract": _subtract,
    "multiply": _multiply,
    "divide": _divide,
    "negative": lambda x: -1.0 * x,
    "positive": lambda x: x,
    "power": _power,
    "square": lambda x: x * x,
    "sqrt": lambda x: x**0.5,
    "exp": _exp,
    "expm1": _expm1,
    "log": _log,
    "log2": lambda x: _log(x) / np.log(2),
    "log10": lambda x: _log(x) / np.log(10),
    "log1p": _log1p,
    "expit": _expit,
    "logit": lambda x: _log(x / (1 - x)),
    "tanh": lambda x: 2 * _expit(2 * x) - 1,
    "absolute": lambda x: _where(x < 0, -x, x),
    "minimum": lambda a, b: _where(a < b, a, b),
    "maximum": lambda a, b: _where(a > b, a, b),
    "clip": _clip,
    "where": _where,
    "less": _less,
    "greater": lambda a, b: b < a,
    "less_equal": lambda a, b: 1 - (b < a),
    "greater_equal": lambda a, b: 1 - (a < b),
    "not_equal": lambda a, b: (a < b) + (b < a),
    "equal": lambda a, b: 1 - (a != b),
    "bitwise_and": _multiply,
    "bitwise_or": lambda a, b: a + b > 0,
    "invert": lambda a: 1 - a,
}

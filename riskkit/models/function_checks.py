"""Numerical checks of a model's utility and weighting functions on given pairs."""

import itertools
from collections.abc import Mapping
from typing import cast

import numpy as np

from riskkit.arrays import Bools, Floats
from riskkit.data.blocks import PairBlocks
from riskkit.data.gambles import ChoiceSet
from riskkit.kernels.likelihood import Prediction
from riskkit.kernels.tables import GAINS, LOSSES
from riskkit.models.coordinates import Coordinates
from riskkit.models.functions import ParametricFunction
from riskkit.models.parameters import ParameterSpec
from riskkit.models.predictor import Predictor
from riskkit.models.specification import ModelSpec
from riskkit.models.utility import UtilityFunction
from riskkit.models.weighting import WeightingFunction

_MAX_UTILITY = np.exp(300)  # so that squares and sums stay finite
_MAX_DATA_INPUTS = 1000
_GRID_INPUT_COUNT = 101
_MAX_PARAMETER_POINTS = 256
_LEVEL_COUNTS = (1, 64, 16, 6, 4)  # of each parameter's grid, by the number of free parameters
# An irrational shift of the grid's interior, as a fraction of the bounds. It avoids round values,
# where forms such as (1 - exp(-a x)) / a have a removable singularity.
GRID_OFFSET = np.sqrt(2) / 1000
_MAX_COMPARED_INPUTS = 64
_COMPARISON_TOLERANCE = 1e-6  # between the tape and NumPy, relative to the largest value
_TOLERANCE = 1e-9  # relative to the function's largest value


def validate_functions(model: ModelSpec, pairs: ChoiceSet, values: Mapping[str, Floats]) -> None:
    """Raise ValueError if a utility overflows, or a user-defined function is invalid on `pairs`."""
    utility, weighting, standardization, _ = model.components
    amounts = np.abs(pairs.possible_outcomes())
    if standardization.rescales_outcomes:
        amounts = np.linspace(0, 1, _GRID_INPUT_COUNT)
    elif model.stake:
        amounts = np.append(amounts, model.stake)
    if utility.is_user_defined and amounts.any():
        _validate_utility(utility, amounts, _list_parameter_points(model, utility, values))
    if weighting.is_user_defined:
        points = _list_parameter_points(model, weighting, values)
        _validate_weighting(weighting, pairs.probabilities, points)
    for sign in (GAINS, LOSSES) if values else ():
        _validate_magnitude(utility, amounts.max(), model.get_arguments(utility, sign, values))


def _validate_magnitude(
    utility: ParametricFunction, amount: float, arguments: list[Floats]
) -> None:
    overflows = utility.evaluate(amount, *arguments) > _MAX_UTILITY
    if np.any(overflows):
        overflows, *arguments = np.broadcast_arrays(overflows, *arguments)
        point = [argument[overflows].flat[0] for argument in arguments]
        raise ValueError(f"The utility of {amount:g} overflows{_format_point(utility, point)}.")


def _list_parameter_points(
    model: ModelSpec, function: ParametricFunction, values: Mapping[str, Floats]
) -> Floats:
    """Return some of `values`, and a grid over the bounds; shape (points, parameters)."""
    if not function.parameters:
        return np.empty((1, 0))
    points = []
    for sign in (GAINS, LOSSES):
        specs = function.get_specs(sign)
        fixed = [model.fixed.get(model.resolve_tie(spec.name)) for spec in specs]
        level_count = _LEVEL_COUNTS[fixed.count(None)]
        axes = [
            _list_levels(spec, level_count) if value is None else [value]
            for spec, value in zip(specs, fixed, strict=True)
        ]
        points.append(np.array(list(itertools.product(*axes)), float))
        if values:
            given = np.broadcast_arrays(*model.get_arguments(function, sign, values))
            rows = np.stack(given, axis=-1).reshape(-1, len(specs))
            points.append(_subsample_rows(rows, _MAX_PARAMETER_POINTS))
    return np.unique(np.vstack(points), axis=0)


def _list_levels(spec: ParameterSpec, count: int) -> Floats:
    grid = spec.create_grid(count)
    interior = spec.link.to_parameter(grid[1:-1] + GRID_OFFSET * np.ptp(grid))
    return np.concatenate([spec.bounds, interior])


def _subsample_rows(values: np.ndarray, max_count: int) -> np.ndarray:
    indices = np.linspace(0, len(values) - 1, min(len(values), max_count))
    return values[indices.astype(int)]


def _list_inputs(observed: Floats) -> Floats:
    """Return the distinct `observed` values and an even grid over their range, sorted."""
    distinct = _subsample_rows(np.unique(observed), _MAX_DATA_INPUTS)
    return np.union1d(distinct, np.linspace(distinct[0], distinct[-1], _GRID_INPUT_COUNT))


def _validate_utility(function: ParametricFunction, amounts: Floats, points: Floats) -> None:
    check = _FunctionCheck("utility", function, _list_inputs(np.append(amounts, 0)), points)
    check.raise_if_any(
        np.abs(check.outputs[:, :1]) > check.tolerance,
        "is not 0 at the reference point",
        "Subtract its value at 0.",
    )
    check.raise_if_decreasing()
    is_zero = (check.outputs <= 0) & (check.inputs >= amounts[amounts > 0].min())
    check.raise_if_any(is_zero, "is not increasing from 0")
    check.compare_with_tape()


def _validate_weighting(
    function: ParametricFunction, probabilities: Floats, points: Floats
) -> None:
    uncertain = probabilities[(probabilities > 0) & (probabilities < 1)]
    if not uncertain.size:
        return
    inputs = _list_inputs(np.concatenate([uncertain, 1 - uncertain]))
    check = _FunctionCheck("weighting", function, inputs[(inputs > 0) & (inputs < 1)], points)
    is_outside = (check.outputs < -_TOLERANCE) | (check.outputs > 1 + _TOLERANCE)
    check.raise_if_any(is_outside, "is not between 0 and 1")
    check.raise_if_decreasing()
    check.compare_with_tape()


class _FunctionCheck:
    """A function's outputs, of shape (points, inputs), which must be finite and elementwise."""

    def __init__(
        self, kind: str, function: ParametricFunction, inputs: Floats, points: Floats
    ) -> None:
        self.subject = f"The {kind} function {function.name}"
        self.function = function
        self.inputs = inputs
        self.points = points
        self.outputs = self._evaluate(inputs)
        self.raise_if_any(~np.isfinite(self.outputs), "is not finite")
        self.tolerance = _TOLERANCE * np.abs(self.outputs).max(axis=1, keepdims=True)
        middle = slice(len(inputs) // 3, 1 + len(inputs) // 2)
        differences = np.abs(self._evaluate(inputs[middle]) - self.outputs[:, middle])
        if not (differences <= self.tolerance).all():
            raise ValueError(
                f"{self.subject} is not elementwise: its result depends on the other inputs, or "
                "changes between calls."
            )

    def _evaluate(self, inputs: Floats) -> Floats:
        return self.function.evaluate(inputs, *self.points.T[..., None])

    def compare_with_tape(self) -> None:
        """Refuse a function that the kernels do not evaluate as NumPy does, with derivatives."""
        columns = _subsample_rows(np.arange(len(self.inputs)), _MAX_COMPARED_INPUTS)
        prediction = _predict_outputs(self.function, self.inputs[columns], self.points)
        errors = np.abs(prediction.linear_predictor - self.outputs[:, columns])
        tolerance = _COMPARISON_TOLERANCE * np.abs(self.outputs).max(axis=1, keepdims=True)
        is_invalid = np.zeros(self.outputs.shape, bool)
        is_invalid[:, columns] = ~(errors <= tolerance)
        hint = "Avoid in-place operations, sums of comparisons, and cancellation (use np.expm1)."
        self.raise_if_any(is_invalid, "has other values when it is differentiated", hint)
        is_invalid[:, columns] = ~np.isfinite(prediction.information_factors).all(axis=2)
        self.raise_if_any(is_invalid, "has no finite derivative")

    def raise_if_any(self, is_invalid: Bools, problem: str, hint: str = "") -> None:
        if is_invalid.any():
            row, column = np.argwhere(is_invalid)[0]
            self._raise(problem, f"it gives {self._format_output(row, column)}", row, hint)

    def raise_if_decreasing(self) -> None:
        running_maximum = np.maximum.accumulate(self.outputs, axis=1)
        decreases = self.outputs < running_maximum - self.tolerance
        if decreases.any():
            row, column = np.argwhere(decreases)[0]
            peak = self._format_output(row, self.outputs[row, :column].argmax())
            evidence = f"it gives {peak}, but {self._format_output(row, column)}"
            self._raise("is not monotone", evidence, row)

    def _format_output(self, row: int, column: int | np.integer) -> str:
        return f"{self.outputs[row, column]:g} for {self.inputs[column]:g}"

    def _raise(self, problem: str, evidence: str, row: int, hint: str = "") -> None:
        point = _format_point(self.function, self.points[row])
        hint = hint or "Narrow the bounds in its definition, or change the function."
        raise ValueError(f"{self.subject} {problem}{point}: {evidence}. {hint}")


def _predict_outputs(function: ParametricFunction, inputs: Floats, points: Floats) -> Prediction:
    """Return predictions (points, inputs) whose linear predictor is the function's value."""
    x, p = np.zeros((2, len(inputs), 2, 2))
    p[..., 0] = 1
    if isinstance(function, UtilityFunction):
        x[:, 1, 0] = inputs
        model = ModelSpec((), {}, {}, utility_function=function)
    else:
        x[:, 1, 0] = 1
        p[:, 1] = np.column_stack([inputs, 1 - inputs])
        model = ModelSpec((), {}, {}, weighting=cast(WeightingFunction, function))
    coordinates = Coordinates.from_names(spec.name for spec in function.get_specs(GAINS))
    predictor = Predictor(model, coordinates, PairBlocks.from_arrays(x, p))
    return predictor.predict(points, with_information=True)


def _format_point(function: ParametricFunction, point: Floats | list[Floats]) -> str:
    specs = function.get_specs(GAINS)
    assignments = [f"{spec.name}={value:g}" for spec, value in zip(specs, point, strict=True)]
    return f" with {', '.join(assignments)}" if assignments else ""

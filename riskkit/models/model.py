"""`Model`: values, certainty equivalents and choice probabilities."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from riskkit.arrays import Floats
from riskkit.data.blocks import PairBlocks
from riskkit.data.gambles import ChoiceSet, GambleError
from riskkit.kernels.likelihood import Prediction
from riskkit.kernels.tables import GAINS, LOSSES
from riskkit.models.coordinates import Coordinates
from riskkit.models.parameters import Role
from riskkit.models.predictor import MAX_PREDICTIONS, Predictor
from riskkit.models.preparation import prepare_model
from riskkit.models.specification import ModelSpec
from riskkit.models.utility import LOSS_AVERSION
from riskkit.models.values import Params, resolve_values
from riskkit.validation import validate_product


@dataclass(frozen=True, repr=False)
class Model(ModelSpec):
    """A model of choice between gambles. Make one with `expected_utility` or `cpt`.

    A model is immutable and hashable.

    Parameter values are given as a mapping, or as a table with a row for each participant, which
    adds a first axis to the result. Plain names are in the amounts' own unit. The `model` of a fit
    also knows the typical stake and the standardization's constants, and so takes
    `theta_at_stake` and `lam_at_stake` too.

    In every method, `params` has at most 10,000,000 rows, and its rows times the pairs, gambles,
    amounts or probabilities is at most 100,000,000.

    Examples
    --------
    >>> model = rk.cpt()
    >>> model.parameters
    ('alpha', 'gamma', 'delta', 'lam', 'theta')
    >>> person = {"alpha": 0.88, "gamma": 0.61, "delta": 0.69, "lam": 2.25}
    >>> round(model.value([100, -100], [0.6, 0.4], person), 2)
    -23.44
    """

    def value(self, outcomes: ArrayLike, probabilities: ArrayLike, params: Params) -> Any:
        """The subjective value of a gamble, or of each row's gamble, before any standardization."""
        x = np.asarray(outcomes, float)
        p = np.asarray(probabilities, float)
        if x.shape != p.shape or x.ndim not in (1, 2):
            raise ValueError(f"Give one probability for each outcome; got {x.shape} and {p.shape}.")
        try:
            pairs = pair_with_zero(*np.atleast_2d(x, p))
        except GambleError as error:
            location = f"Gamble {error.position}" if x.ndim == 2 else "In this gamble"
            raise ValueError(f"{location}: {error.problem}.") from None
        ignored = [name for name, spec in self.specs.items() if not spec.is_preference]
        prepared = prepare_model(self, pairs, params, ignored=ignored)
        model, values = remove_response_model(self, prepared.values)
        value = _predict(model, pairs, values).linear_predictor
        return _unwrap_scalar(value if x.ndim == 2 else value[..., 0])

    def certainty_equivalent(
        self, outcomes: ArrayLike, probabilities: ArrayLike, params: Params
    ) -> Any:
        """The sure amount that has the same value as the gamble."""
        value = np.asarray(self.value(outcomes, probabilities, params))
        values = self.in_both_units({**self.fixed, **resolve_values(self, params)})
        if np.ndim(outcomes) == 2:
            values = {name: np.asarray(column)[..., None] for name, column in values.items()}
        utility = self.components.utility
        max_amount = np.fmax(np.abs(np.asarray(outcomes, float)), 0).max() or 1.0
        gain_arguments = self.get_arguments(utility, GAINS, values)
        loss_arguments = self.get_arguments(utility, LOSSES, values)
        loss_utility = np.maximum(-value, 0) / self.setting(LOSS_AVERSION.name, values)
        gain = utility.invert(np.maximum(value, 0), max_amount, *gain_arguments)
        loss = utility.invert(loss_utility, max_amount, *loss_arguments)
        return _unwrap_scalar(np.where(value >= 0, gain, -loss))

    def utility(self, amounts: ArrayLike, params: Params) -> Floats:
        """The value function at each of a list of amounts."""
        x = np.reshape(amounts, (-1, 1))
        return self.value(x, np.ones(x.shape), params)

    def weight(self, probabilities: ArrayLike, params: Params, losses: bool = False) -> Floats:
        """The weighting function for gains, or for losses, at each of a list of probabilities."""
        p = np.reshape(probabilities, (-1, 1))
        x = np.broadcast_to([-1.0 if losses else 1.0, 0.0], (len(p), 2))
        specs = self.components.weighting.get_specs(LOSSES if losses else GAINS)
        required = {self.resolve_tie(spec.name) for spec in specs}
        values = resolve_values(self, params, lambda name: name in required)
        return self.value(x, np.hstack([p, 1 - p]), values) / self.utility(x[0, :1], values)

    def prob_b(self, pairs: ChoiceSet, params: Params) -> Floats:
        """The probability of choosing B, for each pair."""
        return np.exp(self.predict(pairs, params).log_b)

    def predict(self, pairs: ChoiceSet, params: Params) -> Prediction:
        """For each pair, the `linear_predictor` and the log probabilities `log_b` and `log_a`."""
        return _predict(self, pairs, prepare_model(self, pairs, params).values)


def _predict(model: Model, pairs: ChoiceSet, values: Mapping[str, ArrayLike]) -> Prediction:
    row_count = max(map(np.size, values.values()), default=1)
    validate_product({"rows of params": row_count, "pairs": len(pairs)}, MAX_PREDICTIONS)
    coordinates = Coordinates.from_names(values)
    points = coordinates.encode(values)
    row_shape = points.shape[:-1]
    blocks = PairBlocks.from_arrays(pairs.outcomes, pairs.probabilities)
    predictor = Predictor(model, coordinates, blocks)
    rows = predictor.predict(points.reshape(math.prod(row_shape), len(values)))
    return rows._replace(
        linear_predictor=rows.linear_predictor.reshape(*row_shape, len(pairs)),
        log_b=rows.log_b.reshape(*row_shape, len(pairs)),
        log_a=rows.log_a.reshape(*row_shape, len(pairs)),
    )


def pair_with_zero(x: Floats, p: Floats) -> ChoiceSet:
    """Return gambles of shape (gambles, outcomes), each as B in a pair whose A is a sure 0."""
    certain = np.broadcast_to(np.eye(1, x.shape[1]), x.shape)
    return ChoiceSet(np.stack([np.zeros_like(x), x], 1), np.stack([certain, p], 1))


def remove_response_model(model: Model, values: Mapping[str, Any]) -> tuple[Model, dict[str, Any]]:
    """Return a model and values whose linear predictor is the plain difference in value."""

    def select_preferences(mapping: Mapping[str, Any]) -> dict[str, Any]:
        return {name: mapping[name] for name in mapping if model.get_spec(name).is_preference}

    responses = [spec for spec in model.specs.values() if spec.role is Role.RESPONSE]
    neutral = {spec.name: spec.neutral for spec in responses}
    fixed = select_preferences(model.fixed)
    plain = replace(model, standardization=None, context=None, fixed=fixed)
    return plain, select_preferences(values) | neutral


def _unwrap_scalar(values: Floats) -> Any:
    return values if values.ndim else float(values)

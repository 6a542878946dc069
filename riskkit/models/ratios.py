"""Two summaries of risk attitude that stay identified when parameters trade off.

Both describe the value function and the weights alone, without a lapse rate or a bias.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from riskkit.arrays import Floats
from riskkit.data.blocks import PairBlocks
from riskkit.kernels.tables import GAINS, LOSSES
from riskkit.models.coordinates import Coordinates
from riskkit.models.identification import Coverage, find_active_parameters
from riskkit.models.model import Model, pair_with_zero
from riskkit.models.parameters import CERTAINTY_EQUIVALENT_RATIO, INDIFFERENCE_RATIO
from riskkit.models.predictor import Predictor
from riskkit.models.utility import LOSS_AVERSION

EVEN_PROBABILITY = 0.5
# The gamble that defines each ratio.
_COVERAGES = {
    INDIFFERENCE_RATIO: Coverage(True, True, True, (1, 1, 1)),
    CERTAINTY_EQUIVALENT_RATIO: Coverage(True, False, False, (1, 0, 1)),
}


def find_ratio_parameters(model: Model, ratio: str) -> list[str]:
    """Return the free parameters on which `ratio` depends."""
    active = find_active_parameters(model, _COVERAGES[ratio])
    return [name for name in active if model.get_spec(name).is_preference]


@dataclass(frozen=True)
class Ratios:
    """The ratios that a fit estimates, as a function of its parameter values."""

    model: Model  # with its typical stake
    names: tuple[str, ...]
    weight_predictor: Predictor

    @classmethod
    def from_coverage(cls, model: Model, coverage: Coverage) -> Ratios:
        """Omit a ratio that the pairs do not measure, or that the model holds constant."""
        is_measured = {
            INDIFFERENCE_RATIO: coverage.has_mixed_pair and LOSS_AVERSION.name in model.names,
            CERTAINTY_EQUIVALENT_RATIO: coverage.has_gains,
        }
        names = [
            name for name in _COVERAGES if is_measured[name] and find_ratio_parameters(model, name)
        ]
        return cls(model, tuple(names), _create_weight_predictor(model))

    def compute(
        self, values: Mapping[str, Floats], stake: Floats | None = None
    ) -> dict[str, Floats]:
        """Return each ratio, in the shape of `values`. `stake` replaces the model's."""
        if not self.names:
            return {}
        model = self.model
        utility, _, standardization, _ = model.components
        values = model.in_both_units({**model.fixed, **values}, stake)
        amount = np.asarray(model.stake if stake is None else stake, float)
        amount = np.ones(()) if standardization.rescales_outcomes else amount
        gain_weight, loss_weight = self._compute_weights(values)
        gain_arguments = model.get_arguments(utility, GAINS, values)
        ratios = {}
        with np.errstate(all="ignore"):
            if INDIFFERENCE_RATIO in self.names:
                loss = utility.evaluate(amount, *model.get_arguments(utility, LOSSES, values))
                loss = loss * loss_weight * model.setting(LOSS_AVERSION.name, values)
                gain = utility.find_amount(loss / gain_weight, amount.max(), *gain_arguments)
                ratios[INDIFFERENCE_RATIO] = gain / amount
            if CERTAINTY_EQUIVALENT_RATIO in self.names:
                value = gain_weight * utility.evaluate(amount, *gain_arguments)
                equivalent = utility.find_amount(value, amount.max(), *gain_arguments)
                ratios[CERTAINTY_EQUIVALENT_RATIO] = equivalent / (EVEN_PROBABILITY * amount)
        return ratios

    def append_to(
        self, values: Mapping[str, Floats], stake: Floats | None = None
    ) -> dict[str, Floats]:
        """Return the values as a fit reports them, followed by the ratios."""
        return self.model.reported(values, stake) | self.compute(values, stake)

    def _compute_weights(self, values: Mapping[str, Floats]) -> tuple[Floats, Floats]:
        """Return the weights of an even chance of a gain, and of a loss."""
        coordinates = self.weight_predictor.coordinates
        settings = {name: self.model.setting(name, values) for name in coordinates.names}
        points = coordinates.encode(settings)
        shape = points.shape[:-1]
        rows = points.reshape(int(np.prod(shape)), len(coordinates.names))
        weights = self.weight_predictor.predict(rows).linear_predictor
        return weights[:, GAINS].reshape(shape), -weights[:, LOSSES].reshape(shape)


def _create_weight_predictor(model: Model) -> Predictor:
    """Return a predictor of the values of 1 and of -1, each at even odds, under power utility."""
    names = tuple(spec.name for spec in model.components.weighting.specs)
    weighting_model = Model(names=names, tied={}, fixed={}, weighting=model.weighting)
    pairs = pair_with_zero(np.array([[1.0, 0.0], [-1.0, 0.0]]), np.full((2, 2), EVEN_PROBABILITY))
    blocks = PairBlocks.from_arrays(pairs.outcomes, pairs.probabilities)
    return Predictor(weighting_model, Coordinates.from_names(names), blocks)

"""Utility functions, and loss aversion.

A gain x has the value u(x), and a loss -lam * u(-x), with the parameters for losses. u is
increasing, and u(0) = 0. To add a function, list it in UTILITY_FUNCTIONS with its formula in NumPy.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from riskkit.arrays import Floats
from riskkit.kernels.layout import POWER_UTILITY
from riskkit.models.coordinates import Link
from riskkit.models.functions import ParametricFunction
from riskkit.models.parameters import ParameterSpec, Role, pair_with_losses
from riskkit.models.priors import Prior, half_normal, normal

_INVERSE_TOLERANCE = 1e-4  # relative: an amount this much lower must have a lower utility
_MIN_RELATIVE_UTILITY_CHANGE = 1e-15


@dataclass(frozen=True, kw_only=True, repr=False)
class UtilityFunction(ParametricFunction):
    inverse: Callable[..., Any] | None = None  # by default, found numerically

    def find_amount(self, utility: Floats, max_amount: float, *parameters: Floats) -> Floats:
        """Return the amounts with these utilities; infinite where the function stays below them.

        The search runs from 0 to `max_amount` and beyond.
        """
        if self.inverse is not None:
            return self.inverse(utility, *parameters)
        from scipy.optimize import elementwise  # slow to import

        def compute_excess(amount: Floats, target: Floats, *values: Floats) -> Floats:
            return self.evaluate(amount, *values) - target

        arguments = utility, *parameters
        with np.errstate(all="ignore"):
            search = elementwise.bracket_root(
                compute_excess, 0.0, max_amount, xmin=0.0, args=arguments
            )
            amount = elementwise.find_root(compute_excess, search.bracket, args=arguments).x
        return np.where(np.isnan(amount) & ~np.isnan(utility), np.inf, amount)

    def invert(self, utility: Floats, max_amount: float, *parameters: Floats) -> Floats:
        """Return `find_amount`, or raise ValueError where that is not a unique, finite amount."""
        amount = self.find_amount(utility, max_amount, *parameters)
        if self.inverse is not None:
            return amount
        difference = utility - self.evaluate((1 - _INVERSE_TOLERANCE) * amount, *parameters)
        is_resolved = (utility == 0) | (difference > _MIN_RELATIVE_UTILITY_CHANGE * utility)
        is_resolved &= np.isfinite(amount)
        if not np.all(is_resolved):
            target = np.broadcast_to(utility, amount.shape)[~is_resolved].flat[0]
            raise ValueError(
                f"The certainty equivalent is undefined: the utility function {self.name} is flat "
                f"to rounding error at the value {target:g}, or never reaches it."
            )
        return amount


LOSS_AVERSION = ParameterSpec(
    name="lam",
    symbol="λ",
    description="loss aversion",
    role=Role.LOSS_AVERSION,
    link=Link("log"),
    is_logarithmic=True,
    bounds=(0.02, 50.0),
    start_range=(0.2, 5.0),
    prior=Prior(Link("log"), normal(0, 1), half_normal(0.5)),
    population_range=(0.75, 3.0),
    max_standard_error=0.5,
)

_EXPONENT = ParameterSpec(
    name="alpha",
    symbol="α",
    description="curvature",
    role=Role.UTILITY,
    bounds=(0.01, 3.0),
    prior=Prior(Link("log"), normal(0, 0.5), half_normal(0.5)),
    population_range=(0.55, 1.25),
)


def _invert_power(utility: Floats, exponent: Floats) -> Floats:
    return utility ** (1 / exponent)


UTILITY_FUNCTIONS = {
    function.name: function
    for function in (
        UtilityFunction(
            name="power",
            title="power",
            latex=r"x^{\alpha}",
            parameters=(
                pair_with_losses(_EXPONENT, name="beta", symbol="β", description="loss curvature"),
            ),
            formula=np.power,
            inverse=_invert_power,
            kernel=POWER_UTILITY,
        ),
    )
}

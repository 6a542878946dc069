"""Probability weighting functions.

To add one, list it in WEIGHTING_FUNCTIONS with its formula in NumPy. It must equal p at its
parameters' neutral values. The forms below have hand-differentiated kernels instead, for speed.
"""

from dataclasses import dataclass
from math import log

from riskkit.kernels import weighting as kernels
from riskkit.kernels.layout import LINEAR_WEIGHTS
from riskkit.models.coordinates import Link
from riskkit.models.functions import ParametricFunction
from riskkit.models.parameters import ParameterSpec, Role, SignedParameters, pair_with_losses
from riskkit.models.priors import Prior, half_normal, normal

_PRIOR_MEDIAN_CURVATURE = 0.8
# Below this range the Tversky-Kahneman function is not monotone. Far above 1 it underweights 0.5 as
# it does far below 1, which gives a pessimist's likelihood a second mode.
_TVERSKY_KAHNEMAN_LINK = Link("probit", 0.28, 1.5)


@dataclass(frozen=True, kw_only=True, repr=False)
class WeightingFunction(ParametricFunction):
    is_linear_at_neutral: bool = True


def _create_curvature(bounds: tuple[float, float], prior: Prior) -> SignedParameters:
    gamma = ParameterSpec(
        name="gamma",
        symbol="γ",
        description="gain weighting",
        role=Role.WEIGHTING,
        bounds=bounds,
        prior=prior,
        population_range=(0.45, 1.1),
    )
    return pair_with_losses(gamma, name="delta", symbol="δ", description="loss weighting")


_CURVATURE = _create_curvature(
    bounds=(0.05, 3.0),
    prior=Prior(Link("log"), normal(log(_PRIOR_MEDIAN_CURVATURE), 0.6), half_normal(0.7)),
)
_TVERSKY_KAHNEMAN_CURVATURE = _create_curvature(
    bounds=(_TVERSKY_KAHNEMAN_LINK.lower, _TVERSKY_KAHNEMAN_LINK.upper),
    prior=Prior(_TVERSKY_KAHNEMAN_LINK, normal(0, 1), half_normal(0.7)),
)
_ELEVATION = pair_with_losses(
    ParameterSpec(
        name="eta_gain",
        symbol="eta_gain",
        description="gain elevation",
        role=Role.WEIGHTING,
        link=Link("log"),
        is_logarithmic=True,
        bounds=(0.05, 20.0),
        start_range=(0.4, 2.5),
        prior=Prior(Link("log"), normal(0, 0.5), half_normal(0.5)),
        population_range=(0.65, 1.5),
        max_standard_error=0.5,
    ),
    name="eta_loss",
    symbol="eta_loss",
    description="loss elevation",
)

LINEAR_WEIGHTING = WeightingFunction(
    name="linear", title="linear", latex="p", parameters=(), kernel=LINEAR_WEIGHTS
)
WEIGHTING_FUNCTIONS = {
    function.name: function
    for function in (
        WeightingFunction(
            name="tk",
            title="Tversky-Kahneman",
            latex=r"\frac{p^{c}}{(p^{c} + (1 - p)^{c})^{1/c}}",
            parameters=(_TVERSKY_KAHNEMAN_CURVATURE,),
            kernel=kernels.TVERSKY_KAHNEMAN,
        ),
        WeightingFunction(
            name="prelec",
            title="Prelec",
            latex=r"\exp(-(-\ln p)^{c})",
            parameters=(_CURVATURE,),
            kernel=kernels.PRELEC,
        ),
        WeightingFunction(
            name="prelec2",
            title="two-parameter Prelec",
            latex=r"\exp(-\eta \, (-\ln p)^{c})",
            parameters=(_CURVATURE, _ELEVATION),
            kernel=kernels.PRELEC,
        ),
        WeightingFunction(
            name="log_odds",
            title="log-odds",
            latex=r"\frac{\eta \, p^{c}}{\eta \, p^{c} + (1 - p)^{c}}",
            parameters=(_CURVATURE, _ELEVATION),
            kernel=kernels.LOG_ODDS,
        ),
        WeightingFunction(
            name="power",
            title="power",
            latex=r"p^{c}",
            parameters=(_CURVATURE,),
            kernel=kernels.POWER,
        ),
    )
}

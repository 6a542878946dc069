"""The response model of binary choice: P(B) = lapse / 2 + (1 - lapse) F(theta * dV + bias)."""

from dataclasses import replace
from math import log
from typing import NamedTuple

from riskkit.kernels.layout import LOGIT, PROBIT
from riskkit.models.coordinates import Link
from riskkit.models.parameters import Domain, ParameterSpec, Role
from riskkit.models.priors import Prior, half_normal, normal

# With lapses any choice has a positive probability, so a very high theta gives the likelihood more
# local maxima than a search can cover.
_MAX_SENSITIVITY_WITH_LAPSES = 100.0


class ChoiceRule(NamedTuple):
    kernel: int
    distribution: str  # the name of F in a sentence


CHOICE_RULES = {
    "logit": ChoiceRule(LOGIT, "logistic"),
    "probit": ChoiceRule(PROBIT, "standard normal"),
}

SENSITIVITY = ParameterSpec(
    name="theta",
    symbol="θ",
    description="sensitivity",
    role=Role.RESPONSE,
    domain=Domain(lower=0.0, includes_lower=True),
    link=Link("log"),
    is_logarithmic=True,
    bounds=(0.01, 1000.0),
    start_range=(2.0, 30.0),
    prior=Prior(Link("log"), normal(log(10), 1.5), half_normal(1), effect=1.0),
    population_range=(5.0, 30.0),
    max_standard_error=1.0,
)
SENSITIVITY_WITH_LAPSES = replace(
    SENSITIVITY,
    bounds=(0.01, _MAX_SENSITIVITY_WITH_LAPSES),
    start_range=(2.0, _MAX_SENSITIVITY_WITH_LAPSES),
)
LAPSE_RATE = ParameterSpec(
    name="lapse",
    symbol="lapse",
    role=Role.RESPONSE,
    domain=Domain(0.0, 1.0, includes_lower=True),
    neutral=0.0,
    bounds=(0.0, 0.9),
    start_range=(0.0, 0.3),
    prior=Prior(Link("probit"), normal(-1.5, 0.7), half_normal(0.7)),
    population_range=(0.01, 0.15),
    max_standard_error=0.15,
)
BIAS = ParameterSpec(
    name="bias",
    symbol="bias",
    role=Role.RESPONSE,
    domain=Domain(),
    neutral=0.0,
    bounds=(-10.0, 10.0),
    start_range=(-1.0, 1.0),
    prior=Prior(Link(), normal(0, 1), half_normal(1)),
    population_range=(-0.5, 0.5),
    max_standard_error=1.0,
)

"""The constructors of models: expected utility and cumulative prospect theory."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from riskkit.models.functions import ParametricFunction
from riskkit.models.model import Model
from riskkit.models.parameters import METADATA_COLUMNS, strip_unit
from riskkit.models.responses import BIAS, LAPSE_RATE, SENSITIVITY
from riskkit.models.specification import get_component
from riskkit.models.utility import LOSS_AVERSION, UTILITY_FUNCTIONS, UtilityFunction
from riskkit.models.weighting import WEIGHTING_FUNCTIONS, WeightingFunction

_RESERVED_NAMES = (
    *(spec.name for spec in (LOSS_AVERSION, SENSITIVITY, LAPSE_RATE, BIAS)),
    *METADATA_COLUMNS,
)


def expected_utility(
    standardization: str | None = None,
    *,
    utility: str | UtilityFunction = "power",
    fix: Mapping[str, float] | None = None,
    rule: str = "logit",
    lapse: bool = False,
    bias: bool = False,
) -> Model:
    """Expected utility with the power `alpha` and the sensitivity `theta`.

    Without a standardization, a loss x has the utility -(-x)**alpha.

    Parameters
    ----------
    standardization : None, "utility", "outcome", "monetary" or "variance"
        For gains only. "utility" and "outcome" put the choice set's expected utilities or amounts
        between 0 and 1. "monetary" compares certainty equivalents. "variance" divides the
        difference by sqrt(Var[U(A)] + Var[U(B)]); for two sure amounts it takes the variance of a
        50/50 mixture of them, so their standardized difference is 2, -2 or 0.
    utility, fix, rule, lapse, bias
        As in `cpt`. "monetary" needs power utility.

    Examples
    --------
    >>> model = rk.expected_utility()
    >>> round(model.certainty_equivalent([80, 20], [0.5, 0.5], {"alpha": 0.8}), 2)
    48.04
    """
    function = _get_function("utility", utility, UtilityFunction, UTILITY_FUNCTIONS)
    model = Model(
        names=tuple(gain.name for gain, _ in function.parameters),
        tied=function.ties,
        fixed={},
        standardization=standardization,
        rule=rule,
        utility_function=utility,
    )
    if model.components.standardization.needs_power_utility and utility != "power":
        raise ValueError(
            f"The {standardization} standardization is defined for power utility only, not for "
            f"{function.name}."
        )
    return _complete_model(model, fix or {}, lapse, bias)


def cpt(
    tie: Mapping[str, str] | None = None,
    fix: Mapping[str, float] | None = None,
    *,
    utility: str | UtilityFunction = "power",
    weighting: str | WeightingFunction = "tk",
    rank_dependent: bool = True,
    rule: str = "logit",
    lapse: bool = False,
    bias: bool = False,
) -> Model:
    """Cumulative prospect theory.

    Gains have the value x**alpha and losses -lam * (-x)**beta. `gamma` and `delta` are the
    curvatures of their weighting functions, and `theta` is the sensitivity.

    Parameters
    ----------
    tie : mapping, optional
        Parameters that take another's value. The default is {"beta": "alpha"}, since free
        exponents absorb loss aversion. Yours replaces it: {} frees all, and {"delta": "gamma"}
        frees beta.
    fix : mapping, optional
        Parameters that are held at a value. With beta free, fix `lam_at_stake`: plain `lam` depends
        on the unit of the amounts.
    utility : "power", or the result of `define_utility`
        Another function replaces `alpha` and `beta` with its own parameters.
    weighting : "tk", "prelec", "prelec2", "log_odds", "power", or the result of `define_weighting`
        With c for the curvature: p**c / (p**c + (1 - p)**c)**(1 / c), exp(-(-ln p)**c),
        exp(-eta (-ln p)**c), eta p**c / (eta p**c + (1 - p)**c), or p**c. The two forms with eta
        add the parameters `eta_gain` and `eta_loss`.
    rank_dependent : bool
        False weights each outcome's own probability, not the cumulated ones.
    rule : "logit" or "probit"
        The distribution function F in P(B) = F(theta * (V(B) - V(A))).
    lapse : bool
        Adds `lapse`, the proportion of trials in which the choice is random.
    bias : bool
        Adds `bias`, a tendency toward B that is added to F's argument.

    Examples
    --------
    >>> rk.cpt(tie={}).parameters
    ('alpha', 'beta', 'gamma', 'delta', 'lam', 'theta')
    >>> rk.cpt(fix={"gamma": 1, "delta": 1}, bias=True).parameters
    ('alpha', 'lam', 'theta', 'bias')
    """
    functions = (
        _get_function("utility", utility, UtilityFunction, UTILITY_FUNCTIONS),
        _get_function("weighting", weighting, WeightingFunction, WEIGHTING_FUNCTIONS),
    )
    fix = fix or {}
    if tie is None:
        tie = {name: source for name, source in functions[0].ties.items() if name not in fix}
    names = [spec.name for function in functions for spec in function.specs]
    model = Model(
        names=(*names, LOSS_AVERSION.name),
        tied=tie,
        fixed={},
        weighting=weighting,
        rank_dependent=rank_dependent,
        rule=rule,
        utility_function=utility,
    )
    options = functions[0].ties | functions[1].ties
    for name, source in tie.items():
        is_pair = options.get(name) == source or options.get(source) == name
        if not is_pair or source in tie:
            raise ValueError(
                f"Cannot tie {name} to {source}: a tie joins a parameter for losses with its "
                f"counterpart for gains, in one direction, as in {options}."
            )
    return _complete_model(model, fix, lapse, bias)


def _get_function(
    kind: str, key: Any, function_type: type, registry: Mapping[str, ParametricFunction]
) -> ParametricFunction:
    if not isinstance(key, str | function_type):
        raise TypeError(
            f"{kind} must be a name, or the result of define_{kind}(function, parameter=(lower, "
            f"upper)); got {key!r}."
        )
    return get_component(kind, key, registry)


def _complete_model(model: Model, fix: Mapping[str, float], lapse: bool, bias: bool) -> Model:
    """Add the response model's parameters and the fixed values."""
    specs = *model.components.utility.specs, *model.components.weighting.specs
    name, count = Counter([*(spec.name for spec in specs), *_RESERVED_NAMES]).most_common(1)[0]
    if count > 1:
        raise ValueError(f"The name {name} is already in use; rename that function's parameter.")
    requested = {LAPSE_RATE.name: lapse, BIAS.name: bias}
    extra_names = [name for name, is_on in requested.items() if is_on or name in fix]
    model = replace(model, names=(*model.names, SENSITIVITY.name, *extra_names))
    if len(set(map(strip_unit, fix))) < len(fix):
        raise ValueError("Fix a parameter plain or at the stake, not in both ways.")
    fixed = {}
    for name, value in fix.items():
        if name not in (*model.parameters, *map(model.get_unit_free_name, model.parameters)):
            raise ValueError(
                f"Cannot fix {name!r}: this model's free parameters are "
                f"{', '.join(model.parameters)}."
            )
        fixed[name] = float(model.get_spec(name).validate(value, name))
    return replace(model, fixed=fixed)

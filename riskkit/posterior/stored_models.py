"""Models, priors and restrictions as JSON. The keys are the file format, and never change."""

from typing import Any

import numpy as np

from riskkit.data.gambles import ChoiceSet
from riskkit.kernels.tables import GAINS
from riskkit.models.coordinates import Link
from riskkit.models.functions import ParametricFunction
from riskkit.models.identification import Cause, Restriction
from riskkit.models.model import Model
from riskkit.models.priors import Distribution, Prior
from riskkit.models.utility import UtilityFunction
from riskkit.models.weighting import WeightingFunction

type Json = dict[str, Any]

_FINGERPRINT_FRACTIONS = np.array([0.003, 0.02, 0.1, 0.25, 0.45, 0.6, 0.75, 0.9, 0.98, 0.997])
_FINGERPRINT_TOLERANCE = 1e-9


class FunctionMismatchError(Exception):
    """A user-defined function is missing, or is not the one that was fitted."""


def encode_model(model: Model, max_amount: float) -> Json:
    """Encode all but the context. A utility function is fingerprinted up to `max_amount`."""
    utility, weighting, standardization, _ = model.components
    return {
        "names": list(model.names),
        "tied": dict(model.tied),
        "fixed": dict(model.fixed),
        "utility": _encode_function(
            utility, 1 if standardization.rescales_outcomes else max_amount
        ),
        "weighting": _encode_function(weighting, 1),
        "rank_dependent": model.rank_dependent,
        "standardization": model.standardization,
        "rule": model.rule,
        "stake": model.stake,
    }


def decode_model(
    stored: Json,
    context: ChoiceSet | None,
    utility: UtilityFunction | None,
    weighting: WeightingFunction | None,
) -> Model:
    return Model(
        names=stored["names"],
        tied=stored["tied"],
        fixed=stored["fixed"],
        utility_function=_decode_function("utility", stored["utility"], utility, UtilityFunction),
        weighting=_decode_function("weighting", stored["weighting"], weighting, WeightingFunction),
        rank_dependent=stored["rank_dependent"],
        standardization=stored["standardization"],
        rule=stored["rule"],
        stake=stored["stake"],
        context=context,
    )


def _encode_function(function: ParametricFunction, max_input: float) -> str | Json:
    if not function.is_user_defined:
        return function.name
    specs = function.get_specs(GAINS)
    inputs = max_input * _FINGERPRINT_FRACTIONS
    # Each parameter takes the fractions in another order, so that exchanged parameters differ.
    arguments = [
        np.interp(np.roll(_FINGERPRINT_FRACTIONS, 3 + 2 * j), [0, 1], spec.bounds).tolist()
        for j, spec in enumerate(specs)
    ]
    return {
        "name": function.name,
        "bounds": _list_bounds(function),
        "neutral": _list_neutral_values(function),
        "inputs": inputs.tolist(),
        "arguments": arguments,
        "outputs": function.evaluate(inputs, *arguments).tolist(),
    }


def _decode_function(
    kind: str, stored: str | Json, given: Any, function_type: type[ParametricFunction]
) -> Any:
    if isinstance(stored, str):
        if given is not None:
            raise FunctionMismatchError(f"the fit has the built-in {kind} {stored!r}; omit {kind}.")
        return stored
    bounds = "".join(f", {name}={tuple(pair)}" for name, pair in stored["bounds"].items())
    remedy = f"Pass {kind}=rk.define_{kind}({stored['name']}{bounds}) to load_posterior."
    if not isinstance(given, function_type):
        problem = "the file stores no code"
    elif list(_list_bounds(given).items()) != list(stored["bounds"].items()):
        problem = "the given one has other parameters or bounds"
    elif _list_neutral_values(given) != stored["neutral"]:
        problem = f"the given one has other defaults than {stored['neutral']}"
    else:
        outputs = given.evaluate(stored["inputs"], *stored["arguments"])
        if np.allclose(outputs, stored["outputs"], _FINGERPRINT_TOLERANCE, 0, equal_nan=True):
            return given
        problem = "the given one returns other values"
    raise FunctionMismatchError(
        f"the fit has the user-defined {kind} function {stored['name']}, and {problem}. {remedy}"
    )


def _list_bounds(function: ParametricFunction) -> dict[str, list[float]]:
    return {spec.name: list(spec.bounds) for spec in function.get_specs(GAINS)}


def _list_neutral_values(function: ParametricFunction) -> list[float]:
    return [spec.neutral for spec in function.get_specs(GAINS)]


def encode_prior(prior: Prior) -> Json:
    def encode_distribution(distribution: Distribution) -> Json:
        return {"family": distribution.family, "a": distribution.a, "b": distribution.b}

    return {
        "link": {"kind": prior.link.kind, "lower": prior.link.lower, "upper": prior.link.upper},
        "mean": encode_distribution(prior.mean),
        "spread": encode_distribution(prior.spread),
        "effect": prior.effect,
    }


def decode_prior(stored: Json) -> Prior:
    def decode_distribution(distribution: Json) -> Distribution:
        return Distribution(distribution["family"], distribution["a"], distribution["b"])

    return Prior(
        link=Link(stored["link"]["kind"], stored["link"]["lower"], stored["link"]["upper"]),
        mean=decode_distribution(stored["mean"]),
        spread=decode_distribution(stored["spread"]),
        effect=stored["effect"],
    )


def encode_restriction(restriction: Restriction) -> Json:
    return {
        "parameter": restriction.parameter,
        "cause": restriction.cause.value,
        "value": restriction.value,
        "at_stake": restriction.is_at_stake,
        "linear_weights": restriction.gives_linear_weights,
    }


def decode_restriction(stored: Json) -> Restriction:
    return Restriction(
        parameter=stored["parameter"],
        cause=Cause(stored["cause"]),
        value=stored["value"],
        is_at_stake=stored["at_stake"],
        gives_linear_weights=stored["linear_weights"],
    )

"""A model's priors: its parameters' defaults, a preset, or the user's."""

from collections.abc import Mapping

from riskkit.models.coordinates import Coordinates, Link
from riskkit.models.model import Model
from riskkit.models.preparation import PreparedModel, validate_model
from riskkit.models.priors import Prior, normal, uniform
from riskkit.models.values import resolve_settings, validate_tied_settings

type Priors = Mapping[str, Prior] | str | None

_PRESETS = {
    "nilsson2011": {
        **dict.fromkeys(
            ("alpha", "beta", "gamma", "delta"), Prior(Link("probit"), normal(0, 1), uniform(0, 10))
        ),
        **dict.fromkeys(
            ("lam", "theta"), Prior(Link("log"), uniform(-2.30, 1.61), uniform(0, 1.13))
        ),
    }
}
_EXTREME_COORDINATES = (-5, 5)  # a link must map them into the parameter's domain


def for_model(model: Model, priors: Priors = None) -> dict[str, Prior]:
    """The prior of each free parameter, under the name that gives its unit.

    Edit the result and pass it to a fit. A mapping may name only some parameters; the others keep
    their defaults, which do not depend on the unit of the amounts.

    Examples
    --------
    >>> list(rk.priors.for_model(rk.cpt(tie={})))
    ['alpha', 'beta', 'gamma', 'delta', 'lam_at_stake', 'theta_at_stake']
    >>> rk.priors.for_model(rk.cpt(), "nilsson2011")["theta"].mean
    uniform(-2.3, 1.61)
    """
    validate_model(model)
    resolved = resolve_settings(model, priors, _PRESETS, "priors", lambda spec: spec.prior)
    for name, prior in resolved.items():
        if not isinstance(prior, Prior):
            raise TypeError(f"The prior of {name} must be a rk.priors.Prior; got {prior!r}.")
        try:
            model.get_spec(name).validate(prior.link.to_parameter(_EXTREME_COORDINATES), name)
        except ValueError as error:
            raise ValueError(f"The prior's link leaves the parameter's range: {error}") from None
    return resolved


def resolve_priors(prepared: PreparedModel[Model], priors: Priors) -> dict[str, Prior]:
    """Return the priors of the restricted model, for a user's `priors`."""
    validate_tied_settings(prepared.model, priors, "prior")
    return for_model(prepared.restricted_model, priors)


def get_prior_coordinates(priors: Mapping[str, Prior]) -> Coordinates:
    return Coordinates({name: prior.link for name, prior in priors.items()})

"""Priors to inspect, edit and pass to a fit."""

from riskkit.models.coordinates import Link
from riskkit.models.priors import Prior, half_normal, normal, uniform
from riskkit.populations.prior_predictive import PriorDraws, predictive
from riskkit.populations.priors import for_model

__all__ = [
    "Link",
    "Prior",
    "PriorDraws",
    "for_model",
    "half_normal",
    "normal",
    "predictive",
    "uniform",
]

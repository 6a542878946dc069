"""Asymptotic standard errors from the Fisher information, over a population."""

import numpy as np
import pandas as pd

from riskkit.arrays import Floats
from riskkit.data.blocks import PairBlocks
from riskkit.data.gambles import ChoiceSet
from riskkit.likelihood.binary import Likelihood, create_counts
from riskkit.likelihood.trials import AggregatedTrials
from riskkit.models.model import Model
from riskkit.models.parameters import strip_unit
from riskkit.models.preparation import PreparedModel
from riskkit.populations.planning import Population

_MAX_PARTICIPANTS = 1000
_MAX_STANDARD_ERROR = 1e4  # a larger one comes from a singular matrix
_MIN_EIGENVALUE = 1e-16
_MIN_EIGENVALUE_RATIO = 1e-13
_QUANTILES = {"standard_error": 0.5, "best_tenth": 0.1, "worst_tenth": 0.9}


def compute_precision(
    population: Population, prepared: PreparedModel[Model], trials: ChoiceSet | AggregatedTrials
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return an audit's tables `precision` and `correlations`."""
    population = population.subsample(_MAX_PARTICIPANTS, np.random.default_rng(0))
    information = _compute_information(population, trials)
    all_names = pd.Index(list(population.decode(population.points)), name="parameter")
    precision = pd.DataFrame(np.inf, all_names, list(_QUANTILES))
    correlations = pd.DataFrame()
    identified = prepared.identified_parameters
    if names := [name for name in all_names if strip_unit(name) in identified]:
        free = population.get_indices(prepared.restricted_model.parameters)
        contrasts = population.compute_contrasts(names)[..., free]
        covariances = _invert_information(information[:, free][:, :, free], contrasts)
        sds = np.sqrt(np.diagonal(covariances, axis1=1, axis2=2))
        errors = np.where(sds < _MAX_STANDARD_ERROR, sds, np.inf)
        quantiles = np.quantile(errors, list(_QUANTILES.values()), axis=0, method="nearest")
        precision.loc[names] = quantiles.T
        medians = np.median(covariances / sds[:, :, None] / sds[:, None, :], axis=0)
        correlations = pd.DataFrame(medians, names, names)
    precision["scale"] = [population.get_scale_name(name) for name in all_names]
    return precision, correlations


def _compute_information(population: Population, trials: ChoiceSet | AggregatedTrials) -> Floats:
    if isinstance(trials, ChoiceSet):
        blocks = PairBlocks.from_arrays(trials.outcomes, trials.probabilities)
        counts = create_counts(1, np.zeros((1, len(trials))))
    else:
        blocks = trials.blocks
        counts = trials.counts
    # Each row pairs a member of the population with one participant's trials.
    stratum_count = len(counts.blocks)
    row_count = max(len(population.points), min(stratum_count, _MAX_PARTICIPANTS))
    strata = np.arange(row_count) * stratum_count // row_count
    points = population.points[np.arange(row_count) % len(population.points)]
    return Likelihood(population.create_predictor(blocks), counts).compute_information(
        points, strata
    )


def _invert_information(information: Floats, contrasts: Floats) -> Floats:
    """Return the contrasts' covariance, which is huge in a direction without information."""
    values, vectors = np.linalg.eigh(np.nan_to_num(information))
    is_positive = values > _MIN_EIGENVALUE_RATIO * values[:, -1:] + _MIN_EIGENVALUE
    loadings = (
        contrasts @ vectors / np.sqrt(np.where(is_positive, values, _MIN_EIGENVALUE))[:, None]
    )
    return loadings @ loadings.transpose(0, 2, 1)

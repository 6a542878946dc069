"""`fit_posterior`: the posterior of one participant, or of several under complete pooling."""

import numpy as np

from riskkit.arrays import Floats
from riskkit.data.choices import Choices
from riskkit.likelihood.binary import TrialLikelihood
from riskkit.likelihood.trials import AggregatedTrials
from riskkit.mcmc.ensemble import ENSEMBLE_COUNT, sample_ensembles
from riskkit.mcmc.settings import SamplerSettings, describe_sampling, warn_unless_converged
from riskkit.mle.coding import validate_coding
from riskkit.models.model import Model
from riskkit.models.preparation import prepare_fit
from riskkit.populations.design import list_population_means
from riskkit.populations.priors import Priors, get_prior_coordinates, resolve_priors
from riskkit.posterior.diagnostics import MIN_ESS
from riskkit.posterior.results import PooledPosterior

_POOLING_NOTE = (
    "Pooling takes everyone to be the same. If people differ, these intervals are too narrow and "
    "the estimates may describe nobody: use fit_hierarchical."
)


def fit_posterior(
    model: Model,
    data: Choices,
    priors: Priors = None,
    seed: int | None = None,
    *,
    stake: float | None = None,
    min_ess: float = MIN_ESS,
    max_draws: int = 20_000,
    progress: bool = True,
) -> PooledPosterior:
    """Sample one set of parameters for all the choices: one participant's, or several pooled.

    Four independent ensembles of emcee's stretch, differential-evolution and Metropolis moves run
    until they converge. The diagnostics take each ensemble, not each walker, as a chain.

    Each parameter has the prior that `fit_hierarchical` puts on the population median,
    the `mean` of its `Prior`. The arguments, the cap and interrupts are as in `fit_hierarchical`:
    `min_ess` and `max_draws` are at most 1,000,000.

    Examples
    --------
    >>> model, pairs = rk.expected_utility(), rk.designs.switching(60, seed=1)
    >>> data = rk.simulate(model, pairs, {"alpha": 0.8, "theta": 0.4}, seed=1)
    >>> rk.fit_posterior(model, data, seed=1).converged
    True
    """
    settings = SamplerSettings.from_arguments(seed, min_ess, max_draws, progress)
    prepared = prepare_fit(model, data, stake)
    prepared.require_free_parameters()
    resolved_priors = resolve_priors(prepared, priors)
    validate_coding(data)
    means = list_population_means(resolved_priors)
    trials = AggregatedTrials.from_choices(data, np.zeros(len(data), np.int64))
    coordinates = get_prior_coordinates(resolved_priors)
    likelihood = TrialLikelihood(prepared.restricted_model, coordinates, trials)
    pooling_notes = [_POOLING_NOTE] if len(data.participants) > 1 else []

    def create_posterior(draws: Floats, is_interrupted: bool) -> PooledPosterior:
        sampling_notes = describe_sampling(means, draws, is_interrupted)
        return PooledPosterior(
            model=prepared.restricted_model,
            data=data,
            priors=resolved_priors,
            group_draws={mean.name: chains for mean, chains in zip(means, draws, strict=True)},
            restrictions=prepared.restrictions,
            notes=(*prepared.notes, *sampling_notes, *pooling_notes),
            seed=settings.seed,
            min_ess=settings.min_ess,
            walker_count=draws.shape[1] // ENSEMBLE_COUNT,
        )

    mean_priors = [mean.prior for mean in means]
    posterior = sample_ensembles(
        likelihood.create_evaluator(), mean_priors, settings, create_posterior
    )
    warn_unless_converged(posterior)
    return posterior

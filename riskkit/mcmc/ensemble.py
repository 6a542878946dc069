"""Ensemble sampling of a low-dimensional density with emcee's own moves.

The moves are the stretch move (Goodman and Weare, 2010), differential evolution (ter Braak, 2006),
and an independence Metropolis-Hastings move whose Student t proposal is fitted in the warm-up.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np
from emcee import EnsembleSampler, State, moves

from riskkit.arrays import Floats
from riskkit.mcmc.settings import SamplerSettings
from riskkit.mcmc.stopping import draw_until_converged, iterate_states
from riskkit.models.priors import Distribution
from riskkit.posterior.results import PooledPosterior

type LogDensity = Callable[[Floats], Floats]

ENSEMBLE_COUNT = 4  # walkers of one ensemble are dependent, so R-hat needs separate ensembles
_CANDIDATE_COUNT = 1000
_MIN_WALKERS = 16
_WALKERS_PER_DIMENSION = 4
_WARMUP_ROUNDS = 3
_WARMUP_STEPS = 100  # in each round
_BURN_IN_STEPS = 50  # after the independence move is added
_STRETCH_WEIGHT = 0.1
_DIFFERENTIAL_EVOLUTION_WEIGHT = 0.3
_INDEPENDENCE_WEIGHT = 0.6
_OUTLIER_MARGIN = 10  # plus the dimension, in log density below the median walker
_RESTART_JITTER = 0.01  # of the other walkers' SD
_DEGREES_OF_FREEDOM = 4
_COVARIANCE_RIDGE = 1e-12


def sample_ensembles(
    log_likelihood: LogDensity,
    priors: Sequence[Distribution],
    settings: SamplerSettings,
    create_posterior: Callable[[Floats, bool], PooledPosterior],
) -> PooledPosterior:
    """`create_posterior` is as in `draw_until_converged`, with the ensembles' walkers as chains."""

    def compute_log_posterior(points: Floats) -> Floats:
        total = log_likelihood(points)
        for column, prior in zip(points.T, priors, strict=True):
            total = total + prior.compute_log_density(column)
        return np.fmax(total, -np.inf)  # an overflow far in the tails gives NaN

    rng = np.random.default_rng(settings.seed)
    with settings.open_progress_bar() as progress_bar:
        chains = []
        for _ in range(ENSEMBLE_COUNT):
            candidates = np.column_stack([prior.draw(rng, _CANDIDATE_COUNT) for prior in priors])
            chains.append(_warm_up(compute_log_posterior, candidates, rng))
        steps = (
            np.concatenate([state.coords for state in states])
            for states in zip(*chains, strict=True)
        )
        return draw_until_converged(steps, create_posterior, settings.max_draws, progress_bar)


def _warm_up(
    log_density: LogDensity, candidates: Floats, rng: np.random.Generator
) -> Iterator[State]:
    """Return an infinite chain, after a warm-up from the best `candidates`."""
    dimension = candidates.shape[1]
    walker_count = max(_MIN_WALKERS, _WALKERS_PER_DIMENSION * dimension)
    coords = candidates[np.argsort(-log_density(candidates))[:walker_count]]
    mixture = [
        (moves.StretchMove(), _STRETCH_WEIGHT),
        (moves.DEMove(), _DIFFERENTIAL_EVOLUTION_WEIGHT),
    ]

    def start_chain() -> Iterator[State]:
        sampler = EnsembleSampler(*coords.shape, log_density, moves=mixture, vectorize=True)
        return iterate_states(sampler, coords, rng)

    for _ in range(_WARMUP_ROUNDS):
        history = []
        for state in islice(start_chain(), _WARMUP_STEPS):
            history.append(state.coords.copy())
        # Reinitialize walkers whose log_prob is far below the median; ensemble moves rarely leave
        # a minor mode.
        coords = state.coords.copy()
        is_outlier = state.log_prob < np.median(state.log_prob) - _OUTLIER_MARGIN - dimension
        others = coords[~is_outlier]
        jitter = rng.normal(0, _RESTART_JITTER, (is_outlier.sum(), dimension)) * others.std(axis=0)
        coords[is_outlier] = rng.choice(others, is_outlier.sum()) + jitter
    draws = np.array(history)[:, ~is_outlier].reshape(-1, dimension)
    mixture.append((moves.MHMove(_fit_student_proposal(draws)), _INDEPENDENCE_WEIGHT))
    return islice(start_chain(), _BURN_IN_STEPS, None)


def _fit_student_proposal(draws: Floats) -> Callable[..., tuple[Floats, Floats]]:
    """Return a proposal function for emcee's MHMove."""
    dimension = draws.shape[1]
    centre = draws.mean(axis=0)
    covariance = np.atleast_2d(np.cov(draws.T)) + _COVARIANCE_RIDGE * np.eye(dimension)
    factor = np.linalg.cholesky(covariance)
    inverse_factor = np.linalg.inv(factor)

    def compute_log_density(points: Floats) -> Floats:
        squared_distance = (((points - centre) @ inverse_factor.T) ** 2).sum(axis=1)
        exponent = -(_DEGREES_OF_FREEDOM + dimension) / 2
        return exponent * np.log1p(squared_distance / _DEGREES_OF_FREEDOM)

    def propose(coords: Floats, random: np.random.RandomState) -> tuple[Floats, Floats]:
        chi_squared = random.chisquare(_DEGREES_OF_FREEDOM, (len(coords), 1))
        scale = np.sqrt(_DEGREES_OF_FREEDOM / chi_squared)
        points = centre + scale * random.standard_normal(coords.shape) @ factor.T
        return points, compute_log_density(coords) - compute_log_density(points)

    return propose

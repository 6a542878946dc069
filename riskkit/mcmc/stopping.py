"""Running chains until they converge."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np
from emcee import EnsembleSampler, State
from tqdm import tqdm

from riskkit.arrays import Floats
from riskkit.posterior.draws import PosteriorDraws

MIN_DRAWS = 4  # for R-hat
_FIRST_CHECK = 125
# The chains grow by a damped estimate of the required factor, since that estimate is noisy.
_GROWTH_DAMPING = 0.7
_MIN_GROWTH = 1.1
_MAX_GROWTH = 1.6


def iterate_states(
    sampler: EnsembleSampler, coords: Floats, rng: np.random.Generator
) -> Iterator[State]:
    """Return emcee's infinite chain from `coords`, seeded from `rng`. It stores nothing."""
    random_state = np.random.RandomState(rng.integers(2**32)).get_state()
    start = State(coords, random_state=random_state)
    return sampler.sample(start, iterations=None, store=False, skip_initial_state_check=True)


def draw_until_converged[Result: PosteriorDraws](
    steps: Iterator[Floats],
    create_posterior: Callable[[Floats, bool], Result],
    max_draws: int,
    progress_bar: tqdm,
) -> Result:
    """Return the first posterior that has converged, or the one at the cap or at an interrupt.

    Each of `steps` has shape (chains, parameters). `create_posterior` takes the draws, of shape
    (parameters, chains, draws), and whether the user interrupted them.
    """
    draws: list[Floats] = []
    target_count = min(_FIRST_CHECK, max_draws)
    progress_bar.set_description("Sampling", refresh=False)
    try:
        while True:
            remaining = target_count - len(draws)
            progress_bar.total = progress_bar.n + remaining
            for step in islice(steps, remaining):
                draws.append(step)
                progress_bar.update()
            posterior = create_posterior(np.transpose(draws), False)
            factor = posterior.estimate_required_growth()
            table = posterior.diagnostics
            summary = f"R-hat {table['r_hat'].max():.3f}, ESS {table['ess'].min():.0f}"
            progress_bar.set_postfix_str(summary)
            if factor <= 1 or target_count == max_draws:
                return posterior
            growth = np.clip(factor**_GROWTH_DAMPING, _MIN_GROWTH, _MAX_GROWTH)
            target_count = min(max_draws, int(target_count * growth) + 1)
    except KeyboardInterrupt:
        if len(draws) < MIN_DRAWS:
            raise
        return create_posterior(np.transpose(draws), True)

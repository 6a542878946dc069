"""The hierarchical sampler: initialization, warm-up, and sampling until convergence."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from emcee import EnsembleSampler, State
from tqdm import tqdm

from riskkit.arrays import Floats
from riskkit.kernels.hierarchy import TargetDensity
from riskkit.mcmc.adaptation import adapt_updates, create_hamiltonian_update
from riskkit.mcmc.chains import ChainBatch
from riskkit.mcmc.initialization import initialize_chains
from riskkit.mcmc.moves import BatchMove, GibbsUpdate
from riskkit.mcmc.settings import SamplerSettings
from riskkit.mcmc.stopping import draw_until_converged, iterate_states
from riskkit.parallel import get_thread_count
from riskkit.posterior.results import Posterior

BATCH_COUNT = 2
_MAX_PARTICIPANT_DRAWS = 500  # in each chain; beyond that they are thinned, to bound memory


class HierarchicalDraws(NamedTuple):
    hyperparameters: Floats  # (hyperparameters, chains, draws)
    effects: Floats  # (chains, kept draws, participants, terms)
    thinning: int  # kept draw i is draw i * thinning
    is_interrupted: bool


def sample_hierarchical(
    target: TargetDensity,
    settings: SamplerSettings,
    create_posterior: Callable[[HierarchicalDraws], Posterior],
) -> Posterior:
    rng = np.random.default_rng(settings.seed)
    batches = [ChainBatch(target) for _ in range(BATCH_COUNT)]
    for batch in batches:
        initialize_chains(batch, rng)
    hamiltonian = create_hamiltonian_update(batches)
    gibbs = GibbsUpdate()
    recorder = _EffectRecorder(batches[0].hyperparameter_count)

    def attach_effects(hyperparameters: Floats, is_interrupted: bool) -> Posterior:
        effects = recorder.stack_draws(hyperparameters.shape[2])
        effects = effects.reshape(*effects.shape[:2], batches[0].participant_count, -1)
        draws = HierarchicalDraws(hyperparameters, effects, recorder.thinning, is_interrupted)
        return create_posterior(draws)

    thread_count = min(BATCH_COUNT, get_thread_count())
    with ThreadPoolExecutor(thread_count) as pool, settings.open_progress_bar() as progress_bar:
        move = BatchMove(batches, [hamiltonian, gibbs], pool.map if thread_count > 1 else map)
        chain = start_chain(move, rng)
        adapt_updates(move, hamiltonian, gibbs, _track_progress(chain, progress_bar))
        steps = map(recorder.record, chain)
        return draw_until_converged(steps, attach_effects, settings.max_draws, progress_bar)


def start_chain(move: BatchMove, rng: np.random.Generator) -> Iterator[State]:
    """Return emcee's infinite chain from the current states of the move's batches."""
    coords = move.get_coords()
    sampler = EnsembleSampler(*coords.shape, move.compute_log_posterior, moves=move, vectorize=True)
    return iterate_states(sampler, coords, rng)


def _track_progress(chain: Iterator[State], progress_bar: tqdm) -> Iterator[State]:
    for state in chain:
        progress_bar.update()
        yield state


class _EffectRecorder:
    """Keeps the participants' effects at evenly spaced steps, doubling the spacing when full."""

    def __init__(self, hyperparameter_count: int) -> None:
        self.thinning = 1
        self._hyperparameter_count = hyperparameter_count
        self._draws: dict[int, Floats] = {}
        self._step = 0

    def record(self, state: State) -> Floats:
        """Keep the effects if this step is due; return the hyperparameters."""
        hyperparameters, effects = np.hsplit(state.coords, [self._hyperparameter_count])
        if self._step % self.thinning == 0:
            self._draws[self._step] = effects
        if len(self._draws) > _MAX_PARTICIPANT_DRAWS:
            self.thinning *= 2
            self._draws = {i: draw for i, draw in self._draws.items() if i % self.thinning == 0}
        self._step += 1
        return hyperparameters.copy()

    def stack_draws(self, step_count: int) -> Floats:
        return np.stack([self._draws[i] for i in range(0, step_count, self.thinning)], axis=1)

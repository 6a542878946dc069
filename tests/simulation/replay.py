"""The simulated pairs and choices of `recover`, which its result does not retain."""

import numpy as np

from riskkit.mle.search import SearchSpace
from riskkit.simulation.chunks import run_chunks
from riskkit.simulation.recovery import RecoveryTask
from riskkit.simulation.sources import PairSource
from riskkit.simulation.starts import choose_starts


def replay_simulations(model, pairs, truth, n_sims, bounds, seed, repeats=1):
    """Return the outcomes, probabilities and counts of B that `recover` draws for these arguments.

    `truth` is one parameter set. Outcomes and probabilities have shape (sets, distinct pairs, 2,
    outcomes), with one set if `pairs` is fixed; the counts have shape (n_sims, distinct pairs).
    """
    source = PairSource.from_argument(pairs, repeats=repeats)
    prepared = source.prepare_model(model, truth)
    coordinates, point = prepared.encode_values()
    space = SearchSpace.from_prepared(prepared, bounds)
    task = RecoveryTask(prepared.model, coordinates, source, space, *choose_starts(space, source))
    pair_count = len(source.trials)
    set_shape = (pair_count, *source.pool.outcomes.shape[1:])

    def replay_chunk(chunk):
        rng = np.random.default_rng(chunk.seed)
        blocks, block_indices = source.draw_blocks(len(chunk.points), rng)
        outcomes = blocks.outcomes.reshape(-1, *set_shape)[block_indices]
        probabilities = blocks.probabilities.reshape(-1, *set_shape)[block_indices]
        chose_b = task.simulate_likelihood(chunk).counts.chose_b.reshape(-1, pair_count)
        return outcomes, probabilities, chose_b

    results = run_chunks(replay_chunk, point.repeat(n_sims, axis=0), task.chunk_size, seed)
    outcomes, probabilities, chose_b = map(np.concatenate, zip(*results, strict=True))
    set_count = 1 if source.is_fixed else n_sims
    return outcomes[:set_count], probabilities[:set_count], chose_b.astype(float)

"""`recover`: parameter recovery by simulation and maximum likelihood."""

from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np
import pandas as pd

from riskkit.arrays import Floats
from riskkit.kernels.optimizer import Maxima
from riskkit.likelihood.binary import Likelihood, create_counts, draw_choices
from riskkit.mle.optimizer import concatenate_maxima, maximize
from riskkit.mle.search import Bounds, SearchSpace
from riskkit.models.coordinates import Coordinates
from riskkit.models.model import Model
from riskkit.models.predictor import Predictor
from riskkit.models.values import Params
from riskkit.simulation.chunks import MAX_SIMULATED_PAIRS, MAX_SIMULATIONS, Chunk, run_chunks
from riskkit.simulation.recovery_result import Recovery
from riskkit.simulation.sources import Pairs, PairSource
from riskkit.simulation.starts import StartGrid, choose_starts
from riskkit.validation import validate_integer, validate_product

_TOLERANCE = 1e-10  # with a looser one, fits stop early on flat ridges
_CHUNK_WORK = 240_000  # pairs times start coordinates: about ten milliseconds
_MIN_CHUNK_SIZE = 8
_MAX_CHUNK_SIZE = 1000


def recover(
    model: Model,
    pairs: Pairs,
    truth: Params,
    n_sims: int = 10_000,
    bounds: Bounds = None,
    seed: int | None = None,
    *,
    n_pairs: int | None = None,
    repeats: int = 1,
    executor: Executor | None = None,
) -> Recovery:
    """Simulate a participant's choices and fit them by maximum likelihood, many times over.

    The fits never see the truth: they start from a grid, or from several fixed points. As in
    `fit`, parameters that the pairs cannot identify are fixed or dropped, and the result says so.

    Parameters
    ----------
    pairs : ChoiceSet or generator
        A generator, such as `designs.random`, makes a new set for each simulation. Give it options
        with `functools.partial`. Any function that takes `seed` and returns a set will do.
        A simulation has at most 100,000 distinct pairs.
    truth : mapping, or table with a row for each participant
        The simulations are spread evenly over a table's rows, in order.
    n_sims : int
        At most 10,000,000. Multiplied by a simulation's distinct pairs, at most 10,000,000,000.
    bounds : mapping or "nilsson2011", optional
        As in `fit`.
    n_pairs : int, optional
        The size of a generator's sets. With a fixed set, each simulation draws this many of its
        distinct pairs at random. At most 100,000.
    repeats : int
        How often the pairs are shown; at most 1,000,000,000. Repeats cost almost nothing.
    executor : concurrent.futures.Executor, optional
        Runs the work, by default on this machine's cores. The result is the same either way.

    Examples
    --------
    >>> model, truth = rk.expected_utility(), {"alpha": 0.8, "theta": 0.4}
    >>> rec = rk.recover(model, rk.designs.switching(60, seed=1), truth, n_sims=2000, seed=1)
    >>> print(rec.summary().loc["alpha", "abs_dev"].round(1))
    0.1
    """
    n_sims = validate_integer("n_sims", n_sims, 2, MAX_SIMULATIONS)
    source = PairSource.from_argument(pairs, n_pairs, repeats)
    validate_product({"n_sims": n_sims, "distinct pairs": len(source.trials)}, MAX_SIMULATED_PAIRS)
    prepared = source.prepare_model(model, {} if truth is None else truth)
    coordinates, points = prepared.encode_values()
    points = points[np.arange(n_sims) * len(points) // n_sims]
    prepared.require_free_parameters()
    space = SearchSpace.from_prepared(prepared, bounds)
    task = RecoveryTask(prepared.model, coordinates, source, space, *choose_starts(space, source))
    maxima = concatenate_maxima(run_chunks(task, points, task.chunk_size, seed, executor))
    all_values = prepared.model.in_both_units(coordinates.decode(points))
    true_values = {name: all_values[name] for name in space.model.parameters}
    estimates = space.decode(maxima.points) | {"log_likelihood": maxima.log_likelihoods}
    index = pd.RangeIndex(n_sims, name="simulation")
    return Recovery(
        estimates=pd.DataFrame(estimates, index, copy=False),
        truth=pd.DataFrame(space.model.in_both_units(true_values), index, copy=False),
        on_bound=pd.DataFrame(
            space.is_on_bound(maxima.points), index, list(space.model.parameters)
        ),
        model=space.model,
        n_trials=int(source.trials.sum()),
        notes=prepared.notes,
        perfect=pd.Series(maxima.is_separated, index),
        reached_step_limit=pd.Series(maxima.reached_step_limit & ~maxima.is_separated, index),
    )


@dataclass(frozen=True)
class RecoveryTask:
    """A pure, picklable function from a chunk of true points to the fits of their choices."""

    true_model: Model
    true_coordinates: Coordinates
    source: PairSource
    space: SearchSpace
    starts: Floats
    grid: StartGrid | None

    @property
    def chunk_size(self) -> int:
        start_size = len(self.space.box) if self.grid else self.starts.size
        size = _CHUNK_WORK // (len(self.source.trials) * start_size)
        return int(np.clip(size, _MIN_CHUNK_SIZE, _MAX_CHUNK_SIZE))

    def simulate_likelihood(self, chunk: Chunk) -> Likelihood:
        """Simulate choices, and return their likelihood under the fitted model."""
        rng = np.random.default_rng(chunk.seed)
        points = chunk.points
        trials = self.source.trials
        blocks, block_indices = self.source.draw_blocks(len(points), rng)
        predictor = Predictor(self.true_model, self.true_coordinates, blocks)
        are_identical = self.source.is_fixed and (points == points[0]).all()
        rows = slice(1 if are_identical else None)
        probabilities = np.exp(predictor.predict(points[rows], block_indices[rows]).log_b)
        chose_b = draw_choices(probabilities, (len(points), len(trials)), rng, trials)
        if self.space.model == self.true_model:
            predictor = predictor.with_coordinates(self.space.coordinates)
        else:
            predictor = Predictor(self.space.model, self.space.coordinates, blocks)
        return Likelihood(predictor, create_counts(trials, chose_b, block_indices))

    def __call__(self, chunk: Chunk) -> Maxima:
        likelihood = self.simulate_likelihood(chunk)
        if self.grid is None:
            strata = np.arange(len(chunk.points))
            return maximize(likelihood, strata, self.starts, self.space.box, _TOLERANCE)
        chose_b = likelihood.counts.chose_b.reshape(len(chunk.points), -1)
        simulations, starts = self.grid.find_peaks(chose_b)
        maxima = maximize(likelihood, simulations, starts, self.space.box, _TOLERANCE)
        best_first = np.lexsort([-maxima.log_likelihoods, simulations])
        best = best_first[np.flatnonzero(np.diff(simulations, prepend=-1))]
        return Maxima._make(field[best] for field in maxima)

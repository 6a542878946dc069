"""The likelihood of binary choices. Points have shape (rows, coordinates)."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from riskkit.arrays import Floats, Ints
from riskkit.kernels.jit import as_kernel_array
from riskkit.kernels.layout import ChoiceCounts, LikelihoodWorkspace
from riskkit.kernels.likelihood import Prediction, evaluate_rows
from riskkit.likelihood.trials import AggregatedTrials
from riskkit.models.coordinates import Coordinates
from riskkit.models.predictor import Predictor, broadcast_indices
from riskkit.models.specification import ModelSpec
from riskkit.parallel import map_threads, split_range

_INFORMATION_BATCH_CELLS = 200_000  # rows times pairs
_MIN_BATCH_ROWS = 4


class Likelihood:
    """A model and counts of choices. Each row of a call belongs to one stratum."""

    def __init__(self, predictor: Predictor, counts: ChoiceCounts) -> None:
        self.predictor = predictor
        self.counts = counts

    def evaluate_with_gradient(
        self, points: Floats, strata: ArrayLike = 0
    ) -> tuple[Floats, Floats]:
        gradients = np.empty(points.shape)
        workspace = self.predictor.allocate_workspace()
        return self._evaluate(points, strata, workspace, gradients), gradients

    def create_evaluator(self, strata: ArrayLike = 0) -> Callable[[Floats], Floats]:
        """Return a function from points to log-likelihoods. Each thread needs its own."""
        workspace = self.predictor.allocate_workspace()
        no_gradients = np.empty((0, 0))
        return lambda points: self._evaluate(points, strata, workspace, no_gradients)

    def _evaluate(
        self, points: Floats, strata: ArrayLike, workspace: LikelihoodWorkspace, gradients: Floats
    ) -> Floats:
        log_likelihoods = np.empty(len(points))
        evaluate_rows(
            self.predictor.kernel_model,
            self.predictor.tables,
            self.counts,
            broadcast_indices(strata, len(points)),
            as_kernel_array(points),
            workspace,
            log_likelihoods,
            gradients,
        )
        return log_likelihoods

    def compute_information(self, points: Floats, strata: ArrayLike = 0) -> Floats:
        """Return each row's expected Fisher information, which does not depend on the choices."""
        strata = broadcast_indices(strata, len(points))
        counts = self.counts
        positions = np.arange(self.predictor.max_pair_count)

        def compute_batch(rows: slice) -> Floats:
            blocks = counts.blocks[strata[rows]]
            prediction = self.predictor.predict(points[rows], blocks, with_information=True)
            factors = prediction.information_factors  # zero beyond the end of a shorter block
            trials = counts.trials.take(counts.offsets[strata[rows], None] + positions, mode="clip")
            return (factors * trials[..., None]).transpose(0, 2, 1) @ factors

        batch_size = max(_MIN_BATCH_ROWS, _INFORMATION_BATCH_CELLS // len(positions))
        return np.concatenate(
            list(map_threads(compute_batch, split_range(len(points), batch_size)))
        )


class TrialLikelihood(Likelihood):
    """A likelihood that also gives results by trial, at points of shape (draws, strata, ...)."""

    def __init__(
        self, model: ModelSpec, coordinates: Coordinates, trials: AggregatedTrials
    ) -> None:
        super().__init__(Predictor(model, coordinates, trials.blocks), trials.counts)
        self.trials = trials

    @property
    def padded_trial_count(self) -> int:
        """The predictions allocated for one draw: each stratum is padded to the longest block."""
        padded = len(self.counts.blocks) * self.predictor.max_pair_count
        return max(padded, len(self.trials.trial_strata))

    def predict_trials(self, points: Floats) -> Prediction:
        """Return predictions of shape (draws, trials)."""
        draw_count, stratum_count, coordinate_count = points.shape
        rows = points.transpose(1, 0, 2).reshape(-1, coordinate_count)
        prediction = self.predictor.predict(rows, np.repeat(self.counts.blocks, draw_count))

        def select_trials(values: Floats) -> Floats:
            by_stratum = values.reshape(stratum_count, draw_count, -1)
            return by_stratum[self.trials.trial_strata, :, self.trials.trial_positions].T

        return prediction._replace(
            linear_predictor=select_trials(prediction.linear_predictor),
            log_b=select_trials(prediction.log_b),
            log_a=select_trials(prediction.log_a),
        )

    def evaluate_pointwise(self, points: Floats) -> Floats:
        """Return each trial's log-likelihood, of shape (draws, trials)."""
        prediction = self.predict_trials(points)
        return np.where(self.trials.trial_chose_b, prediction.log_b, prediction.log_a)


def create_counts(trials: ArrayLike, chose_b: ArrayLike, blocks: ArrayLike = 0) -> ChoiceCounts:
    """Return counts for strata with equally long blocks. `chose_b` has shape (strata, pairs)."""
    chose_b = as_kernel_array(chose_b)
    stratum_count, pair_count = chose_b.shape
    return ChoiceCounts(
        blocks=broadcast_indices(blocks, stratum_count),
        offsets=np.arange(stratum_count) * pair_count,
        trials=as_kernel_array(np.broadcast_to(trials, chose_b.shape)).ravel(),
        chose_b=chose_b.ravel(),
    )


def draw_choices(
    probabilities: Floats, shape: tuple[int, ...], rng: np.random.Generator, trials: Ints | int = 1
) -> np.ndarray:
    """Return the number of B choices in `trials` repetitions; as booleans if there are none."""
    if np.max(trials) == 1:
        return rng.random(shape) < probabilities
    return rng.binomial(trials, probabilities, shape)

"""The criterion of optimal design: a pseudo-Bayesian average of log standard errors."""

from dataclasses import dataclass, replace

import numpy as np

from riskkit.arrays import Floats, Ints
from riskkit.data.blocks import PairBlocks
from riskkit.data.gambles import ChoiceSet
from riskkit.designs.candidates import Candidates
from riskkit.parallel import map_threads, split_range
from riskkit.populations.planning import Population

_BATCH_SIZE = 16  # participants, so that a thread's arrays stay in the cache
_MAX_VARIANCE_REDUCTION = 0.99999  # guards the logarithm against single-precision rounding


@dataclass(frozen=True)
class DesignCriterion:
    """The population's mean of a weighted sum of log standard errors. Lower is better."""

    population: Population
    free: Ints  # the coordinates that a fit would estimate
    contrasts: Floats  # (participants, parameters, free)
    weights: Floats  # (parameters,)

    def compute_information_factors(self, pairs: Candidates) -> Floats:
        """Return an array of shape (pairs, participants, free)."""
        predictor = self.population.create_predictor(PairBlocks.from_arrays(pairs.x, pairs.p))
        points = self.population.points
        factors = np.empty((len(points), pairs.size, len(self.free)))

        def fill_batch(rows: slice) -> None:
            batch = predictor.predict(points[rows], with_information=True).information_factors
            factors[rows] = batch if len(self.free) == batch.shape[2] else batch[..., self.free]

        list(map_threads(fill_batch, split_range(len(points), _BATCH_SIZE)))
        return factors.transpose(1, 0, 2)

    def compute_covariances(self, factors: Floats) -> Floats:
        # A unit prior precision keeps the matrix invertible while the design is still poor.
        by_participant = factors.transpose(1, 0, 2)
        precisions = by_participant.transpose(0, 2, 1) @ by_participant + np.eye(len(self.free))
        return np.asarray(np.linalg.inv(precisions), float)

    def evaluate_additions(self, covariances: Floats, factors: Floats) -> Floats:
        """Return the criterion after adding each pair alone, by the Sherman-Morrison formula."""
        # Single precision is enough to rank pairs, and twice as fast.
        vectors = np.ascontiguousarray(factors.transpose(1, 2, 0), np.float32)
        cross_covariances = self.contrasts @ covariances
        variances = np.einsum("itk,itk->it", cross_covariances, self.contrasts)
        leverages = np.einsum("ikm,ikm->im", covariances.astype(np.float32) @ vectors, vectors)
        loadings = (cross_covariances / np.sqrt(variances)[..., None]).astype(np.float32)
        changes = np.square(loadings @ vectors)  # in place: relative, then in log variance
        changes /= -(1 + leverages)[:, None]
        np.maximum(changes, -_MAX_VARIANCE_REDUCTION, out=changes)
        np.log1p(changes, out=changes)
        current = self.weights @ np.log(variances).mean(axis=0)
        return (self.weights @ changes.mean(axis=0) + current) / 2

    def with_context(self, design: Candidates, others: Candidates) -> DesignCriterion:
        """Take the standardization's constants from `design`, such that `others` can be valued."""
        if self.population.model.components.standardization.rescales_outcomes:
            design = design.concatenate(others)
        return replace(self, population=self.population.with_context(ChoiceSet(design.x, design.p)))


def update_covariances(covariances: Floats, factors: Floats, sign: int) -> Floats:
    """Return each participant's covariance after adding (1) or removing (-1) one trial."""
    products = np.einsum("ijk,ik->ij", covariances, factors)
    scaled = products / (sign + np.einsum("ij,ij->i", products, factors))[:, None]
    return covariances - products[:, :, None] * scaled[:, None, :]

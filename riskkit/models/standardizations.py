"""The standardizations of utility differences in Olschewski, Sirotkin and Rieskamp (2022).

Two of them take constants from a choice set. A context is a small set with the same constants; a
model without a context is standardized within each block of pairs.
"""

from enum import Enum, auto

import numpy as np

from riskkit.arrays import Floats, Ints
from riskkit.data.blocks import PairBlocks
from riskkit.data.dominance import weakly_dominates
from riskkit.data.gambles import ChoiceSet
from riskkit.kernels import layout

_MAX_PRUNING_ROUNDS = 200


class ValueUnit(Enum):
    """The unit of a difference in value. The sensitivity has its reciprocal."""

    UTILITY = auto()
    AMOUNT = auto()
    DIMENSIONLESS = auto()


class Standardization:
    """The plain difference in value. Subclasses override what they change."""

    kernel = layout.UNSTANDARDIZED
    value_unit = ValueUnit.UTILITY
    allows_losses = True
    needs_power_utility = False
    rescales_outcomes = False
    sensitivity_range: tuple[float, float] | None = None  # in `plausible_people`, if it differs

    def extract_context(self, pairs: ChoiceSet) -> ChoiceSet | None:
        return None

    def apply_context(
        self, blocks: PairBlocks, context: ChoiceSet | None
    ) -> tuple[PairBlocks, int]:
        """Return the blocks for the kernels, and the number of pairs appended to each."""
        return blocks, 0


class MonetaryStandardization(Standardization):
    kernel = layout.CERTAINTY_EQUIVALENT
    value_unit = ValueUnit.AMOUNT
    allows_losses = False
    needs_power_utility = True


class VarianceStandardization(Standardization):
    kernel = layout.UTILITY_VARIANCE
    value_unit = ValueUnit.DIMENSIONLESS
    allows_losses = False
    sensitivity_range = (1.5, 8.0)


class OutcomeStandardization(Standardization):
    """Amounts are rescaled to the interval from 0 to 1."""

    value_unit = ValueUnit.DIMENSIONLESS
    allows_losses = False
    rescales_outcomes = True

    def extract_context(self, pairs: ChoiceSet) -> ChoiceSet:
        amounts = pairs.outcomes[pairs.probabilities > 0]
        return ChoiceSet(np.array([[[amounts.min()], [amounts.max()]]]), np.ones((1, 2, 1)))

    def apply_context(
        self, blocks: PairBlocks, context: ChoiceSet | None
    ) -> tuple[PairBlocks, int]:
        x, p, offsets, _ = blocks
        lower: Floats | float
        upper: Floats | float
        if context is None:
            starts = offsets[:-1] * x[0].size
            minima = np.minimum.reduceat(np.where(p > 0, x, np.inf).ravel(), starts)
            maxima = np.maximum.reduceat(np.where(p > 0, x, -np.inf).ravel(), starts)
            lower = np.repeat(minima, np.diff(offsets))[:, None, None]
            upper = np.repeat(maxima, np.diff(offsets))[:, None, None]
        else:
            lower = context.outcomes.min()
            upper = context.outcomes.max()
            if (smallest := x[p > 0].min()) < lower:
                raise ValueError(
                    f"The outcome standardization was fitted to amounts from {lower:g} to "
                    f"{upper:g}, and cannot value the smaller amount {smallest:g}."
                )
        rescaled = (x - lower) / np.where(upper > lower, upper - lower, 1.0)
        return blocks._replace(outcomes=rescaled), 0


class UtilityStandardization(Standardization):
    """Expected utilities are rescaled to the interval from 0 to 1."""

    kernel = layout.UTILITY_RANGE
    value_unit = ValueUnit.DIMENSIONLESS
    allows_losses = False

    def extract_context(self, pairs: ChoiceSet) -> ChoiceSet:
        x = pairs.outcomes.reshape(2 * len(pairs), -1)
        p = pairs.probabilities.reshape(x.shape)
        worst = _find_undominated(-x, p)
        best = _find_undominated(x, p)
        length = max(len(worst), len(best))
        rows = np.column_stack([np.resize(worst, length), np.resize(best, length)])
        return ChoiceSet(x[rows], p[rows])

    def apply_context(
        self, blocks: PairBlocks, context: ChoiceSet | None
    ) -> tuple[PairBlocks, int]:
        if context is None:
            return blocks, 0
        width = max(blocks.outcomes.shape[2], context.outcomes.shape[2])
        block_count = len(blocks.offsets) - 1
        positions = np.repeat(blocks.offsets[1:], len(context))

        def pad(values: Floats) -> Floats:
            return np.pad(values, [(0, 0), (0, 0), (0, width - values.shape[2])])

        def append(values: Floats, extra: Floats) -> Floats:
            copies = np.tile(pad(extra), (block_count, 1, 1))
            return np.insert(pad(values), positions, copies, axis=0)

        extended = PairBlocks(
            append(blocks.outcomes, context.outcomes),
            append(blocks.probabilities, context.probabilities),
            blocks.offsets + len(context) * np.arange(block_count + 1),
            blocks.stakes,
        )
        return extended, len(context)


def _find_undominated(x: Floats, p: Floats) -> Ints:
    """Return a superset of the gambles that are the best for some increasing utility function."""
    remaining = np.argsort(-(x * p).sum(axis=1), kind="stable")
    undominated: list[int] = []
    while remaining.size and len(undominated) < _MAX_PRUNING_ROUNDS:
        best = remaining[0]
        undominated.append(best)
        remaining = remaining[~weakly_dominates(x[best], p[best], x[remaining], p[remaining])]
    return np.concatenate([undominated, remaining])


STANDARDIZATIONS: dict[str | None, Standardization] = {
    None: Standardization(),
    "utility": UtilityStandardization(),
    "outcome": OutcomeStandardization(),
    "monetary": MonetaryStandardization(),
    "variance": VarianceStandardization(),
}

"""Trials aggregated to binomial counts, by stratum and pair."""

from dataclasses import dataclass

import numpy as np

from riskkit.arrays import Bools, Floats, Ints
from riskkit.data.blocks import PairBlocks
from riskkit.data.choices import Choices
from riskkit.data.gambles import ChoiceSet
from riskkit.kernels.layout import ChoiceCounts


@dataclass(frozen=True)
class AggregatedTrials:
    """A stratum is the trials that share parameter values, such as one participant's.

    Strata with the same pairs share a block. Repeated pairs add no work.
    """

    blocks: PairBlocks
    counts: ChoiceCounts
    trial_strata: Ints
    trial_positions: Ints  # the index of each trial's pair in its stratum's block
    trial_chose_b: Bools

    @classmethod
    def from_choices(
        cls, data: Choices, trial_strata: Ints, stakes: Floats | None = None
    ) -> AggregatedTrials:
        """`trial_strata` numbers each trial's stratum from 0, without gaps.

        `stakes` gives each stratum a typical stake of its own.
        """
        return cls.from_arrays(data.pairs, data.pair_index, data.chose_b, trial_strata, stakes)

    @classmethod
    def from_arrays(
        cls,
        pairs: ChoiceSet,
        pair_index: Ints,
        chose_b: Bools,
        trial_strata: Ints,
        stakes: Floats | None = None,
    ) -> AggregatedTrials:
        amounts = pairs.possible_outcomes()
        # Sort pairs by gain count and loss count to improve branch prediction.
        order = np.lexsort([(amounts < 0).sum(axis=(1, 2)), (amounts > 0).sum(axis=(1, 2))])
        keys = trial_strata.astype(np.int64) * len(pairs) + np.argsort(order)[pair_index]
        cells, trial_cells = np.unique(keys, return_inverse=True)
        cell_strata, cell_ranks = np.divmod(cells, len(pairs))
        offsets = np.searchsorted(cell_strata, np.arange(trial_strata.max() + 1))
        stratum_pairs = np.split(order[cell_ranks], offsets[1:])
        block_indices: dict[tuple[bytes, float], int] = {}
        stratum_stakes = np.zeros(len(offsets)) if stakes is None else stakes
        stratum_blocks = [
            block_indices.setdefault((rows.tobytes(), stake), len(block_indices))
            for rows, stake in zip(stratum_pairs, stratum_stakes.tolist(), strict=True)
        ]
        first_strata = np.unique(stratum_blocks, return_index=True)[1]
        block_pairs = [stratum_pairs[i] for i in first_strata]
        block_stakes = None if stakes is None else stakes[first_strata]
        rows = np.concatenate(block_pairs)
        block_offsets = np.cumsum([0, *map(len, block_pairs)])
        counts = ChoiceCounts(
            blocks=np.array(stratum_blocks, np.int64),
            offsets=offsets.astype(np.int64),
            trials=np.bincount(trial_cells).astype(float),
            chose_b=np.bincount(trial_cells, chose_b).astype(float),
        )
        blocks = PairBlocks(
            pairs.outcomes[rows], pairs.probabilities[rows], block_offsets, block_stakes
        )
        return cls(blocks, counts, trial_strata, trial_cells - offsets[trial_strata], chose_b)

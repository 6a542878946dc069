"""Several lists of pairs in one array."""

from typing import NamedTuple

import numpy as np

from riskkit.arrays import Floats, Ints


class PairBlocks(NamedTuple):
    """Unvalidated pairs, partitioned into blocks such as one participant's or one simulation's."""

    outcomes: Floats  # (pairs, 2, outcomes), with zeros in unused slots
    probabilities: Floats
    offsets: Ints  # (blocks + 1,) the index of each block's first pair
    stakes: Floats | None = None  # (blocks,) typical stakes that replace the model's

    @classmethod
    def from_arrays(
        cls, outcomes: Floats, probabilities: Floats, block_size: int = 0
    ) -> PairBlocks:
        """Return blocks of `block_size` pairs. By default all pairs form one block."""
        offsets = np.arange(0, len(outcomes) + 1, block_size or len(outcomes))
        return cls(outcomes, probabilities, offsets)

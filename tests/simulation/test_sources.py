from functools import partial

import numpy as np
import pytest

import riskkit as rk
from riskkit.simulation.sources import PairSource


@pytest.mark.parametrize(
    "pairs",
    [
        rk.designs.no_dominance(60, seed=1),
        rk.designs.switching,
        lambda n_pairs, seed: rk.designs.random(n_pairs, seed=seed),
    ],
    ids=["subset", "built-in generator", "user generator"],
)
def test_each_simulation_draws_a_different_set_of_distinct_pairs(pairs):
    source = PairSource.from_argument(pairs, n_pairs=12, repeats=4)
    blocks, _ = source.draw_blocks(30, np.random.default_rng(1))
    pair_sets = {frozenset(map(bytes, block)) for block in blocks.outcomes.reshape(30, 12, 4)}
    assert len(pair_sets) == 30
    assert set(map(len, pair_sets)) == {12}


def test_partial_arguments_are_passed_to_generator():
    generator = partial(rk.designs.no_dominance, 10, domain="losses", amounts=(5, 20))
    blocks, _ = PairSource.from_argument(generator).draw_blocks(50, np.random.default_rng(1))
    assert len(blocks.outcomes) == 500
    assert blocks.outcomes.min() == -20
    assert blocks.outcomes.max() == -5

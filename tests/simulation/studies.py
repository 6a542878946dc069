"""Studies simulated with `simulate` and `fit` alone, as references for planned sample sizes."""

from functools import partial

import numpy as np
from scipy import stats

import riskkit as rk

EU = rk.expected_utility()
PAIRS = rk.designs.switching(40, seed=1)
STAKE = np.median(PAIRS.outcomes.max(axis=(1, 2)))
POPULATION = rk.plausible_people(EU, STAKE, {"theta": (6, 20)}, n=500)
SCIPY_TESTS = {
    ("within", "rank"): stats.wilcoxon,
    ("between", "rank"): stats.mannwhitneyu,
    ("within", "t"): stats.ttest_rel,
    ("between", "t"): partial(stats.ttest_ind, equal_var=False),
}


def sample_participants(count, seed):
    return POPULATION.sample(count, replace=True, random_state=seed, ignore_index=True)


def simulate_alpha_estimates(pairs, participants, seed):
    data = rk.simulate(EU, pairs, participants, seed=seed)
    return rk.fit(EU, data).estimates["alpha"].to_numpy()

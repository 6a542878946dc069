import numpy as np

import riskkit as rk


def test_plausible_people_match_requested_and_default_ranges():
    stake = 50
    population = rk.plausible_people(rk.expected_utility(), stake, {"alpha": (0.4, 1.6)}, n=4000)
    theta_at_stake = population["theta"] * stake ** population["alpha"]
    np.testing.assert_allclose(population["alpha"].quantile([0.025, 0.975]), [0.4, 1.6], rtol=0.01)
    np.testing.assert_allclose(theta_at_stake.quantile([0.025, 0.975]), [5, 30], rtol=0.01)

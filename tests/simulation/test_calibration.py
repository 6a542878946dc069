import numpy as np
import pandas as pd
import pytest

import riskkit as rk
from tests import generators, oracle

EU = rk.expected_utility()


def compute_consistency(model, pairs, params):
    log_probabilities = oracle.compute_log_probabilities(model, pairs, params)
    return np.exp(np.max(log_probabilities, axis=0)).mean()


@pytest.mark.parametrize(("model", "has_losses"), generators.MODEL_CASES)
def test_calibrated_theta_gives_target_consistency(model, has_losses):
    min_amount = -100 if has_losses else 0
    pairs = generators.generate_close_pairs(20, 1, min_amount)[[0, 0, 0, *range(20)]]
    params = generators.draw_params(model, 1)
    params["theta"] = rk.calibrate(model, pairs, params, 0.82)
    assert compute_consistency(model, pairs, params) == pytest.approx(0.82, abs=1e-8)


def test_table_gives_one_theta_per_row():
    pairs = rk.designs.random(seed=1)
    alphas = [0.8, 1.2]
    expected = [rk.calibrate(EU, pairs, {"alpha": alpha}) for alpha in alphas]
    assert rk.calibrate(EU, pairs, pd.DataFrame({"alpha": alphas})).tolist() == expected


@pytest.mark.parametrize(
    ("generator", "standardization", "alpha", "published_theta"),
    [
        (rk.designs.random, None, 0.8, 0.18),
        (rk.designs.random, "variance", 1.2, 1.29),
        (rk.designs.switching, None, 0.8, 0.40),
        (rk.designs.switching, "variance", 0.8, 5.9),
    ],
)
def test_theta_for_generator_matches_published_value(
    generator, standardization, alpha, published_theta
):
    theta = rk.calibrate(rk.expected_utility(standardization), generator, {"alpha": alpha})
    assert theta == pytest.approx(published_theta, rel=0.06)


@pytest.mark.parametrize(
    ("model", "params", "consistency", "message"),
    [
        (EU, {}, 1, "infinite theta"),
        (EU, {}, 0.5, "guessing"),
        (EU, {}, 80, "got 80"),
        (EU, {"alpha": 1}, 0.9, "runs from 0.5 to 0.75"),
        (rk.expected_utility(lapse=True), {"lapse": 0.3}, 0.9, "to 0.85"),
        (rk.expected_utility(fix={"theta": 1}), {}, 0.8, "theta is fixed"),
    ],
)
def test_unattainable_consistency_is_refused(model, params, consistency, message):
    pairs = rk.ChoiceSet([[[50, 0], [100, 0]], [[30, 0], [100, 0]]], [[[1, 0], [0.5, 0.5]]] * 2)
    with pytest.raises(ValueError, match=message):
        rk.calibrate(model, pairs, {"alpha": 0.8} | params, consistency)

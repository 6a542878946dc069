import tracemalloc

import numpy as np
import pandas as pd
import pytest

import riskkit as rk
from riskkit.posterior.predictive import check_predictions
from tests.generators import generate_close_pairs
from tests.posteriors import (
    MODEL,
    PARAMS,
    PARTICIPANT_IDS,
    fit_short_chains,
    get_choices,
    get_hierarchical_posterior,
    get_pooled_posterior,
)


def test_tables_equal_quantiles_of_simulated_proportions():
    data = rk.Choices.from_frame(get_choices().to_frame().sample(300, random_state=1))
    prob_b = np.random.default_rng(1).random((90, 300))
    check = check_predictions(data, np.split(prob_b, 3), np.random.default_rng(2))
    replications = np.random.default_rng(2).random(prob_b.shape) < prob_b
    chose_b = np.vstack([data.chose_b, replications])
    b_has_higher_ev = np.diff(data.pairs.expected_values())[data.pair_index, 0] > 0
    for table, successes, groups in [
        (check.by_pair, chose_b, data.pair_index),
        (check.by_person, chose_b, data.person_index),
        (check.by_person_ev, chose_b == b_has_higher_ev, data.person_index),
    ]:
        proportions = pd.DataFrame(successes.T).groupby(groups).mean().to_numpy()
        levels = [0.5, 0.025, 0.975]
        quantiles = np.quantile(proportions[:, 1:], levels, axis=1, method="inverted_cdf")
        assert table["observed"].to_numpy() == pytest.approx(proportions[:, 0])
        assert table[["predicted", "lower", "upper"]].to_numpy() == pytest.approx(quantiles.T)
    assert check.by_advantage["n_trials"].sum() == 300


def test_check_accepts_true_model_and_rejects_complete_pooling():
    hierarchical = get_hierarchical_posterior().predictive()
    pooled = get_pooled_posterior().predictive()
    assert hierarchical.by_pair["inside"].mean() >= 0.9
    assert hierarchical.by_person_ev["inside"].all()
    assert pooled.by_person_ev["inside"].mean() < 0.8
    assert list(hierarchical.by_person.index) == PARTICIPANT_IDS


def test_seed_determines_replications():
    posterior = get_pooled_posterior()
    table = posterior.predictive(50, seed=1).by_pair
    assert table.equals(posterior.predictive(50, seed=1).by_pair)
    assert not table.equals(posterior.predictive(50, seed=2).by_pair)


def test_unshared_pairs_are_checked_in_bounded_memory():
    frame = rk.simulate(MODEL, generate_close_pairs(1200, 2), PARAMS, seed=1).to_frame()
    data = rk.Choices.from_frame(frame.assign(participant=np.arange(1200) ** 2 // 300_000))
    posterior = fit_short_chains(rk.fit_hierarchical, MODEL, data)
    peak_bytes = []
    for draw_count in (500, 4000):
        tracemalloc.start()
        check = posterior.predictive(draw_count)
        peak_bytes.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peak_bytes[1] < 1.5 * peak_bytes[0]
    assert "read by_advantage" in repr(check)
    assert check.summary.loc["by_advantage", "correlation"] > 0.95
    assert "expected value" in rk.plots.predictive(check).axes[0].get_xlabel()

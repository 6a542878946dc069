"""Fits that have no free parameter."""

import numpy as np
import pytest

import riskkit as rk
from tests import oracle
from tests.mle.studies import (
    GAIN_PAIRS,
    MIXED_PAIRS,
    PARAMS,
    concatenate_trials,
    create_trials,
    simulate_choices,
)

FIXED_MODEL = rk.cpt(fix=PARAMS)


def compute_log_likelihoods(data):
    log_b, log_a = oracle.compute_log_probabilities(rk.cpt(), data.pairs, PARAMS)
    values = np.where(data.chose_b, log_b[data.pair_index], log_a[data.pair_index])
    return np.bincount(data.person_index, values)


@pytest.mark.parametrize("theta", [0.3, 1e4], ids=["noisy", "separated"])
def test_fixed_model_has_log_likelihood_and_no_interval(theta):
    data = rk.simulate(rk.cpt(), MIXED_PAIRS, PARAMS | {"theta": theta}, seed=1)
    fit = rk.fit(FIXED_MODEL, data)
    assert list(fit.estimates) == ["log_likelihood", "n_trials", "flags"]
    np.testing.assert_allclose(fit.estimates["log_likelihood"], compute_log_likelihoods(data))
    assert fit.ranges.empty
    assert fit.intervals().empty
    assert "log_likelihood" in repr(fit)


def test_fixed_model_is_compared_without_a_penalty():
    data = simulate_choices(MIXED_PAIRS)
    fits = {"fixed": rk.fit(FIXED_MODEL, data), "free": rk.fit(rk.cpt(), data)}
    table = rk.compare(fits).table
    assert table["n_parameters"].to_dict() == {"fixed": 0, "free": 3 * len(PARAMS)}
    expected = -2 * compute_log_likelihoods(data).sum()
    assert table.loc["fixed", ["aic", "bic"]].tolist() == pytest.approx([expected] * 2)


def test_participant_whose_pairs_identify_nothing_has_log_likelihood():
    model = rk.cpt(fix={name: value for name, value in PARAMS.items() if name != "lam"})
    data = concatenate_trials(
        create_trials(MIXED_PAIRS, "mixed", simulate_choices(MIXED_PAIRS, 1).chose_b),
        create_trials(GAIN_PAIRS, "gains", simulate_choices(GAIN_PAIRS, 1).chose_b),
    )
    fit = rk.fit(model, data)
    assert fit.participant_flags[rk.Flag.NO_PARAMETER].tolist() == [False, True]
    row = fit.estimates.loc["gains"]
    assert row["log_likelihood"] == pytest.approx(compute_log_likelihoods(data)[1])
    assert np.isnan(row["lam"])
    assert fit.intervals().index.unique("participant").tolist() == ["mixed"]


@pytest.mark.parametrize("fit", [rk.fit_hierarchical, rk.fit_posterior])
def test_sampler_refuses_fixed_model(fit):
    with pytest.raises(ValueError, match="parameter"):
        fit(FIXED_MODEL, simulate_choices(MIXED_PAIRS))

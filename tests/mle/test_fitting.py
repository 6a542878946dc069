import numba
import numpy as np
import pytest

import riskkit as rk
from riskkit.likelihood.trials import AggregatedTrials
from riskkit.mle.cohorts import create_cohorts
from riskkit.mle.optimizer import maximize_in_parallel
from tests.generators import GAIN_MODELS, MODEL_CASES, draw_params
from tests.mle.studies import (
    EU,
    GAIN_PAIRS,
    MIXED_PAIRS,
    concatenate_trials,
    create_trials,
    simulate_choices,
)
from tests.transformations import TRANSFORMATIONS, convert_to_cents


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (rk.cpt(tie={}), -2678.52),
        (rk.cpt(), -2693.18),
        (rk.cpt(tie={}, rank_dependent=False), -2698.63),
        (rk.cpt(rank_dependent=False), -2718.71),
    ],
    ids=str,
)
def test_rieskamp_log_likelihood_matches_independent_implementation(dataset, model, expected):
    fit = rk.fit(model, dataset("rieskamp2008"), "nilsson2011")
    assert fit.estimates["log_likelihood"].sum() == pytest.approx(expected, abs=0.006)


@pytest.mark.parametrize(("model", "has_losses"), MODEL_CASES, ids=str)
def test_estimates_maximize_and_reproduce_log_likelihood(model, has_losses):
    pairs = MIXED_PAIRS if has_losses else GAIN_PAIRS
    true_params = draw_params(model, 2)
    true_params["theta"] = 6 if model.standardization in ("utility", "outcome", "variance") else 0.3
    data = rk.simulate(model, pairs, true_params, seed=2)
    fit = rk.fit(model, data)
    row = fit.estimates.iloc[0]

    def compute_log_likelihood(params):
        prediction = fit.model.predict(pairs, params)
        return np.where(data.chose_b, prediction.log_b, prediction.log_a).sum()

    assert compute_log_likelihood(row) == pytest.approx(row["log_likelihood"], abs=1e-8)
    assert row["log_likelihood"] >= compute_log_likelihood(true_params)
    estimates = {name: row[name] for name in fit.bounds}
    for name, bounds in fit.bounds.items():
        for step in (-1e-3, 1e-3):
            perturbed = estimates | {name: np.clip(estimates[name] + step, *bounds)}
            assert compute_log_likelihood(perturbed) <= compute_log_likelihood(estimates) + 1e-8


@pytest.mark.parametrize("transform", TRANSFORMATIONS)
@pytest.mark.parametrize("model", [rk.cpt(), rk.cpt(tie={}), *GAIN_MODELS[:5]], ids=str)
def test_default_fit_is_invariant_to_units_and_order(model, transform):
    data = simulate_choices(GAIN_PAIRS if model.is_linear else MIXED_PAIRS)
    original = rk.fit(model, data)
    transformed = rk.fit(model, transform(data))
    columns = [*original.bounds, "log_likelihood"]
    np.testing.assert_allclose(
        transformed.estimates.sort_index()[columns], original.estimates[columns], rtol=1e-4
    )


def test_theta_and_lam_with_free_beta_depend_on_unit():
    data = simulate_choices(MIXED_PAIRS)
    assert "lam" not in rk.fit(rk.cpt(tie={}), data).estimates
    bounds = {"lam": (1e-3, 1e3)}
    original = rk.fit(rk.cpt(tie={}), data, bounds)
    in_cents = rk.fit(rk.cpt(tie={}), convert_to_cents(data), bounds)
    assert in_cents.stake == 100 * original.stake
    for name in ("theta", "lam"):
        assert not np.allclose(original.estimates[name], in_cents.estimates[name], rtol=0.01)


def test_stake_argument_sets_typical_stake():
    row = rk.fit(EU, simulate_choices(GAIN_PAIRS), stake=10).estimates.iloc[0]
    assert row["theta_at_stake"] == pytest.approx(row["theta"] * 10 ** row["alpha"])


def test_estimates_are_independent_of_thread_count(monkeypatch):
    tables = []
    for thread_count in (1, 3):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", thread_count)
        tables.append(rk.fit(rk.cpt(), simulate_choices(MIXED_PAIRS, 7)).estimates)
    assert tables[0].equals(tables[1])


def test_default_search_finds_global_maximum_with_lapse_rate():
    model = rk.cpt(lapse=True)
    pairs = rk.designs.no_dominance(70, "mixed", seed=1)
    data = rk.simulate(model, pairs, rk.plausible_people(model, 70, n=20), seed=1)
    trials = AggregatedTrials.from_choices(data, data.person_index)

    def count_missed_maxima(bounds):
        fit = rk.fit(model, data, bounds)
        (cohort,) = create_cohorts(fit.model, trials, fit.bounds)
        starts = cohort.space.generate_starts(400)
        maxima = maximize_in_parallel(
            cohort.likelihood, cohort.participants, starts, cohort.space.box, 1e-6
        )
        return (maxima.log_likelihoods > fit.estimates["log_likelihood"] + 0.01).sum()

    assert count_missed_maxima(None) <= 1
    assert count_missed_maxima({"theta_at_stake": (0.01, 1000)}) > 1


def test_html_escapes_participant_identifiers():
    trials = create_trials(GAIN_PAIRS, "<b>x</b>", simulate_choices(GAIN_PAIRS, 1).chose_b)
    html = rk.fit(EU, concatenate_trials(trials))._repr_html_()
    assert "&lt;b&gt;x" in html
    assert "<b>" not in html


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bounds": {"rho": (0, 1)}}, "Unknown parameter 'rho'"),
        ({"bounds": {"alpha": (2, 1)}}, "bounds of alpha must be"),
        ({"bounds": {"alpha": (-1, 1)}}, "alpha must be greater than 0"),
        ({"bounds": "paper"}, "preset of bounds 'paper'; choose from 'nilsson2011'"),
        ({"stake": 0}, "stake must be a positive amount"),
    ],
)
def test_invalid_options_are_rejected(options, message):
    with pytest.raises(ValueError, match=message):
        rk.fit(EU, simulate_choices(GAIN_PAIRS), **options)


def test_fitted_model_keeps_stake_and_context_on_other_data():
    model = rk.expected_utility("utility")
    fitted_model = rk.fit(model, simulate_choices(GAIN_PAIRS)).model
    other_data = simulate_choices(GAIN_PAIRS[:20])
    assert rk.fit(fitted_model, other_data).model == fitted_model
    assert rk.fit(model, other_data).model != fitted_model


def test_fixed_lam_at_stake_is_invariant_to_unit():
    model = rk.cpt(tie={}, fix={"lam_at_stake": 1})
    data = simulate_choices(MIXED_PAIRS)
    original = rk.fit(model, data).estimates
    in_cents = rk.fit(model, convert_to_cents(data)).estimates
    np.testing.assert_allclose(original["alpha"], in_cents["alpha"], rtol=1e-4)
    with pytest.raises(ValueError, match="lam_at_stake needs a typical stake"):
        model.prob_b(MIXED_PAIRS, {"alpha": 1, "beta": 0.8, "gamma": 1, "delta": 1, "theta": 1})


@pytest.mark.parametrize("function_name", ["simulate", "recover", "audit"])
def test_estimates_are_rejected_at_different_stake(function_name):
    function = getattr(rk, function_name)
    fit = rk.fit(rk.cpt(tie={}), simulate_choices(MIXED_PAIRS))
    with pytest.raises(ValueError, match="lam_at_stake needs a typical stake"):
        function(rk.cpt(tie={}), MIXED_PAIRS, fit.estimates)
    with pytest.raises(ValueError, match="theta and theta_at_stake disagree"):
        function(fit.model, MIXED_PAIRS, fit.estimates.assign(theta_at_stake=0.01))
    with pytest.raises(TypeError, match="must be a table"):
        function(fit.model, MIXED_PAIRS, fit)


def test_tied_parameters_require_equal_bounds():
    data = simulate_choices(MIXED_PAIRS)
    with pytest.raises(ValueError, match="beta is tied to alpha"):
        rk.fit(rk.cpt(), data, {"beta": (0.9, 1)})
    fit = rk.fit(rk.cpt(), data, {"alpha": (0.9, 1), "beta": (0.9, 1)})
    assert fit.bounds["alpha"] == (0.9, 1)

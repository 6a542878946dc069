import pickle
from concurrent.futures import Executor
from functools import partial

import numpy as np
import pandas as pd
import pytest

import riskkit as rk
from riskkit import parallel
from riskkit.mle import optimizer
from riskkit.models.standardizations import STANDARDIZATIONS
from riskkit.replication.olschewski import get_paper_bounds
from riskkit.simulation import chunks
from riskkit.simulation.recovery import RecoveryTask
from tests.simulation.dense_search import maximize_log_likelihood
from tests.simulation.replay import replay_simulations

EU = rk.expected_utility()
TRUTH = {"alpha": 0.8, "theta": 0.4}
CPT_TRUTH = {"alpha": 0.88, "gamma": 0.61, "delta": 0.69, "lam": 2.25, "theta": 0.3}
PAIRS = rk.designs.no_dominance(60, seed=1)
MIXED_PAIRS = rk.designs.no_dominance(90, "mixed", seed=1)


@pytest.mark.parametrize("standardization", STANDARDIZATIONS)
@pytest.mark.parametrize(
    ("pairs", "repeats"), [(PAIRS, 1), (PAIRS[:15], 4), (rk.designs.random, 1)]
)
def test_log_likelihoods_match_dense_search(standardization, pairs, repeats):
    model = rk.expected_utility(standardization)
    truth = {"alpha": 0.8, "theta": rk.calibrate(model, pairs, {"alpha": 0.8})}
    bounds = get_paper_bounds(truth["theta"])
    x, p, chose_b = replay_simulations(model, pairs, truth, 60, bounds, 1, repeats)
    expected = maximize_log_likelihood(standardization, x, p, repeats, chose_b, bounds)

    def compute_errors(bounds):
        estimates = rk.recover(model, pairs, truth, 60, bounds, 1, repeats=repeats).estimates
        return np.abs(estimates["log_likelihood"] - expected)

    assert (compute_errors(bounds) < 1e-4).all()
    assert not (compute_errors(bounds | {"alpha": (0.7, 0.9)}) < 1e-4).all()  # negative control


@pytest.mark.parametrize("pairs", [PAIRS, rk.designs.random])
def test_estimates_depend_on_truth_only_through_choices(pairs, monkeypatch):
    simulate_likelihood = RecoveryTask.simulate_likelihood

    def simulate_at_constant_point(task, chunk):
        return simulate_likelihood(task, chunk._replace(points=np.full_like(chunk.points, 0.5)))

    monkeypatch.setattr(RecoveryTask, "simulate_likelihood", simulate_at_constant_point)
    first = rk.recover(EU, pairs, TRUTH, 50, seed=1)
    second = rk.recover(EU, pairs, {"alpha": 2, "theta": 0.01}, 50, seed=1)
    assert first.estimates.equals(second.estimates)


@pytest.mark.parametrize(
    ("model", "pairs", "truth"),
    [
        (rk.expected_utility(rule="probit"), PAIRS, TRUTH),
        (rk.expected_utility(fix={"theta": 0.4}), PAIRS, {"alpha": 0.8}),
        (rk.expected_utility(lapse=True, bias=True), PAIRS, TRUTH | {"lapse": 0.1, "bias": -0.4}),
        (rk.cpt(), MIXED_PAIRS, CPT_TRUTH),
        (rk.cpt(tie={}), partial(rk.designs.no_dominance, 80, "mixed"), CPT_TRUTH | {"beta": 0.7}),
    ],
)
def test_estimates_converge_to_truth_with_many_trials(model, pairs, truth):
    summary = rk.recover(model, pairs, truth, 20, seed=1, repeats=100_000).summary()
    assert summary["rel_abs_dev"].max() < 0.01
    assert summary.loc[list(truth), "truth"].to_dict() == pytest.approx(truth)
    control = rk.recover(model, pairs, truth, 20, seed=1).summary()
    assert control["rel_abs_dev"].max() > 0.05


def test_absolute_deviation_matches_simulate_and_fit():
    data = rk.simulate(EU, PAIRS, pd.DataFrame(TRUTH, range(400)), seed=2)
    errors = (rk.fit(EU, data).estimates["alpha"] - TRUTH["alpha"]).abs()

    def compute_z_score(repeats):
        summary = rk.recover(EU, PAIRS, TRUTH, seed=1, repeats=repeats).summary()
        return abs(summary.loc["alpha", "abs_dev"] - errors.mean()) / errors.sem()

    assert compute_z_score(repeats=1) < 3 < compute_z_score(repeats=2)


def test_simulations_are_distributed_evenly_over_truth_rows():
    truth = pd.DataFrame({"alpha": [0.5, 0.8, 1.1, 1.4], "theta": [1, 0.4, 0.1, 0.02]})
    result = rk.recover(EU, PAIRS, truth, 8, seed=1, repeats=10_000)
    assert result.truth["alpha"].tolist() == truth["alpha"].repeat(2).tolist()
    assert np.allclose(result.estimates["alpha"], result.truth["alpha"], atol=0.02)
    assert rk.recover(EU, PAIRS, truth, 2, seed=1).truth["alpha"].tolist() == [0.5, 1.1]


class ReverseOrderExecutor(Executor):
    """Pickles each call, and executes the calls from last to first."""

    def map(self, function, arguments):
        payloads = [pickle.dumps(partial(function, argument)) for argument in arguments]
        assert len(payloads) > 1
        results = [pickle.loads(payload)() for payload in reversed(payloads)]
        return reversed(results)


@pytest.mark.parametrize("pairs", [PAIRS, rk.designs.random])
def test_estimates_depend_on_seed_but_not_on_scheduling(pairs, monkeypatch):
    def simulate_estimates(seed=1, **options):
        return rk.recover(EU, pairs, TRUTH, 1200, seed=seed, **options).estimates

    expected = simulate_estimates()
    assert simulate_estimates(executor=ReverseOrderExecutor()).equals(expected)
    assert not simulate_estimates(seed=2).equals(expected)
    assert expected["alpha"].nunique() > 1000
    monkeypatch.setattr(parallel, "get_thread_count", lambda: 1)
    assert simulate_estimates().equals(expected)


def test_default_bounds_are_invariant_to_amount_unit():
    scaled_pairs = rk.ChoiceSet(100 * PAIRS.outcomes, PAIRS.probabilities)
    scaled_truth = TRUTH | {"theta": 0.4 / 100**0.8}
    original = rk.recover(EU, PAIRS, TRUTH, 200, seed=1).estimates
    scaled = rk.recover(EU, scaled_pairs, scaled_truth, 200, seed=1).estimates
    columns = ["alpha", "theta_at_stake"]
    assert np.allclose(original[columns], scaled[columns], rtol=1e-3)


def test_repeats_equal_repeated_rows():
    expected = rk.recover(EU, rk.designs.repeat(PAIRS, 3), TRUTH, 50, seed=1)
    assert rk.recover(EU, PAIRS, TRUTH, 50, seed=1, repeats=3).estimates.equals(expected.estimates)
    assert expected.n_trials == 180


def test_display_reports_restrictions_and_separation():
    restricted = rk.recover(rk.cpt(), PAIRS, CPT_TRUTH, 10, seed=1)
    assert list(restricted.on_bound) == ["alpha", "gamma", "theta"]
    assert "lam is dropped" in repr(restricted)
    assert "perfectly" not in repr(restricted)
    separated = rk.recover(EU, rk.designs.holt_laury(), TRUTH | {"theta": 5}, 10, seed=1)
    assert "perfectly predicted" in separated._repr_html_()


@pytest.mark.parametrize(
    ("model", "pairs", "truth"),
    [(EU, PAIRS, TRUTH), (rk.cpt(), MIXED_PAIRS, CPT_TRUTH)],
    ids=["grid starts", "fixed starts"],
)
def test_reached_step_limit_marks_unconverged_fits(model, pairs, truth, monkeypatch):
    converged = rk.recover(model, pairs, truth, 40, seed=1)
    assert not converged.reached_step_limit.any()
    assert "step limit" not in repr(converged)

    monkeypatch.setattr(optimizer, "MAX_STEPS", 2)
    truncated = rk.recover(model, pairs, truth, 40, seed=1)
    deficits = converged.estimates["log_likelihood"] - truncated.estimates["log_likelihood"]
    is_unconverged = deficits > 1e-6
    assert is_unconverged.any()
    assert truncated.reached_step_limit[is_unconverged].all()
    count = truncated.reached_step_limit.sum()
    assert f"In {count} simulations the optimizer reached its step limit." in repr(truncated)


def test_reached_step_limit_excludes_separated_simulations(monkeypatch):
    monkeypatch.setattr(optimizer, "MAX_STEPS", 2)
    result = rk.recover(EU, rk.designs.holt_laury(), {"alpha": 0.7, "theta": 1}, 200, seed=1)
    assert result.perfect.any()
    assert not result.reached_step_limit[result.perfect].any()
    assert result.reached_step_limit[~result.perfect].any()


@pytest.mark.parametrize(
    "bounds", [{"beta": (0.5, 1)}, {"alpha": (0.2, 2), "beta": (0.5, 1)}], ids=["alone", "conflict"]
)
def test_bounds_on_tied_parameter_are_refused_as_in_fit(bounds):
    data = rk.simulate(rk.cpt(), MIXED_PAIRS, CPT_TRUTH, seed=1)
    with pytest.raises(ValueError, match="beta is tied to alpha") as fit_error:
        rk.fit(rk.cpt(), data, bounds)
    with pytest.raises(ValueError, match="beta is tied to alpha") as recover_error:
        rk.recover(rk.cpt(), MIXED_PAIRS, CPT_TRUTH, 10, bounds, seed=1)
    assert str(recover_error.value) == str(fit_error.value)
    untied = rk.recover(rk.cpt(tie={}), MIXED_PAIRS, CPT_TRUTH | {"beta": 1.3}, 10, bounds, seed=1)
    assert untied.estimates["beta"].max() == pytest.approx(1)


def test_progress_bar_appears_after_delay(monkeypatch, capsys):
    monkeypatch.setattr(chunks, "_PROGRESS_DELAY_SECONDS", 0)
    rk.recover(EU, PAIRS, TRUTH, 10, seed=1)
    assert "simulations" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"n_pairs": 61}, "61 distinct pairs: the set has 60"),
        ({"pairs": partial(rk.designs.random, 60), "n_pairs": 15}, "its own size"),
        ({"n_sims": 10**9}, "n_sims"),
        ({"repeats": 0}, "repeats"),
        ({"truth": {"alpha": 0.8}}, "No value for theta"),
        ({"truth": {"alpha": 900, "theta": 1}}, "overflow"),
        ({"truth": pd.DataFrame(columns=["alpha", "theta"])}, "no rows"),
        ({"bounds": {"alpha": (2, 1)}}, "in order"),
        ({"pairs": PAIRS.to_frame()}, "must be a ChoiceSet"),
        ({"pairs": rk.designs.holt_laury}, "holt_laury"),
        ({"pairs": partial(rk.designs.random, seed=1)}, "fixed seed"),
        ({"pairs": lambda seed: rk.designs.random(5 + seed % 2, seed=seed)}, "same numbers"),
        ({"pairs": partial(rk.designs.switching, ev_bins=[100, 200])}, "impossible"),
        ({"model": rk.expected_utility("variance"), "pairs": MIXED_PAIRS}, "gains only"),
    ],
)
def test_invalid_arguments_are_refused(overrides, message):
    arguments = {"model": EU, "pairs": PAIRS, "truth": TRUTH, "n_sims": 20, "seed": 1}
    with pytest.raises((ValueError, TypeError), match=message):
        rk.recover(**arguments | overrides)

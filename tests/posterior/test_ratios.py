"""The two ratios in the tables of posteriors."""

import numpy as np
import pandas as pd
import pytest

import riskkit as rk
from tests import oracle
from tests.generators import EXPO_POWER, EXPONENTIAL
from tests.parameter_tables import assert_equivalent_parameters
from tests.posteriors import PAIRS, fit_short_chains, get_choices, get_hierarchical_posterior

RATIOS = ["indifference_ratio", "certainty_equivalent_ratio"]
MODELS = [rk.cpt(), rk.cpt(tie={}, weighting="log_odds"), rk.cpt(tie={}, utility=EXPO_POWER)]
LIMITS = ["estimate", "lower", "upper"]


def assert_ratios_match_oracle(posterior, values):
    expected = oracle.compute_ratios(posterior.model, values, posterior.stake)
    assert {name: values[name] for name in RATIOS} == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("model", MODELS, ids=str)
@pytest.mark.parametrize("fit", [rk.fit_hierarchical, rk.fit_posterior])
def test_group_ratios_summarize_the_ratios_of_the_draws(fit, model):
    posterior = fit_short_chains(fit, model, get_choices())
    draws = posterior.median_draws
    for index in [(0, 0), (3, 7), (-1, -1)]:
        assert_ratios_match_oracle(posterior, {name: x[index] for name, x in draws.items()})
    for name in RATIOS:
        expected = np.quantile(draws[name], [0.5, 0.025, 0.975])
        assert posterior.group.loc[name, LIMITS].tolist() == pytest.approx(expected)
    if fit is rk.fit_hierarchical:
        for _, row in posterior.individual.iterrows():
            assert_ratios_match_oracle(posterior, row)


def test_effect_on_ratio_follows_from_effect_on_lam():
    model = rk.cpt(fix={"alpha": 0.5, "gamma": 1, "delta": 1})
    posterior = fit_short_chains(rk.fit_hierarchical, model, get_choices(), effects={"lam": "mood"})
    effects = posterior.effects.droplevel("contrast")
    assert effects.index.tolist() == ["lam", "theta_at_stake", "indifference_ratio"]
    columns = [*LIMITS, "baseline", "compared"]
    expected = effects.loc["lam", columns].to_numpy(float) ** 2
    assert effects.loc["indifference_ratio", columns].tolist() == pytest.approx(expected, rel=1e-2)
    assert effects.loc["indifference_ratio", "p_higher"] == effects.loc["lam", "p_higher"]


def test_ratio_has_no_effect_of_a_parameter_that_it_does_not_depend_on():
    effects = {"delta": "mood"}
    posterior = fit_short_chains(rk.fit_hierarchical, rk.cpt(), get_choices(), effects=effects)
    assert posterior.effects.index.unique("parameter").intersection(RATIOS).tolist() == RATIOS[:1]


def test_infinite_ratio_gives_infinite_limit_and_does_not_prevent_convergence():
    model = rk.cpt(utility=EXPONENTIAL, fix={"gamma": 1, "delta": 1})
    population = pd.DataFrame({"rho": 0.02, "lam": np.geomspace(1.1, 2, 8), "theta": 0.15})
    frame = rk.simulate(model, PAIRS, population, seed=1).to_frame()
    data = rk.Choices.from_frame(frame.assign(group=frame["participant"] % 2))
    options = {"effects": {"lam": "group"}, "max_draws": 1000, "min_ess": 100}
    posterior = rk.fit_hierarchical(model, data, seed=1, progress=False, **options)
    assert np.isposinf(posterior.group.loc["indifference_ratio", "upper"])
    assert not posterior.group[LIMITS].isna().any(axis=None)
    assert not posterior.effects[LIMITS].isna().any(axis=None)
    assert posterior.converged, posterior.message


def test_individual_table_is_accepted_as_parameters():
    posterior = get_hierarchical_posterior()
    plain = posterior.individual[list(posterior.model.parameters)]
    assert_equivalent_parameters(posterior.model, PAIRS, posterior.individual, plain)


def test_group_estimates_are_accepted_as_parameters():
    posterior = get_hierarchical_posterior()
    estimates = posterior.group["estimate"]
    plain = estimates[list(posterior.model.parameters)]
    np.testing.assert_array_equal(
        posterior.model.prob_b(PAIRS, estimates), posterior.model.prob_b(PAIRS, plain)
    )

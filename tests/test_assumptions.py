"""Restrictions that the design forces: they bias nothing, and every table labels them."""

import numpy as np
import pandas as pd
import pytest

import riskkit as rk
from tests.mle.studies import GAIN_PAIRS, MIXED_PAIRS, PARAMS, simulate_choices
from tests.parameter_tables import assert_equivalent_parameters
from tests.posteriors import fit_short_chains

LOSS_PAIRS = rk.ChoiceSet(-GAIN_PAIRS.outcomes, GAIN_PAIRS.probabilities)
UNMIXED_PAIRS = rk.ChoiceSet.concat([GAIN_PAIRS, LOSS_PAIRS])
EQUAL_NOISE = "equal noise for gains and losses"
LINEAR_WEIGHTS = "linear weights"


def create_single_probability_pairs(probability):
    outcomes = [[[0, 0], [gain, -loss]] for gain in range(10, 42, 6) for loss in range(5, 21, 4)]
    outcomes += [[[k * gain, 0], [gain, 0]] for gain in (10, 30) for k in (0.2, 0.3, 0.4, 0.5)]
    return rk.ChoiceSet(outcomes, [[[1, 0], [probability, 1 - probability]]] * len(outcomes))


def get_labels(table):
    labels = table["assumption"].groupby(level="parameter").first()
    return labels[labels != ""].to_dict()


def test_nuisance_lam_does_not_separate_alpha_and_beta():
    pairs = rk.ChoiceSet.concat([UNMIXED_PAIRS] * 100)
    data = rk.simulate(rk.cpt(), pairs, PARAMS | {"lam": 2.5, "theta": 0.2}, seed=1)
    free = rk.fit(rk.cpt(tie={}), data).estimates.iloc[0]
    assert free["beta"] == pytest.approx(free["alpha"], abs=0.07)
    assert "indifference_ratio" not in free
    fixed = rk.fit(rk.cpt(tie={}, fix={"lam": 1}), data).estimates.iloc[0]
    assert fixed["beta"] > fixed["alpha"] + 0.1


def test_nuisance_lam_is_not_a_design_target():
    precision = rk.audit(rk.cpt(), UNMIXED_PAIRS).precision["standard_error"]
    assert np.isinf(precision["lam"])
    assert np.isfinite(precision["alpha"])


@pytest.mark.parametrize(
    ("pairs", "expected"),
    [
        (UNMIXED_PAIRS, {"lam": EQUAL_NOISE}),
        (create_single_probability_pairs(0.5), dict.fromkeys(["alpha", "lam"], LINEAR_WEIGHTS)),
        (
            create_single_probability_pairs(0.4),
            dict.fromkeys(
                ["alpha", "lam", "indifference_ratio", "certainty_equivalent_ratio"], LINEAR_WEIGHTS
            ),
        ),
    ],
    ids=["no mixed pair", "even odds", "other odds"],
)
def test_every_table_labels_the_affected_estimates(pairs, expected):
    population = pd.DataFrame(PARAMS | {"theta": [0.5, 0.5, 0.5, 1e4]})
    frame = rk.simulate(rk.cpt(), pairs, population, seed=1).to_frame()
    data = rk.Choices.from_frame(frame.assign(group=frame["participant"] % 2))
    fit = rk.fit(rk.cpt(), data)
    effects = {"alpha": "group", "lam": "group"}
    posterior = fit_short_chains(rk.fit_hierarchical, rk.cpt(), data, effects=effects)
    pooled = fit_short_chains(rk.fit_posterior, rk.cpt(), data)
    for table in (
        fit.intervals(),
        fit.ranges,
        posterior.group,
        posterior.effects,
        pooled.estimates,
    ):
        assert get_labels(table) == expected
    (assumption,) = set(expected.values())
    for table in (fit.estimates, posterior.individual):
        assert set(table["assumption"]) == {f"{', '.join(expected)}: {assumption}"}
    table = posterior.individual
    assert_equivalent_parameters(posterior.model, pairs, table, table[list(fit.model.parameters)])


@pytest.mark.parametrize("pairs", [MIXED_PAIRS, GAIN_PAIRS])
def test_tables_have_no_label_if_no_estimate_is_affected(pairs):
    fit = rk.fit(rk.cpt(), simulate_choices(pairs, 1))
    assert "assumption" not in fit.estimates
    assert "assumption" not in fit.intervals()


def test_ratio_without_its_own_kind_of_gamble_is_labelled():
    pairs = create_single_probability_pairs(0.5)
    mixed_pairs = pairs[(pairs.outcomes < 0).any(axis=(1, 2))]
    labels = get_labels(rk.fit(rk.cpt(), simulate_choices(mixed_pairs)).intervals())
    assert labels["certainty_equivalent_ratio"] == LINEAR_WEIGHTS
    assert "indifference_ratio" not in labels

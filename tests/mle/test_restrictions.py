import numpy as np
import pytest

import riskkit as rk
from riskkit.models.identification import Cause, Restriction
from tests.mle.studies import (
    GAIN_PAIRS,
    MIXED_PAIRS,
    concatenate_trials,
    create_trials,
    simulate_choices,
)
from tests.transformations import convert_to_cents

LOSS_PAIRS = rk.ChoiceSet(-GAIN_PAIRS.outcomes, GAIN_PAIRS.probabilities)
EQUIPROBABLE_PAIRS = rk.ChoiceSet(MIXED_PAIRS.outcomes, np.full(MIXED_PAIRS.outcomes.shape, 0.5))
SINGLE_SIGN_PAIRS = rk.ChoiceSet.concat([GAIN_PAIRS, LOSS_PAIRS])


@pytest.mark.parametrize("tie", [None, {}])
@pytest.mark.parametrize(
    ("pairs", "removed", "note"),
    [
        (GAIN_PAIRS, {"beta", "delta", "lam"}, "lam is dropped"),
        (LOSS_PAIRS, {"gamma", "lam"}, "gamma is dropped"),
        (EQUIPROBABLE_PAIRS, {"gamma", "delta"}, "weighting can't be estimated"),
        (SINGLE_SIGN_PAIRS, {"indifference_ratio"}, "no pair holds both a gain and a loss"),
    ],
)
def test_unidentified_parameters_are_removed(pairs, removed, note, tie):
    data = simulate_choices(pairs)
    fit = rk.fit(rk.cpt(tie), data)
    assert not removed & set(fit.estimates)
    assert note in repr(fit)
    in_cents = rk.fit(rk.cpt(tie), convert_to_cents(data))
    names = list(fit.bounds)
    np.testing.assert_allclose(in_cents.estimates[names], fit.estimates[names], rtol=1e-4)
    prediction = fit.model.predict(pairs, fit.estimates)
    pointwise = np.where(data.chose_b.reshape(3, -1), prediction.log_b, prediction.log_a)
    np.testing.assert_allclose(pointwise.sum(axis=1), fit.estimates["log_likelihood"])


@pytest.mark.parametrize(
    ("pairs", "tie", "expected"),
    [
        (MIXED_PAIRS, None, []),
        (GAIN_PAIRS, None, [Restriction(name, Cause.INACTIVE, 1) for name in ("delta", "lam")]),
        (
            LOSS_PAIRS,
            None,
            [Restriction("gamma", Cause.INACTIVE, 1), Restriction("lam", Cause.NO_MIXED_PAIR, 1)],
        ),
        (
            EQUIPROBABLE_PAIRS,
            None,
            [
                Restriction(name, Cause.SINGLE_PROBABILITY, 1, gives_linear_weights=True)
                for name in ("gamma", "delta")
            ],
        ),
        (SINGLE_SIGN_PAIRS, None, [Restriction("lam", Cause.SEPARATE_SIGNS, 1)]),
        (SINGLE_SIGN_PAIRS, {}, [Restriction("lam", Cause.SEPARATE_SIGNS, 1)]),
    ],
)
def test_restrictions_record_parameter_cause_and_value(pairs, tie, expected):
    fit = rk.fit(rk.cpt(tie), simulate_choices(pairs, 1))
    assert fit.restrictions == tuple(expected)
    for restriction, note in zip(expected, fit.notes, strict=True):
        verb = "only compares" if restriction.cause is Cause.SEPARATE_SIGNS else "is"
        assert note.startswith(f"{restriction.parameter} {verb} ")


def test_parameter_unidentified_by_participants_pairs_is_nan():
    gain_choices = simulate_choices(GAIN_PAIRS, 1)
    data = concatenate_trials(
        create_trials(MIXED_PAIRS, "mixed", simulate_choices(MIXED_PAIRS, 1).chose_b),
        create_trials(GAIN_PAIRS, "gains", gain_choices.chose_b),
    )
    estimates = rk.fit(rk.cpt(), data).estimates
    assert estimates["lam"].isna().tolist() == [False, True]
    assert "lam not identified" in estimates.loc["gains", "flags"]
    expected = rk.fit(rk.cpt(), gain_choices).estimates.loc[0, "alpha"]
    assert estimates.loc["gains", "alpha"] == pytest.approx(expected, rel=1e-4)

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import riskkit as rk
from riskkit.evaluation.loo import compute_loo
from tests.generators import generate_close_pairs
from tests.posteriors import (
    MODEL,
    PARAMS,
    fit_short_chains,
    get_choices,
    get_hierarchical_posterior,
    get_pooled_posterior,
)


def transform_choices(transform):
    return rk.Choices.from_frame(transform(get_choices().to_frame()))


@pytest.fixture(scope="module")
def fits():
    """Fits of eight participants with 80 mixed trials, and one whose 50 gain trials omit lam."""
    gains = rk.simulate(MODEL, generate_close_pairs(50, 1, low=1), PARAMS, seed=1).to_frame()
    gains["participant"] = "gains only"
    data = transform_choices(lambda frame: pd.concat([frame, gains]))
    models = {"neutral": rk.cpt(fix={"gamma": 1, "delta": 1, "lam": 1}), "true": MODEL}
    return {name: rk.fit(model, data) for name, model in models.items()}


def test_criteria_penalize_each_participants_identified_parameters(fits):
    table = rk.compare(fits).table
    deviance = -2 * fits["true"].estimates["log_likelihood"].sum()
    assert list(table.index) == ["true", "neutral"]
    assert table["n_parameters"].tolist() == [8 * 3 + 2, 9 * 2]
    assert table.loc["true", "aic"] == pytest.approx(deviance + 2 * 26)
    assert table.loc["true", "bic"] == pytest.approx(deviance + 24 * np.log(80) + 2 * np.log(50))


@pytest.mark.parametrize("text", ["", "lam not identified; alpha on a bound; perfectly predicted"])
def test_criteria_are_independent_of_flag_and_note_texts(fits, monkeypatch, text):
    expected = rk.compare(fits)
    monkeypatch.setattr(rk.Fit, "notes", (text,))
    reworded = {
        name: replace(fit, estimates=fit.estimates.assign(flags=text)) for name, fit in fits.items()
    }
    comparison = rk.compare(reworded)
    penalties = comparison.by_person["true"] + 2 * fits["true"].estimates["log_likelihood"]
    assert penalties.tolist() == pytest.approx([2 * 3] * 8 + [2 * 2])
    pd.testing.assert_frame_equal(comparison.table, expected.table)
    assert comparison.notes == expected.notes


def test_parameter_count_follows_participant_flags(fits):
    flags = replace(fits["true"].participant_flags, unidentified={})
    comparison = rk.compare(fits | {"true": replace(fits["true"], participant_flags=flags)})
    assert comparison.table.loc["true", "n_parameters"] == 9 * 3


def test_loo_prefers_true_model_and_is_invariant_to_row_order():
    pooled = get_pooled_posterior()
    order = np.random.default_rng(1).permutation(len(get_choices()))
    shuffled = replace(pooled, data=transform_choices(lambda frame: frame.iloc[order]))
    comparison = rk.compare(
        {"pooled": pooled, "shuffled": shuffled, "true": get_hierarchical_posterior()}
    )
    table = comparison.table
    assert table.index[0] == "true"
    assert table.loc["pooled", "difference"] < -2 * table.loc["pooled", "se_difference"]
    assert table.loc["pooled"].tolist() == pytest.approx(table.loc["shuffled"].tolist())
    totals = comparison.by_person.sum()[table.index]
    assert totals.tolist() == pytest.approx(table["elpd_loo"].tolist())
    assert "leaves out one trial at a time" in repr(comparison)


@pytest.fixture(scope="module")
def unconverged_posterior():
    """The posterior of one participant, whose first trial offers the same gamble twice."""
    frame = get_choices().to_frame()[:40]
    frame.loc[0, frame.filter(regex="^b_").columns] = frame.filter(regex="^a_").loc[0].to_numpy()
    return fit_short_chains(rk.fit_posterior, MODEL, rk.Choices.from_frame(frame))


def test_identical_gambles_have_chance_elpd(unconverged_posterior):
    assert compute_loo(unconverged_posterior).loc[0, "elpd"] == pytest.approx(np.log(0.5))


def test_notes_report_nonconvergence_and_high_pareto_k(unconverged_posterior):
    draws = unconverged_posterior.group_draws
    overdispersed = {name: 4 * chains - 3 * chains.mean() for name, chains in draws.items()}
    candidates = [unconverged_posterior, replace(unconverged_posterior, group_draws=overdispersed)]
    report = repr(rk.compare(candidates))
    assert "model 1 has NOT CONVERGED" in report
    assert "too high a Pareto k" in report


@pytest.mark.parametrize(
    ("transform", "message"),
    [
        (lambda frame: frame[1:], "640 and 639 trials"),
        (lambda frame: frame[frame["participant"] != "007"], "only one has the participants '007'"),
        (lambda frame: frame.assign(choice="A"), "choices differ"),
        (lambda frame: frame.assign(a_x1=frame["a_x1"] + 1), "gambles differ"),
    ],
)
def test_fits_of_different_data_are_rejected(transform, message):
    posterior = get_pooled_posterior()
    with pytest.raises(ValueError, match=message):
        rk.compare([posterior, replace(posterior, data=transform_choices(transform))])


def test_single_fit_and_mixed_fit_types_are_rejected():
    with pytest.raises(ValueError, match="at least two"):
        rk.compare([get_pooled_posterior()])
    with pytest.raises(TypeError, match="'model 2' is a Fit"):
        rk.compare([get_pooled_posterior(), rk.fit(MODEL, get_choices())])

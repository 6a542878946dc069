from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import riskkit as rk
from riskkit.reporting import analysis, planning
from riskkit.reporting.analysis.preregistered import DeviationKind, SkippedTest
from riskkit.reporting.study.specification import PlannedTest

MODEL = rk.expected_utility()
FITTED_PAIRS = rk.designs.switching(40, seed=1)
PAIRS = rk.ChoiceSet.concat([FITTED_PAIRS, rk.ChoiceSet([[[1], [801]]], [[[1], [1]]])])
POPULATION = rk.plausible_people(MODEL, 80, {"theta": (4, 10)}, n=12)
STAKE = 50.0
TEST = PlannedTest("theta_at_stake", 0.3, 0, False, "within", "rank", 0.05, STAKE, 12, 0.8, 0.01)
STUDY = planning.Study(
    "expected_utility", {}, planning.TrialList.from_pairs(PAIRS), POPULATION, TEST
)
TRIALS = pd.concat(
    [
        rk.simulate(MODEL, PAIRS, POPULATION, seed=seed).to_frame().assign(condition=condition)
        for seed, condition in enumerate(["calm", "stress"])
    ],
    ignore_index=True,
)
IS_CATCH = TRIALS["b_x1"] == 801


def run_test(trials=TRIALS, factor="", levels=(), **changes):
    study = replace(STUDY, test=replace(TEST, **changes))
    return analysis.run_preregistered_test(study, rk.Choices.from_frame(trials), factor, levels)


@pytest.mark.parametrize(
    ("design", "test", "reference"),
    [
        ("within", "rank", stats.wilcoxon),
        ("within", "t", stats.ttest_rel),
        ("between", "rank", lambda x, y: stats.mannwhitneyu(x, y, method="asymptotic")),
        ("between", "t", lambda x, y: stats.ttest_ind(x, y, equal_var=False)),
    ],
)
def test_result_matches_separate_fits_and_scipy(design, test, reference):
    calm, stress = (
        np.log(rk.fit(MODEL, rk.Choices.from_frame(rows), stake=STAKE).estimates["theta_at_stake"])
        for _, rows in TRIALS[~IS_CATCH].groupby("condition")
    )
    trials = TRIALS
    if design == "between":
        trials = TRIALS.assign(participant=TRIALS["participant"].astype(str) + TRIALS["condition"])
    result = run_test(trials, design=design, test=test)
    assert result.p_value == pytest.approx(reference(stress, calm).pvalue, rel=1e-4)
    assert result.deviations == ()
    if test == "t":
        assert result.estimate == pytest.approx(stress.mean() - calm.mean(), rel=1e-4)
    opposite = run_test(trials, levels=["stress", "calm"], design=design, test=test)
    assert opposite.estimate == pytest.approx(-result.estimate)


def test_failed_catch_trials_are_scored_and_do_not_change_the_test():
    trials = TRIALS.copy()
    trials.loc[IS_CATCH, "choice"] = np.where(trials["participant"][IS_CATCH] == 3, "A", "B")
    assert run_test(trials).estimate == run_test().estimate
    scores = analysis.score_catch_trials(
        analysis.create_plan(rk.Choices.from_frame(trials), study=STUDY)
    )
    assert scores.by_participant["n_failed"].tolist() == [0] * 3 + [2] + [0] * 8
    assert (scores.trial_count, scores.pair_numbers) == (24, (41,))
    plan = analysis.create_plan(rk.Choices.from_frame(trials[~IS_CATCH]))
    assert analysis.score_catch_trials(plan) is None


def test_perfectly_predicted_participant_is_left_out_as_planned():
    trials = TRIALS.copy()
    is_selected = trials["participant"] == 0
    prefers_b = MODEL.prob_b(PAIRS, {"alpha": 0.8, "theta": 1}) > 0.5
    trials.loc[is_selected, "choice"] = np.tile(np.where(prefers_b, "B", "A"), 2)
    result = run_test(trials)
    assert (result.participant_counts, result.tested_counts) == ((12,), (11,))
    assert result.deviations == ()


@pytest.mark.parametrize(
    ("trials", "expected"),
    [
        (TRIALS.query("participant > 0"), {DeviationKind.SAMPLE_SIZE}),
        (
            TRIALS.query("participant > 0 or condition == 'calm'"),
            {DeviationKind.SAMPLE_SIZE, DeviationKind.MISSING_LEVEL},
        ),
        (TRIALS[1:], {DeviationKind.TRIAL_COUNTS}),
        (pd.concat([TRIALS, TRIALS[:1].assign(a_x1=0.5)]), {DeviationKind.UNPLANNED_PAIRS}),
        (pd.concat([TRIALS, TRIALS[:1].assign(condition=None)]), {DeviationKind.UNUSED_TRIALS}),
    ],
)
def test_deviations_are_detected(trials, expected):
    assert {deviation.kind for deviation in run_test(trials).deviations} == expected


def test_untestable_data_are_skipped_by_default_and_refused_on_request():
    renamed = TRIALS.rename(columns={"condition": "session"})
    assert isinstance(run_test(renamed), SkippedTest)
    assert run_test(renamed, "session").p_value == run_test().p_value
    assert isinstance(run_test(design="between"), SkippedTest)
    with pytest.raises(ValueError, match="compares between participants"):
        run_test(factor="condition", design="between")
    with pytest.raises(ValueError, match="Set test_levels"):
        run_test(levels=["calm", "calm"])
    with pytest.raises(ValueError, match="need the study file"):
        analysis.run_preregistered_test(None, rk.Choices.from_frame(TRIALS), "condition")


def test_data_of_another_study_are_refused():
    frame = rk.designs.holt_laury().to_frame().assign(participant="x", choice="A")
    with pytest.raises(ValueError, match="None of the data's 10 pairs"):
        analysis.create_plan(rk.Choices.from_frame(frame), study=STUDY)


def test_reversed_coding_error_counts_participants_and_not_their_levels():
    trials = TRIALS.assign(choice=TRIALS["choice"].map({"A": "B", "B": "A"}))
    with pytest.raises(ValueError, match=f"of {len(POPULATION)} participants"):
        run_test(trials)

"""The coverage study's scoring, on one small study."""

import pytest

from benchmarks import coverage


@pytest.mark.parametrize(("factor", "is_covered"), [(1, True), (3, False)])
def test_scores_detect_wrong_truth(monkeypatch, factor, is_covered):
    score_intervals = coverage.score_intervals
    monkeypatch.setattr(
        coverage,
        "score_intervals",
        lambda source, table, truth: score_intervals(source, table, factor * truth),
    )
    scores = coverage.run_study(("Price lists, gains", "Default model", 0))
    proportions = scores.groupby("source")["value"].mean()[["profile", "participant"]]
    assert (proportions > 0.8).tolist() == [is_covered] * 2

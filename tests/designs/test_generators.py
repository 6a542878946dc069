import numpy as np
import pytest
from scipy import stats

import riskkit as rk
from riskkit import designs

GENERATORS = [designs.random, designs.no_dominance, designs.switching]


def detect_dominance(pairs):
    """Compare each pair's distribution functions at every integer amount."""
    grid = np.arange(-101, 102)[:, None, None, None]
    cdfs = (pairs.probabilities * (pairs.outcomes <= grid)).sum(axis=-1)
    differences = np.diff(cdfs)[..., 0]
    return (differences >= -1e-9).all(axis=0) | (differences <= 1e-9).all(axis=0)


def detect_preference_reversals(pairs, alphas):
    lower_difference, upper_difference = (
        np.diff((pairs.probabilities * pairs.outcomes**alpha).sum(axis=-1)) for alpha in alphas
    )
    return (lower_difference * upper_difference < 0).ravel()


def count_pairs_by_bin(pairs, ev_bins, variance_bins):
    means = pairs.expected_values()
    variances = (pairs.probabilities * (pairs.outcomes - means[..., None]) ** 2).sum(axis=-1)
    variance_differences = np.diff(variances)[:, 0]
    risk_premiums = np.diff(means)[:, 0] * np.sign(variance_differences)
    counts, _, _ = np.histogram2d(
        risk_premiums + 1e-9, np.abs(variance_differences) + 1e-9, [ev_bins, variance_bins]
    )
    return counts


def compute_uniformity_p_value(values):
    """Return the chi-square p-value for a uniform distribution on the integers 1 to 99."""
    counts = np.bincount(values.astype(int).ravel(), minlength=100)
    return stats.chisquare(counts[1:]).pvalue


@pytest.mark.parametrize("generator", GENERATORS)
def test_seed_determines_pairs(generator):
    assert len(generator(seed=1)) == 60
    assert generator(7, seed=1) == generator(7, seed=1) != generator(7, seed=2)


def test_random_pairs_are_uniform_without_replacement():
    pairs = designs.random(5000, seed=1)
    amounts = pairs.outcomes.reshape(-1, 4)
    percentages = np.round(100 * pairs.probabilities[..., 0])
    assert (np.diff(np.sort(amounts)) > 0).all()
    assert (percentages[:, 0] != percentages[:, 1]).all()
    assert compute_uniformity_p_value(amounts) > 0.001
    assert compute_uniformity_p_value(percentages) > 0.001
    assert compute_uniformity_p_value(amounts.max(axis=1)) < 1e-9  # negative control


@pytest.mark.parametrize(
    ("domain", "signs"), [("gains", [1, 1]), ("losses", [-1, -1]), ("mixed", [1, -1])]
)
def test_no_dominance_pairs_satisfy_their_constraints(domain, signs):
    pairs = designs.no_dominance(500, domain, seed=1)
    means = pairs.expected_values()
    min_magnitude = 1 if domain == "mixed" else 0
    assert not detect_dominance(pairs).any()
    assert detect_dominance(designs.random(500, seed=1)).any()  # negative control
    assert (np.abs(np.diff(means))[:, 0] < np.abs(means).min(axis=1)).all()
    assert (pairs.outcomes * signs >= min_magnitude).all()
    assert np.abs(pairs.outcomes).max() == 100


def test_switching_pairs_reverse_preference_and_fill_bins_equally():
    pairs = designs.switching(600, seed=1)
    assert detect_preference_reversals(pairs, (0.2, 2.8)).all()
    assert not detect_preference_reversals(pairs, (0.7, 1.3)).all()  # negative control
    assert (count_pairs_by_bin(pairs, np.arange(-24, 25, 8), [1000, 1500, 2000]) == 50).all()
    outcome_ranges = np.ptp(pairs.outcomes, axis=2)
    assert 0.42 < (outcome_ranges[:, 1] > outcome_ranges[:, 0]).mean() < 0.58


def test_switching_applies_bins_alphas_and_amounts():
    bins = {"ev_bins": [-3, 0, 3], "variance_bins": [0, 100, 400]}
    pairs = designs.switching(42, alphas=(0.7, 1.3), seed=1, **bins)
    assert detect_preference_reversals(pairs, (0.7, 1.3)).all()
    assert sorted(count_pairs_by_bin(pairs, **bins).flat) == [10, 10, 11, 11]
    high_stake_pairs = designs.switching(24, amounts=(10, 1_000_000), seed=1)
    assert detect_preference_reversals(high_stake_pairs, (0.2, 2.8)).all()
    assert high_stake_pairs.outcomes.max() > 900_000


def test_pairs_are_distinct_up_to_side_and_outcome_order():
    pairs = designs.random(3000, amounts=(1, 4), seed=1)
    branches = np.stack([pairs.outcomes, pairs.probabilities], axis=-1).tolist()
    assert len({str(sorted(map(sorted, pair))) for pair in branches}) == 3000


def test_holt_laury_matches_published_table():
    # Holt and Laury (2002), Table 1: the expected value of A minus that of B.
    expected = [1.17, 0.83, 0.50, 0.16, -0.18, -0.51, -0.85, -1.18, -1.52, -1.85]
    pairs = designs.holt_laury(scale=1)
    assert -np.diff(pairs.expected_values())[:, 0] == pytest.approx(expected, abs=0.0051)
    assert designs.holt_laury().to_frame().iloc[9].dropna().tolist() == [50, 1, 96.25, 1]


def test_repeat_tiles_the_set_or_a_distinct_subset():
    pairs = designs.random(20, seed=1)
    assert designs.repeat(pairs, 3) == rk.ChoiceSet.concat([pairs] * 3)
    subset = designs.repeat(designs.repeat(pairs, 5), 2, n_pairs=15, seed=1)
    _, pair_index = subset.distinct()
    assert np.bincount(pair_index).tolist() == [2] * 15
    union, _ = rk.ChoiceSet.concat([pairs, subset]).distinct()
    assert len(union) == 20


@pytest.mark.parametrize(
    ("generate_pairs", "message"),
    [
        (lambda: designs.switching(ev_bins=[0, 100, 200]), "100 to 200 in ev_bins is impossible"),
        (lambda: designs.switching(variance_bins=[3000, 4000]), "impossible"),
        (lambda: designs.switching(ev_bins=[0, 60, 70]), "accepted 0 .* from 60 to 70"),
        (lambda: designs.switching(ev_bins=[5, 0]), "increasing"),
        (lambda: designs.switching(alphas=(2, 1)), "alphas"),
        (lambda: designs.random(30_000, amounts=(1, 4)), "of the 30,000 distinct pairs required"),
        (lambda: designs.random(amounts=(1, 3)), "at least 4 different amounts"),
        (lambda: designs.random(amounts=(0.5, 9)), "amounts must be an integer"),
        (lambda: designs.random(0), "n_pairs"),
        (lambda: designs.random(10**9), "100,000"),
        (lambda: designs.no_dominance(domain="gain"), "'gains', 'losses', 'mixed'"),
        (lambda: designs.repeat(designs.holt_laury(), 2, n_pairs=11), "the set has 10"),
        (lambda: designs.repeat(designs.holt_laury(), 0), "times"),
        (lambda: designs.holt_laury(0), "scale"),
    ],
)
def test_invalid_or_infeasible_arguments_are_refused(generate_pairs, message):
    with pytest.raises(ValueError, match=message):
        generate_pairs()

from itertools import product

import numpy as np
import pandas as pd
import pytest

import riskkit as rk
from tests import generators, oracle

CPT = rk.cpt()
PAIRS = generators.generate_close_pairs(5, 1)[[0, 0, 1, 2, 3, 4]]
POPULATION = pd.DataFrame(
    {"alpha": [0.6, 0.9, 1], "gamma": [0.9, 0.5, 0.7], "lam": [1, 3, 2], "delta": 0.7, "theta": 0.2}
)
VARIANCE_MODEL = rk.expected_utility("variance")
PRIOR = {"alpha": (0.3, 1.7), "theta": (1, 6)}


def compute_exact_mpd(differing_names):
    """Average the Kullback-Leibler divergence over all ordered pairs of rows of POPULATION."""
    divergences = []
    for first, second in product(POPULATION.to_dict("records"), repeat=2):
        modified = first | {name: second[name] for name in differing_names}
        log_p = np.array(oracle.compute_log_probabilities(CPT, PAIRS, first))
        log_q = np.array(oracle.compute_log_probabilities(CPT, PAIRS, modified))
        divergences.append((np.exp(log_p) * (log_p - log_q)).sum())
    return np.mean(divergences)


def test_measures_match_exact_enumeration():
    names = ["alpha", "gamma", "lam"]
    result = rk.discrimination(CPT, PAIRS, POPULATION, 40_000, 1)
    table = result.parameters
    assert list(table.index) == names
    joint_mpd = compute_exact_mpd(names)
    assert abs(result.mpd - joint_mpd) < 4 * result.mpd_error
    single_mpds = np.array([compute_exact_mpd([name]) for name in names])
    complement_mpds = np.array([compute_exact_mpd(set(names) - {name}) for name in names])
    upds = (joint_mpd - complement_mpds + single_mpds) / 2
    expected = {"mpd": single_mpds, "upd": upds, "prd": 1 - upds / single_mpds}
    for measure, values in expected.items():
        assert (np.abs(table[measure] - values) < 4 * table[f"{measure}_error"]).all()
    assert (np.abs(table["upd"] - single_mpds) > 4 * table["upd_error"]).any()  # negative control


def test_ranges_are_uniform_and_generator_averages_over_sets():
    fractions = (np.arange(60) + 0.5) / 60
    axes = [lower + (upper - lower) * fractions for lower, upper in PRIOR.values()]
    grid = pd.DataFrame(product(*axes), columns=list(PRIOR))
    set_count = 20
    pool = rk.designs.random(60 * set_count, seed=1)
    generator_mpd = rk.discrimination(VARIANCE_MODEL, rk.designs.random, PRIOR, 3000, 1).mpd
    grid_mpd = rk.discrimination(VARIANCE_MODEL, pool, grid, 3000, 2).mpd / set_count
    assert grid_mpd == pytest.approx(generator_mpd, rel=0.1)
    # Negative control: the first 60 rows have a constant alpha.
    control_mpd = rk.discrimination(VARIANCE_MODEL, pool, grid[:60], 300, 2).mpd / set_count
    assert control_mpd < 0.9 * generator_mpd


def estimate_measures(draw_count, seed):
    pairs = rk.designs.holt_laury()
    return rk.discrimination(VARIANCE_MODEL, pairs, PRIOR, draw_count, seed).parameters


def test_monte_carlo_errors_match_sd_over_seeds():
    measures = ["mpd", "upd", "prd"]
    sds = np.std([estimate_measures(500, seed)[measures] for seed in range(80)], axis=0)
    errors = estimate_measures(50_000, 0)[[f"{name}_error" for name in measures]].to_numpy()
    rescaled_errors = errors * np.sqrt(50_000 / 500)
    assert np.abs(np.log(sds / rescaled_errors)).max() < 0.3
    assert np.log(sds / errors).min() > 0.3  # negative control


def test_seed_determines_measures():
    assert estimate_measures(500, 1).equals(estimate_measures(500, 1))


@pytest.mark.parametrize(
    ("prior", "message"),
    [
        ({"alpha": 1, "theta": 1}, "all are constant"),
        ({"alpha": (2, 1), "theta": 1}, r"\(lower, upper\)"),
        ({"alpha": (0, 1), "theta": 1}, "greater than 0"),
        ({"alpha": (1, 2)}, "No value for theta"),
        (PRIOR | {"lam": (1, 2)}, "Unknown parameter"),
    ],
)
def test_invalid_prior_is_refused(prior, message):
    with pytest.raises(ValueError, match=message):
        rk.discrimination(VARIANCE_MODEL, rk.designs.holt_laury(), prior)

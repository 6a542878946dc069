"""Within and between effects of the columns that vary within participants."""

import numpy as np
import pandas as pd
import pytest

import riskkit as rk
from riskkit.models.preparation import prepare_fit
from riskkit.populations.design import HierarchicalDesign
from riskkit.populations.priors import resolve_priors
from tests.generators import generate_close_pairs
from tests.posteriors import fit_short_chains

MODEL = rk.cpt(fix={"alpha": 1, "gamma": 1, "delta": 1})
PAIRS = generate_close_pairs(60, 1)


def simulate_blocks(values, log_lam=0.3):
    """`values` of the column x, and `log_lam`, have shape (participants, blocks)."""
    lam = np.exp(np.broadcast_to(log_lam, values.shape))
    frames = []
    for block in range(values.shape[1]):
        population = pd.DataFrame({"lam": lam[:, block], "theta": 0.2})
        frame = rk.simulate(MODEL, PAIRS, population, seed=block).to_frame()
        frames.append(frame.assign(x=values[frame["participant"], block]))
    return rk.Choices.from_frame(pd.concat(frames, ignore_index=True))


def list_contrasts(data, columns=("x",)):
    priors = resolve_priors(prepare_fit(MODEL, data, None), None)
    design = HierarchicalDesign.from_data(data, priors, {"lam": list(columns)})
    return [each.contrast for each in design.hyperparameters if each.contrast and not each.is_sd]


def fit_effects(data):
    posterior = fit_short_chains(rk.fit_hierarchical, MODEL, data, 125, effects={"lam": "x"})
    return posterior.effects.loc["lam"]


def covers(row, value):
    return row["lower"] < value < row["upper"]


def test_covariate_has_within_and_between_effects_of_opposite_signs():
    rng = np.random.default_rng(1)
    means = rng.standard_normal((20, 1))
    deviations = rng.normal(0, 0.5, (20, 3))
    deviations -= deviations.mean(axis=1, keepdims=True)
    effects = fit_effects(simulate_blocks(means + deviations, 0.3 * means - 0.4 * deviations))
    within_sd = deviations.std()
    between_sd = means.std(ddof=1)
    assert effects.index.tolist() == [
        f"x: within, per SD ({within_sd:.3g})",
        f"x: between, per SD ({between_sd:.3g})",
    ]
    within, between = (row for _, row in effects.iterrows())
    assert within["estimate"] == pytest.approx(np.exp(-0.4 * within_sd), rel=0.05)
    assert between["estimate"] == pytest.approx(np.exp(0.3 * between_sd), rel=0.05)
    assert within["upper"] < 1 < between["lower"]


def test_unbalanced_factor_does_not_turn_participant_differences_into_an_effect():
    high_counts = np.tile([0, 1, 3, 4], 5)[:, None]
    values = np.where(np.arange(4) < high_counts, "on", "off")
    effects = fit_effects(simulate_blocks(values, 0.8 * high_counts / 4))
    assert covers(effects.loc["x: on vs off"], 1)
    assert covers(effects.loc["x: on vs off, between"], np.exp(0.8))
    assert not covers(effects.loc["x: on vs off, between"], 1)


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        (np.tile(["a", "b"], (6, 1)), ["x: b vs a"]),
        (np.tile([1.0, 2, 3], (6, 1)), ["x: within, per SD (0.817)"]),
        (np.repeat([[1.0], [2], [3]], 2, axis=1), ["x: per SD (1)"]),
    ],
    ids=["balanced factor", "equal means", "constant within participants"],
)
def test_column_without_confound_has_one_effect(values, labels):
    assert [contrast.label for contrast in list_contrasts(simulate_blocks(values))] == labels


def test_between_effect_that_follows_from_a_group_is_dropped():
    frame = simulate_blocks(np.arange(3) + 5.0 * (np.arange(6)[:, None] % 2)).to_frame()
    data = rk.Choices.from_frame(frame.assign(group=frame["participant"] % 2))
    assert [contrast.is_within for contrast in list_contrasts(data)] == [True, False]
    contrasts = list_contrasts(data, ["x", "group"])
    assert [(each.column, each.is_within) for each in contrasts] == [("x", True), ("group", False)]


@pytest.mark.parametrize("other_levels", [["c", "c"], ["c", "d"]])
def test_factor_whose_levels_meet_only_between_participants_is_not_decomposed(other_levels):
    values = np.array([["a", "b"]] * 3 + [other_levels] * 3)
    labels = [contrast.label for contrast in list_contrasts(simulate_blocks(values))]
    assert labels == [f"x: {level} vs a" for level in np.unique(values)[1:]]

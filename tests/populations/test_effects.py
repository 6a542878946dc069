import numpy as np
import pandas as pd
import pytest

import riskkit as rk
from tests.generators import generate_close_pairs
from tests.posteriors import MODEL, PAIRS, draw_population, fit_short_chains, simulate_study


def fit_effects(data, effects):
    return rk.fit_hierarchical(MODEL, data, seed=1, effects=effects, progress=False)


@pytest.fixture(scope="module")
def experiment():
    """lam depends on the condition; alpha depends on the group and not on age."""
    participants = draw_population(30, 3)
    participants["group"] = ["young", "old"] * 15
    participants["age"] = np.arange(30.0) % 7
    participants.loc[participants["group"] == "old", "alpha"] *= 0.75
    participants["theta"] = 12 / 80 ** participants["alpha"]
    frames = []
    for seed, (condition, ratio) in enumerate({"rest": 1, "calm": 0.7, "stress": 1.3}.items()):
        params = participants[["alpha", "theta"]].assign(lam=participants["lam"] * ratio)
        frame = rk.simulate(MODEL, PAIRS, params, seed=seed).to_frame()
        frame["condition"] = condition
        frames.append(frame.join(participants[["group", "age"]], "participant"))
    dtypes = {
        "condition": pd.CategoricalDtype(["rest", "calm", "stress"]),
        "group": pd.CategoricalDtype(["young", "old"]),
    }
    return rk.Choices.from_frame(pd.concat(frames).astype(dtypes))


def test_true_and_null_effects_are_recovered(experiment):
    posterior = fit_effects(experiment, {"lam": "condition", "alpha": ["group", "age"]})
    true_ratios = {
        ("lam", "condition: calm vs rest"): 0.7,
        ("lam", "condition: stress vs rest"): 1.3,
        ("alpha", "group: old vs young"): 0.75,
        ("alpha", "age: per SD (2.07)"): 1,
        ("theta_at_stake", "condition: calm vs rest"): 1,
    }
    for key, true_ratio in true_ratios.items():
        effect = posterior.effects.loc[key]
        standard_error = np.log(effect["upper"] / effect["lower"]) / 3.92
        assert abs(np.log(effect["estimate"] / true_ratio)) < 3 * standard_error
        if true_ratio != 1:
            assert not effect["lower"] < 1 < effect["upper"]
    assert posterior.effects.loc["lam", "baseline"].to_numpy() == pytest.approx(1.6, rel=0.15)
    assert "sigma_lam[condition: calm vs rest]" in posterior.group_draws
    assert "theta also varies with condition, group, age" in repr(posterior)


@pytest.mark.parametrize(
    ("columns", "effects", "message"),
    [
        ({}, {"lam": "mood"}, "No column 'mood'"),
        ({}, {"beta": "group"}, "beta is tied to alpha"),
        ({"site": "x"}, {"lam": "site"}, "'site' is 'x' throughout"),
        ({"age": np.nan}, {"lam": "age"}, "'age' has no value for '"),
        ({"copy": lambda frame: frame["group"]}, {"lam": ["group", "copy"]}, "lam are collinear"),
    ],
)
def test_invalid_effects_are_rejected(experiment, columns, effects, message):
    data = rk.Choices.from_frame(experiment.to_frame().assign(**columns))
    with pytest.raises(ValueError, match=message):
        fit_effects(data, effects)


def test_baseline_level_is_independent_of_row_order():
    frame = simulate_study().to_frame()
    frame["group"] = np.where(frame["participant"] % 2, "control", "treated")
    for rows in (frame, frame[::-1]):
        data = rk.Choices.from_frame(rows)
        posterior = fit_short_chains(rk.fit_hierarchical, MODEL, data, effects={"lam": "group"})
        assert posterior.effects.index[0] == ("lam", "group: treated vs control")


def test_effect_on_unidentified_parameter_is_rejected():
    data = rk.simulate(MODEL, generate_close_pairs(30, 1, low=1), draw_population(5, 1), seed=1)
    with pytest.raises(ValueError, match=r"No effect on lam .* can't identify it"):
        fit_effects(data, {"lam": "participant"})


def test_effect_on_lam_requires_mixed_pairs_at_every_level():
    frame = simulate_study().to_frame()
    frame["block"] = np.where(frame.filter(like="_x").min(axis=1) < 0, "mixed", "gains")
    with pytest.raises(ValueError, match="No effect of block on lam"):
        fit_effects(rk.Choices.from_frame(frame), {"lam": "block"})

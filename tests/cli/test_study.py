"""One study through `riskkit run`, in one directory: design, plan, simulation and analysis."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import riskkit as rk
from riskkit.cli.main import main
from riskkit.reporting import analysis

PAIR_COUNT = 48
CATCH_COUNT = 3
EFFECT = -0.08
EFFECT_SD = 0.05
STUDY_COUNT = 500
MODEL = rk.expected_utility(rule="probit")
GAMBLE_COLUMNS = [f"{side}_{kind}{slot}" for side in "ab" for slot in (1, 2) for kind in "xp"]


def run_tool(name, directory, **parameters):
    arguments = ["run", name, "-o", str(directory)]
    for key, value in parameters.items():
        arguments += ["-p", key, str(value)]
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 0, result.output
    page = (directory / f"{name}.html").read_text("utf-8")
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page)).split())


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("private_name")
    model = {"model": "expected_utility", "model_options": "{rule: probit}"}
    sizes = {"n_pairs": PAIR_COUNT, "n_catch": CATCH_COUNT, "n_sims": 100}
    run_tool("design", directory, amounts="[1, 99]", **model, **sizes)
    effect = {"effect": f"{{alpha: {EFFECT}}}", "effect_sd": EFFECT_SD}
    run_tool("plan", directory, study=directory, n_people=20, **effect)
    return directory


def simulate_study(directory, effect, effect_sd, rng):
    """Return a study of the planned size, from the published tables and without `rk.power`."""
    trial_list = pd.read_csv(directory / "planned_trials.csv")
    pairs = rk.ChoiceSet.from_frame(trial_list)
    participant_count = pd.read_csv(directory / "people_needed.csv")["n_people"].item()
    population = pd.read_csv(directory / "people.csv")
    calm = population.sample(participant_count, replace=True, random_state=rng, ignore_index=True)
    fitted = trial_list[trial_list["dominant"] == "none"]
    stake = fitted.filter(like="_x").max(axis=1).median()
    change = rng.normal(effect, effect_sd, participant_count)
    stress = calm.assign(alpha=calm["alpha"] + change, theta=calm["theta"] / stake**change)
    frames = [
        rk.simulate(MODEL, pairs, parameters, seed=int(rng.integers(2**32)))
        .to_frame()
        .assign(condition=condition, listed_as=np.tile(trial_list["pair"], participant_count))
        for condition, parameters in {"calm": calm, "stress": stress}.items()
    ]
    return pd.concat(frames, ignore_index=True)


def test_plan_keeps_the_designed_trials(directory):
    assert (directory / "planned_trials.csv").read_text() == (directory / "trials.csv").read_text()
    paragraph = (directory / "preregistration.txt").read_text("utf-8")
    assert f"{PAIR_COUNT} choices" in paragraph
    assert "probit" in paragraph
    assert "example" not in paragraph
    audit = pd.read_csv(directory / "audit.csv", index_col="pair")["dominant"].fillna("none")
    assert audit.equals(pd.read_csv(directory / "trials.csv", index_col="pair")["dominant"])


def test_report_has_the_preregistered_test_and_the_designed_pair_numbers(directory):
    rng = np.random.default_rng(1)
    trials = simulate_study(directory, EFFECT, EFFECT_SD, rng).sample(frac=1, random_state=rng)
    trials["participant"] = "secret" + trials["participant"].astype(str)
    is_swapped = rng.random(len(trials)) < 0.5
    swapped = trials[is_swapped].copy()
    swapped[GAMBLE_COLUMNS] = swapped[np.roll(GAMBLE_COLUMNS, 4)].to_numpy()
    trials[is_swapped] = swapped.replace({"choice": {"A": "B", "B": "A"}})
    data = directory / "choices.csv"
    trials.to_csv(data, index=False)
    earlier_files = {path: path.read_bytes() for path in directory.iterdir()}

    report = run_tool("analyse", directory, data=data, study=directory, refit_draws=0)

    assert {path: path.read_bytes() for path in earlier_files} == earlier_files
    assert not [*directory.glob("*.kept*"), *directory.glob("*.new*")]
    result = pd.read_csv(directory / "preregistered_test.csv").iloc[0]
    assert "Preregistered test The plan specifies a two-sided Wilcoxon signed-rank test" in report
    summary, _ = report.split(" Contents ")
    assert "Summary Preregistered test. The difference in α" in summary
    assert f"p-value {result['p_value']:.3g}" in summary
    assert "The people and trials are as planned." in report
    assert "standard normal" in report  # the design's probit rule
    assert "secret" not in report
    assert directory.name not in report
    catch_numbers = pd.read_csv(directory / "trials.csv").query("dominant != 'none'")["pair"]
    listed = "{}, {} and {}".format(*catch_numbers)
    assert f"dominates the other in 3 pairs ({listed})" in report
    assert f"3 pairs (numbers {listed}) have a dominant gamble" in report
    assert (pd.read_csv(directory / "catch_trials.csv")["n_catch"] == 2 * CATCH_COUNT).all()
    values = pd.read_csv(directory / "trial_values.csv")
    assert values["pair"].equals(values["listed_as"])
    by_pair = pd.read_csv(directory / "predictive_by_pair.csv")
    matched = by_pair.merge(values.drop_duplicates(GAMBLE_COLUMNS), on=GAMBLE_COLUMNS)
    assert len(matched) == 2 * PAIR_COUNT
    assert matched["pair_x"].equals(matched["listed_as"])


@pytest.mark.parametrize("has_effect", [True, False])
def test_rejection_rate_is_the_planned_power_or_else_the_level(directory, has_effect):
    study = analysis.read_study(directory)
    rng = np.random.default_rng(2)
    effect = (EFFECT, EFFECT_SD) if has_effect else (0, 0)
    rejections = []
    for _ in range(STUDY_COUNT):
        choices = rk.Choices.from_frame(simulate_study(directory, *effect, rng))
        rejections.append(analysis.run_preregistered_test(study, choices).is_significant)
    expected = study.test.power if has_effect else study.test.level
    planned_error = study.test.power_mc_error if has_effect else 0
    error = np.hypot(np.sqrt(expected * (1 - expected) / STUDY_COUNT), planned_error)
    assert np.mean(rejections) == pytest.approx(expected, abs=3 * error)

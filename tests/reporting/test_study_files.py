import json

import numpy as np
import pytest

import riskkit as rk
from riskkit.readers.design_files import read_numbered_pairs
from riskkit.reporting import analysis, planning

CATCH_PAIR = rk.ChoiceSet([[[10], [60]]], [[[1], [1]]])
PAIRS = rk.ChoiceSet.concat([CATCH_PAIR, rk.designs.switching(30, seed=1)])
MODEL = rk.expected_utility(rule="probit")
POPULATION = rk.plausible_people(MODEL, 80, {"theta": (3, 10)}, n=50)


@pytest.fixture
def directory(tmp_path):
    trials = planning.TrialList.from_pairs(PAIRS)
    study = planning.Study("expected_utility", {"rule": "probit"}, trials, POPULATION)
    planning.write_study(study, tmp_path)
    rk.write_trial_list(PAIRS, tmp_path / "trials.csv")
    return tmp_path


@pytest.mark.parametrize(
    ("parameter", "name"),
    [("location", ""), ("location", "study.json"), ("pairs_file", "trials.csv")],
)
def test_plan_takes_model_pairs_and_population_from_the_study(directory, parameter, name):
    resolved = planning.resolve_study(**{parameter: str(directory / name)})
    assert resolved.study.model == MODEL
    assert resolved.study.trials.pairs == PAIRS
    assert resolved.study.population.equals(POPULATION)
    assert "The model is from the study file." in resolved.notes
    assert not any("deviates" in note for note in resolved.notes)


def test_overrides_are_applied_and_reported(directory):
    rk.write_trial_list(PAIRS[:20], directory / "short.csv")
    resolved = planning.resolve_study(
        str(directory), model="cpt", pairs_file=str(directory / "short.csv")
    )
    assert resolved.study.model == rk.cpt()
    assert len(resolved.study.trials) == 20
    assert sum("deviates" in note for note in resolved.notes) == 2


def test_unrelated_file_beside_pairs_file_is_not_used(directory):
    rk.write_trial_list(rk.designs.holt_laury(), directory / "other.csv")
    assert planning.resolve_study(pairs_file=str(directory / "other.csv")).study.model == rk.cpt()
    (directory / "study.json").write_text('{"title": "another program"}')
    resolved = planning.resolve_study(pairs_file=str(directory / "trials.csv"))
    assert resolved.study.model == rk.cpt()
    assert "is not used" in resolved.notes[0]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": "other"}, "is not a study file"),
        ({"version": 2}, "has version 2"),
        ({"model": "other"}, "invalid: Unknown model"),
        ({"model_options": {"weights": 1}}, "invalid: .*weights"),
        ({"pair_numbers": [1]}, "1 pair_numbers for 31 pairs"),
        ({"outcomes": "text"}, "is invalid"),
        ({"population": {"alpha": [1]}}, "invalid: .*theta"),
        ({"test": {}}, "lacks the key 'parameter'"),
    ],
)
def test_invalid_study_file_is_refused(directory, changes, message):
    path = directory / "study.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
    with pytest.raises(ValueError, match=message):
        analysis.read_study(directory)


def test_missing_malformed_or_ambiguous_study_is_refused(directory):
    with pytest.raises(ValueError, match="does not exist"):
        analysis.read_study(directory / "missing")
    with pytest.raises(ValueError, match="not valid JSON"):
        analysis.read_study(directory / "trials.csv")
    (directory / "planned_study.new1.json").touch()
    with pytest.raises(ValueError, match="set study to one file"):
        analysis.read_study(directory)


@pytest.mark.parametrize(
    ("precision", "phrase"),
    [({}, "once each"), ({"alpha": 0.08}, "lengthened"), ({"alpha": 0.5}, "shortened")],
)
def test_only_precision_changes_the_trials_and_numbers_persist(directory, precision, phrase):
    resolved = planning.resolve_study(str(directory))
    options = {"n_sims": 200, "seed": 1}
    test_options = {"design": "within", "test": "rank", "effect_sd": 0.05, "level": 0.05}
    plan = planning.choose_trials(resolved, precision, **options)
    power = planning.simulate_power(resolved, plan, {}, [10], [], **test_options, **options)
    study = planning.create_planned_study(resolved, plan, power, {}, test_options)
    paragraph = planning.format_preregistration(
        study, resolved.study.trials, plan, power, "abs_dev", options
    )
    assert phrase in paragraph
    assert ("at most 5% of fits perfectly predicted" in paragraph) == bool(precision)
    assert "example effect" in paragraph
    assert (study.trials.pairs == PAIRS) == (not precision)
    assert study.trials.catch_count == 1

    path = directory / "planned_trials.csv"
    rk.write_trial_list(study.trials.pairs, path, pair_numbers=study.trials.numbers)
    pairs, numbers = read_numbered_pairs(str(path))
    assert len(pairs) == plan.n_trials + 1
    assert pairs == PAIRS[numbers - 1]
    simulated = rk.simulate(MODEL, pairs, POPULATION[:1], seed=1).to_frame()
    trials = (
        simulated[["participant", "choice"]].assign(pair=numbers).sample(frac=1, random_state=1)
    )
    joined = rk.ChoiceSet.from_frame(rk.read_choices(trials, pairs=path).to_frame())
    assert joined == pairs[trials.index]
    planning.write_study(study, directory)
    assert analysis.read_study(directory).test == study.test


@pytest.mark.parametrize("has_study", [False, True])
def test_pair_numbers_ignore_order_and_side(directory, has_study):
    study = analysis.read_study(directory) if has_study else None
    order = np.random.default_rng(1).permutation(len(PAIRS))
    swapped = rk.ChoiceSet(
        PAIRS.outcomes[order, ::-1, ::-1], PAIRS.probabilities[order, ::-1, ::-1]
    )

    def number_pairs(pairs, **columns):
        frame = pairs.to_frame().assign(participant="x", choice="A", **columns)
        plan = analysis.create_plan(rk.Choices.from_frame(frame), study=study)
        return plan.trial_pair_numbers.to_numpy()

    numbers = number_pairs(PAIRS)
    assert sorted(numbers) == list(range(1, len(PAIRS) + 1))
    np.testing.assert_array_equal(number_pairs(swapped), numbers[order])
    np.testing.assert_array_equal(number_pairs(swapped, pair=1), numbers[order])
    np.testing.assert_array_equal(number_pairs(swapped, pair=order + 1), order + 1)

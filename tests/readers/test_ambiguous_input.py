"""Input that could be misread is rejected, and similar valid input is accepted."""

import numpy as np
import pandas as pd
import pytest

import riskkit as rk
from riskkit.readers.design_files import read_pair_file, read_parameter_file

pytestmark = pytest.mark.filterwarnings("error", "ignore::riskkit.data.record.ReadWarning")

HEADER = "id,gain,loss,resp"


def simulate_trials(seed=1, participant_count=4):
    """Participants who accept or reject 40 coin tosses."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"id": np.repeat(range(1, participant_count + 1), 40)})
    frame["gain"] = np.tile(rng.integers(10, 41, 40), participant_count)
    frame["loss"] = np.tile(rng.integers(5, 21, 40), participant_count)
    advantage = frame["gain"] - 2 * frame["loss"] + rng.logistic(0, 4, len(frame))
    return frame.assign(resp=(advantage > 0).astype(int))


@pytest.mark.parametrize("column", ["group", "Site", "sex", "Group Name", "arm"])
def test_identifier_in_two_groups_needs_a_composite_key(accept_mapping, column):
    frame = pd.concat([simulate_trials(seed).assign(**{column: f"g{seed}"}) for seed in (1, 2)])
    with pytest.raises(ValueError, match=f"column {column}: '1' has both g1 and g2"):
        rk.read_choices(frame, accept_mapping)
    people = frame[[column, "id"]].drop_duplicates().assign(age=range(8))
    data = rk.read_choices(frame, accept_mapping | {"participant": [column, "id"]}, people=people)
    assert data.participants[[0, 4]].tolist() == ["g1/1", "g2/1"]
    assert data.to_frame()["age"].unique().tolist() == list(range(8))
    assert len(rk.read_choices(frame, accept_mapping | {"condition": column}).participants) == 4


@pytest.mark.parametrize(("name", "participant_count"), [("g{}.csv", 4), ("g{}/data.csv", 1)])
def test_identifier_in_two_files_needs_a_label(write_file, accept_mapping, name, participant_count):
    frames = {seed: simulate_trials(seed, participant_count) for seed in (1, 2)}
    paths = [write_file(frame.to_csv(), name.format(seed)) for seed, frame in frames.items()]
    with pytest.raises(ValueError, match="two groups or two sessions"):
        rk.read_choices(paths, accept_mapping)
    sessions = rk.read_choices(paths, accept_mapping | {"filename": name.format("{session}")})
    assert len(sessions.participants) == participant_count
    by_group = accept_mapping | {"filename": name.format("{group}"), "participant": ["group", "id"]}
    assert len(rk.read_choices(paths, by_group).participants) == 2 * participant_count
    for seed, frame in frames.items():
        write_file(frame.assign(day=seed).to_csv(), name.format(seed))
    assert len(rk.read_choices(paths, accept_mapping).participants) == participant_count


@pytest.mark.parametrize(
    ("amounts", "expected"),
    [
        (["€500", "€1.000"], None),
        (["€1.255", "€2.125"], None),
        (["500", "1.000"], None),
        (["750", "1.375"], None),
        (["2", "1.125"], [2, 1.125]),
        (["20.000", "1.250"], [20, 1.25]),
        (["€0.50", "€1.125"], [0.5, 1.125]),
        (["R$ 5", "-R$7.50"], [5, -7.5]),
        (["5 kr", "Kr. 7"], [5, 7]),
        (["5 KRW", "7 KRW"], [5, 7]),
        (["US$5", "-US$7"], [5, -7]),
        (["5 zł", "7zł"], [5, 7]),
        (["₩500", "₩.50"], [500, 0.5]),
        (["１２．５", "７"], [12.5, 7]),
        ([".00", "-.50"], [0, -0.5]),
    ],
)
def test_amounts_in_trials_people_and_pairs(write_file, amounts, expected):
    rows = [f"{amount},1,3,0.5,0,0.5" for amount in amounts]
    header = "a_x1,a_p1,b_x1,b_p1,b_x2,b_p2"
    pairs = write_file("\n".join([header, *rows]), "pairs.csv")
    trials = write_file(f"{header},participant,choice\n{rows[0]},1,A\n{rows[1]},2,A\n")
    people = write_file(
        f"participant,income,bmi\n1,{amounts[0]},0.5\n2,{amounts[1]},1\n", "people.csv"
    )
    readers = [
        lambda: rk.read_choices(trials).pairs.outcomes[:, 0, 0],
        lambda: read_pair_file(pairs).outcomes[:, 0, 0],
        lambda: read_parameter_file(people, ["income", "bmi"])["income"],
    ]
    for read in readers:
        if expected is None:
            with pytest.raises(ValueError, match="decimal or a number of thousands"):
                read()
        else:
            assert read().tolist() == expected
    joined = rk.read_choices(pd.read_csv(trials).assign(a_x1=1), people=people).to_frame()
    assert joined["income"].tolist() == (expected or amounts)


def test_spss_codes_are_labels(write_file, accept_mapping):
    data = rk.read_choices(
        write_file(f"{HEADER}\np,9.00,4.00,.00\np,9.00,2.00,1.00\np,9,1, \n"), accept_mapping
    )
    assert data.chose_b.tolist() == [False, True]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["patient", "Patient", "patient ", "control"], ["patient"] * 3 + ["control"]),
        (["f", "F.", "f", "m"], ["f", "f", "f", "m"]),
        (["F", "F", "F", "f"], ["F"] * 4),
        (["Aa", "aa", "NA", "NA"], ["Aa", "aa", "NA", "NA"]),
        (["AA", "Aa", "aa", "aa"], ["AA", "Aa", "aa", "aa"]),
        (["none", "10", "20", "20"], ["none", "10", "20", "20"]),
    ],
)
def test_levels_in_trials_and_people(write_file, accept_mapping, labels, expected):
    trials = simulate_trials()
    people = pd.DataFrame({"id": range(1, 5), "arm": labels})
    merged = trials.merge(people)
    sources = [
        (merged, None),
        (merged.astype({"arm": "category"}), None),
        (write_file(merged.to_csv()), None),
        (trials, write_file(people.to_csv(), "people.csv")),
    ]
    for source, people_source in sources:
        frame = rk.read_choices(source, accept_mapping, people=people_source).to_frame()
        assert (
            pd.factorize(frame["arm"][::40])[0].tolist()
            == pd.Series(expected).factorize()[0].tolist()
        )
        assert frame["arm"].iloc[-1] == expected[-1]


def test_none_among_measurements_is_missing(write_file, accept_mapping):
    frame = simulate_trials().assign(rt=["None", *np.linspace(0.3, 2, 159)])
    rt = rk.read_choices(write_file(frame.to_csv()), accept_mapping).to_frame()["rt"]
    assert rt.dtype == float and rt.isna().sum() == 1


def test_participant_rows_without_trials_are_ignored(write_file, accept_mapping):
    people = write_file(
        "id,age\nID,Your age\n1,9\n2,10\n3,11\n4,14\n,mean 11\ntest,x\ntest\n", "p.csv"
    )
    frame = rk.read_choices(simulate_trials(), accept_mapping, people=people).to_frame()
    assert frame["age"].unique().tolist() == [9, 10, 11, 14]
    with pytest.raises(ValueError, match=r"p\.csv, row 2: fewer cells"):
        rk.read_choices(frame[:1], people=write_file("participant,age,iq\n1,100\n", "p.csv"))


def test_bids_participants_file(write_file, accept_mapping):
    del accept_mapping["participant"]
    paths = [write_file(f"gain\tloss\tresp\n9\t{i}\t1\n", f"sub-0{i}_events.tsv") for i in (1, 2)]
    people = write_file(
        "participant_id\tsex\tage\nsub-02\tn/a\tn/a\nsub-01\tF\t28\n", "participants.tsv"
    )
    data = rk.read_choices(
        paths, accept_mapping | {"filename": "sub-{participant}_*.tsv"}, people=people
    )
    assert data.to_frame().loc[0, ["sex", "age"]].tolist() == ["F", 28]
    assert "The table of people has no 'sex' for '02'." in data.record.warnings


@pytest.mark.parametrize("key", ["trial", "trials.thisN", "Period", "key_resp.rt"])
def test_duplicated_block_is_rejected(write_file, accept_mapping, key):
    frame = simulate_trials().assign(**{key: np.tile(range(40), 4)})
    duplicated = pd.concat([frame, frame[50:55]], ignore_index=True)
    with pytest.raises(ValueError, match=r"row 162, .* duplicates trials\.csv, row 52 \(5 "):
        rk.read_choices(write_file(duplicated.to_csv()), accept_mapping)
    with pytest.raises(ValueError, match="duplicates"):
        rk.read_choices(duplicated.sort_values(["id", key]), accept_mapping)
    assert (
        len(rk.read_choices(duplicated.assign(block=duplicated.index >= 160), accept_mapping))
        == 165
    )


def test_repeated_block_with_restarted_numbers_is_accepted(accept_mapping):
    first = simulate_trials().assign(trial=np.tile(range(40), 4))
    second = first.assign(resp=first["resp"] ^ (first.index % 9 == 0))
    assert len(rk.read_choices(pd.concat([first, second]), accept_mapping)) == 320


def test_unsigned_losses_are_rejected_by_file(write_file, accept_mapping):
    frames = [
        simulate_trials(seed, 1).rename(columns={"loss": "x2"}).assign(id=seed) for seed in (1, 2)
    ]
    frames[0]["x2"] *= -1
    paths = [write_file(frame.to_csv(), f"{i}.csv") for i, frame in enumerate(frames)]
    with pytest.raises(ValueError, match=r"^1\.csv, row \d+, column x2: no amount is negative"):
        rk.read_choices(paths, accept_mapping | {"b_x2": "x2"})
    assert len(rk.read_choices(paths, accept_mapping | {"b_x2": "+x2"})) == 80


@pytest.mark.parametrize("pairs", [rk.designs.random(200, seed=1), rk.designs.holt_laury()])
def test_random_choices_between_gains_are_not_unsigned_losses(pairs):
    population = pd.DataFrame({"alpha": 0.8, "theta": 1e-6}, index=range(20))
    frame = rk.simulate(rk.expected_utility(), pairs, population, seed=1).to_frame()
    assert len(rk.read_choices(frame)) == len(frame)


@pytest.mark.parametrize(
    "names",
    [
        ("a_x1", "b_x1", "C_x1"),
        ("x1a", "x1b", "x1c"),
        ("v1", "v2", "v3"),
        ("left", "right", "middle"),
    ],
)
def test_third_gamble_is_rejected(names):
    frame = pd.DataFrame([[1, 2, 0], [1, 2, 3]], columns=names).assign(participant=1, choice="A")
    mapping = {"a_x1": names[0], "a_p1": 1, "b_x1": names[1], "b_p1": 1}
    with pytest.raises(ValueError, match=f"row 1, column {names[2]}: '3' .* third"):
        rk.read_choices(frame, mapping)
    assert len(rk.read_choices(frame[:1], mapping)) == 1


@pytest.mark.parametrize("setting", [{}, {"keep": {"screen": "choice"}}])
def test_instruction_and_fixation_rows_are_counted(write_file, accept_mapping, setting):
    rows = ["p,,,0,consent", "p,instructions"]
    for gain, response in [(20, 1), (8, "null"), (9, 0)]:
        rows += [f"p,{gain},5,null,fixation", f"p,{gain},5,{response},choice"]
    record = rk.read_choices(
        write_file("\n".join([f"{HEADER},screen", *rows])), accept_mapping | setting
    ).record
    assert record.left_out["reason"].value_counts().to_dict() == {
        "not a trial": 5,
        "missed trial": 1,
    }
    assert record.people["trials"].tolist() == [2]


@pytest.mark.parametrize(
    "content",
    ["", "id,consent\n9,no\n", "id,resp\n9,0\n9,1\n", "id,gain,loss\n9,20,5\n", "id\n9\n"],
)
def test_file_that_ends_before_the_task_is_reported(write_file, accept_mapping, content):
    paths = [write_file(content, "0.csv"), write_file(simulate_trials().to_csv(), "1.csv")]
    record = rk.read_choices(paths, accept_mapping).record
    assert record.files["trials"].tolist() == [0, 160]
    assert "Files with no trials (1): '0.csv'." in record.warnings
    assert "Files with no trials (1): file 1." in record.anonymized.warnings
    if "9" in content:
        assert rk.read_choices(paths, accept_mapping, exclude=["9"]).record.excluded == {"9": ""}


@pytest.mark.parametrize(("renamed", "row_count"), [(["resp"], 100), (["gain", "loss"], 8)])
def test_file_with_renamed_columns_is_not_dropped(write_file, accept_mapping, renamed, row_count):
    frame = simulate_trials()
    other = frame[:row_count].rename(columns={name: f"{name}_new" for name in renamed})
    with pytest.raises(ValueError, match=rf"^0\.csv: no column is named '{renamed[0]}'"):
        rk.read_choices(
            [write_file(other.to_csv(), "0.csv"), write_file(frame.to_csv(), "1.csv")],
            accept_mapping,
        )


def test_thousands_in_one_column_are_compared_with_the_other_amounts(write_file):
    path = write_file(
        "participant,a_x1,a_p1,b_x1,b_p1,b_x2,b_p2,choice\np,500,1.000,2.000,0.5,0,0.5,A\n"
    )
    with pytest.raises(ValueError, match=r"column b_x1: '2\.000' could be a decimal"):
        rk.read_choices(path)
    assert rk.read_choices(path, {"decimal": "."}).pairs.outcomes[0, 1, 0] == 2


def test_three_decimals_in_a_covariate_are_numbers(write_file, accept_mapping):
    people = write_file("id\tbmi\n1\t21.450\n2\t24.118\n3\t22\n4\t30.100\n#REF!\t1\n", "people.tsv")
    frame = rk.read_choices(simulate_trials(), accept_mapping, people=people).to_frame()
    assert frame["bmi"].unique().tolist() == [21.45, 24.118, 22, 30.1]


def test_trial_level_and_sparse_columns_are_not_groups(accept_mapping):
    frame = simulate_trials().assign(face_gender=["f", "m"] * 80, sex=(["f"] + ["NA"] * 39) * 4)
    assert len(rk.read_choices(frame.assign(age=20 + frame.index // 20 % 2), accept_mapping)) == 160
    with pytest.raises(ValueError, match="column age: '1' has both 20 and 60"):
        rk.read_choices(frame.assign(age=20 + 40 * (frame.index // 20 % 2)), accept_mapping)


def test_duplicate_key_is_recognized_by_its_values(accept_mapping):
    frame = simulate_trials()
    with pytest.raises(ValueError, match="column stamp: this duplicates"):
        rk.read_choices(
            frame.assign(stamp=frame.index.astype(str)).iloc[[*range(160), 3, 4]], accept_mapping
        )
    frame = frame.assign(item=frame.index % 40, trial_type=frame.index % 2)
    assert len(rk.read_choices(pd.concat([frame, frame]), accept_mapping)) == 320


def test_unsigned_losses_of_one_participant_are_rejected(accept_mapping):
    frame = simulate_trials()
    frame.loc[frame["id"] != 3, "loss"] *= -1
    with pytest.raises(ValueError, match=r"row 80, column loss: .* would be read as a gain"):
        rk.read_choices(frame, accept_mapping | {"b_x2": "loss"})
    with pytest.raises(ValueError, match=r"row 8\d, column x2: no amount is negative"):
        rk.read_choices(frame.rename(columns={"loss": "x2"}), accept_mapping | {"b_x2": "x2"})


@pytest.mark.parametrize("error", ["#REF!", "#NV", "#¡REF!", "Err:502"])
def test_spreadsheet_error_never_drops_a_trial(write_file, accept_mapping, error):
    header = f"{HEADER},cue\np,9,4,1,x\n"
    with pytest.raises(ValueError, match="row 3, column gain"):
        rk.read_choices(write_file(f"{header}p,{error},{error},{error},x\n"), accept_mapping)
    for setting in ({"keep": {"cue": "x"}}, {"condition": "cue"}):
        with pytest.raises(ValueError, match=r"row 3, column cue: .* spreadsheet error"):
            rk.read_choices(write_file(f"{header}p,8,4,1,{error}\n"), accept_mapping | setting)


def test_possible_duplicates_are_reported(accept_mapping):
    frame = simulate_trials().assign(trial=np.tile(range(40), 4))
    assert not rk.read_choices(frame, accept_mapping).record.warnings
    [warning] = rk.read_choices(frame.iloc[[*range(160), 7]], accept_mapping).record.warnings
    assert warning.startswith("Rows that duplicate another, 'trial' included: 1.")
    with_feedback = frame.loc[frame.index.repeat(2)].assign(screen=["choice", "feedback"] * 160)
    assert "'keep'" in rk.read_choices(with_feedback, accept_mapping).record.warnings[0]


def test_duplicated_row_of_a_wide_file_is_rejected(write_file):
    path = write_file("participant,q1,q2\n1,A,B\n2,B,B\n1,A,B\n")
    with pytest.raises(ValueError, match=r"row 4, column pair: this duplicates trials\.csv, row 2"):
        rk.read_choices(path, {"choice": "q{pair}"}, pairs=rk.designs.holt_laury())


def test_missing_value_does_not_hide_a_reused_identifier(accept_mapping):
    frames = [simulate_trials(seed).assign(site=f"s{seed}") for seed in (1, 2)]
    frame = pd.concat(frames, ignore_index=True)
    frame.loc[100, "site"] = None
    with pytest.raises(ValueError, match="column site: '1' has both s1 and s2"):
        rk.read_choices(frame, accept_mapping)

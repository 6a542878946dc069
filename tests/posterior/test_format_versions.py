"""Files of every format version, and files whose model has a user-defined function."""

import io
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import riskkit as rk
from riskkit.models.identification import Cause
from riskkit.models.parameters import RATIO_NAMES
from riskkit.populations.coding import EffectCoding
from tests.generators import EXPONENTIAL, PRELEC, exponential, generate_close_pairs, prelec
from tests.reference.write_version_1 import summarize

VERSION_1_DIRECTORY = Path(__file__).parents[1] / "reference" / "version_1"
VERSION_1_SUMMARIES = json.loads((VERSION_1_DIRECTORY / "tables.json").read_text())
# Version 1 took each walker as a chain.
ENSEMBLE_DIAGNOSTICS = ["mcse", "ess", "r_hat"]

pytestmark = pytest.mark.filterwarnings("ignore::riskkit.posterior.diagnostics.ConvergenceWarning")


def remove_later_additions(table):
    is_ratio = table.iloc[:, 0].isin(RATIO_NAMES)
    added_columns = [*RATIO_NAMES, "converged", "ess_tail"]
    return table[~is_ratio].drop(columns=added_columns, errors="ignore").reset_index(drop=True)


def assert_same_summary(posterior, expected):
    actual = summarize(posterior)
    assert list(actual["tables"]) == list(expected["tables"])
    for name, text in expected["tables"].items():
        table, expected_table = (
            pd.read_csv(io.StringIO(csv)) for csv in (actual["tables"][name], text)
        )
        table = remove_later_additions(table)
        if name == "diagnostics" and posterior.walker_count > 1:
            table, expected_table = (
                each.drop(columns=ENSEMBLE_DIAGNOSTICS) for each in (table, expected_table)
            )
        pd.testing.assert_frame_equal(table, expected_table, rtol=1e-9)
    assert actual["log_b"] == pytest.approx(expected["log_b"], rel=1e-9)
    for key in ("model", "stake", "notes"):
        assert actual[key] == expected[key]


@pytest.mark.parametrize("kind", VERSION_1_SUMMARIES)
def test_version_1_file_gives_released_tables_and_converts(kind, tmp_path):
    posterior = rk.load_posterior(VERSION_1_DIRECTORY / f"{kind}.nc")
    assert_same_summary(posterior, VERSION_1_SUMMARIES[kind])
    posterior.save(tmp_path / "converted.nc")
    assert_same_summary(rk.load_posterior(tmp_path / "converted.nc"), VERSION_1_SUMMARIES[kind])


def test_version_1_effects_keep_their_coding(tmp_path):
    expected = json.loads((VERSION_1_DIRECTORY / "effect_coding.json").read_text())
    posterior = rk.load_posterior(VERSION_1_DIRECTORY / "effect_coding.nc")
    assert_same_summary(posterior, expected)
    posterior.save(tmp_path / "converted.nc")
    assert_same_summary(rk.load_posterior(tmp_path / "converted.nc"), expected)

    # Negative control: a new fit would code both columns differently.
    coding = EffectCoding.from_data(posterior.data, ["mood", "currency"])
    assert coding.decomposed_columns == ("mood",)
    assert "currency" in coding.stake_factors
    recoded = replace(posterior, effect_coding=EffectCoding(stake_factors=("currency",)))
    with pytest.raises(AssertionError):
        assert_same_summary(recoded, expected)


def test_version_1_pooled_posterior_has_two_ensembles():
    posterior = rk.load_posterior(VERSION_1_DIRECTORY / "pooled.nc")
    assert len(posterior.group_draws["mu_alpha"]) == 2 * posterior.walker_count


def test_summary_check_rejects_changed_draws():
    posterior = rk.load_posterior(VERSION_1_DIRECTORY / "plain.nc")
    posterior.person_draws[...] *= 1.000001
    with pytest.raises(AssertionError):
        assert_same_summary(posterior, VERSION_1_SUMMARIES["plain"])


@pytest.fixture(scope="module")
def posterior():
    model = rk.cpt(utility=EXPONENTIAL, weighting=PRELEC)
    pairs = generate_close_pairs(20, 1, low=1)
    data = rk.simulate(model, pairs, rk.plausible_people(model, 70, n=3), seed=1)
    return rk.fit_hierarchical(model, data, seed=1, max_draws=20)


@pytest.fixture(scope="module")
def path(posterior, tmp_path_factory):
    path = tmp_path_factory.mktemp("user_defined") / "fit.nc"
    posterior.save(path)
    return path


def test_version_3_has_documented_keys_and_no_code(path):
    with xr.open_dataset(path, engine="h5netcdf") as root:
        assert root.attrs["format_version"] == 3
        metadata = json.loads(root.attrs["fit"])
    page = (Path(__file__).parents[2] / "book" / "saved_posteriors.md").read_text("utf-8")
    for keys in (
        metadata,
        metadata["model"],
        metadata["model"]["utility"],
        *metadata["restrictions"],
    ):
        assert [key for key in keys if f"`{key}`" not in page] == []
    assert "np.exp" not in json.dumps(metadata)


def test_equivalent_functions_restore_posterior(posterior, path):
    utility = rk.define_utility(lambda x, rho: -np.expm1(-rho * x) / rho, rho=(0.001, 0.06))
    loaded = rk.load_posterior(path, utility=utility, weighting=PRELEC)
    assert loaded.restrictions == posterior.restrictions
    assert {restriction.cause for restriction in loaded.restrictions} == {Cause.INACTIVE}
    pd.testing.assert_frame_equal(loaded.individual, posterior.individual)
    np.testing.assert_allclose(loaded.predict_trials().log_b, posterior.predict_trials().log_b)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"utility": None}, r"no code. Pass utility=rk.define_utility\(exponential, rho=\(0.001,"),
        ({"weighting": None}, r"Pass weighting=rk.define_weighting\(prelec, c=\(0.05, 3.0\)\)"),
        ({"weighting": prelec}, "define_weighting"),
        (
            {"utility": rk.define_utility(exponential, rho=(0.001, 0.1))},
            "other parameters or bounds",
        ),
        ({"weighting": rk.define_weighting(lambda p, c: p**c, c=(0.05, 3))}, "other values"),
    ],
)
def test_missing_or_different_function_is_refused(path, changes, message):
    with pytest.raises(ValueError, match=message):
        rk.load_posterior(path, **{"utility": EXPONENTIAL, "weighting": PRELEC} | changes)


def test_function_for_built_in_model_is_refused():
    with pytest.raises(ValueError, match="built-in weighting 'tk'; omit weighting"):
        rk.load_posterior(VERSION_1_DIRECTORY / "plain.nc", weighting=PRELEC)

import errno
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import h5netcdf
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import riskkit as rk
from tests.generators import generate_close_pairs
from tests.posteriors import MODEL, PARAMS, fit_short_chains, get_effects_posterior

VERSION_1_PATH = Path(__file__).parents[1] / "reference" / "posterior_v1.nc"
FAILED_SAVE_SCRIPT = """
import resource
import riskkit as rk

posterior = rk.load_posterior("fit.nc")
_, hard_limit = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, hard_limit))
try:
    posterior.save("fit.nc")
except OSError as error:
    print(error.errno, error.filename)
resource.setrlimit(resource.RLIMIT_FSIZE, (hard_limit, hard_limit))
posterior.save("retry.nc")
"""


@pytest.fixture
def path(tmp_path):
    return Path(shutil.copy(VERSION_1_PATH, tmp_path / "fit.nc"))


def create_standardized_posterior():
    pairs = generate_close_pairs(20, 1, low=1)
    frame = rk.simulate(MODEL, pairs, PARAMS, seed=1).to_frame()
    data = rk.read_choices(frame.assign(participant="007"))
    return fit_short_chains(rk.fit_posterior, rk.expected_utility("utility"), data, stake=12.5)


def create_restricted_posterior():
    data = rk.simulate(MODEL, generate_close_pairs(20, 1, low=1), PARAMS, seed=1)
    posterior = fit_short_chains(rk.fit_posterior, MODEL, data)
    assert posterior.restrictions
    return posterior


def create_posterior_with_mixed_dtypes():
    posterior = get_effects_posterior()
    row_count = len(posterior.data)
    levels = ["low", "none", "high"]
    columns = {
        "level": pd.Categorical(["low", "high"] * (row_count // 2), levels, ordered=True),
        "a/b": pd.Series(["007", 7, None, 0.5] * (row_count // 4), dtype=object).fillna(np.nan),
        "timestamp": pd.date_range("2020-01-01", periods=row_count, tz="Europe/Zurich"),
        "count": pd.array([1, None] * (row_count // 2), "Int64"),
        "is_late": np.arange(row_count) % 2 == 0,
        "remark": [f"NA {i} " * 30 if i else None for i in range(row_count)],
    }
    frame = posterior.data.to_frame().assign(**columns)
    return replace(posterior, data=rk.Choices.from_frame(frame))


@pytest.mark.parametrize(
    "create_posterior",
    [
        create_posterior_with_mixed_dtypes,
        create_standardized_posterior,
        create_restricted_posterior,
    ],
)
def test_save_and_load_round_trip(create_posterior, path):
    saved = create_posterior()
    saved.save(path)
    with h5netcdf.File(path, "r") as file:
        assert file.attrs["format_version"] == 3
    loaded = rk.load_posterior(path)
    assert repr(loaded) == repr(saved)
    assert repr(loaded.data.record) == repr(saved.data.record)
    for name in ("model", "priors", "restrictions", "notes", "seed", "min_ess", "thinning"):
        assert getattr(loaded, name) == getattr(saved, name)
    pd.testing.assert_frame_equal(loaded.data.to_frame(), saved.data.to_frame(), check_exact=True)
    np.testing.assert_equal(list(loaded.group_draws.items()), list(saved.group_draws.items()))
    assert np.array_equal(
        loaded.predict_trials().linear_predictor, saved.predict_trials().linear_predictor
    )
    if saved.data.record:
        pd.testing.assert_frame_equal(loaded.data.record.people, saved.data.record.people)


def test_version_1_file_loads():
    posterior = rk.load_posterior(VERSION_1_PATH)
    assert list(posterior.individual.index) == ["007", "7", "NA"]
    assert ("lam", "mood: a vs $b$") in posterior.effects.index
    assert posterior.data.record.excluded == {"pilot": "a test run"}
    with xr.open_datatree(VERSION_1_PATH) as tree:
        expected = tree["posterior/median_lam"].to_numpy()
    assert posterior.median_draws["lam"] == pytest.approx(expected)


def test_failed_save_raises_oserror_and_preserves_existing_file(path):
    command = [sys.executable, "-c", FAILED_SAVE_SCRIPT]
    result = subprocess.run(command, cwd=path.parent, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, f"{errno.EFBIG} {path}\n"), result.stderr
    assert path.read_bytes() == VERSION_1_PATH.read_bytes()
    assert sorted(file.name for file in path.parent.iterdir()) == ["fit.nc", "retry.nc"]
    assert rk.load_posterior(path.with_name("retry.nc")).group.equals(rk.load_posterior(path).group)


@pytest.mark.parametrize("module", ["h5py", "h5netcdf"])
def test_missing_backend_raises_import_error(path, monkeypatch, module):
    posterior = rk.load_posterior(path)
    monkeypatch.setitem(sys.modules, module, None)
    for function in (posterior.save, rk.load_posterior):
        with pytest.raises(ImportError, match=r"need h5py.*pip install h5py"):
            function(path)
    assert "log_likelihood" in posterior.to_arviz()


def test_newer_format_version_is_rejected(path):
    with h5netcdf.File(path, "a") as file:
        file.attrs["format_version"] = 4
    with pytest.raises(ValueError, match=r"format version 4.*Upgrade"):
        rk.load_posterior(path)


def test_corrupt_file_is_rejected(path):
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2])
    with pytest.raises(ValueError, match="truncated"):
        rk.load_posterior(path)
    path.write_bytes(content)
    with h5netcdf.File(path, "a") as file:
        del file.attrs["fit"]
    with pytest.raises(ValueError, match="damaged"):
        rk.load_posterior(path)


@pytest.mark.parametrize(
    "write_file", [lambda path: path.write_text("a,b\n1,2\n"), xr.Dataset({"x": 1}).to_netcdf]
)
def test_file_of_other_format_is_neither_loaded_nor_overwritten(path, write_file):
    write_file(path)
    with pytest.raises(ValueError, match="not a posterior saved by riskkit"):
        rk.load_posterior(path)
    with pytest.raises(FileExistsError, match="no saved posterior"):
        get_effects_posterior().save(path)

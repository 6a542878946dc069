import numpy as np
import pytest

import riskkit as rk
from tests.posteriors import fit_short_chains


def test_rieskamp_matches_published_design(dataset):
    data = dataset("rieskamp2008")
    assert data.participants.tolist() == [str(i) for i in range(1, 31)]
    assert np.array_equal(data.pair_index, np.tile(np.arange(180), 30))
    outcomes = data.pairs.outcomes
    assert outcomes[:60].min() >= 0 >= outcomes[60:120].max()
    value_a, value_b = data.pairs.expected_values()[data.pair_index].T
    assert np.mean((value_b > value_a) == data.chose_b) == pytest.approx(0.699, abs=5e-4)


def test_sokol_hessner_matches_published_design(dataset):
    data = dataset("sokol_hessner2009")
    groups = data.to_frame().groupby("condition", sort=False)["participant"]
    assert list(groups.size().items()) == [("attend", 4191), ("reappraise", 4189)]
    assert groups.nunique().tolist() == [30, 30]
    assert (data.pairs.probabilities == [[1, 0], [0.5, 0.5]]).all()
    value_a, value_b = data.pairs.expected_values()[data.pair_index].T
    assert data.chose_b[value_b > value_a].mean() > data.chose_b[value_b < value_a].mean()


def test_gloeckner_pachur_matches_published_design(dataset):
    data = dataset("gloeckner_pachur2012")
    counts = data.to_frame().groupby(["participant", "session"]).size().unstack()
    assert counts.shape == (64, 2)
    assert (counts == 138).all(axis=None)
    value_a, value_b = data.pairs.expected_values()[data.pair_index].T
    assert data.chose_b[value_b > value_a].mean() > 0.5 > data.chose_b[value_b < value_a].mean()


def test_default_model_finds_published_weighting_of_gloeckner_pachur(dataset):
    data = dataset("gloeckner_pachur2012")
    session = data.select_trials(data.to_frame()["session"] == 1)
    posterior = fit_short_chains(rk.fit_hierarchical, rk.cpt(), session, max_draws=100)
    assert 0.55 < posterior.group.loc["gamma", "estimate"] < 0.72

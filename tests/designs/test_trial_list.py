import csv

import numpy as np
import pandas as pd
import pytest

import riskkit as rk


def test_trial_list_round_trips_through_read_choices(tmp_path):
    pairs = rk.ChoiceSet.concat([rk.designs.holt_laury(), rk.designs.random(20, seed=1)])
    path = tmp_path / "trials.csv"
    rk.write_trial_list(pairs, path)
    rows = list(csv.DictReader(path.read_text("ascii").splitlines()))
    assert all(name.isidentifier() and cell for row in rows for name, cell in row.items())
    assert rows[0]["a_x1"] == "50"
    assert rows[0]["dominant"] == "none"
    assert rows[9]["dominant"] == "B"
    choices = np.where(np.diff(pairs.expected_values())[:, 0] > 0, "B", "A")
    pd.read_csv(path).assign(participant="p1", choice=choices).to_csv(path, index=False)
    with pytest.raises(FileExistsError, match="overwrite=True"):
        rk.write_trial_list(pairs, path)
    assert rk.read_choices(path).pairs == pairs

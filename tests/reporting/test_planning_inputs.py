import numpy as np
import pytest

import riskkit as rk
from riskkit.reporting.planning import load_population


@pytest.mark.parametrize("tie", [None, {}])
def test_load_population_reads_fit_estimates(tie, tmp_path):
    model = rk.cpt(tie)
    pairs = rk.designs.no_dominance(150, "mixed", seed=1)
    choices = rk.simulate(model, pairs, rk.plausible_people(model, 70, n=5), seed=1)
    fit = rk.fit(model, choices)
    fit.estimates.to_csv(tmp_path / "people.csv")
    population = load_population(model, str(tmp_path / "people.csv"), {}, stake=3)
    assert tuple(population) == model.parameters
    expected = fit.model.prob_b(pairs, fit.estimates)
    np.testing.assert_allclose(model.prob_b(pairs, population), expected, atol=1e-9)

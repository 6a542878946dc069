import numpy as np
import pandas as pd
import pytest
from scipy import stats

import riskkit as rk
from tests.generators import draw_params, generate_close_pairs

MODEL = rk.cpt(lapse=True, bias=True)
PAIRS = generate_close_pairs(30, 1)
PARAMS = draw_params(MODEL, 1)


@pytest.mark.parametrize(("bias_error", "is_consistent"), [(0, True), (0.3, False)])
def test_choice_frequencies_match_model_probabilities(bias_error, is_consistent):
    data = rk.simulate(MODEL, PAIRS, pd.DataFrame([PARAMS] * 1000), seed=1)
    p = MODEL.prob_b(PAIRS, PARAMS | {"bias": PARAMS["bias"] + bias_error})
    residuals = np.bincount(data.pair_index, data.chose_b) - 1000 * p
    chi_squared = (residuals**2 / (1000 * p * (1 - p))).sum()
    assert (stats.chi2.sf(chi_squared, len(p)) > 0.001) == is_consistent


def test_seed_determines_choices_and_identifiers_are_preserved():
    population = pd.DataFrame([PARAMS] * 2, index=["007", "7"])
    first, repeated, other = (rk.simulate(MODEL, PAIRS, population, seed=s) for s in (1, 1, 2))
    assert list(first.participants) == ["007", "7"]
    assert first.to_frame().equals(repeated.to_frame())
    assert not first.to_frame().equals(other.to_frame())
    with pytest.raises(ValueError, match="'7' has more than one row"):
        rk.simulate(MODEL, PAIRS, population.assign(participant="7"))

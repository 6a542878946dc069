"""Write the version 1 posteriors and their tables. Run it with riskkit at commit a3ac404."""

import json
import sys
from pathlib import Path

import numpy as np

import riskkit as rk

TABLES = ("group", "diagnostics", "individual", "effects", "estimates")
OPTIONS = {"seed": 1, "max_draws": 20, "progress": False}


def simulate_frame(model, pairs):
    population = rk.plausible_people(model, stake=50, n=4)
    return rk.simulate(model, pairs, population, seed=1).to_frame()


def fit_posteriors():
    gains = rk.designs.switching(12, seed=1)
    mixed = rk.designs.no_dominance(12, "mixed", seed=1)
    frame = simulate_frame(rk.cpt(), mixed)
    frame["condition"] = np.where(frame.index % 2, "calm", "stress [x]")
    frame["age"] = 20 + 3 * frame["participant"]
    mixed_data = rk.Choices.from_frame(frame)
    gain_data = rk.read_choices(simulate_frame(rk.expected_utility(), gains))
    log_odds = rk.cpt(tie={}, weighting="log_odds", rule="probit", lapse=True, bias=True)
    effects = {"lam": ["condition", "age"]}
    return {
        "plain": rk.fit_hierarchical(rk.cpt(tie={}), mixed_data, "nilsson2011", **OPTIONS),
        "restricted": rk.fit_hierarchical(rk.cpt(), gain_data, **OPTIONS),
        "effects": rk.fit_hierarchical(rk.cpt(), mixed_data, effects=effects, **OPTIONS),
        "pooled": rk.fit_posterior(log_odds, mixed_data, **OPTIONS | {"max_draws": 8}),
        "utility": rk.fit_hierarchical(rk.expected_utility("utility"), gain_data, **OPTIONS),
        "outcome": rk.fit_posterior(rk.expected_utility("outcome"), gain_data, **OPTIONS),
    }


def summarize(posterior):
    tables = {name: getattr(posterior, name) for name in TABLES if hasattr(posterior, name)}
    tables["predictive"] = posterior.predictive(100).by_person
    return {
        "tables": {name: table.to_csv() for name, table in tables.items()},
        "model": repr(posterior.model),
        "stake": posterior.stake,
        "notes": list(posterior.notes),
        "log_b": float(posterior.predict_trials().log_b.mean()),
    }


if __name__ == "__main__":
    output_directory = Path(sys.argv[1])
    summaries = {}
    for kind, posterior in fit_posteriors().items():
        posterior.save(output_directory / f"{kind}.nc")
        summaries[kind] = summarize(posterior)
    (output_directory / "tables.json").write_text(json.dumps(summaries, indent=1) + "\n")

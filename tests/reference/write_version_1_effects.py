"""Write a version 1 posterior whose effects later versions code differently. Run it at a3ac404."""

import json
import sys
from pathlib import Path

import numpy as np
from write_version_1 import OPTIONS, simulate_frame, summarize

import riskkit as rk

AMOUNT_COLUMNS = ["a_x1", "a_x2", "b_x1", "b_x2"]


def fit_posterior():
    """mood varies within participants, and the levels of currency differ in their stakes."""
    frame = simulate_frame(rk.cpt(), rk.designs.no_dominance(12, "mixed", seed=1))
    frame["mood"] = frame["participant"] + frame.index % 3
    frame["currency"] = np.where(frame["participant"] % 2, "cent", "euro")
    frame.loc[frame["currency"] == "cent", AMOUNT_COLUMNS] *= 100
    effects = {"lam": ["mood", "currency"]}
    return rk.fit_hierarchical(rk.cpt(), rk.Choices.from_frame(frame), effects=effects, **OPTIONS)


if __name__ == "__main__":
    output_directory = Path(sys.argv[1])
    posterior = fit_posterior()
    posterior.save(output_directory / "effect_coding.nc")
    summary = json.dumps(summarize(posterior), indent=1)
    (output_directory / "effect_coding.json").write_text(summary + "\n")

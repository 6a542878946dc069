"""The URL and SHA-256 hash of each study's files, and their conversion to `Choices`."""

from itertools import product

import pandas as pd

from riskkit.data.choices import Choices
from riskkit.datasets.download import fetch_file
from riskkit.readers.formats import load_sheets

BASE_URL = "https://raw.githubusercontent.com"
FARRELL_COMMIT = "psy-farrell/computational-modelling/6170b3ac5b34b9f5b37712760e042489f2738099"
HBAYESDM_COMMIT = "CCS-Lab/hBayesDM/9cbe245f3c812e2eb2d259821f80a65ff4007988"
COGNITIVEMODELS_COMMIT = "JanaJarecki/cognitivemodels/a5d779981ec45aeef363f6101d954048f616835b"

RIESKAMP_FILE = (
    f"{BASE_URL}/{FARRELL_COMMIT}/codeFromBook/Chapter10/Rieskamp2008data.csv",
    "f26fdba0f0b516acf89bd5cef46f22b2569061dc9cc16ab698cc30822826f92f",
)
SOKOL_HESSNER_FILES = {
    "attend": (
        f"{BASE_URL}/{HBAYESDM_COMMIT}/commons/extdata/ra_data_attend.txt",
        "f59b25806facc3383976ec990044470fb3417d187072ad247a3cad0235c9fdce",
    ),
    "reappraise": (
        f"{BASE_URL}/{HBAYESDM_COMMIT}/commons/extdata/ra_data_reappraisal.txt",
        "b22771f4a9ecd2d594e7dd735da011d22c1559f97ac1325dd72da8df9b8e2edb",
    ),
}
GLOECKNER_PACHUR_FILE = (
    f"{BASE_URL}/{COGNITIVEMODELS_COMMIT}/data/cpttest.RData",
    "79f2d1f36ebb9942ab26f915d95a873c3029f08d05f765e50b67bf64f2966012",
)
CHOICE_LABELS = {0: "A", 1: "B"}


def rieskamp2008() -> Choices:
    """Study 2 of Rieskamp (2008): 30 participants who each chose in the same 180 pairs.

    ``pairs[:60]`` hold gains, ``pairs[60:120]`` losses and ``pairs[120:]`` both. The file is
    distributed with the author's permission by Farrell and Lewandowsky. It is downloaded once,
    or read from the directory that the environment variable ``RISKKIT_DATA`` names.

    Raises
    ------
    OSError
        If the download fails, or ``RISKKIT_DATA`` names a directory without the file.

    Examples
    --------
    >>> rk.datasets.rieskamp2008()
    Choices(5,400 trials, 30 people, 180 distinct pairs)
    """
    gamble_columns = {
        f"{side.upper()}{number}_{source_suffix}": f"{side}_{standard_prefix}{number}"
        for side in "ab"
        for number in (1, 2)
        for source_suffix, standard_prefix in (("payoff", "x"), ("prob", "p"))
    }
    wide = pd.read_csv(fetch_file(*RIESKAMP_FILE))
    wide = wide.rename(columns=gamble_columns | {"choicepair": "pair"})
    pair_columns = ["pair", *gamble_columns.values()]
    trials = wide.melt(pair_columns, var_name="participant", value_name="choice")
    return Choices.from_frame(trials.assign(choice=trials["choice"].map(CHOICE_LABELS)))


def sokol_hessner2009() -> Choices:
    """Sokol-Hessner et al. (2009): 30 participants, a sure amount (A) or a 50/50 gamble (B).

    The column ``condition`` is "attend" or "reappraise"; it varies within participants. The
    files are distributed with hBayesDM (GPL-3), and are found as for :func:`rieskamp2008`.

    Examples
    --------
    >>> rk.datasets.sokol_hessner2009().to_frame().value_counts("condition")
    condition
    attend        4191
    reappraise    4189
    Name: count, dtype: int64
    """
    tables = [
        pd.read_csv(fetch_file(*source), sep="\t").assign(condition=condition)
        for condition, source in SOKOL_HESSNER_FILES.items()
    ]
    raw = pd.concat(tables, ignore_index=True)
    columns = {
        "participant": raw["subjID"].astype(str),
        "condition": raw["condition"],
        "a_x1": raw["cert"],
        "a_p1": 1.0,
        "b_x1": raw["gain"],
        "b_p1": 0.5,
        "b_x2": raw["loss"],
        "b_p2": 0.5,
        "choice": raw["gamble"].map(CHOICE_LABELS),
    }
    return Choices.from_frame(pd.DataFrame(columns))


def gloeckner_pachur2012() -> Choices:
    """Glöckner and Pachur (2012): 64 participants who chose in 138 pairs in each of two sessions.

    The column ``session`` is 1 or 2. The file is distributed with cognitivemodels (MIT), and is
    found as for :func:`rieskamp2008`. Reading it needs ``riskkit[formats]``.

    Examples
    --------
    >>> data = rk.datasets.gloeckner_pachur2012()
    >>> len(data.select_trials(data.to_frame()["session"] == 1))
    8832
    """
    path = fetch_file(*GLOECKNER_PACHUR_FILE)
    raw = load_sheets(path.name, path)["cpttest"].reset_index(drop=True)
    columns = {
        "participant": raw["subject"].astype(str),
        "session": raw["repetition"].astype(int),
        "age": raw["age"].astype(int),
        "male": raw["male"].astype(int),
    }
    for number, (side, slot) in enumerate(product("ab", (1, 2)), 1):
        columns[f"{side}_x{slot}"] = raw[f"o{number}"].astype(float)
        columns[f"{side}_p{slot}"] = raw[f"p{number}"]
    columns["choice"] = (raw["decision"] - 1).map(CHOICE_LABELS)
    return Choices.from_frame(pd.DataFrame(columns))

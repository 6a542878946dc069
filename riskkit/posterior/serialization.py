"""A posterior as a tree of labelled arrays. book/saved_posteriors.md describes the format."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from riskkit.data.choices import Choices
from riskkit.data.gambles import ChoiceSet
from riskkit.data.record import Record
from riskkit.models.utility import UtilityFunction
from riskkit.models.weighting import WeightingFunction
from riskkit.populations.coding import EffectCoding
from riskkit.posterior import stored_models
from riskkit.posterior.arviz_export import decode_hyperparameters, encode_hyperparameters, xr
from riskkit.posterior.draws import PosteriorDraws
from riskkit.posterior.stored_models import Json
from riskkit.posterior.stored_tables import decode_table, encode_json, encode_table

_PARTICIPANT_DIMS = "chain", "kept_draw", "person", "term"


def encode_posterior(
    posterior: PosteriorDraws, effect_columns: dict[str, list[str]] | None, coding: EffectCoding
) -> xr.DataTree:
    """`effect_columns` is None for a pooled posterior."""
    data = posterior.data
    model = posterior.model
    max_amount = np.abs(data.pairs.possible_outcomes()).max()
    groups = {
        "posterior": encode_hyperparameters(posterior),
        "choices": encode_table(data.to_frame()),
    }
    metadata: Json = {
        "kind": "pooled" if effect_columns is None else "hierarchical",
        "model": stored_models.encode_model(model, max_amount),
        "priors": {name: stored_models.encode_prior(p) for name, p in posterior.priors.items()},
        "restrictions": list(map(stored_models.encode_restriction, posterior.restrictions)),
        "group_draws": [each.name for each in posterior.get_hyperparameters()],
        "notes": posterior.notes,
        "seed": posterior.seed,
        "min_ess": posterior.min_ess,
        "walker_count": posterior.walker_count,
    }
    if model.context is not None:
        groups["context"] = encode_table(model.context.to_frame())
    if effect_columns is not None:
        metadata["effect_columns"] = effect_columns
        metadata["decomposed_columns"] = coding.decomposed_columns
        metadata["stake_factors"] = coding.stake_factors
        metadata["thinning"] = posterior.thinning
        draws = posterior.get_kept_draws()
        groups["people"] = xr.Dataset({"person_draws": (_PARTICIPANT_DIMS, draws)})
    if record := data.record:
        metadata["record"] = {
            "excluded": record.excluded,
            "warnings": record.warnings,
            "notes": record.notes,
            "examples": record.examples,
        }
        groups["record/files"] = encode_table(record.files)
        groups["record/people"] = encode_table(record.people)
        groups["record/left_out"] = encode_table(record.left_out)
    return xr.DataTree.from_dict({"/": xr.Dataset(attrs={"fit": encode_json(metadata)}), **groups})


def decode_posterior(
    tree: xr.DataTree, utility: UtilityFunction | None, weighting: WeightingFunction | None
) -> tuple[str, dict[str, Any]]:
    """Return the posterior's kind, and the arguments of its class."""

    def read_table(name: str) -> pd.DataFrame:
        return decode_table(tree[name].to_dataset())

    metadata = json.loads(tree.attrs["fit"])
    if tree.attrs["format_version"] == 1:
        metadata = _migrate_version_1(metadata)
    if tree.attrs["format_version"] <= 2:
        metadata = _migrate_version_2(metadata, tree["posterior"].sizes["chain"])
    context = ChoiceSet.from_frame(read_table("context")) if "context" in tree else None
    data = Choices.from_frame(read_table("choices"))
    if stored := metadata.get("record"):
        record = Record(
            files=read_table("record/files"),
            people=read_table("record/people"),
            left_out=read_table("record/left_out"),
            excluded=stored["excluded"],
            warnings=tuple(stored["warnings"]),
            notes=tuple(stored["notes"]),
            examples=tuple(stored["examples"]),
        )
        data = replace(data, record=record)
    arguments = {
        "model": stored_models.decode_model(metadata["model"], context, utility, weighting),
        "data": data,
        "priors": {name: stored_models.decode_prior(p) for name, p in metadata["priors"].items()},
        "restrictions": tuple(map(stored_models.decode_restriction, metadata["restrictions"])),
        "group_draws": decode_hyperparameters(
            tree["posterior"].to_dataset(), metadata["group_draws"]
        ),
        "notes": tuple(metadata["notes"]),
        "seed": metadata["seed"],
        "min_ess": metadata["min_ess"],
        "walker_count": metadata["walker_count"],
    }
    if metadata["kind"] == "hierarchical":
        arguments["effect_columns"] = metadata["effect_columns"]
        arguments["effect_coding"] = EffectCoding(
            tuple(metadata["decomposed_columns"]), tuple(metadata["stake_factors"])
        )
        arguments["thinning"] = metadata["thinning"]
        arguments["person_draws"] = tree["people/person_draws"].to_numpy()
    return metadata["kind"], arguments


def _migrate_version_1(metadata: Json) -> Json:
    """Version 1 has power utility, and records its restrictions only in the model and the notes."""
    return metadata | {
        "kind": "hierarchical" if "thinning" in metadata else "pooled",
        "model": metadata["model"] | {"utility": "power"},
        "restrictions": [],
    }


def _migrate_version_2(metadata: Json, chain_count: int) -> Json:
    """Up to version 2: one effect for a column, one stake for all levels, and two ensembles."""
    walker_count = chain_count // 2 if metadata["kind"] == "pooled" else 1
    return metadata | {"decomposed_columns": [], "stake_factors": [], "walker_count": walker_count}

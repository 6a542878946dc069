"""Posteriors as labelled arrays, in the layout that ArviZ reads."""

from collections.abc import Iterable, Mapping

import numpy as np

from riskkit.arrays import Floats
from riskkit.posterior.draws import PosteriorDraws
from riskkit.validation import validate_integer, validate_product

try:
    import xarray as xr
except ImportError as error:
    raise ImportError(
        "ArviZ and saved posteriors need the extra riskkit[arviz]. In a copy of the repository, "
        'run: pip install ".[arviz]". Saved posteriors also need h5py, which that extra installs '
        "on Python 3.14."
    ) from error

MAX_LOG_LIKELIHOODS = 250_000_000
_DEFAULT_MAX_DRAWS = 4000
_DEFAULT_MAX_LOG_LIKELIHOODS = 25_000_000
_SAMPLE_DIMS = ("chain", "draw")
# Effects hold users' labels, which need not be valid variable names, so they lie along a dimension.
# By whether they are SDs: the variable, its dimension, and the prefix of their keys in group_draws.
_EFFECT_VARIABLES = {False: ("b", "effect", "b_"), True: ("sigma_b", "varying_effect", "sigma_")}


def encode_hyperparameters(posterior: PosteriorDraws) -> xr.Dataset:
    """Return every draw of the hyperparameters, and of the population medians."""
    draws = posterior.get_hyperparameter_draws()
    variables = {each.name: values for each, values in draws if not each.contrast}
    variables |= {f"median_{name}": values for name, values in posterior.median_draws.items()}
    dataset = xr.Dataset({name: (_SAMPLE_DIMS, values) for name, values in variables.items()})
    for is_sd, (variable, dim, _) in _EFFECT_VARIABLES.items():
        effects = [(each.label, x) for each, x in draws if each.contrast and each.is_sd == is_sd]
        if effects:
            labels, arrays = zip(*effects, strict=True)
            dataset[variable] = (*_SAMPLE_DIMS, dim), np.stack(arrays, axis=-1)
            dataset[dim] = list(labels)
    return dataset.assign_coords({dim: np.arange(dataset.sizes[dim]) for dim in _SAMPLE_DIMS})


def decode_hyperparameters(dataset: xr.Dataset, names: Iterable[str]) -> dict[str, Floats]:
    """Return `group_draws` from the result of `encode_hyperparameters`."""
    draws = {str(name): values.to_numpy() for name, values in dataset.items()}
    for variable, dim, prefix in _EFFECT_VARIABLES.values():
        labels = dataset[dim].to_numpy().tolist() if variable in draws else []
        draws |= {prefix + label: draws[variable][..., i] for i, label in enumerate(labels)}
    return {name: draws[name] for name in names}


def export_posterior(
    posterior: PosteriorDraws,
    individual_draws: Mapping[str, Floats],
    with_log_likelihood: bool,
    max_draws: int | None,
) -> xr.DataTree:
    data = posterior.data
    samples = encode_hyperparameters(posterior)
    trials = np.arange(len(data))
    participants = np.array(data.participants, object)

    def create_trial_dataset(**variables: np.ndarray) -> xr.Dataset:
        by_trial = {name: ("trial", values) for name, values in variables.items()}
        return xr.Dataset(by_trial, {"trial": trials})

    groups = {
        "observed_data": create_trial_dataset(chose_b=data.chose_b.astype(int)),
        "constant_data": create_trial_dataset(
            person=participants[data.person_index], pair=data.pair_index
        ),
    }
    if with_log_likelihood:
        if max_draws is None:
            max_draws = min(_DEFAULT_MAX_DRAWS, 1 + _DEFAULT_MAX_LOG_LIKELIHOODS // len(data))
        selected = posterior.select_draws(validate_integer("n_draws", max_draws))
        chain_count, draw_count = posterior.get_kept_draws()[:, selected].shape[:2]
        counts = {"n_draws": chain_count * draw_count, "trials": len(data)}
        validate_product(counts, MAX_LOG_LIKELIHOODS)
        samples = samples.isel(draw=slice(None, None, selected.step * posterior.thinning))
        if individual_draws:
            samples["participant"] = participants
        for name, values in individual_draws.items():
            samples[name] = (*_SAMPLE_DIMS, "participant"), values[:, selected]
        values = posterior.compute_pointwise_log_likelihood(selected, trials)
        coords = {dim: samples[dim] for dim in _SAMPLE_DIMS} | {"trial": trials}
        groups["log_likelihood"] = xr.Dataset(
            {"chose_b": ((*_SAMPLE_DIMS, "trial"), values)}, coords
        )
    samples.attrs = {"inference_library": "riskkit", "model": repr(posterior.model)}
    return xr.DataTree.from_dict({"posterior": samples, **groups})

"""`load_posterior`: from a saved file to a posterior."""

from pathlib import Path

from riskkit.models.utility import UtilityFunction
from riskkit.models.weighting import WeightingFunction
from riskkit.posterior.results import PooledPosterior, Posterior
from riskkit.posterior.stored_models import FunctionMismatchError

_POSTERIOR_TYPES = {"hierarchical": Posterior, "pooled": PooledPosterior}


def load_posterior(
    path: str | Path,
    *,
    utility: UtilityFunction | None = None,
    weighting: WeightingFunction | None = None,
) -> Posterior | PooledPosterior:
    """Read a file that a posterior's `save` wrote. Nothing in it is executed.

    It needs `riskkit[arviz]` with h5py, and raises ImportError without them.

    Parameters
    ----------
    utility, weighting : optional
        The results of `define_utility` and `define_weighting`, if the model has such functions.
        The file holds no code, but it holds some of their values, which the arguments must match.

    Examples
    --------
    >>> model, pairs = rk.expected_utility(), rk.designs.switching(60, seed=1)
    >>> data = rk.simulate(model, pairs, {"alpha": 0.8, "theta": 0.4}, seed=1)
    >>> rk.fit_posterior(model, data, seed=1).save("fit.nc")
    >>> rk.load_posterior("fit.nc").data
    Choices(60 trials, 1 people, 60 distinct pairs)
    """
    # These import xarray, which is optional.
    from riskkit.posterior.serialization import decode_posterior
    from riskkit.posterior.storage import read_tree

    path = Path(path).expanduser()
    tree = read_tree(path)
    try:
        kind, arguments = decode_posterior(tree, utility, weighting)
        return _POSTERIOR_TYPES[kind](**arguments)
    except FunctionMismatchError as error:
        raise ValueError(f"{path}: {error}") from None
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged: {error!r}") from error

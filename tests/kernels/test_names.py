import gc
import importlib
import pkgutil
from collections import Counter

from numba.core.registry import CPUDispatcher

import riskkit.kernels


def test_kernel_names_are_unique():
    """numba distinguishes equal names by a counter, which two processes' caches can repeat."""
    for module in pkgutil.iter_modules(riskkit.kernels.__path__, "riskkit.kernels."):
        importlib.import_module(module.name)
    functions = [item.py_func for item in gc.get_objects() if type(item) is CPUDispatcher]
    kernels = [function for function in functions if function.__module__.startswith("riskkit.")]
    names = Counter((kernel.__module__, kernel.__qualname__) for kernel in kernels)
    assert ("riskkit.kernels.weighting", "fill_weights") in names
    assert [name for name, count in names.items() if count > 1] == []

"""Decorators that compile and cache kernels."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import event
from numpy.typing import ArrayLike

from riskkit.arrays import Floats

# numba invalidates a cache only when the function's own file changes, not when a callee's does.
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_DIGEST = hashlib.sha256(_SOURCES).hexdigest()[:8]

# Reference counting (_nrt) costs more than the arithmetic of a small call. Without it, a kernel
# cannot allocate arrays.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_INNER_OPTIONS: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}

_CACHED_NOTICE = "riskkit is compiling its kernels, once for this installation."
_UNCACHED_NOTICE = (
    "riskkit is compiling its kernels for this process, because no cache directory is writable. "
    "Set NUMBA_CACHE_DIR to a writable directory to compile them only once."
)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a kernel that Python calls. It releases the GIL, and is cached if possible."""
    function.__qualname__ += f"_{_DIGEST}"
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # numba found no writable cache directory
        dispatcher.enable_caching()
    return dispatcher


def inner(function: Callable[..., Any]) -> Any:
    """Compile a kernel that only other kernels call."""
    return numba.njit(**_INNER_OPTIONS)(function)


def inline(function: Callable[..., Any]) -> Any:
    """Compile a small inner kernel that LLVM inlines into its callers."""
    return numba.njit(forceinline=True, **_INNER_OPTIONS)(function)


def inline_before_typing(function: Callable[..., Any]) -> Any:
    """Inline an inner kernel in numba's IR, so that its callees are not optimized once more."""
    return numba.njit(inline="always", **_INNER_OPTIONS)(function)


def as_kernel_array(values: ArrayLike) -> Floats:
    """Return a writable C-contiguous float64 array. Another layout would cause a recompilation."""
    return np.require(np.asarray(values), float, ["C", "W"])


class _CompileNotice(event.Listener):
    is_printed = False

    def on_start(self, started: Any) -> None:
        dispatcher = started.data["dispatcher"]
        if not self.is_printed and dispatcher.py_func.__qualname__.endswith(_DIGEST):
            self.is_printed = True
            is_cached = dispatcher.stats.cache_path is not None
            print(_CACHED_NOTICE if is_cached else _UNCACHED_NOTICE, file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())

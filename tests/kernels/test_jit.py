import os
import subprocess
import sys

import pytest

SCRIPT = """
from riskkit.kernels.jit import kernel

@kernel
def add_one(value):
    return value + 1

print(add_one(1))
"""


@pytest.mark.parametrize("is_writable", [True, False])
def test_kernel_runs_and_is_cached_if_cache_is_writable(tmp_path, is_writable):
    (tmp_path / "script.py").write_text(SCRIPT)
    # A file in a directory's path prevents writing even by root.
    (tmp_path / "__pycache__").touch()
    home = tmp_path / "home"
    if not is_writable:
        home.touch()
    environment = os.environ | dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(home))
    environment.pop("NUMBA_CACHE_DIR", None)
    command = [sys.executable, tmp_path / "script.py"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.stdout == "2\n", result.stderr
    assert any(tmp_path.rglob("*.nbi")) == is_writable
    assert ("Set NUMBA_CACHE_DIR" in result.stderr) != is_writable

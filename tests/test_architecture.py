"""Checks of the package's structure. `lint-imports` checks the layers and the absence of cycles."""

import inspect
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.interfaces import CALLS
from tools.api import list_public_names

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("path", "statement", "contract"),
    [
        ("models/values.py", "import riskkit.mle.fitting", "Layers"),
        ("models/values.py", "if TYPE_CHECKING:\n    import riskkit.models.model", "either"),
        ("posterior/draws.py", "def f():\n    import riskkit.posterior.results", "either"),
    ],
)
def test_import_contracts_reject_violation(tmp_path, path, statement, contract):
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "riskkit", tmp_path / "riskkit", ignore=ignore)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    with (tmp_path / "riskkit" / path).open("a") as file:
        print(statement, file=file)
    command = [Path(sys.executable).with_name("lint-imports"), "--no-cache"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 1
    assert f"{contract} BROKEN" in result.stdout


def test_every_public_function_is_benchmarked():
    functions = {
        name for name, member in list_public_names().items() if not inspect.isclass(member)
    }
    assert functions <= {f"riskkit.{name}" for name in CALLS}

"""Install oTree and PsychoPy with uv, and run their bots."""

import os
import subprocess
import sys
from pathlib import Path

UV = Path(__file__).parents[2] / ".uv" / "bin" / "uv"
PSYCHOPY_PYTHON = "3.11"  # PsychoPy supports 3.10 to 3.12
# What `psychopy.data` imports. PsychoPy's declared dependencies add GUI, audio and video libraries.
PSYCHOPY_DEPENDENCIES = (
    "i18next",
    "json-tricks",
    "numpy",
    "openpyxl",
    "packaging",
    "pandas",
    "pyyaml",
    "scipy",
    "six",
)


def create_environment(directory: Path, python: str | Path) -> None:
    subprocess.run([UV, "venv", "--quiet", "--python", python], cwd=directory, check=True)


def install_packages(directory: Path, *arguments: str) -> None:
    command = [str(UV), "pip", "install", "--quiet", "--python", ".venv", *arguments]
    subprocess.run(command, cwd=directory, check=True)


def get_version(directory: Path, package: str) -> str:
    code = f"from importlib.metadata import version; print(version({package!r}))"
    output = subprocess.check_output([directory / ".venv/bin/python", "-c", code], text=True)
    return output.strip()


def run_otree(directory: Path) -> str:
    """Write the exports to `directory`/data, and return oTree's version."""
    create_environment(directory, sys.executable)
    install_packages(directory, "--requirements", "requirements.txt")
    (directory / "_static").mkdir()
    command = [str(directory / ".venv/bin/otree"), "test", "task", "--export", "data"]
    subprocess.run(command, cwd=directory, check=True)
    return get_version(directory, "otree")


def run_psychopy(directory: Path) -> str:
    """Write the exports to `directory`/data, and return PsychoPy's version."""
    create_environment(directory, PSYCHOPY_PYTHON)
    install_packages(directory, *PSYCHOPY_DEPENDENCIES)
    install_packages(directory, "--no-deps", "psychopy")
    environment = os.environ | {"HOME": str(directory)}  # PsychoPy writes preferences to HOME
    command = [str(directory / ".venv/bin/python"), "run_bots.py"]
    subprocess.run(command, cwd=directory, env=environment, check=True)
    return get_version(directory, "psychopy")

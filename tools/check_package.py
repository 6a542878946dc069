"""Install the last commit as a user would, outside the checkout, and use it there.

python -m tools.check_package [CHECK ...]

uv finds or downloads each interpreter, and installs dependencies from wheels only. The check
`conda` needs micromamba. As root, the read-only checks need setpriv.
"""

import argparse
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

ROOT = Path(__file__).parents[1]
UV = ROOT / ".uv/bin/uv"  # `make install` creates it
PYTHON_WITH_H5PY = "3.14"
PYTHON_WITHOUT_H5PY = "3.15"
PYTHON_VERSIONS = (PYTHON_WITH_H5PY, PYTHON_WITHOUT_H5PY)
WHEELS_ONLY = ("--only-binary", ":all:")
# These variables would redirect imports or caches away from the installation under test.
EXCLUDED_VARIABLES = re.compile(
    r"PYTHONPATH|PYTHONPYCACHEPREFIX|VIRTUAL_ENV|NUMBA_CACHE_DIR|MPLCONFIGDIR|IPYTHONDIR"
    r"|JUPYTER_\w+|XDG_\w+"
)

FIT_SCRIPT = """
import riskkit as rk

model = rk.expected_utility()
data = rk.simulate(model, rk.designs.switching(30, seed=1), {"alpha": 0.8, "theta": 0.4}, seed=1)
posterior = rk.fit_posterior(model, data, seed=1, progress=False)
assert "log_likelihood" in posterior.to_arviz()
"""
SAVE_SCRIPT = """
posterior.save("fit.nc")
assert rk.load_posterior("fit.nc").estimates.equals(posterior.estimates)
"""
H5PY_ERROR_SCRIPT = """
for function in (posterior.save, rk.load_posterior):
    try:
        function("clone/tests/reference/posterior_v1.nc")
    except ImportError as error:
        assert "need h5py" in str(error), error
    else:
        raise AssertionError(f"{function.__name__} raised no ImportError; is h5py installed?")
"""

type Command = Sequence[str | Path]


def run_command(directory: Path, *command: str | Path) -> None:
    environment = {
        name: value for name, value in os.environ.items() if not EXCLUDED_VARIABLES.fullmatch(name)
    }
    subprocess.run(command, cwd=directory, env=environment, check=True)


def create_environment(directory: Path, python: str) -> None:
    run_command(directory, UV, "venv", "--quiet", "--python", python, "env")


def install_packages(directory: Path, *arguments: str | Path) -> None:
    install: Command = [UV, "pip", "install", "--quiet", "--python", "env"]
    run_command(directory, *install, *WHEELS_ONLY, *arguments)


def build_wheel(directory: Path) -> Path:
    """Build the wheel from the source distribution."""
    run_command(directory, UV, "build", "--quiet", "--out-dir", "dist", "clone")
    return next(directory.glob("dist/*.whl"))


def run_example(directory: Path, script: str = "", prefix: Command = ()) -> None:
    """Run the README's example and then `script`, in one process."""
    readme = (directory / "clone/README.md").read_text("utf-8")
    example = "\n".join(re.findall(r"```python\n(.*?)```", readme, re.DOTALL))
    assert "import riskkit" in example, "README.md has no Python example"
    run_command(directory, *prefix, directory / "env/bin/python", "-c", example + script)


def check_installation(directory: Path, chapter: str, python: str, prefix: Command = ()) -> None:
    """Run the README's example, save a posterior, and run `chapter`."""
    storage_script = SAVE_SCRIPT if python == PYTHON_WITH_H5PY else H5PY_ERROR_SCRIPT
    run_example(directory, FIT_SCRIPT + storage_script, prefix)
    run_command(directory, *prefix, directory / "env/bin/riskkit", "run", chapter, "-o", "out")
    assert (directory / "out" / f"{chapter}.html").exists(), f"out/{chapter}.html is missing"


def check_wheel(directory: Path, chapter: str, python: str) -> None:
    create_environment(directory, python)
    install_packages(directory, f"{build_wheel(directory)}[notebooks]")
    check_installation(directory, chapter, python)


def check_git_url(directory: Path, chapter: str, python: str) -> None:
    create_environment(directory, python)
    url = (directory / "clone").as_uri()
    install_packages(directory, "--no-binary", "riskkit", f"riskkit[notebooks] @ git+{url}")
    check_installation(directory, chapter, python)


def check_lowest_versions(directory: Path, chapter: str) -> None:
    create_environment(directory, PYTHON_WITH_H5PY)
    # Only when read from pyproject.toml do the dependencies count as direct ones.
    requirements = ["--requirements", "clone/pyproject.toml", "--all-extras"]
    install_packages(directory, "--resolution", "lowest-direct", *requirements)
    install_packages(directory, "--no-deps", build_wheel(directory))
    check_installation(directory, chapter, PYTHON_WITH_H5PY)


def check_read_only(directory: Path, chapter: str, writable_home: bool) -> None:
    create_environment(directory, PYTHON_WITH_H5PY)
    # Copies, since chmod would otherwise reach uv's cache through its hard links.
    copy_options = ["--link-mode", "copy", "--compile-bytecode"]
    install_packages(directory, *copy_options, f"{build_wheel(directory)}[notebooks]")
    run_command(directory, "chmod", "-R", "a-w", "env")
    home = directory / "home"
    home.mkdir(0o700 if writable_home else 0o500)
    prefix = ["env", f"HOME={home}"]
    if os.geteuid() == 0:  # root ignores file permissions unless it drops this capability
        prefix = ["setpriv", "--bounding-set=-dac_override", *prefix]
    check_installation(directory, chapter, PYTHON_WITH_H5PY, prefix)
    assert not any(directory.glob("env/**/*.nbi")), "numba wrote to the installation"
    is_cached = any(home.rglob("*.nbi"))
    assert is_cached == writable_home, f"{is_cached=}, but {writable_home=}"


def check_without_jupyter(directory: Path, chapter: str) -> None:
    create_environment(directory, PYTHON_WITHOUT_H5PY)
    install_packages(directory, build_wheel(directory))
    assert not any(directory.glob("env/bin/jupyter*")), "the library alone installed Jupyter"
    run_example(directory)
    run_command(directory, directory / "env/bin/riskkit", "--version")


def check_conda(directory: Path, chapter: str) -> None:
    create = ["micromamba", "create", "--yes", "--quiet", "--file", "environment.yml"]
    run_command(directory / "clone", *create, "--prefix", directory / "env")
    check_installation(directory, chapter, PYTHON_WITH_H5PY)
    run_command(directory / "clone", directory / "env/bin/python", "-m", "tools.book", "--stored")


CHECKS: dict[str, Callable[[Path, str], None]] = {
    **{f"wheel-{python}": partial(check_wheel, python=python) for python in PYTHON_VERSIONS},
    **{f"git-{python}": partial(check_git_url, python=python) for python in PYTHON_VERSIONS},
    "lowest": check_lowest_versions,
    "read-only": partial(check_read_only, writable_home=True),
    "read-only-home": partial(check_read_only, writable_home=False),
    "without-jupyter": check_without_jupyter,
    "conda": check_conda,
}


def main() -> None:
    parser = argparse.ArgumentParser(description="Check that the package installs and works.")
    parser.add_argument("checks", nargs="*", choices=CHECKS, help="by default, all")
    parser.add_argument("--chapter", default="analyse")
    arguments = parser.parse_args()
    for name in arguments.checks or CHECKS:
        start_time = time.monotonic()
        with tempfile.TemporaryDirectory() as directory:
            run_command(Path(directory), "git", "clone", "--quiet", ROOT, "clone")
            CHECKS[name](Path(directory), arguments.chapter)
        print(f"{name}: passed in {time.monotonic() - start_time:.0f} s", flush=True)


if __name__ == "__main__":
    main()

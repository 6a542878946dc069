"""With RISKKIT_FAIL_ON_SKIP=1, tests/conftest.py reports every skip as a failure."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).parents[2]
TIMEOUT_SECONDS = 300
PASSING_TESTS = """
import pytest

def test_pass(): pass

@pytest.mark.xfail(strict=True)
def test_xfail(): assert False
"""
SKIPPING_TESTS = """
import pytest

@pytest.fixture
def unavailable(): pytest.skip("in a fixture")

def test_fixture(unavailable): pass

def test_call(): pytest.skip("in the test")

@pytest.mark.skip
def test_marker(): pass
"""
SKIP_AT_COLLECTION = "import pytest\npytest.skip('at collection', allow_module_level=True)\n"
SOURCES = {
    "test_passing.py": PASSING_TESTS,
    "site/test_skipping.py": SKIPPING_TESTS,
    "site/test_module.py": SKIP_AT_COLLECTION,
    "site/subdirectory/conftest.py": SKIP_AT_COLLECTION,
    "site/subdirectory/test_passing.py": PASSING_TESTS,
}
SKIP_COUNT = 5


def run_pytest(directory, *arguments, fail_on_skip):
    """Run pytest on SOURCES. Return its exit status, and the counts of failures and skips."""
    for name, source in SOURCES.items():
        path = directory / "tests" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source)
    shutil.copy(ROOT / "tests" / "conftest.py", directory / "tests")
    shutil.copy(ROOT / "pyproject.toml", directory)
    options = ["--junitxml=report.xml", "--continue-on-collection-errors"]
    process = subprocess.run(
        [sys.executable, "-m", "pytest", *options, *arguments],
        cwd=directory,
        env=os.environ | {"RISKKIT_FAIL_ON_SKIP": "1" if fail_on_skip else ""},
        timeout=TIMEOUT_SECONDS,
    )
    report = ElementTree.parse(directory / "report.xml")
    failure_count = len(report.findall(".//failure") + report.findall(".//error"))
    skip_count = len(report.findall(".//skipped"))
    return process.returncode, failure_count, skip_count


@pytest.mark.parametrize("options", [[], ["--numprocesses=2"]], ids=["serial", "xdist"])
def test_skips_fail(tmp_path, options):
    result = run_pytest(tmp_path, "tests/site", *options, fail_on_skip=True)
    assert result == (pytest.ExitCode.TESTS_FAILED, SKIP_COUNT, 0)


def test_skips_pass_without_variable(tmp_path):
    result = run_pytest(tmp_path, "tests/site", fail_on_skip=False)
    assert result == (pytest.ExitCode.OK, 0, SKIP_COUNT)


def test_pass_and_xfail_are_unaffected(tmp_path):
    exit_status, failure_count, _ = run_pytest(tmp_path, fail_on_skip=True)
    assert (exit_status, failure_count) == (pytest.ExitCode.OK, 0)

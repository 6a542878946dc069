"""Run the examples in the library's docstrings and in the README as doctests."""

import doctest
import importlib
import pkgutil
import re
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import riskkit as rk

README = Path(__file__).parents[1] / "README.md"
DOCTESTS = [
    test
    for module in pkgutil.walk_packages(rk.__path__, "riskkit.")
    for test in doctest.DocTestFinder().find(
        importlib.import_module(module.name), extraglobs={"rk": rk, "np": np, "pd": pd}
    )
    if test.examples
]


@pytest.fixture(autouse=True)
def _use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


def check_doctest(test):
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    report = []
    assert not runner.run(test, out=report.append).failed, "".join(report)


@pytest.mark.parametrize("test", DOCTESTS, ids=lambda test: test.name)
def test_docstring(test, dataset):
    for example in test.examples:
        assert not example.options.get(doctest.SKIP), "pytest does not report doctest's +SKIP"
        for name in re.findall(r"\bdatasets\.(\w+)\(", example.source):
            dataset(name)  # skips the test if the data set is unavailable
    check_doctest(test)


def test_readme():
    """Execute the Python blocks in one namespace, and check those with >>> as doctests."""
    blocks = re.findall(r"```(?:python|pycon)\n(.*?)```", README.read_text("utf-8"), re.DOTALL)
    assert blocks
    namespace = {}
    for block in blocks:
        if block.startswith(">>>"):
            check_doctest(
                doctest.DocTestParser().get_doctest(block, namespace, "README", str(README), 0)
            )
        else:
            exec(block, namespace)


def test_doctest_check_rejects_wrong_output():
    with pytest.raises(AssertionError, match="Expected"):
        check_doctest(doctest.DocTestParser().get_doctest(">>> 1 + 1\n3", {}, "wrong", None, 0))

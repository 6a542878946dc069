import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from riskkit.cli.kernel import exit_on_signal

TIMEOUT_SECONDS = 60
COMMAND = """
import pathlib
from riskkit.cli import main, notebooks

notebooks.CHAPTER_DIRECTORY = pathlib.Path("chapters")
main.main(["run", "slow"])
"""
CHAPTER = """# %% [markdown]
# # A slow chapter

# %% tags=["parameters"]
output_dir: str = ""  # directory for the tables

# %%
import os, pathlib, signal, time

signal.signal(signal.SIGINT, signal.SIG_IGN)  # compiled code does not respond to it either
pathlib.Path(output_dir, "partial.csv").write_text("x")
pathlib.Path(f"{os.getpid()}.pid").touch()
time.sleep(600)
"""


@contextmanager
def run_until_file_exists(directory, pattern):
    (directory / "chapters").mkdir()
    (directory / "chapters" / "slow.py").write_text(CHAPTER)
    (directory / "tmp").mkdir()
    with subprocess.Popen(
        [sys.executable, "-c", COMMAND],
        cwd=directory,
        env=os.environ | {"TMPDIR": str(directory / "tmp")},
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=restore_default_handlers,
    ) as process:
        try:
            deadline = time.monotonic() + TIMEOUT_SECONDS
            while not any(directory.glob(pattern)):
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.005)
            yield process
        finally:
            process.kill()


def restore_default_handlers():
    for signal_number in (signal.SIGINT, signal.SIGHUP):  # ignored under nohup or in the background
        signal.signal(signal_number, signal.SIG_DFL)


@pytest.mark.parametrize(
    ("signal_number", "pattern"),
    [
        pytest.param(signal.SIGTERM, "out/.running-*", id="SIGTERM before the kernel starts"),
        pytest.param(signal.SIGTERM, "tmp/*/profile_default", id="SIGTERM while it starts"),
        pytest.param(signal.SIGTERM, "*.pid", id="SIGTERM in a cell"),
        pytest.param(signal.SIGHUP, "*.pid", id="SIGHUP in a cell"),
        pytest.param(signal.SIGINT, "*.pid", id="SIGINT in a cell"),
    ],
)
def test_signal_stops_kernel_and_removes_temporary_files(tmp_path, signal_number, pattern):
    with run_until_file_exists(tmp_path, pattern) as process:
        process.send_signal(signal_number)
        _, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
    assert process.returncode == 128 + signal_number
    assert "Traceback" not in stderr and "died" not in stderr
    assert [*tmp_path.glob("out/*"), *tmp_path.glob("tmp/*")] == []
    for path in tmp_path.glob("*.pid"):
        with pytest.raises(ProcessLookupError):
            os.kill(int(path.stem), 0)


def test_signal_does_not_interrupt_block(monkeypatch):
    monkeypatch.setattr("logging.disable", lambda level: None)
    previous_handler = signal.getsignal(signal.SIGTERM)
    completed = False
    with pytest.raises(SystemExit, match="143"), exit_on_signal():
        signal.raise_signal(signal.SIGTERM)
        completed = True
    assert completed
    assert signal.getsignal(signal.SIGTERM) is previous_handler


def test_ignored_signal_stays_ignored():
    previous_handler = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        with exit_on_signal():
            assert signal.getsignal(signal.SIGHUP) is signal.SIG_IGN
    finally:
        signal.signal(signal.SIGHUP, previous_handler)

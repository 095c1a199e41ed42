import os
import signal
import subprocess
import sys
from typing import NamedTuple
from unittest import mock

import numpy as np
import pytest

from pbverify.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def pbverify(capfd):
    """Runs a command in this process."""

    def run(command):
        with mock.patch.dict(os.environ):
            try:
                status = main(command.split())
            except SystemExit as refusal:
                status = refusal.code
        return Outcome(status, *capfd.readouterr())

    return run


@pytest.fixture
def spawn():
    """Runs a command in a process of its own, with more environment variables."""

    def run(command, **variables):
        done = subprocess.run(
            [sys.executable, "-m", "pbverify", *command.split()],
            env=os.environ | variables,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
            check=False,
        )
        return Outcome(done.returncode, done.stdout, done.stderr)

    # A background job starts with SIGINT ignored. A child would inherit that, but it inherits no handler.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield run
    signal.signal(signal.SIGINT, inherited)


@pytest.fixture
def table():
    x = np.random.default_rng(0).normal(size=(200, 2))
    rows = np.column_stack([x, x[:, 0] > 0])
    np.savetxt("table.csv", rows, delimiter=",", fmt="%.3f", header="a,b,label", comments="")
    return "table.csv"

"""What only a real process shows: signals, pipes, a full disk, a terminal and start-up."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

pty = pytest.importorskip("pty")
resource = pytest.importorskip("resource")

MAINAXIS = [sys.executable, "-m", "mainaxis"]


@pytest.fixture
def long_file():
    np.save("long.npy", np.random.default_rng(0).normal(size=(200_000, 8)))
    return "long.npy"


def start(line, **settings):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*MAINAXIS, *line.split()], **pipes | settings)


@pytest.mark.parametrize(
    ("stop", "suffix"),
    [
        (signal.SIGINT, "csv"),
        (signal.SIGINT, "parquet"),
        (signal.SIGTERM, "xlsx"),
        (signal.SIGHUP, "npy"),
    ],
)
def test_an_interruption_leaves_nothing(long_file, stop, suffix):
    before = set(os.listdir())
    process = start(
        f"fit {' '.join([long_file] * 20)} --scores s.{suffix}",
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while process.poll() is None and set(os.listdir()) == before:
        time.sleep(0.005)
    time.sleep(0.3)
    process.send_signal(stop)
    errors = process.communicate(timeout=60)[1]
    assert (process.returncode, errors.strip(), set(os.listdir())) == (1, "Aborted!", before)


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx", "npy"])
def test_a_full_disk_leaves_nothing(long_file, suffix):
    before = set(os.listdir())
    process = start(
        f"fit {long_file} --scores s.{suffix}",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
    )
    errors = process.communicate(timeout=60)[1]
    assert errors.startswith(f"Error: Cannot write s.{suffix}")
    assert (process.returncode, errors.count("\n"), set(os.listdir())) == (1, 1, before)


def test_a_closed_pipe_ends_quietly(long_file):
    with start(f"fit {long_file} --scores -") as process:
        assert process.stdout.readline().startswith("PC1,")
        process.stdout.close()
        assert process.stderr.read() == ""


@pytest.mark.parametrize(
    ("closed", "line", "message"),
    [
        (0, "fit -", "standard input"),
        (1, "fit iris.csv", "standard output is closed"),
        (1, "fit iris.csv --scores -", "standard output is closed"),
        (1, "fit iris.csv -o fit.txt", None),
        (2, "fit iris.csv", None),
    ],
)
def test_a_closed_stream_is_a_mistake_only_if_it_is_needed(closed, line, message):
    process = start(line, preexec_fn=lambda: os.close(closed))
    errors = process.communicate(timeout=60)[1]
    assert process.returncode == (message is not None)
    assert "Traceback" not in errors
    assert message is None or message in errors.splitlines()[-1]


def test_redirected_input_is_an_input_too():
    before = Path("iris.csv").read_bytes()
    with open("iris.csv") as stdin:
        assert "is an input" in start("fit - --scores iris.csv", stdin=stdin).communicate()[1]
    assert Path("iris.csv").read_bytes() == before


def test_rows_are_not_printed_into_an_input():
    before = Path("iris.csv").read_bytes()
    with open("iris.csv", "a") as stdout:
        assert "is an input" in start("fit iris.csv --scores -", stdout=stdout).communicate()[1]
    assert Path("iris.csv").read_bytes() == before


def test_a_log_that_is_being_added_to_is_not_replaced():
    Path("log").write_text("earlier")
    with open("log", "a") as stdout:
        errors = start("fit iris.csv --scores /dev/stdout", stdout=stdout).communicate()[1]
    assert ("standard output" in errors, Path("log").read_text()) == (True, "earlier")


def test_a_console_without_unicode():
    process = start("fit iris.csv", env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    output = process.communicate()[0]
    assert "divisor n - 1" in output
    assert "\\u" not in output


def test_a_piped_solution_keeps_its_signs():
    process = start("explain 2,4;3,3;4,2;5,5", env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "√2" in process.communicate()[0]


def test_a_terminal_gets_a_progress_bar(long_file):
    screen, terminal = pty.openpty()
    start(f"fit {long_file}", stderr=terminal, env=os.environ | {"TERM": "xterm"}).communicate()
    os.set_blocking(screen, False)
    assert b"Reading" in os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)


def test_a_small_file_needs_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "mainaxis", "fit", "iris.csv"]
    lines = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "numpy" in imported
    assert not imported & {"polars", "scipy", "matplotlib", "rich", "sympy", "llvmlite", "chardet"}

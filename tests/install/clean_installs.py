"""`make test-install`: the wheel and the last commit, each in a new environment elsewhere.

It compiles the project, and needs the package index, so `make test` does not collect it.
"""

import json
import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.support import release
from tests.support.nbd import Client

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="module", params=["wheel", pytest.param("git", marks=pytest.mark.slow)])
def installed(request, tmp_path_factory):
    """Starts the installed command, with nothing of the checkout on any path."""
    home = tmp_path_factory.mktemp(request.param)
    assert ROOT not in home.parents
    path = [part for part in os.get_exec_path() if not Path(part).is_relative_to(ROOT)]
    clean = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "OMNIFLASH"))}
    place = {"cwd": home, "env": clean | {"PATH": os.pathsep.join(path)}}
    if request.param == "wheel":
        source = [f"{wheel}[dask]" for wheel in (ROOT / "build/dist").glob("*.whl")]
    else:  # as on a machine with no XRT
        source = [f"git+{ROOT.as_uri()}", "--config-settings=cmake.define.OMNIFLASH_XRT=OFF"]
    subprocess.run([sys.executable, "-m", "venv", "venv"], check=True, **place)
    subprocess.run([home / "venv/bin/pip", "install", "-q", *source], check=True, **place)

    def start(*arguments):
        command = [home / "venv/bin/omniflash", *arguments, "--json"]
        return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **place)

    start.python, start.env = home / "venv/bin/python", place["env"]
    start.lacks = ["rtl"] if request.param == "wheel" else ["rtl", "xrt"]
    return start


def result(process):
    output, _ = process.communicate(timeout=600)
    assert process.returncode == 0
    return json.loads(output)


def test_replay(installed, tmp_path):
    trace = tmp_path / "trace.csv"
    start = 128_166_372_000_000_000  # an MSR trace is known by its Windows file times
    ops = ("Read", "Write")
    lines = (f"{start + n * 5000},host,0,{ops[n % 2]},{n << 16},4096,0\n" for n in range(400))
    trace.write_text("".join(lines))
    report = tmp_path / "report.html"
    options = ("--profile", "small", "--policy", "omni", "--verify", "--report", report)
    run = result(installed("replay", trace, *options))["runs"]["omni"]
    assert (run["reads"], run["writes"], run["mismatches"]) == (200, 200, 0)
    assert "<svg" in report.read_text()


def test_knn(installed, tmp_path):
    base = np.random.default_rng(1).random((500, 32), dtype=np.float32)
    np.save(tmp_path / "base.npy", base)
    np.save(tmp_path / "queries.npy", base[[3, 499]])
    found = result(installed("knn", tmp_path / "base.npy", tmp_path / "queries.npy", "-k", "1"))
    assert found["ids"] == [[3], [499]]


def test_serve_nbd(installed, tmp_path):
    image, socket = tmp_path / "drive.img", tmp_path / "nbd"
    result(installed("format", image, "--raw", "--profile", "small"))
    data = random.Random(1).randbytes(100_000)
    with installed("serve", image, "--nbd", socket) as server:
        try:
            assert json.loads(server.stdout.readline())["socket"] == str(socket)
            with Client(socket) as client:
                client.write(12_345, data)
                assert client.read(12_345, len(data)) == data
        finally:
            server.terminate()


@pytest.mark.parametrize("program", release.PYTHON_PROGRAMS)
def test_a_python_program_of_the_release_runs_unchanged(installed, program, tmp_path):
    if program == "docs/dask.md" and "xrt" in installed.lacks:
        pytest.skip("only the wheel is installed with the dask extra")
    release.run_python_program(program, installed.python, tmp_path, installed.env)


def test_selftest(installed):
    assert result(installed("selftest"))["passed"]


def test_doctor_names_what_the_build_left_out(installed):
    backends = result(installed("doctor"))["backends"]
    for name in installed.lacks:
        assert not backends[name]["works"] and "was built without" in backends[name]["detail"]

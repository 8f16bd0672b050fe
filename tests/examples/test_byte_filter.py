"""The example of a user's kernel, from its HLS file to a Python call."""

import random
import subprocess
import sys
from pathlib import Path

import pytest

import omniflash
from examples.byte_filter import BYTE_FILTER

ROOT = Path(__file__).resolve().parents[2]
NOISE = random.Random(0).randbytes(200_001)


def between(lowest, highest, data):
    return bytes(byte for byte in data if lowest <= byte <= highest)


@pytest.mark.parametrize("size", [0, 64, len(NOISE)])
def test_the_script_prints_a_files_digits(tmp_path, size):
    (tmp_path / "noise").write_bytes(NOISE[:size])
    command = [sys.executable, ROOT / "examples/byte_filter.py", tmp_path / "noise"]
    result = subprocess.run(command, capture_output=True, check=True)
    assert result.stdout == between(ord("0"), ord("9"), NOISE[:size])
    assert result.stderr.decode() == f"kept {len(result.stdout)} bytes\n"


def test_refused_parameters_are_an_error_and_the_next_call_works(tmp_path):
    (tmp_path / "noise").write_bytes(NOISE)
    with omniflash.open(tmp_path) as drive:
        with pytest.raises(omniflash.Error, match="refused its parameters"):
            drive.run_kernel(BYTE_FILTER, "noise", params=(9, 1))
        assert drive.run_kernel(BYTE_FILTER, "noise", params=(0, 255)).data == NOISE


def test_the_kernel_keeps_to_the_cpp_that_vitis_takes():
    flags = ["-std=c++14", "-pedantic-errors", "-fsyntax-only", "-xc++", "-I."]
    source = '#include "examples/kernels/byte_filter.hpp"\n'
    subprocess.run(["g++", *flags, "-"], input=source, text=True, cwd=ROOT, check=True)

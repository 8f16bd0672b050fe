"""The example of a user's kernel, from its HLS file to a Python call."""

import random
import subprocess
import sys
from itertools import accumulate
from pathlib import Path

import pytest

import omniflash
from examples.byte_filter import BYTE_FILTER
from tests.host.nvme.wire import crc32c

ROOT = Path(__file__).resolve().parents[2]
CRC32C = 2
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


def test_a_chain_of_kernels_stays_on_the_card(tmp_path):
    (tmp_path / "noise").write_bytes(NOISE)
    chain = [(BYTE_FILTER, (ord("5"), 255)), CRC32C]
    done = omniflash.run_kernel(
        BYTE_FILTER, tmp_path / "noise", params=(0, ord("9")), then=chain, clock="simulated"
    )
    messages = [NOISE[start : start + 65536] for start in range(0, len(NOISE), 65536)]
    assert done.values == tuple(crc32c(between(ord("5"), ord("9"), each)) for each in messages)
    assert done.report.link_bytes == len(done.data) == 4 * len(messages)


def test_a_chain_ends_at_a_kernel_that_gives_nothing_or_fails():
    done = omniflash.run_kernel(BYTE_FILTER, b"letters", params=(0, 9), then=[CRC32C])
    assert (done.data, done.values) == (b"", (0,))
    with pytest.raises(omniflash.InputError, match="kernel 24 failed the message at byte 0"):
        omniflash.run_kernel(CRC32C, b"letters", then=[(BYTE_FILTER, (9, 1)), CRC32C])


@pytest.mark.parametrize("place", ["host", "device"])
def test_a_kernel_can_take_whole_lines(place):
    text = b"".join(b"x" * (number * 37 % 700) + b"\n" for number in range(60)) + b"no newline"
    asked = {"params": (0, 255), "whole_lines": True, "place": place}
    asked["host"] = lambda message: (message, len(message))
    done = omniflash.run_kernel(BYTE_FILTER, text, message_bytes=1000, **asked)
    *edges, end = accumulate(done.values)
    assert done.data == text and end == len(text) and max(done.values) <= 1000
    assert len(edges) > 10 and all(text[edge - 1] == ord("\n") for edge in edges)
    with pytest.raises(omniflash.InputError, match="longer than a message of 500 bytes"):
        omniflash.run_kernel(BYTE_FILTER, text, message_bytes=500, **asked)

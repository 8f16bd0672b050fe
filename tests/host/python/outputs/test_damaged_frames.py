"""Damage to what `compress` wrote is noticed, wherever either step ran."""

import io
import random
import shutil
import subprocess
from pathlib import Path

import pytest

import omniflash

PLACEMENTS = ("host", "device", "ratio", "dynamic", "auto")
TEXT, NOISE = b"to be, or not to be; " * 9, random.Random(0).randbytes(40)


def flipped(frame, bit):
    return (int.from_bytes(frame, "little") ^ 1 << bit).to_bytes(len(frame), "little")


@pytest.mark.parametrize("place", ["host", "device"])
@pytest.mark.parametrize("content", [TEXT, NOISE], ids=["compressed", "stored"])
def test_every_flipped_bit_is_refused(image, content, place):
    with omniflash.open(image) as drive:
        drive.compress(content, "x.lz4", place=place)
        frame = drive.read("x.lz4")
        for bit in range(8 * len(frame)):
            with pytest.raises(omniflash.InputError):
                drive.decompress(flipped(frame, bit), "out", place=place)
        assert not drive.exists("out")


@pytest.mark.parametrize("place", PLACEMENTS)
def test_a_long_frame_is_checked_in_every_block_by_us_and_by_the_lz4_tool(image, place):
    dice = random.Random(1)
    content = b"".join(dice.randbytes(70_000) + TEXT * 400 for _ in range(4))
    with omniflash.open(image) as drive:
        drive.put("x", content)
        drive.compress("x", "x.lz4", place=place)
        frame = drive.read("x.lz4")
        for bit in dice.sample(range(8 * len(frame)), 6):
            with pytest.raises(omniflash.InputError):
                drive.decompress(flipped(frame, bit), io.BytesIO(), place=place)
    if not shutil.which("lz4"):
        pytest.skip("no lz4 tool")
    assert subprocess.check_output(["lz4", "-dc"], input=frame) == content
    damaged = subprocess.run(["lz4", "-t"], input=flipped(frame, 40_000), capture_output=True)
    assert damaged.returncode != 0


def test_without_checksums_each_block_is_four_bytes_shorter(cli):
    Path("in").write_bytes(TEXT * 400)
    checked = cli.json("compress", "in", "a.lz4")["bytes_out"]
    assert cli.json("compress", "in", "b.lz4", "--no-checksums")["bytes_out"] == checked - 8

"""crc, compress and decompress as a user runs them, against RFC 3720 and the stock lz4 tool."""

import json
import os
import random
import shlex
import subprocess
import sys

import pytest

import omniflash

TEXT = b"".join(b"line %d of some text\n" % (n * n % 977) for n in range(12_000))
CONTENT = TEXT + random.Random(0).randbytes(140_000) + TEXT[:13]


def lz4(*options, data):
    return subprocess.run(
        ["lz4", "-c", *options], input=data, capture_output=True, check=True
    ).stdout


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "source.bin"
    path.write_bytes(CONTENT)
    return path


@pytest.mark.parametrize("place", ["host", "device"])
def test_crc_prints_eight_hex_digits_and_where_it_ran(cli, tmp_path, place):
    (tmp_path / "check").write_bytes(b"123456789")
    result = cli.json("crc", tmp_path / "check", "--place", place)
    assert result["crc32c"] == "e3069283"
    assert result["placed"] == {"host_bytes": 0, "device_bytes": 0, f"{place}_bytes": 9}
    assert result["clock"] == "simulated"


def test_a_frame_made_on_the_device_is_restored_by_lz4_and_by_decompress(cli, tmp_path, source):
    frame, back = tmp_path / "out.lz4", tmp_path / "back"
    packed = cli.json("compress", source, frame, "--place", "device")
    assert (packed["bytes_in"], packed["bytes_out"]) == (len(CONTENT), frame.stat().st_size)
    assert lz4("-d", data=frame.read_bytes()) == CONTENT
    unpacked = cli.json("decompress", frame, back, "--place", "device")
    assert back.read_bytes() == CONTENT
    assert (unpacked["bytes_out"], unpacked["placed"]["host_bytes"]) == (len(CONTENT), 0)


def test_the_host_takes_a_frame_that_the_device_cannot_and_says_so(cli, tmp_path):
    (tmp_path / "in.lz4").write_bytes(lz4("-B4", "-BD", data=CONTENT))
    done = cli("decompress", "in.lz4", "out", "--place", "device", "--json", cwd=tmp_path)
    assert "warning: in.lz4: the host decompressed" in done.stderr and "linked" in done.stderr
    assert json.loads(done.stdout)["placed"]["device_bytes"] == 0
    assert (tmp_path / "out").read_bytes() == CONTENT


def test_a_damaged_frame_leaves_the_old_output_and_nothing_else(cli, tmp_path):
    (tmp_path / "in.lz4").write_bytes(lz4("-B4", data=CONTENT)[:-20])
    (tmp_path / "out").write_bytes(b"old")
    assert "in.lz4: at byte" in cli("decompress", "in.lz4", "out", cwd=tmp_path, status=2).stderr
    assert sorted(os.listdir(tmp_path)) == ["in.lz4", "out"]
    assert (tmp_path / "out").read_bytes() == b"old"


def test_names_are_on_the_drive_and_explain_shows_every_term(cli, tmp_path):
    image = tmp_path / "drive.img"
    omniflash.format_image(image, profile="small")
    with omniflash.open(image) as drive:
        drive.put("a", CONTENT)
    result = cli.json("compress", "a", "a.lz4", "--drive", image, "--explain")
    assert sum(made["bytes"] for made in result["explain"]) == len(CONTENT)
    assert {"link_us", "storage_us", "queue_us", "execute_us"} < result["explain"][0][
        "device"
    ].keys()
    assert all(made["taken_us"] > 0 for made in result["explain"])
    assert "T_h" in cli("crc", "a.lz4", "--drive", image, "--explain").stdout
    with omniflash.open(image) as drive:
        assert lz4("-d", data=drive.read("a.lz4")) == CONTENT


def test_pipes_work_at_both_ends(cli, tmp_path):
    cli("compress", "-", tmp_path / "a.lz4", input="through a pipe")
    assert cli("decompress", tmp_path / "a.lz4", "-").stdout == "through a pipe"


def test_no_command_overwrites_its_own_input(cli, source):
    assert "the input itself" in cli("compress", source, source, status=2).stderr
    assert "would overwrite" in cli("crc", source, "--waves", source, status=2).stderr
    assert "OUT is empty" in cli("compress", source, "", status=2).stderr
    assert source.read_bytes() == CONTENT


def test_a_missing_file_is_bad_input(cli, tmp_path):
    assert "nothing: No such file" in cli("crc", tmp_path / "nothing", status=2).stderr


def test_bench_offload_has_its_keys_and_auto_uses_both_sides(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("OMNIFLASH_CALIBRATION", str(tmp_path / "none.json"))
    (tmp_path / "text").write_bytes(TEXT)
    (cell,) = cli.json(
        *("bench", "offload", tmp_path / "text", "--only", "cells", "--op", "compress"),
        *("--cached", "device", "--threads", "4", "--host-cores", "4", "--request-size", "1MiB"),
    )["cells"]
    assert [cell[key] for key in ("op", "threads", "host_cores", "cached")] == [
        *("compress", 4, 4, "device")
    ]
    rates = cell["mb_per_s"]
    assert list(rates) == ["host", "device", "ratio", "dynamic", "auto"]
    assert rates["auto"] >= 0.85 * (rates["host"] + rates["device"])
    assert cell["median_error"] < 0.15


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("compress source.bin /dev/full", "/dev/full"),
        ("compress source.bin - >/dev/full", "standard output"),
        ("crc source.bin >/dev/full", "standard output"),
    ],
)
def test_a_full_disk_is_one_message_that_names_the_output(source, command, named):
    line = f"{shlex.quote(sys.executable)} -m omniflash {command}"
    done = subprocess.run(line, shell=True, cwd=source.parent, capture_output=True, text=True)
    assert done.stderr == f"omniflash: error: {named}: No space left on device\n"
    assert done.returncode == 1


def test_cxl_changes_the_time_and_not_the_answer(cli, source):
    plain, cxl = (cli.json("crc", source, "--place", "device", *flag) for flag in ([], ["--cxl"]))
    assert cxl["crc32c"] == plain["crc32c"] and cxl["seconds"] != plain["seconds"]

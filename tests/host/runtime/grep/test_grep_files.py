"""Whole files: the edges of parts, LZ4 frames, every placement, the command and a shared drive."""

import gzip
import json
import random
import subprocess
import sys

import pytest

import omniflash
from tests.host.runtime.grep.support import PLACES, gnu_grep, log_text, lz4, our_grep

PART = 256 << 10
LOG = log_text(random.Random(0), 25_000)
SEARCHES = [("Fn", b"ERROR"), ("Ec", b"disk [0-9]+ timed"), ("vc", b"GET"), ("in", b"^0.*error")]


@pytest.fixture
def drive():
    with omniflash.open(clock="simulated") as opened:
        yield opened


@pytest.fixture
def log(tmp_path):
    (tmp_path / "log").write_bytes(LOG)
    return tmp_path / "log"


@pytest.mark.parametrize("place", PLACES)
def test_every_placement_prints_the_same(drive, log, place):
    for flags, pattern in [*SEARCHES, ("vn", b"ERROR")]:
        ours, report = our_grep(drive, flags, [pattern], log, place=place)
        assert ours == gnu_grep(flags, [pattern], log)
        assert place != "device" or report.device_bytes == len(LOG)


@pytest.mark.parametrize("place", ["host", "device"])
def test_a_line_is_whole_wherever_a_parts_edge_cuts_it(drive, tmp_path, place):
    line = b"a needle\n"
    text = b""
    for cut in range(len(line) + 1):
        gap = (cut + 1) * PART - cut - len(text)
        text += (b"hay, and more hay\n" * PART)[: gap - 1] + b"\n" + line
    (tmp_path / "text").write_bytes(text + b"the last needle")
    for flags, pattern in [("n", b"needle"), ("c", b"^a ne*dle$"), ("vn", b"ha")]:
        ours, _ = our_grep(drive, flags, [pattern], tmp_path / "text", place=place)
        assert ours == gnu_grep(flags, [pattern], tmp_path / "text")


def test_the_host_finishes_a_line_that_is_too_long_for_the_card(drive):
    line = b"x" * PART + b"needle" + b"x" * (2 * PART)
    with pytest.warns(RuntimeWarning, match="the host finished"):
        found = drive.grep(
            "needle", b"hay\n" + line + b"\n" + LOG, line_number=True, place="device"
        )
    assert found.lines == [b"2:" + line] and found.report.device_bytes > 0


@pytest.mark.parametrize("content", [b"", b"\n", b"a", b"\n\na\r\n", b"\xef\xbb\xbfa\0\n"])
def test_the_smallest_files(drive, tmp_path, content):
    (tmp_path / "text").write_bytes(content)
    for flags, patterns in [("n", [b"a"]), ("vn", [b"a"]), ("c", [b"^$"]), ("v", [])]:
        for place in ("auto", "host"):
            ours, _ = our_grep(drive, flags, patterns, tmp_path / "text", place=place)
            assert ours == gnu_grep(flags, patterns, tmp_path / "text")


def test_a_selective_search_returns_little_over_the_link(drive, log):
    found = drive.grep("disk [0-9]+ timed", log, extended_regexp=True, place="device")
    assert found.matches > 50 and found.report.link_bytes < len(LOG) / 50


@pytest.mark.parametrize(
    "options", ["-B7", "-B4 -BX --content-size", "-B5 --no-frame-crc", "-B999"]
)
def test_an_lz4_file_is_searched_as_its_content_on_the_card(drive, log, tmp_path, options):
    log.write_bytes(LOG + LOG[:1001])
    frames = lz4(*options.split(), data=LOG) + lz4(data=LOG[:1001])
    (tmp_path / "log.lz4").write_bytes(frames)
    for (flags, pattern), place in zip(SEARCHES, ["host", "auto", "device", "device"], strict=True):
        ours, _ = our_grep(drive, flags, [pattern], tmp_path / "log.lz4", place=place)
        assert ours == gnu_grep(flags, [pattern], log)
    report = omniflash.grep("ERROR", tmp_path / "log.lz4", place="device", clock="simulated").report
    assert report.host_bytes == 0


def test_the_lz4_tools_default_frame_stays_off_the_link(drive, tmp_path):
    (tmp_path / "log").write_bytes(LOG * 9)
    subprocess.run(["lz4", "-q", tmp_path / "log", tmp_path / "log.lz4"], check=True)
    ours, report = our_grep(drive, "n", [b"ERROR"], tmp_path / "log.lz4", place="device")
    assert ours == gnu_grep("n", [b"ERROR"], tmp_path / "log")
    assert report.host_bytes == 0 and report.link_bytes < 9 * len(LOG) / 100


def test_the_host_takes_linked_blocks_and_says_so(drive, log):
    with pytest.warns(RuntimeWarning, match="the host searched a frame .* linked"):
        ours, _ = our_grep(drive, "n", [b"ERROR"], lz4("-B4", "-BD", data=LOG))
    assert ours == gnu_grep("n", [b"ERROR"], log)


@pytest.mark.filterwarnings("ignore:the device's kernel refused")
@pytest.mark.parametrize("place", ["host", "device"])
@pytest.mark.parametrize("options", ["-B7", "-B4 -BX --no-frame-crc"])
def test_damage_that_only_a_checksum_shows_is_refused_on_either_side(drive, place, options):
    damaged = lz4(*options.split(), data=LOG).replace(b"ERROR", b"ERRoR", 1)
    with pytest.raises(omniflash.InputError, match="does not match its checksum"):
        drive.grep("ERROR", damaged, place=place)


@pytest.mark.parametrize(
    ("content", "name"), [(gzip.compress(b"a\n"), "gzip"), ("a\n".encode("utf-16"), "UTF-16")]
)
def test_a_file_that_is_not_plain_text_is_named(drive, content, name):
    with pytest.warns(RuntimeWarning, match=f"it looks like {name} data"):
        drive.grep("needle", content)


def test_the_command_prints_and_exits_as_grep_does(cli, log, tmp_path):
    command = [sys.executable, "-m", "omniflash", "grep", "-ane", "-1", "-e", "disk 7", "-"]
    done = subprocess.run(command, input=LOG, capture_output=True)
    assert (done.returncode, done.stdout) == gnu_grep("n", [b"-1", b"disk 7"], log)
    (tmp_path / "list").write_bytes(b"ERROR\r\n")
    none = cli("grep", "-f", tmp_path / "list", "-c", log, status=1)
    assert none.stdout == "0\n" and "carriage returns" in none.stderr
    assert cli("grep", "-c", "-f", "/dev/null", log, status=1).stdout == ""
    assert "No such file" in cli("grep", "a", tmp_path / "missing", status=2).stderr
    found = cli.json("grep", "ERROR", "--place", "device", log)
    assert found["matches"] == len(found["lines"]) == LOG.count(b"ERROR")
    assert found["placed"]["device_bytes"] == len(LOG) and found["link_bytes"] < len(LOG) / 50


def test_a_shared_drive_searches_for_another_process(cli, log, tmp_path):
    image = tmp_path / "drive.img"
    omniflash.format_image(image, profile="small")
    with omniflash.open(image) as owner:
        owner.put("log.lz4", lz4(data=LOG))
        done = cli(
            "grep", "-n", "disk 7", "log.lz4", "--drive", image, "--place", "device", "--json"
        )
        assert "is not closed" in cli("grep", "[", "log.lz4", "--drive", image, status=2).stderr
    found = json.loads(done.stdout)
    assert found["lines"] == gnu_grep("n", [b"disk 7"], log)[1].decode().splitlines()
    assert (found["clock"], found["placed"]["host_bytes"]) == ("wall", 0)

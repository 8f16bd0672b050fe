"""The commands with --backend xrt, on the double of XRT and on the real one with no card."""

import json
import os
import random
import re
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest

import omniflash
from tests.rtl.xrt.conftest import DOUBLE

MODULE = Path(omniflash.__file__).with_name("libomniflash_xrt.so")


@pytest.fixture
def text(tmp_path):
    path = tmp_path / "text"
    path.write_text(" ".join(random.Random(1).choices(["read", "write", "trim"], k=20_000)))
    return path


@pytest.mark.parametrize(
    ("top", "last"), [("alveo", "flash"), ("alveo-log", "flash"), ("smartssd", "peer-to-peer")]
)
def test_selftest_passes_and_says_that_it_is_a_double(cli, card, top, last):
    small = ("--set", "buffer_bytes=256KiB", "--directory", DOUBLE.parent)
    report = cli.json("selftest", *card(top), "--device", "0", *small)
    assert {check["verdict"] for check in report["checks"].values()} == {"passed"}
    assert list(report["checks"])[-1] == last
    assert "double" in report["device"]


@pytest.mark.parametrize("top", ["smartssd", "alveo-kernels"])
def test_the_compute_commands_agree_with_the_host_in_wall_time(cli, card, text, tmp_path, top):
    device = (*card(top), "--place", "device")
    crc = cli.json("crc", text, *device)
    assert crc["crc32c"] == cli.json("crc", text, "--place", "host")["crc32c"]
    packed = cli.json("compress", text, tmp_path / "text.lz4", *device)
    assert subprocess.check_output(["lz4", "-dc", tmp_path / "text.lz4"]) == text.read_bytes()
    unpacked = cli.json("decompress", tmp_path / "text.lz4", tmp_path / "back", *device)
    assert (tmp_path / "back").read_bytes() == text.read_bytes()
    base = np.random.default_rng(1).integers(0, 256, (300, 64), dtype=np.uint8)
    np.save(tmp_path / "base.npy", base)
    np.save(tmp_path / "queries.npy", base[[5, 250]])
    nearest = cli.json("knn", tmp_path / "base.npy", tmp_path / "queries.npy", "-k", 1, *device)
    assert nearest["ids"] == [[5], [250]]
    for result in (crc, packed, unpacked, nearest):
        assert (result["clock"], result["placed"]["host_bytes"]) == ("wall", 0)


def test_bench_io_runs_in_wall_time(cli, card):
    load = ("--cache", "64KiB", "--threads", 1, "--sizes", "4KiB", "--patterns", "random-read")
    profile = ("--profile", "small", "--set", "buffer_bytes=256KiB")
    report = cli.json("bench", "io", *card("alveo"), *load, *profile)
    (cell,) = report["cells"]
    assert (report["clock"], list(cell["mb_per_s"])) == ("wall", ["none", "host", "both"])
    assert cell["link_bytes_per_request"]["none"] >= 4096


@pytest.mark.slow
def test_bench_offload_runs_in_wall_time(cli, card):
    load = ("--op", "crc", "--cached", "nowhere", "--threads", 2, "--requests", 4)
    options = (*card("alveo"), "--profile", "small", "--request-size", "64KiB")
    report = cli.json("bench", "offload", *options, *load)
    (cell,) = report["cells"]
    assert report["clock"] == "wall"
    assert (cell["device_share"]["host"], cell["device_share"]["device"]) == (0, 1)


@pytest.fixture
def tiny_replay(card, tmp_path):
    """A replay of 600 pages, of which half are written, on a drive of about a thousand."""
    dice, trace = random.Random(1), tmp_path / "trace"
    trace.write_text(
        "".join(f"{n * 500} 0 {dice.randrange(900) * 8} 8 {n % 2}\n" for n in range(600))
    )
    fields = ("planes_per_channel=1", "blocks_per_plane=32", "pages_per_block=8")
    sets = [word for field in (*fields, "buffer_bytes=256KiB") for word in ("--set", field)]
    reading = ("--format", "ssdsim", "--time-unit", "us")
    return "replay", trace, *reading, "--profile", "small", *sets, "--verify", *card("alveo")


def test_replay_ages_a_card_by_writing_and_counts_only_the_trace(cli, tiny_replay, tmp_path):
    page = tmp_path / "report.html"
    report = cli.json(*tiny_replay, "--age", "steady", "--policy", "ttflash", "--report", page)
    run = report["runs"]["ttflash"]
    assert (report["clock"], run["verified_pages"], run["mismatches"]) == ("wall", 300, 0)
    assert (run["read_pages"], run["written_pages"]) == (300, 300)
    assert run["erases"] > 0 and run["free_share"]["start"] < 0.4
    assert not [warning for warning in report["warnings"] if "GC never ran" in warning]
    text = page.read_text()
    assert "wall time" in text and "simulated" not in text and "by plane" not in text


def test_the_log_layout_replays_on_an_xclbin_that_has_it(cli, card, tiny_replay):
    fields = ("blocks_per_plane=24", "pages_per_block=3", "export_share=0.3", "buffer_bytes=2MiB")
    options = ["--profile", "tlc-small", *(f"--set={field}" for field in fields), "--verify"]
    options += [*card("alveo-log"), "--age", "steady", "--policy", "omni"]
    run = cli.json(*tiny_replay[:6], *options)["runs"]["omni"]
    assert (run["verified_pages"], run["mismatches"]) == (300, 0)
    assert run["waf"] > 1


@pytest.mark.parametrize(
    ("top", "profile", "message"),
    [
        ("alveo", "tlc-small", "has the fixed layout, and profile tlc-small the log layout"),
        ("alveo-log", "small", "has the log layout, and profile small the fixed layout"),
        ("alveo-log", "tlc", "each can have 4096; use --profile tlc-small"),
    ],
)
def test_a_profile_that_the_xclbin_cannot_run_is_named(
    cli, card, tiny_replay, top, profile, message
):
    options = ["--profile", profile, "--age", "none", *card(top)]
    assert message in cli(*tiny_replay[:6], *options, status=2).stderr


def test_replay_gives_each_policy_the_card_in_turn(cli, tiny_replay):
    printed = cli(*tiny_replay, "--age", "none", "--policy", "base,omni").stdout
    assert "in wall time" in printed
    assert re.search(r"verified pages +300 +300\nmismatches +0 +0", printed)


def test_replay_refuses_a_past_that_writes_cannot_give(cli, tiny_replay):
    assert "use --age steady or none" in cli(*tiny_replay, status=2).stderr
    half = ("--age", "steady", "--fill", "0.5")
    assert "leave out --fill" in cli(*tiny_replay, *half, status=2).stderr


def test_a_bug_report_has_the_registers_the_checks_and_only_a_builds_own_files(cli, card, tmp_path):
    xclbin = card("alveo-kernels")[2:]
    (tmp_path / "reports").mkdir()
    (tmp_path / "reports/summary.json").write_text("{}")
    assert (
        "build/reports/summary.json"
        not in cli.json("bug-report", tmp_path / "a.zip", *xclbin)["files"]
    )
    (tmp_path / "kernel.xml").touch()
    cli("bug-report", tmp_path / "b.zip", *xclbin)
    with zipfile.ZipFile(tmp_path / "b.zip") as archive:
        read = {
            name: json.loads(archive.read(name)) for name in archive.namelist() if "json" in name
        }
    assert read["registers.json"]["identity"] == hex(int.from_bytes(b"OMFL", "little"))
    assert read["selftest.json"]["knn_f32"]["verdict"] == "passed"
    assert read["versions.json"]["built_against_xrt"] == "2.13"
    assert read["build/reports/summary.json"] == {}


def test_a_bug_report_is_written_even_if_the_card_cannot_be_opened(cli, card, text, tmp_path):
    assert "end its name with .zip" in cli("bug-report", text, status=2).stderr
    cli("bug-report", tmp_path / "report.zip", "--xclbin", text)
    with zipfile.ZipFile(tmp_path / "report.zip") as archive:
        assert "is not an xclbin" in json.loads(archive.read("registers.json"))["error"]


def test_a_wrong_xclbin_or_card_is_named(cli, card, text, tmp_path):
    for options, message in (
        (("--backend", "xrt"), "needs --xclbin"),
        (("--backend", "xrt", "--xclbin", text), "text: is not an xclbin"),
        (("--backend", "xrt", "--xclbin", tmp_path / "none"), "none: No such file"),
        ((*card("alveo"), "--device", "7"), "no card '7'"),
    ):
        assert message in cli("crc", text, *options, status=2).stderr


def test_an_image_is_refused_and_left_alone(cli, card, text):
    before = text.read_bytes()
    refusal = cli("format", text, "--force", "--profile", "small", *card("alveo"), status=2)
    assert "an image holds a simulated drive" in refusal.stderr
    assert text.read_bytes() == before


@pytest.mark.skipif(not MODULE.exists(), reason="built without XRT")
def test_the_real_xrt_loads_and_counts_its_cards(cli, tmp_path):
    # Debian's XRT finds the rest of itself only through such a folder.
    if "XILINX_XRT" not in os.environ:
        linked = subprocess.check_output(["ldd", MODULE], text=True).split()
        library = Path(linked[linked.index("libxrt_coreutil.so.2") + 2])
        (tmp_path / "lib").symlink_to(library.parent)
    found = cli.json("doctor", env={"XILINX_XRT": str(tmp_path), **os.environ})["backends"]["xrt"]
    assert found["works"] or found["detail"].endswith("PCIe bus has no Alveo or SmartSSD")

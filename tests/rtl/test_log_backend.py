"""The log layout on `--backend rtl`, held against the model."""

import random
import signal
import subprocess
import sys

import pytest

import omniflash
from omniflash.bench.controller import bench_controller
from omniflash.drive.images import format_image
from tests.rtl.support.runner import ROOT

PAGE = 4096
# 90 MiB of flash, of which a third is exported.
TINY = ["blocks_per_plane=24", "pages_per_block=12", "export_share=0.33", "buffer_bytes=2MiB"]
JOB = ROOT / "examples/jobs/reads-under-writes.fio"


def write_trace(path, requests, pages):
    """Uniform 4 KiB requests, half of them writes, 10,000 a second."""
    dice, time_ns, rows = random.Random(1), 0, []
    for _ in range(requests):
        time_ns += 1 + int(dice.expovariate(1 / 100_000))
        rows.append(f"{time_ns} 0 {dice.randrange(pages) * 8} 8 {dice.randrange(2)}\n")
    path.write_text("".join(rows))
    return [path, "--format", "ssdsim", "--time-unit", "ns"]


def agreeing_runs(cli, *options):
    model, rtl = (
        cli.json("replay", *options, "--age", "steady", "--verify", "--backend", name)["runs"]
        for name in ("model", "rtl")
    )
    for policy, got in rtl.items():
        expected = model[policy]
        assert got["mismatches"] == 0 < got["verified_pages"] == got["reads"]
        assert got["erases"] > 0
        assert got["waf"] == pytest.approx(expected["waf"], rel=0.05)
        assert got["write_us"]["mean"] == pytest.approx(expected["write_us"]["mean"], rel=0.05)
        for key in ("mean", "p50", "p99"):
            assert got["read_us"][key] == pytest.approx(expected["read_us"][key], rel=0.05), key
    return rtl


def test_replay_returns_the_models_data_within_a_twentieth_of_its_latency(cli, tmp_path):
    trace = write_trace(tmp_path / "trace", 2500, 680_000)
    runs = agreeing_runs(cli, *trace, "--profile", "tlc-small", "--policy", "conventional,omni")
    assert runs["conventional"]["suspensions"] > 0 < runs["omni"]["regenerated_pages"]


@pytest.mark.slow
def test_a_job_agrees_under_every_policy(cli):
    agreeing_runs(cli, JOB, "--profile", "tlc-small", "--policy", "conventional,omni,omni-mida")


@pytest.mark.slow
def test_deadlines_and_an_array_work(cli, tmp_path):
    options = [*write_trace(tmp_path / "trace", 1500, 680_000), "--profile", "tlc-small"]
    options += ["--age", "steady", "--policy", "conventional", "--backend", "rtl"]
    found = cli.json("replay", *options, "--deadline", 200)["runs"]["conventional"]["deadline"]
    assert found["wrong_share"] < found["never_busy"]["wrong_share"] / 2
    run = cli.json("replay", *options, "--drives", 3, "--verify")["runs"]["conventional"]
    assert run["erases"] > 0 == run["mismatches"]


@pytest.mark.slow
def test_the_controller_keeps_its_rates_and_the_model_has_them():
    model, rtl = (bench_controller("tlc-small", backend=b, requests=4000) for b in ("model", "rtl"))
    for key in ("read_iops", "write_iops", "steady_write_iops", "idle_read_clocks"):
        assert model[key] == pytest.approx(rtl[key], rel=0.05), key
    assert rtl["read_iops"] >= 2e6 and rtl["write_iops"] >= 4e5 and rtl["steady_write_iops"] >= 2e5
    assert rtl["idle_read_clocks"] <= 900 and rtl["longest_step_clocks"] <= 300


@pytest.mark.parametrize(
    ("change", "message"),
    [("channels=10", "channels up to 8"), ("planes_per_channel=20", "planes_per_channel up to 16")],
)
def test_more_dies_than_the_emulator_has_are_refused_by_the_field(cli, change, message):
    options = ["--profile", "tlc-small", "--set", "buffer_bytes=8MiB", "--set", change]
    result = cli("replay", JOB, *options, "--age", "none", "--backend", "rtl", status=2)
    assert message in result.stderr


def overwrite(contents, seed, writes):
    """Changes `contents`, and yields each change."""
    dice = random.Random(seed)
    for _ in range(writes):
        offset, data = dice.randrange(len(contents) // PAGE - 8) * PAGE, dice.randbytes(8 * PAGE)
        contents[offset : offset + len(data)] = data
        yield offset, data


WRITE_AND_DIE = """
import os, signal, sys, omniflash
from tests.rtl.test_log_backend import overwrite
drive = omniflash.open_raw(sys.argv[1], backend="rtl", realtime=False)
for change in overwrite(bytearray(drive.size), int(sys.argv[2]), int(sys.argv[3])):
    drive.write(*change)
os.kill(os.getpid(), signal.SIGKILL)
"""


def test_an_image_passes_between_the_backends_through_collections_and_kills(cli, tmp_path):
    """Each kill comes with a full buffer, so that dies are being loaded and programmed."""
    image = tmp_path / "drive.img"
    format_image(image, "tlc-small", overrides=TINY, raw=True)
    with omniflash.open_raw(image, realtime=False) as drive:
        contents = bytearray(drive.size)
        for change in overwrite(contents, 0, 2500):
            drive.write(*change)
    erased = cli.json("info", image)["health"]["erases"]["mean"]
    for seed, writes in (1, 131), (2, 100):
        command = [sys.executable, "-c", WRITE_AND_DIE, image, str(seed), str(writes)]
        assert subprocess.run(command, cwd=ROOT, check=False).returncode == -signal.SIGKILL
        list(overwrite(contents, seed, writes))
    assert cli.json("info", image)["health"]["erases"]["mean"] > erased
    with omniflash.open_raw(image, backend="rtl", realtime=False) as drive:
        assert drive.read(0, 4 << 20) == contents[: 4 << 20]
    with omniflash.open_raw(image, realtime=False) as drive:
        assert drive.read(0, drive.size) == contents
    cli("check", image)

"""What an operation says that it cost, and what `auto` does on a drive that it has never used."""

import os
import random
import zlib

import numpy as np
import pytest

import omniflash
from omniflash.drive import calibration

MIB = 1 << 20
COPY_KERNEL = 0
DICE = np.random.default_rng(1)
TEXT = " ".join(random.Random(1).choices([f"w{n * n}" for n in range(300)], k=400_000)).encode()
FILES = {
    "text": TEXT[: 2 * MIB],
    "bytes.npy": DICE.integers(0, 256, (2 * MIB // 128, 128), dtype=np.uint8),
    "floats.npy": DICE.random((2 * MIB // 512, 128), dtype=np.float32),
    "halves.npy": DICE.random((2 * MIB // 256, 128)).astype(np.float16),
    "doubles.npy": DICE.random((1024, 128)),
}
WORK = {
    "crc": lambda drive, **how: drive.crc("text", **how),
    "compress": lambda drive, **how: drive.compress("text", "out", **how),
    "knn": lambda drive, **how: drive.knn("bytes.npy", FILES["bytes.npy"][:8], **how),
    "float knn": lambda drive, **how: drive.knn("floats.npy", FILES["floats.npy"][:32], **how),
    "half knn": lambda drive, **how: drive.knn("halves.npy", FILES["floats.npy"][:32], **how),
}


@pytest.fixture(scope="module", params=["image", "directory"])
def place(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("drive")
    if request.param == "image":
        path /= "drive.img"
        omniflash.format_image(path, "fast")
    with omniflash.open(path) as drive:
        for name, content in FILES.items():
            drive.put(name, content)
    return path


def first_request(path, work, **how):
    with omniflash.open(path, clock="simulated", cold=True) as drive:
        return WORK[work](drive, **how).report


@pytest.mark.parametrize("work", WORK)
def test_from_cold_auto_is_near_the_better_fixed_placement(place, work):
    host, device, auto = (
        first_request(place, work, place=side).seconds for side in ("host", "device", "auto")
    )
    assert auto <= 1.15 * min(host, device)


def test_auto_learns_from_the_first_page_whether_most_lines_match(tmp_path):
    (tmp_path / "log").write_bytes(b"a common line of about forty characters\n" * 26000)
    with omniflash.open(tmp_path, clock="simulated", cold=True) as drive:
        dense = drive.grep("common", "log", explain=True).report.explanations[0]
    with omniflash.open(tmp_path, clock="simulated", cold=True) as drive:
        sparse = drive.grep("commit", "log", explain=True).report.explanations[0]
    assert dense.device.link_us > 4 * sparse.device.link_us
    assert dense.host.execute_us > 4 * sparse.host.execute_us


def test_auto_counts_the_commands_that_small_lz4_blocks_take(tmp_path):
    (tmp_path / "text").write_bytes(TEXT[:MIB])
    with omniflash.open(tmp_path, backend=None) as drive:
        drive.compress("text", "packed")
    for _ in range(2):  # the second time, the host's true cost is known
        with omniflash.open(tmp_path, clock="simulated") as drive:
            assert drive.grep("absent", "packed").report.device_bytes == 0


def test_a_command_with_no_card_runs_on_the_host_in_wall_time(cli, tmp_path):
    (tmp_path / "text").write_bytes(b"one\ntwo\n")
    found = cli.json("grep", "tw", tmp_path / "text", "--backend", "none")
    assert (found["lines"], found["clock"]) == (["two"], "wall")
    assert found["placed"] == {"host_bytes": 8, "device_bytes": 0}


def test_a_checksum_on_the_device_spares_the_hosts_cores_and_the_link(place):
    host, device = (first_request(place, "crc", place=side) for side in ("host", "device"))
    assert (host.link_bytes, device.link_bytes) == (2 * MIB, 0)
    checksumming_s = 2 * MIB / calibration.load()["crc32c_gb_per_s"] / 1e9
    assert device.host_cpu_s < checksumming_s <= host.host_cpu_s <= 4 * host.seconds


def test_output_crosses_the_link_unless_the_card_keeps_it(place):
    with omniflash.open(place, clock="simulated") as drive:
        kept = drive.compress("text", "out", place="device", checksums=False)
        checked = drive.compress("text", "out", place="device")
        on_host = drive.compress("text", "out", place="host")
    assert kept.report.link_bytes < 1024
    assert checked.report.link_bytes == checked.bytes_out
    assert on_host.report.link_bytes == on_host.bytes_in + on_host.bytes_out


def test_converting_a_base_is_charged_to_the_host(place):
    base = FILES["doubles.npy"]
    with omniflash.open(place, clock="simulated") as drive:
        report = drive.knn("doubles.npy", base[:1], place="device").report
    assert report.link_bytes >= 1.5 * base.nbytes
    assert report.host_cpu_s >= 1.5 * base.nbytes / calibration.load()["copy_gb_per_s"] / 1e9


def test_the_host_baseline_uses_every_core(tmp_path):
    def seconds(cores):
        with omniflash.open(tmp_path, clock="simulated", host_cores=cores) as drive:
            slow = {"host": lambda _: (b"", 0), "host_gb_per_s": 0.001, "message_bytes": MIB}
            return drive.run_kernel(COPY_KERNEL, "zeros", place="host", **slow).report.seconds

    (tmp_path / "zeros").write_bytes(bytes(64 * MIB))
    assert seconds(8) / seconds(64) > 7


@pytest.mark.parametrize("clock", ["wall", "simulated"])
def test_a_kernel_with_a_host_version_runs_where_it_is_placed(place, clock):
    with omniflash.open(place, clock=clock) as drive:
        # The copy kernel's value is its message's checksum.
        messages = [TEXT[start : start + 65536] for start in range(0, 4 * 65536, 65536)]
        crcs = {message: drive.crc(message, place="host") for message in messages}
        runs = {
            side: drive.run_kernel(
                COPY_KERNEL,
                "text",
                size=4 * 65536,
                host=lambda data: (data, crcs[data]),
                place=side,
            )
            for side in ("host", "device", "auto")
        }
    for run in runs.values():
        assert run.data == b"".join(messages) and run.values == tuple(crcs.values())
    assert (runs["host"].report.device_bytes, runs["device"].report.host_bytes) == (0, 0)


@pytest.mark.parametrize(
    ("host", "error", "message"),
    [
        (None, omniflash.InputError, "has no host version"),
        (lambda data: data, omniflash.InputError, "its output and its status value"),
        (lambda data: (data + b"!", 0), omniflash.InputError, "did not fit"),
        (zlib.decompress, zlib.error, "header"),
    ],
)
def test_a_host_version_that_cannot_serve_is_named(tmp_path, host, error, message):
    with omniflash.open(tmp_path) as drive, pytest.raises(error, match=message):
        drive.run_kernel(COPY_KERNEL, TEXT[:200_000], host=host, place="host")


def knows_the_device(path, **settings):
    with omniflash.open(path, clock="simulated", **settings) as drive:
        return drive.crc("text", explain=True).report.explanations[0].device.measured


def test_what_auto_learns_stays_with_the_drive_and_its_host(place):
    try:
        os.setxattr(place, "user.omniflash.placement.simulated", b"[damaged")
    except OSError:
        pytest.skip("this file system keeps no attributes")

    def learn():
        with omniflash.open(place, clock="simulated") as drive:
            for side in ("host", "device", "auto"):
                drive.crc("text", place=side)

    assert not knows_the_device(place)
    learn()
    assert not knows_the_device(place, cold=True)
    assert knows_the_device(place)
    assert not knows_the_device(place, host_cores=2)


def test_ordinary_files_take_the_card_of_any_profile(cli, tmp_path):
    (path := tmp_path / "text").write_bytes(TEXT[: 2 * MIB] * 8)

    def gb_per_s(side, **settings):
        report = omniflash.crc(path, place=side, clock="simulated", **settings).report
        return path.stat().st_size / report.seconds / 1e9

    assert 2 < gb_per_s("host") == gb_per_s("host", profile="smartssd") < 2.36
    assert 2.36 < gb_per_s("host", profile="fast") < 3.3 < gb_per_s("device", profile="fast")
    slow = cli.json("crc", path, "--place", "host", "--set", "link_gb_per_s=0.5")
    assert path.stat().st_size / slow["seconds"] == pytest.approx(0.5e9, rel=0.05)
    omniflash.format_image(image := tmp_path / "drive.img", "small")
    with pytest.raises(omniflash.InputError, match="has its own profile"):
        omniflash.open(image, profile="fast")


def test_in_wall_time_a_first_request_is_not_spent_on_the_simulated_card(place):
    with omniflash.open(place, cold=True) as drive:
        assert WORK["half knn"](drive).report.device_bytes == 0

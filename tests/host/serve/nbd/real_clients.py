"""fio, nbdcopy and ext4 on a served drive. `make test-nbd` runs these."""

import itertools
import os
import random
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from omniflash import Error
from omniflash.bench.nbd import fio
from omniflash.drive.images import describe_image, format_image
from omniflash.serving.arrays import ServedArray
from omniflash.serving.nbd import serving, uri
from scripts.nbd_mounts import attached, mounted
from tests.host.serve.nbd.conftest import TINY

KILLS = 4


@pytest.mark.parametrize(
    ("profile_changes", "sizes"),
    [([], {"bsrange": "4k-64k"}), (["blocks_per_plane=32", "pages_per_block=16"], {"bs": "3584"})],
    ids=["pages", "parts_of_pages"],
)
def test_fio_verifies_the_drive_written_over_three_times(tmp_path, profile_changes, sizes):
    format_image("drive.img", "small", profile_changes, raw=True)
    capacity = describe_image("drive.img")["capacity_bytes"]
    job = {"rw": "randwrite", "iodepth": 32, "verify_fatal": 1, "size": capacity, **sizes}

    def lap(number, **more):
        # Each lap has its own pattern, so a page left from an earlier one fails.
        pattern = {"verify": "pattern", "verify_pattern": f'"lap{number}"%o', "randseed": number}
        return fio(tmp_path / "s", job=job | pattern | more)["job"]

    with serving("drive.img", "s") as server:
        for number in (1, 2, 3):
            done = lap(number)
            assert done["read"]["io_bytes"] == done["write"]["io_bytes"] > capacity - 65536
        server.kill()
    with serving("drive.img", "s"):
        assert lap(3, verify_only=1)["read"]["io_bytes"] == done["read"]["io_bytes"]
        with pytest.raises(Error, match="bad pattern"):
            lap(2, verify_only=1)


@pytest.mark.parametrize(
    "options", [[], ["--realtime", "--gc-windows=dynamic"]], ids=["fast", "real"]
)
def test_fio_verifies_an_array_while_a_member_is_lost_and_rebuilt(cli, tmp_path, options):
    drives = ["a", "b", "c", "d"]
    for name in (*drives, "spare"):
        format_image(name, "small", TINY, raw=True)
    job = {"rw": "randwrite", "bsrange": "4k-128k", "iodepth": 16, "verify_fatal": 1}
    job |= {"verify": "pattern", "verify_backlog": 32}
    laps = []

    def lap(number, **more):
        pattern = {"verify_pattern": f'"lap{number}"%o', "randseed": number, "size": size}
        return fio(tmp_path / "s", job=job | pattern | more)["job"]

    def wait_for(condition):
        while not condition():
            assert not writer.done(), writer.exception()
            time.sleep(0.05)

    def write_until_rebuilt():
        while not rebuilt.is_set():
            laps.append(lap(len(laps) + 1))

    with serving(drives, "s", "--rebuild-rate=4M", *options) as server:
        array, rebuilt = ServedArray("s"), threading.Event()
        size = array.status()["capacity_bytes"]
        with ThreadPoolExecutor() as pool:
            writer = pool.submit(write_until_rebuilt)
            try:
                wait_for(lambda: laps)
                array.fail("b")
                wait_for(lambda: array.status()["degraded_reads"] > 200)
                assert array.replace("spare")["state"] == "rebuilding"
                wait_for(lambda: array.status()["state"] == "healthy")
            finally:
                rebuilt.set()
            writer.result()
        assert all(done["read"]["io_bytes"] >= done["write"]["io_bytes"] > 0 for done in laps)
        server.kill()
    assert cli.json("array", "check", "a", "spare", "c", "d")["wrong_rows"] == 0
    with serving(["spare", "c", "d"], "s"):  # every stripe now needs the rebuilt member
        assert lap(len(laps), verify_only=1, verify_backlog=0)["read"]["io_bytes"] > size * 0.9
        with pytest.raises(Error, match="bad pattern"):
            lap(len(laps) - 1, verify_only=1, verify_backlog=0)


def test_nbdcopy_carries_a_sparse_file_in_and_out(image):
    rng = random.Random(1)
    size = describe_image(image)["capacity_bytes"]
    with open("in", "wb") as file:
        file.truncate(size)
        for _ in range(20):
            file.seek(rng.randrange(size - 300_000))
            file.write(rng.randbytes(rng.randrange(300_000)))
    Path("junk").write_bytes(rng.randbytes(size))
    with serving(image, "s"):
        for source, target in (("junk", uri("s")), ("in", uri("s")), (uri("s"), "out")):
            subprocess.run(["nbdcopy", source, target], check=True)
    assert Path("out").read_bytes() == Path("in").read_bytes()


def contents(name):
    rng = random.Random(name)
    return rng.randbytes(rng.randrange(1, 600_000))


def write_files(root, prefix, synced, on_synced):
    """Create, sync, rename and delete files until the drive dies. `synced` is what must survive."""
    folder = os.open(root, os.O_RDONLY)
    try:
        for index in itertools.count():
            name = f"{prefix}-{index}"
            (root / f"unsynced-{index % 8}").write_bytes(contents(name))
            with open(root / "draft", "wb") as file:
                file.write(contents(name))
                file.flush()
                os.fsync(file.fileno())
            os.rename(root / "draft", root / name)
            os.fsync(folder)
            synced.append(name)
            on_synced(index)
            if len(synced) > 120:
                (root / synced.pop(random.Random(name).randrange(len(synced)))).unlink()
    finally:
        os.close(folder)


def test_ext4_survives_kills_of_the_server(tmp_path):
    if os.geteuid() != 0:
        pytest.fail("mounting ext4 needs root: sudo make test-nbd")
    format_image("drive.img", "small", raw=True)
    socket, synced, rng = tmp_path / "s", [], random.Random(3)
    for life in range(KILLS + 1):
        with serving("drive.img", socket) as server, attached(socket, tmp_path / "fuse") as disk:
            if life == 0:
                subprocess.run(["mkfs.ext4", "-q", "-b", "4096", disk], check=True)
            else:
                assert b"needs_recovery" in subprocess.check_output(["dumpe2fs", "-h", disk])
                subprocess.run(["e2fsck", "-p", "-E", "journal_only", disk], check=True)
                subprocess.run(["e2fsck", "-fn", disk], check=True)
            with mounted(disk, tmp_path / "ext4") as root:
                for name in synced:
                    assert (root / name).read_bytes() == contents(name), name
                if life == KILLS:
                    break
                kill = threading.Timer(rng.uniform(0, 0.2), server.kill)
                with pytest.raises(OSError):
                    write_files(root, life, synced, lambda n, kill=kill: n == 100 and kill.start())
                assert server.wait(60) == -9
    assert len(synced) >= 120


def test_the_benchmarks_report_every_cell(cli):
    iops = cli.json("bench", "nbd", "--profile=small", "--span=4M", "--requests=200", "--repeats=1")
    assert len(iops["cells"]) == 4
    for cell in iops["cells"]:
        assert cell["ratio"] == cell["iops"]["omniflash"] / cell["iops"]["file"]
    tails = cli.json(
        "bench",
        "nbd-tail",
        "--set=blocks_per_plane=32",
        "--set=pages_per_block=16",
        "--policy=base,omni",
        "--seconds=1",
    )
    assert all(run["reads"] and run["writes"] for run in tails["runs"].values())
    assert list(tails["runs"]) == ["base", "omni"]

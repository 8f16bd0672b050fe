"""`serve --scratch` and `mount --scratch`, on the double of XRT and on the model."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

import omniflash
from omniflash.serving import nbd

FIELDS = ("planes_per_channel=1", "blocks_per_plane=32", "pages_per_block=8", "buffer_bytes=256KiB")
# A drive of about 4 MiB.
SCRATCH = ("--scratch", "--profile", "small", *(f"--set={field}" for field in FIELDS))


@pytest.fixture(params=["xrt", "model"])
def backend(request):
    return request.getfixturevalue("card")("alveo") if request.param == "xrt" else ()


@contextmanager
def running(*arguments):
    """Yields what the command announces, and checks that it stops cleanly."""
    with nbd.child([sys.executable, "-m", "omniflash", *map(str, arguments), "--json"]) as server:
        announced = b""
        while not announced.endswith(b"}\n"):
            line = server.stdout.readline()
            assert line, "the server ended"
            announced += line
        yield json.loads(announced)
    assert server.returncode == 0


def fio_verifies(folder, *where):
    job = ["--name=job", "--rw=randwrite", "--bsrange=4k-64k", "--size=1m", "--loops=2"]
    checks = ["--verify=crc32c", "--verify_fatal=1", "--end_fsync=1", "--output-format=json"]
    printed = subprocess.check_output(["fio", *job, *checks, *where], cwd=folder, text=True)
    [result] = json.loads(printed[printed.index("{") :])["jobs"]
    assert result["error"] == 0
    assert result["read"]["io_bytes"] == result["write"]["io_bytes"] >= 2 << 20


def test_fio_verifies_data_over_nbd(backend, tmp_path):
    with running("serve", *SCRATCH, *backend, "--nbd", tmp_path / "s") as server:
        fio_verifies(tmp_path, "--ioengine=nbd", f"--uri={server['uri']}", "--iodepth=8")


def test_fio_verifies_data_on_a_card_of_the_log_layout(card, tmp_path):
    fields = ("blocks_per_plane=24", "pages_per_block=3", "export_share=0.3", "buffer_bytes=2MiB")
    drive = ("--scratch", "--profile", "tlc-small", *(f"--set={field}" for field in fields))
    with running("serve", *drive, *card("alveo-log"), "--nbd", tmp_path / "s") as server:
        fio_verifies(tmp_path, "--ioengine=nbd", f"--uri={server['uri']}", "--iodepth=8")


@pytest.mark.skipif(not os.access("/dev/fuse", os.R_OK | os.W_OK), reason="FUSE is unavailable")
def test_fio_verifies_data_through_the_mount(backend, tmp_path):
    directory = tmp_path / "mounted"
    directory.mkdir()
    # The caches are too small to keep the data from the flash.
    caches = ("--host-cache", "64KiB", "--device-cache", "64KiB")
    with running("mount", *SCRATCH, *backend, *caches, directory):
        fio_verifies(tmp_path, f"--filename={directory}/file", "--fallocate=none")
    assert not os.path.ismount(directory) and list(directory.iterdir()) == []


def test_in_python_a_scratch_drive_keeps_its_names_from_the_ordinary_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "name").write_bytes(b"ordinary")
    with omniflash.open(scratch=True, profile="small", overrides=FIELDS) as drive:
        assert drive.listdir() == []
        drive.compress(tmp_path.joinpath("name").read_bytes(), "name")
        assert drive.listdir() == ["name"]
    assert (tmp_path / "name").read_bytes() == b"ordinary"
    with pytest.raises(omniflash.InputError, match="either that or a path"):
        omniflash.open(tmp_path, scratch=True)


def test_over_nvme_each_scratch_drive_is_empty_and_has_a_name_of_its_own(backend):
    names = set()
    for _ in range(2):
        with running("serve", *SCRATCH, *backend, "--nvme-tcp", "0") as server:
            names.add(server["nqn"])
            with omniflash.open_raw(server["addresses"][0]) as drive:
                assert drive.read(4096, 4096) == bytes(4096)
                drive.write(4096, b"x" * 4096)
                assert drive.read(4096, 4096) == b"x" * 4096
    assert len(names) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "name an image, or give --scratch"),
        ("--scratch drive.img", "either that or an image"),
        ("drive.img --profile small", "--profile and --set need --scratch"),
        ("--scratch --profile smartssd", "has no flash"),
        ("--scratch --set channel=2", "channel"),
    ],
)
def test_a_mistake_is_named(cli, tmp_path, arguments, message):
    assert message in cli("serve", *arguments.split(), "--nbd", tmp_path / "s", status=2).stderr
    assert list(tmp_path.iterdir()) == []

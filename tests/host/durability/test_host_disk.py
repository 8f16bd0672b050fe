"""What an image asks of the host's disk: nothing to be read, and only the space that it uses."""

import os
import random
import subprocess
import sys
import textwrap

import pytest

import omniflash
from omniflash.drive.health import check_image

MIB = 1 << 20
DATA = random.Random(1).randbytes(8 * MIB)


@pytest.fixture
def image(tmp_path, request):
    path = tmp_path / "drive.img"
    omniflash.format_image(path, getattr(request, "param", "small"))
    with omniflash.open(path) as drive:
        drive.put("kept", DATA)
    return path


def disk_bytes(path):
    return path.stat().st_blocks * 512


def on_small_disk(tmp_path, program):
    """Runs in a mount namespace of its own, in an empty file system of 30 MiB."""
    if subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode != 0:
        pytest.skip("this machine has no user namespaces")
    script = 'mount -t tmpfs -o size=30m tmpfs "$0" && cd "$0" && exec "$@"'
    program = "import os, subprocess, omniflash, pytest\n" + textwrap.dedent(program)
    command = ["unshare", "-rm", "sh", "-c", script, tmp_path, sys.executable, "-c", program]
    subprocess.run(command, check=True, timeout=200)


def test_reading_writes_nothing(cli, image):
    os.utime(image, ns=(1, 1))
    with omniflash.open(image, host_cache=0, device_cache=0) as drive:
        assert drive.read("kept") == DATA
    for command in ("ls", "info", "check"):
        cli(command, image)
    assert image.stat().st_mtime_ns == 1


def test_readers_share_an_image_and_keep_a_writer_out(image):
    with omniflash.open(image, read_only=True) as one, omniflash.open(image, read_only=True) as two:
        with pytest.raises((omniflash.Error, OSError), match=r"(?i)read-only"):
            one.put("new", b"x")
        assert one.read("kept") == two.read("kept") == DATA
        with pytest.raises(omniflash.Error, match=f"in use by process {os.getpid()}"):
            omniflash.open(image)
        assert check_image(image)["clean"]
    with pytest.raises(omniflash.InputError, match="only an image"):
        omniflash.open(image.parent, read_only=True)


def test_an_image_reads_on_a_full_disk_and_on_a_read_only_one(tmp_path):
    on_small_disk(
        tmp_path,
        """
        from omniflash.drive.health import check_image
        omniflash.format_image("a.img", "small")
        data = os.urandom(8 << 20)
        with pytest.raises(omniflash.Error, match="cannot grow"), omniflash.open("a.img") as drive:
            drive.put("small", data)
            drive.put("big", data * 8)
        assert subprocess.run("cat /dev/zero > filler", shell=True).returncode != 0
        full = pytest.raises((omniflash.Error, OSError), match="cannot grow")
        with full, omniflash.open("a.img") as drive:
            drive.put("more", b"x")
        for change in ("rw", "ro"):
            subprocess.run(["mount", "-o", f"remount,bind,{change}", os.getcwd()], check=True)
            with omniflash.open("a.img") as drive:
                assert drive.read("small") == data
            assert check_image("a.img")["clean"]
        """,
    )


@pytest.mark.parametrize("profile", ["small", "fast"])
def test_a_put_that_does_not_fit_on_the_hosts_disk_gives_its_space_back(tmp_path, profile):
    on_small_disk(
        tmp_path,
        f"""
        omniflash.format_image("a.img", "{profile}")
        data = os.urandom(6 << 20)
        with omniflash.open("a.img") as drive:
            drive.put("small", data)
        for _ in range(3):
            with omniflash.open("a.img") as drive, pytest.raises(omniflash.Error, match="nearly"):
                drive.put("big", data * 8)
        with omniflash.open("a.img") as drive:
            drive.put("second", data)
            drive.remove("small")
            assert drive.read("second") == data
        """,
    )


def test_a_raw_drive_that_has_run_out_of_the_hosts_disk_goes_on_after_a_trim(tmp_path):
    on_small_disk(
        tmp_path,
        """
        omniflash.format_image("a.img", "small", raw=True)
        data = os.urandom(1 << 20)
        with omniflash.open_raw("a.img", realtime=False) as raw:
            with pytest.raises(omniflash.Error, match="nearly full"):
                for number in range(100):
                    raw.write(number << 20, data)
            assert number > 10
            raw.trim(1 << 20, 99 << 20)
            raw.flush()
            raw.write(number << 20, data)
            assert raw.read(0, 1 << 20) == raw.read(number << 20, 1 << 20) == data
        """,
    )


def test_a_raw_drive_whose_close_failed_lets_go_of_its_image(tmp_path):
    on_small_disk(
        tmp_path,
        """
        omniflash.format_image("a.img", "small", raw=True)
        raw = omniflash.open_raw("a.img", realtime=False)
        with pytest.raises(omniflash.Error) as kept, raw:
            raw.write(0, os.urandom(1 << 20))
            subprocess.run("cat /dev/zero > filler", shell=True)
            raw.write(1 << 20, os.urandom(1 << 20))
        omniflash.open_raw("a.img").close()
        """,
    )


@pytest.mark.parametrize("image", ["small", "tlc-small"], indirect=True)
def test_removing_a_file_gives_its_space_back(image):
    before = disk_bytes(image)
    with omniflash.open(image) as drive:
        drive.put("passing", DATA * 5)
    assert disk_bytes(image) > before + 40 * MIB
    with omniflash.open(image) as drive:
        drive.remove("passing")
    assert disk_bytes(image) < before + 4 * MIB
    with omniflash.open(image) as drive:
        assert drive.read("kept") == DATA
    assert check_image(image)["clean"]


@pytest.mark.parametrize("profile", ["small", "tlc-small"])
def test_a_trim_gives_space_back_at_the_next_flush(tmp_path, profile):
    image = tmp_path / "raw.img"
    omniflash.format_image(image, profile, raw=True)
    with omniflash.open_raw(image, realtime=False) as raw:
        for _ in range(2):
            raw.write(0, DATA * 4)
            raw.flush()
            full = disk_bytes(image)
            raw.trim(len(DATA), 3 * len(DATA))
            raw.flush()
            assert disk_bytes(image) < full - 22 * MIB
            assert raw.read(0, 4 * len(DATA)) == DATA + bytes(3 * len(DATA))
    assert check_image(image)["clean"]


def test_a_deleted_namespace_gives_its_space_back(tmp_path):
    image = tmp_path / "raw.img"
    omniflash.format_image(image, "tlc-small", raw=True)
    for name, content in (("kept", DATA), ("passing", DATA * 3)):
        omniflash.create_namespace(image, name, 32 * MIB)
        before = disk_bytes(image)
        with omniflash.open_raw(image, namespace=name, realtime=False) as raw:
            raw.write(0, content)
    assert disk_bytes(image) > before + 24 * MIB
    omniflash.delete_namespace(image, "passing")
    assert disk_bytes(image) < before + 2 * MIB
    with omniflash.open_raw(image, namespace="kept", realtime=False) as raw:
        assert raw.read(0, len(DATA)) == DATA
    assert check_image(image)["clean"]

import errno
import lzma
import mmap
import os
import random
import signal
import stat
from pathlib import Path

import pytest

from tests.fixtures import make_store

DATA = random.Random(1).randbytes(700_001)


def test_files_links_and_attributes_survive_a_remount(cli, image, mounted):
    with mounted(image, "--host-cache", "256KiB", "--device-cache", "64KiB") as root:
        (root / "a/b").mkdir(parents=True)
        (root / "a/b/old").write_bytes(b"gone" * 300_000)
        (root / "a/b/old").write_bytes(DATA)
        with open(root / "a/b/old", "r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
            mapped[5000:5003] = b"new"
        (root / "a/b/old").rename(root / "a/file")
        (root / "a/file").chmod(0o751)
        os.utime(root / "a/file", ns=(0, 1_234_567_890_123_456_789))
        (root / "link").symlink_to("a/file")
        with open(root / "unlinked", "w+b", buffering=0) as file:
            (root / "unlinked").unlink()
            file.write(b"still here")
            assert os.pread(file.fileno(), 99, 0) == b"still here"
        with pytest.raises(OSError, match="not empty"):
            (root / "a").rmdir()
        assert "in use by process" in cli("check", image, status=1).stderr
    with mounted(image, stop=signal.SIGINT) as root:
        assert sorted(os.listdir(root)) == ["a", "link"]
        assert (root / "link").read_bytes() == DATA[:5000] + b"new" + DATA[5003:]
        status = (root / "a/file").stat()
        assert stat.S_IMODE(status.st_mode) == 0o751
        assert status.st_mtime_ns == 1_234_567_890_123_456_789


def test_a_synced_file_survives_killing_the_server(cli, image, mounted, tmp_path):
    with mounted(image, stop=signal.SIGKILL) as root, open(root / "kept", "wb") as file:
        file.write(DATA)
        file.flush()
        os.fsync(file.fileno())
    cli("get", image, "kept", tmp_path / "out")
    assert (tmp_path / "out").read_bytes() == DATA


def test_a_full_drive_gives_enospc_and_keeps_what_it_took(cli, mounted, tmp_path):
    image = tmp_path / "tiny.img"
    cli("format", image, "--profile", "small", "--set", "export_share=0.02")
    taken = bytearray()
    with mounted(image) as root, open(root / "fill", "wb", buffering=0) as file:
        with pytest.raises(OSError) as caught:
            while True:
                taken += DATA[: file.write(DATA)]
        assert caught.value.errno == errno.ENOSPC
    with mounted(image, stop=signal.SIGTERM) as root:
        assert (root / "fill").read_bytes() == taken
        (root / "fill").unlink()
        (root / "again").write_bytes(taken)


def test_a_missing_directory_is_bad_input(cli, image, tmp_path):
    assert "No such file" in cli("mount", image, tmp_path / "nowhere", status=2).stderr


def kept_store(version, folder):
    image = folder / "old.img"
    kept = Path(make_store.__file__).with_name(f"store-v{version}.img.xz")
    image.write_bytes(lzma.decompress(kept.read_bytes()))
    return image


def assert_holds_what_every_version_does(root, links):
    text = (root / "a/text").stat()
    assert (text.st_uid, text.st_gid, stat.S_IMODE(text.st_mode)) == (12, 34, 0o4750)
    assert (text.st_mtime_ns, text.st_nlink) == (make_store.MODIFIED_NS, links)
    assert sorted(os.listdir(os.fsencode(root))) == [b"a", b"link", b"odd \xff name", b"sparse"]
    assert os.readlink(root / "link") == "a/text"
    assert (root / os.fsdecode(b"odd \xff name")).read_bytes() == make_store.TEXT
    assert (root / "sparse").read_bytes() == make_store.SPARSE
    assert (root / "sparse").stat().st_blocks == 8


def test_a_store_of_version_2_opens_whole(cli, mounted, tmp_path):
    image = kept_store(2, tmp_path)
    assert cli.json("info", image)["format_version"] == 2
    with mounted(image) as root:
        assert (root / "a/text").stat().st_atime_ns == make_store.ACCESSED_NS
        assert_holds_what_every_version_does(root, links=2)
        assert (root / "a/again").samefile(root / "a/text")
        assert os.getxattr(root / "a/text", "user.kept") == b"\0value"
        assert (root / "a/pipe").is_fifo()
        assert (root / "a/device").stat().st_rdev == make_store.DEVICE
        assert (root / "a/punched").read_bytes() == make_store.PUNCHED


def test_a_store_of_version_1_opens_whole_and_moves_on_with_its_first_change(
    cli, mounted, tmp_path
):
    image = kept_store(1, tmp_path)
    for version, changes in ((1, False), (1, True), (2, False)):
        assert cli.json("info", image)["format_version"] == version
        with mounted(image) as root:
            assert_holds_what_every_version_does(root, links=version)
            if changes and os.geteuid() != 0:
                pytest.skip("only root may change these files")
            if changes:
                os.link(root / "a/text", root / "a/empty/again")

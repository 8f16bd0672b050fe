"""POSIX on links, special files, times and holes. Each test also runs on the host's own disk."""

import ctypes
import errno
import os
import shutil
import socket
import stat
import subprocess
import time
from contextlib import contextmanager

import pytest

from omniflash.drive.images import format_image
from tests.host.serve.mount.conftest import mounting

KEEP_SIZE, PUNCH_HOLE, ZERO_RANGE = 1, 2, 16
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("posix")
    format_image(folder / "drive.img", "small")
    others = ["--allow-other"] if os.geteuid() == 0 else []
    with mounting(folder / "mounted")(folder / "drive.img", *others) as root:
        yield root


@pytest.fixture(params=["drive", "host"], autouse=True)
def here(request, tmp_path, monkeypatch):
    folder = request.getfixturevalue("drive") if request.param == "drive" else tmp_path
    (folder / tmp_path.name).mkdir()
    os.chmod(folder / tmp_path.name, 0o777)
    monkeypatch.chdir(folder / tmp_path.name)


@contextmanager
def fails(code):
    with pytest.raises(OSError) as caught:
        yield
    assert errno.errorcode[caught.value.errno] == errno.errorcode[code]


@contextmanager
def as_user(number):
    os.setegid(number)
    os.seteuid(number)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(0)


def write(name, data=b""):
    with open(name, "wb") as file:
        file.write(data)


def read(name):
    with open(name, "rb") as file:
        return file.read()


def bind(name):
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(name)


MAKERS = {
    stat.S_IFREG: write,
    stat.S_IFIFO: os.mkfifo,
    stat.S_IFSOCK: bind,
    stat.S_IFLNK: lambda name: os.symlink("nowhere", name),
}
if os.geteuid() == 0:
    for kind in (stat.S_IFCHR, stat.S_IFBLK):
        MAKERS[kind] = lambda name, kind=kind: os.mknod(name, kind | 0o600, os.makedev(300, 70_000))


def moved_by(change, *names):
    """Which of each file's access, modification and change times `change` moves."""
    before = [os.lstat(name) for name in names]
    time.sleep(0.02)
    change()
    return [
        "".join(
            letter
            for letter in "amc"
            if getattr(os.lstat(name), f"st_{letter}time_ns") != getattr(old, f"st_{letter}time_ns")
        )
        for name, old in zip(names, before, strict=True)
    ]


@pytest.mark.parametrize("kind", MAKERS)
def test_every_kind_of_file_is_made_linked_renamed_and_removed(kind):
    assert moved_by(lambda: MAKERS[kind]("a"), ".") == ["mc"]
    made = os.lstat("a")
    assert (stat.S_IFMT(made.st_mode), made.st_nlink) == (kind, 1)
    assert made.st_rdev == (os.makedev(300, 70_000) if kind in (stat.S_IFCHR, stat.S_IFBLK) else 0)
    assert moved_by(lambda: os.link("a", "b", follow_symlinks=False), "a", ".") == ["c", "mc"]
    assert (os.lstat("b").st_ino, os.lstat("b").st_nlink) == (made.st_ino, 2)
    with fails(errno.EEXIST):
        os.link("a", "b", follow_symlinks=False)
    os.rename("a", "b")  # between two names of one file, which does nothing
    assert sorted(os.listdir()) == ["a", "b"]
    assert moved_by(lambda: os.rename("b", "c"), "a") == ["c"]
    MAKERS[kind]("d")
    assert moved_by(lambda: os.rename("d", "c"), "a") == ["c"]
    assert os.lstat("a").st_nlink == 1


def test_hard_links_share_data_and_attributes():
    write("a", b"one")
    os.link("a", "b")
    assert read("a") == b"one"
    write("b", b"two!")
    os.chmod("b", 0o640)
    assert (read("a"), stat.S_IMODE(os.stat("a").st_mode)) == (b"two!", 0o640)
    assert moved_by(lambda: os.unlink("a"), "b") == ["c"]
    assert read("b") == b"two!"


def test_a_directory_counts_its_subdirectories_and_takes_no_link():
    os.makedirs("a/b")
    os.mkdir("c")
    with fails(errno.EPERM):
        os.link("a", "d")
    os.rename("a/b", "c/b")
    if os.stat(".").st_nlink == 1:
        pytest.skip("this file system does not count")
    assert [os.stat(name).st_nlink for name in (".", "a", "c")] == [4, 2, 3]


def test_each_change_moves_its_own_times():
    write("a", b"data")
    assert moved_by(lambda: os.chmod("a", 0o600), "a") == ["c"]
    assert moved_by(lambda: os.chown("a", os.geteuid(), -1), "a") == ["c"]
    assert moved_by(lambda: os.truncate("a", 2), "a") == ["mc"]
    assert moved_by(lambda: write("a", b"more"), "a") == ["mc"]
    assert moved_by(lambda: os.stat("a"), "a") == [""]
    assert moved_by(lambda: os.utime("a"), "a") == ["amc"]
    os.utime("a", ns=(1_000_000_001, 2**32 * 10**9 + 2))
    assert (os.stat("a").st_atime_ns, os.stat("a").st_mtime_ns % 10**9) == (1_000_000_001, 2)
    if not os.statvfs(".").f_flag & os.ST_NOATIME:
        assert moved_by(lambda: read("a"), "a") == ["a"]
        assert moved_by(os.listdir, ".") == ["a"]


def test_what_is_open_outlives_its_name_and_its_folder():
    os.mkdir("folder")
    os.mkfifo("folder/pipe")
    pipe, folder = os.open("folder/pipe", os.O_RDWR), os.open("folder", os.O_RDONLY)
    with open("folder/file", "w+b", buffering=0) as file:
        file.write(b"before ")
        subprocess.run(["rm", "-rf", "folder"], check=True)
        assert os.listdir() == []
        file.write(b"and after")
        os.fchmod(file.fileno(), 0o600)
        os.ftruncate(file.fileno(), 10)
        assert read(f"/proc/self/fd/{file.fileno()}") == b"before and"
        assert [os.fstat(each).st_nlink for each in (file.fileno(), pipe, folder)] == [0, 0, 0]
    assert (os.write(pipe, b"x"), os.read(pipe, 9)) == (1, b"x")
    os.close(pipe)
    os.close(folder)


def test_a_long_directory_lists_each_name_once_while_it_is_emptied():
    names = {f"{number:0200}" for number in range(400)}
    for name in names:
        write(name)
    for entry in os.scandir():
        names.remove(entry.name)
        os.unlink(entry.name)
    assert not names


def test_extended_attributes_are_set_listed_and_removed():
    write("a")
    assert moved_by(lambda: os.setxattr("a", "user.one", b"\0\xff"), "a") == ["c"]
    os.setxattr("a", "user.empty", b"", os.XATTR_CREATE)
    with fails(errno.EEXIST):
        os.setxattr("a", "user.one", b"", os.XATTR_CREATE)
    with fails(errno.ENODATA):
        os.setxattr("a", "user.none", b"", os.XATTR_REPLACE)
    assert (os.getxattr("a", "user.one"), os.getxattr("a", "user.empty")) == (b"\0\xff", b"")
    os.setxattr("a", "user.one", bytes(3000), os.XATTR_REPLACE)
    assert os.getxattr("a", "user.one") == bytes(3000)  # after an ERANGE for Python's first buffer
    os.removexattr("a", "user.one")
    with fails(errno.ENODATA):
        os.removexattr("a", "user.one")
    assert [name for name in os.listxattr("a") if name.startswith("user.")] == ["user.empty"]


def test_fallocate_takes_room_and_a_punched_hole_gives_it_back():
    def fallocate(mode, offset, size):
        sizes = (ctypes.c_int64(offset), ctypes.c_int64(size))
        if ctypes.CDLL(None, use_errno=True).fallocate(file.fileno(), mode, *sizes) != 0:
            pytest.xfail(os.strerror(ctypes.get_errno())) if on_host else pytest.fail("refused")
        status = os.fstat(file.fileno())
        return status.st_size, status.st_blocks * 512

    on_host = "mounted" not in os.getcwd()
    with open("a", "wb", buffering=0) as file:
        assert fallocate(0, 0, 40_960) == (40_960, 40_960)
        file.write(b"x" * 40_960)
        assert fallocate(KEEP_SIZE, 40_960, 8192) == (40_960, 49_152)
        assert fallocate(PUNCH_HOLE | KEEP_SIZE, 100, 20_000) == (40_960, 36_864)
        assert fallocate(ZERO_RANGE, 30_000, 12_000) == (42_000, 36_864)
    assert read("a") == b"x" * 100 + bytes(20_000) + b"x" * 9900 + bytes(12_000)


@needs_root
def test_a_setgid_directory_hands_down_its_group_and_its_bit():
    os.mkdir("shared")
    os.chown("shared", 0, 4321)
    os.chmod("shared", 0o2777)
    with as_user(1234):
        for name, make in (("file", write), ("pipe", os.mkfifo), ("folder", os.mkdir)):
            make(f"shared/{name}")
            status = os.stat(f"shared/{name}")
            assert (status.st_uid, status.st_gid) == (1234, 4321)
            assert bool(status.st_mode & stat.S_ISGID) == (name == "folder")


@needs_root
def test_another_users_write_or_truncation_clears_the_setuid_bit():
    for flags in (os.O_WRONLY, os.O_WRONLY | os.O_TRUNC):
        write("a", b"program")
        os.chmod("a", 0o4777)
        with as_user(1234), open(os.open("a", flags), "wb") as file:
            file.write(b"" if flags & os.O_TRUNC else b"x")
        time.sleep(0 if flags & os.O_TRUNC else 1.1)  # the kernel keeps attributes for a second
        assert stat.S_IMODE(os.stat("a").st_mode) == 0o777


def describe(top):
    found, numbers = {}, {}
    for folder, folders, files in sorted(os.walk(top)):
        for path in sorted(os.path.join(folder, name) for name in folders + files):
            status = os.lstat(path)
            found[os.path.relpath(path, top)] = (
                *(status.st_mode, status.st_uid, status.st_rdev, status.st_mtime_ns),
                numbers.setdefault(status.st_ino, len(numbers)),
                read(path) if stat.S_ISREG(status.st_mode) else None,
                {key: os.getxattr(path, key) for key in os.listxattr(path, follow_symlinks=False)},
            )
    return found


@pytest.mark.parametrize(
    "copy",
    [
        'rsync -aHX "$0/" "$1"',
        'mkdir "$1" && tar -C "$0" --xattrs -H posix -c . | tar -C "$1" --xattrs -xp',
    ],
    ids=["rsync", "tar"],
)
def test_a_tree_makes_the_round_trip(tmp_path, copy):
    if not shutil.which("rsync"):
        pytest.skip("needs rsync: see scripts/deps/files.apt")
    source = tmp_path / "source"
    (source / "a/b").mkdir(parents=True)
    for kind, make in MAKERS.items():
        if kind != stat.S_IFSOCK:
            make(source / f"a/{kind}")
    write(source / "a/b/data", bytes(range(256)) * 500)
    os.link(source / "a/b/data", source / "same")
    os.setxattr(source / "same", "user.origin", b"here")
    os.setxattr(source / "a", "user.note", b"")
    os.chmod(source / "a/b", 0o2750)
    for path in source.rglob("*"):
        os.utime(path, ns=(5, 1_234_567_890_123_456_789), follow_symlinks=False)
    for pair in ((source, "copy"), ("copy", tmp_path / "back")):
        subprocess.run(["bash", "-o", "pipefail", "-c", copy, *pair], check=True)
    assert describe(tmp_path / "back") == describe("copy") == describe(source)

import errno
import io
import os
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import omniflash
from omniflash.drive.images import format_image


@pytest.fixture(params=["image", "directory"])
def drive(request, tmp_path):
    if request.param == "image":
        format_image(tmp_path / "drive", "small")
    else:
        (tmp_path / "drive").mkdir()
    with omniflash.open(tmp_path / "drive", host_cache="128KiB", device_cache="64KiB") as opened:
        yield opened


@pytest.mark.parametrize("mode", ["w+b", "a+b"])
def test_a_file_object_acts_like_pythons_own(drive, tmp_path, mode):
    dice = random.Random(1)
    with drive.open("f", mode) as ours, open(tmp_path / "f", mode, buffering=0) as theirs:
        for _ in range(300):
            number = dice.randrange(30_000)
            method, *arguments = dice.choice(
                [
                    ("write", dice.randbytes(number + 1)),
                    ("read", number),
                    ("read",),
                    ("seek", 10 * number),
                    ("seek", 0, os.SEEK_END),
                    ("truncate", 10 * number),
                    ("tell",),
                ]
            )
            assert getattr(ours, method)(*arguments) == getattr(theirs, method)(*arguments)
    assert drive.read("f") == (tmp_path / "f").read_bytes()


@pytest.mark.parametrize(
    "array",
    [
        np.arange(3_000_000, dtype=np.float32).reshape(-1, 100)[::2, ::-1],
        np.asfortranarray(np.arange(12, dtype=">i2").reshape(3, 4)),
        np.array(["2024-01-01"], dtype="datetime64[s]"),
        np.empty((0, 8)),
        np.array(7),
    ],
)
def test_an_array_is_stored_as_numpy_reads_it(drive, array):
    drive.put("a.npy", array)
    for loaded in (np.load(io.BytesIO(drive.read("a.npy"))), drive.load("a.npy")):
        np.testing.assert_array_equal(loaded, array, strict=True)


def test_put_takes_paths_files_buffers_and_memmaps(drive, tmp_path):
    data = random.Random(1).randbytes(10_000)
    path = tmp_path / "source"
    path.write_bytes(data)
    for source in (path, str(path), io.BytesIO(data), bytearray(data), np.memmap(path, mode="r")):
        assert drive.put("copy", source) == len(data)
        assert drive.read("copy") == data
    assert drive.put("copy", b"") == 0
    for source in (np.zeros((2, 2)), io.StringIO("text"), 5):
        with pytest.raises(omniflash.InputError):
            drive.put("new/copy", source)
    assert drive.listdir() == ["copy"]


def test_failures_are_the_usual_exceptions(drive):
    name = os.fsdecode(b"caf\xe9")
    with pytest.raises(FileNotFoundError) as caught:
        drive.open(name)
    assert caught.value.filename == name
    drive.put(name, b"x")
    assert drive.listdir() == [name]
    with pytest.raises(FileExistsError):
        drive.open(name, "x")
    with pytest.raises(FileExistsError):
        drive.mkdir(name, parents=True)
    with pytest.raises(OSError):
        drive.rmdir("", recursive=True)
    file = drive.open(name)
    with pytest.raises(io.UnsupportedOperation):
        file.write(b"y")
    assert file.read() == b"x"
    drive.close()
    with pytest.raises(OSError) as caught:
        file.pread(1, 0)
    assert caught.value.errno == errno.EBADF


def test_appends_from_many_threads_never_overlap(drive):
    records = [bytes([number]) * 3001 for number in range(200)]
    with drive.open("log", "a+") as log, ThreadPoolExecutor(8) as pool:
        offsets = list(pool.map(log.append, records))
        assert [log.pread(3001, offset) for offset in offsets] == records
        assert log.size() == 200 * 3001


def test_a_range_moves_between_the_caches(drive):
    data = random.Random(1).randbytes(40_000)
    drive.put("f", data)
    with drive.open("f") as file:
        for tier in ("device", "host", "storage"):
            file.move_to(tier)
            assert getattr(file.residency(), f"{tier}_bytes") == len(data)
            assert file.pread(len(data), 0) == data


def test_a_put_that_does_not_fit_keeps_the_old_file_and_its_room(tmp_path):
    format_image(tmp_path / "tiny.img", "small", {"export_share": 0.03})
    with omniflash.open(tmp_path / "tiny.img") as drive:
        drive.put("f", b"old")
        free = drive.space().free_bytes
        with pytest.raises(OSError) as caught:
            drive.put("f", bytes(free + 1))
        assert (caught.value.errno, caught.value.filename) == (errno.ENOSPC, "f")
        assert drive.read("f") == b"old"
        assert drive.put("g", bytes(free)) == free


GROWTH = """
import random, re, sys, omniflash

def peak():
    return int(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1]) << 10

dice, piece = random.Random(1), bytes(1 << 16)
with omniflash.open(sys.argv[1], host_cache="8MiB", device_cache="2MiB") as drive:
    before = peak()
    with drive.open("large", "w+") as file:
        while file.tell() < 100 << 20:
            file.write(piece)
        for _ in range(3000):
            file.pread(1024, dice.randrange(100 << 20))
    print(peak() - before)
"""


def test_memory_stays_within_the_budgets_on_a_file_ten_times_their_size(tmp_path):
    growth = int(subprocess.check_output([sys.executable, "-c", GROWTH, tmp_path]))
    # The model keeps both the card's copy of the device cache and the host's.
    assert growth < (8 + 2 * 2 + 2) << 20


APPENDER = """
import sys, omniflash
with omniflash.open(sys.argv[1], backend=None) as drive:
    print(flush=True)
    sys.stdin.read()
    for batch in range(20):
        with drive.open("log", "ab") as log:
            for number in range(10):
                log.append(f"{sys.argv[2]}-{batch}-{number} ".encode())
            log.fsync()
"""


def test_processes_that_append_to_one_file_of_a_directory_take_turns(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [
        subprocess.Popen([sys.executable, "-c", APPENDER, tmp_path, n], **pipes) for n in "ab"
    ]
    for writer in writers:
        writer.stdout.readline()
        writer.stdout.close()
    for writer in writers:
        writer.stdin.close()
    assert [writer.wait() for writer in writers] == [0, 0]
    assert len(set((tmp_path / "log").read_text().split())) == 400

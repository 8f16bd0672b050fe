"""A forked child never touches what its parent opened, and never holds its lock."""

import subprocess
import sys
import textwrap

import pytest

import omniflash
from omniflash.drive.health import check_image

PRELUDE = """
import multiprocessing, os, signal, sys, omniflash
signal.alarm(100)
forking = multiprocessing.get_context("fork")
def data(number): return bytes([number]) * 300_000
"""


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    omniflash.format_image("a.img", "small")
    omniflash.format_image("raw.img", "small", raw=True)


def run(program):
    command = [sys.executable, "-W", "ignore", "-c", PRELUDE + textwrap.dedent(program)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=200)
    assert (result.returncode, result.stderr) == (0, "")
    assert check_image("a.img")["clean"] and check_image("raw.img")["clean"]
    return result.stdout


def test_workers_of_a_drive_that_is_not_shared_get_an_error_that_names_the_cure():
    said = run("""
        uses = [
            lambda: drive.read("1"), lambda: drive.put("1", b"x"), lambda: file.read(),
            lambda: drive.crc("1"), lambda: drive.submit(print).result(),
            lambda: raw.read(0, 1), lambda: raw.write(0, b"x"), lambda: raw.flush(),
        ]
        def attempt(number):
            try: uses[number]()
            except omniflash.Error as error: return str(error)
        drive = omniflash.open("a.img", share=False)
        with drive, omniflash.open_raw("raw.img") as raw:
            drive.put("1", data(1))
            drive.submit(drive.crc, "1").result()
            with drive.open("1") as file, forking.Pool(2) as pool:
                print(*pool.map(attempt, range(len(uses))), sep="\\n")
            assert drive.read("1") == data(1)
    """)
    assert ["open it in the child" in line for line in said.splitlines()] == [True] * 8


@pytest.mark.parametrize("place", ["a.img", "."])
def test_a_child_that_leaves_the_with_block_writes_nothing(place):
    run(f"""
        with omniflash.open({place!r}) as drive, omniflash.open_raw("raw.img") as raw:
            drive.put("before", data(1))
            with drive.open("dirty", "wb") as file:
                file.write(data(2))
                reading, writing = os.pipe()
                if (child := os.fork()) == 0:
                    os.read(reading, 1)
                    sys.exit(0)
                file.pwrite(data(3), 0)
                file.fsync()
                drive.put("after", data(4))
                os.write(writing, b"x")
                assert os.waitpid(child, 0)[1] == 0
        with omniflash.open({place!r}) as drive:
            assert [drive.read(name) for name in ("before", "dirty", "after")] == [
                data(1), data(3), data(4)]
    """)


def test_a_child_does_not_keep_the_image_locked_after_its_parent_has_closed_it_or_died():
    run("""
        with omniflash.open("a.img"):
            pool = forking.Pool(1)
        omniflash.open("a.img", share=False).close()
        pool.terminate()

        ready, end = os.pipe(), os.pipe()
        if (parent := os.fork()) == 0:
            drive = omniflash.open("a.img")
            if os.fork() == 0:
                os.close(end[1])
                os.write(ready[1], b"x")
                os.read(end[0], 1)
            os._exit(0)
        os.waitpid(parent, 0)
        os.read(ready[0], 1)
        omniflash.open("a.img", share=False).close()
    """)


def test_workers_can_all_open_an_image_read_only():
    run("""
        def job(number):
            with omniflash.open("a.img", read_only=True) as own:
                return own.read(str(number)) == data(number)
        with omniflash.open("a.img") as drive:
            for number in range(6):
                drive.put(str(number), data(number))
        with omniflash.open("a.img", read_only=True), forking.Pool(2) as pool:
            assert all(pool.map(job, range(6)))
    """)

"""In wall time the host searches a file where the page cache has it, which others may cut short."""

import os
import signal
import subprocess
import sys

import pytest

import omniflash

LINE = b"a line of text, with the sought word in it\n"
# pytest handles SIGBUS itself, and so nothing is mapped in its process.
START = """
import errno, os, signal, sys, threading, omniflash
path = sys.argv[1]
drive = omniflash.open(backend=None)
def is_mapped():
    return path in open("/proc/self/maps").read()
"""


def run(tmp_path, code):
    (path := tmp_path / "text").write_bytes(LINE * 200_000)
    command = [sys.executable, "-c", START + code, path]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def test_a_file_that_is_cut_short_under_the_search_does_not_end_the_process(tmp_path):
    code = """
assert drive.grep("sought", path, count=True).matches == 200_000
def cut():
    while not is_mapped():
        pass
    os.truncate(path, 0)
threading.Thread(target=cut, daemon=True).start()
for _ in range(200):
    try:
        found = drive.grep("[a-z]{6} [a-z]{4} ", path, extended_regexp=True, count=True).matches
    except OSError as error:
        sys.exit(error.errno != errno.ESTALE)
    assert found in (0, 200_000)
    if found == 0:
        sys.exit(0)
sys.exit("it was never mapped")
"""
    done = run(tmp_path, code)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("left", [0, 5_000_001, len(LINE) * 200_000 - 1])
def test_what_another_program_has_cut_off_is_an_error_and_not_zeros(tmp_path, left):
    (path := tmp_path / "text").write_bytes(LINE * 200_000)
    with omniflash.open(tmp_path) as drive, drive.open("text") as file:
        os.truncate(path, left)
        with pytest.raises(OSError, match="another program changed it"):
            file.read()
        for place in ("host", "device"):
            with pytest.raises(OSError, match="another program changed it"):
                drive.crc(file, place=place)


def test_any_other_bus_error_still_does(tmp_path):
    code = "drive.grep('absent', path)\nsignal.raise_signal(signal.SIGBUS)"
    assert run(tmp_path, code).returncode == -signal.SIGBUS


def test_a_programs_own_handler_is_left_alone(tmp_path):
    code = """
signal.signal(signal.SIGBUS, lambda *_: print("handled"))
print(drive.grep("sought", path, count=True).matches)
signal.raise_signal(signal.SIGBUS)
"""
    assert run(tmp_path, code).stdout.split() == ["200000", "handled"]

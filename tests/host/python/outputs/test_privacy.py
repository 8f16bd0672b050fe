"""Nothing that is written is more readable than its source, and no signal leaves a draft."""

import os
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import omniflash


def mode_of(path):
    return stat.S_IMODE(os.stat(path).st_mode)


@pytest.fixture
def secret():
    path = Path("secret")
    path.write_bytes(b"secret\n" * 1000)
    path.chmod(0o600)
    return path


def test_copies_of_a_private_file_are_private_and_those_of_a_public_one_are_not(secret):
    with omniflash.open() as drive, secret.open("rb") as opened:
        drive.compress(secret, "named.lz4")
        drive.compress(opened, "opened.lz4")
        drive.decompress("named.lz4", "restored")
        secret.chmod(0o644)
        drive.compress(secret, "public.lz4")
        drive.compress(b"data", "data.lz4")
    assert [mode_of(name) for name in ("named.lz4", "opened.lz4", "restored")] == [0o600] * 3
    assert [mode_of(name) for name in ("public.lz4", "data.lz4")] == [0o644] * 2


@pytest.mark.parametrize("kind", ["image", "directory"])
def test_a_private_file_stays_private_on_a_drive_and_off_it(image, secret, kind):
    os.mkdir("folder")
    image.chmod(0o600)
    Path("out").touch(0o644)
    with omniflash.open(image if kind == "image" else "folder") as drive:
        drive.put("x", secret)
        drive.compress("x", "x.lz4")
        drive.get("x.lz4", "out")
        assert drive.stat("x").mode == drive.stat("x.lz4").mode == mode_of("out") == 0o600


def test_an_image_that_others_can_read_is_closed_to_them_before_it_holds_a_secret(image, secret):
    image.chmod(0o644)
    with omniflash.open(image) as drive:
        drive.put("public", b"data")
        assert mode_of(image) == 0o644
        with pytest.warns(RuntimeWarning, match="now has mode 600"):
            drive.put("x", secret)
        drive.get("public", "out")
    assert mode_of(image) == mode_of("out") == 0o600


STOPPED = """
import os, signal, sys, numpy, omniflash
signal.signal(signal.SIGHUP, signal.SIG_DFL)  # nohup would have it ignored
def stop(share):
    print(flush=True)
    sys.stdin.read()
with omniflash.open(*{drive}) as drive:
    drive.{call}, progress=stop)
"""


@pytest.mark.parametrize(
    ("drive", "call", "number"),
    [
        ((), "compress('in.npy', 'out/x'", signal.SIGTERM),
        ((), "crc(bytes(1 << 20)", signal.SIGKILL),
        ((), "knn('in.npy', [0.5] * 8", signal.SIGHUP),
        (["drive.img"], "get('x', 'out/x'", signal.SIGTERM),
        (["out"], "put('x', 'in.npy'", signal.SIGKILL),
    ],
)
def test_drafts_spools_and_conversions_never_have_a_name(image, drive, call, number):
    os.mkdir("out")
    np.save("in.npy", np.ones((20_000, 8)))
    with omniflash.open(image) as opened:
        opened.put("x", "in.npy")
    command = [sys.executable, "-c", STOPPED.format(drive=drive, call=call)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": "out"}, **pipes) as child:
        assert child.stdout.readline()
        assert os.listdir("out") == []
        child.send_signal(number)
        assert child.wait() == -number
    assert os.listdir("out") == []


def test_a_benchmark_that_is_told_to_end_removes_its_folder():
    os.mkdir("scratch")
    command = [sys.executable, "-m", "omniflash", "bench", "reopen", "--directory", "scratch"]
    with subprocess.Popen(command) as child:
        while not list(Path("scratch").glob("*/*")) and child.poll() is None:
            time.sleep(0.01)
        child.terminate()
        assert child.wait() == -signal.SIGTERM
    assert os.listdir("scratch") == []

"""Threads that break a rule, or outlive the interpreter, never abort it."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import omniflash


@pytest.mark.parametrize("call", ["crc('x')", "read('x')", "crc('x', progress=lambda _: sleep(0))"])
def test_a_program_exits_while_daemon_threads_are_inside_the_drive(image, call):
    program = f"""if True:
        import omniflash, sys, threading
        from time import sleep
        drive = omniflash.open(sys.argv[1])
        drive.put("x", bytes(2 << 20))
        def work():
            while True:
                drive.{call}
        for _ in range(4):
            threading.Thread(target=work, daemon=True).start()
        sleep(0.1)"""
    done = subprocess.run([sys.executable, "-c", program, image], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")


def test_in_simulated_time_threads_may_take_turns_but_not_overlap(image):
    with omniflash.open(image, clock="simulated") as drive, ThreadPoolExecutor(1) as other:
        drive.put("x", bytes(1 << 20))
        refusals = []

        def intrude(_share):
            refusals.append(other.submit(drive.crc, "x").exception())

        crc = drive.crc("x", progress=intrude)
        assert refusals and all("one thread at a time" in str(each) for each in refusals)
        assert other.submit(drive.crc, "x").result() == crc

"""Images are private, and no message is ever written into one."""

import os
import stat
import subprocess
import sys
from pathlib import Path

import omniflash


def test_a_new_image_is_private_and_a_replaced_one_keeps_its_mode_and_links(image):
    assert stat.S_IMODE(image.stat().st_mode) == 0o600
    image.chmod(0o640)
    omniflash.format_image(image, "small", force=True)
    assert stat.S_IMODE(image.stat().st_mode) == 0o640
    os.link(image, "other.img")
    omniflash.format_image(image, "small", raw=True, force=True)
    assert omniflash.describe_image("other.img")["kind"] == "raw"


def test_no_file_of_a_program_takes_the_number_of_a_closed_stream(image):
    program = """if True:
        import contextlib, os, omniflash
        def shout(_=None):
            for number in 0, 1, 2:
                with contextlib.suppress(OSError):
                    os.write(number, b"warning")
        os.closerange(0, 3)
        with omniflash.open("drive.img") as drive:
            shout()
            drive.put("x", b"kept")
            drive.get("x", "out", shout)"""
    subprocess.run([sys.executable, "-c", program], check=True)
    with omniflash.open(image) as drive:
        assert drive.read("x") == Path("out").read_bytes() == b"kept"

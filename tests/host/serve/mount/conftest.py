import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest


@pytest.fixture
def mounted(tmp_path):
    return mounting(tmp_path / "mount point")


def mounting(directory):
    """Returns a function that mounts an image for a `with` block, and gives the directory."""
    if not os.access("/dev/fuse", os.R_OK | os.W_OK):
        pytest.skip("FUSE is unavailable: /dev/fuse cannot be opened")
    directory.mkdir()

    @contextmanager
    def mount(image, *options, stop=None):
        command = [sys.executable, "-m", "omniflash", "mount", image, directory, *options]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, **pipes) as server:
            if not server.stdout.readline():
                complaint = server.stderr.read()
                assert "cannot mount" in complaint
                pytest.skip(f"FUSE is unavailable: {complaint}")
            try:
                yield directory
            finally:
                if stop:
                    server.send_signal(stop)
                    server.wait(60)
                if stop in (None, signal.SIGKILL):
                    subprocess.run(["fusermount3", "-uz", directory], check=True)
                complaints = server.communicate(timeout=60)[1]
        assert not os.path.ismount(directory)
        assert (server.returncode, complaints) == (-stop if stop == signal.SIGKILL else 0, "")

    return mount

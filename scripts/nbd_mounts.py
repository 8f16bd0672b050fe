"""A file system on a served drive with no NBD kernel module: nbdfuse, then a loop device."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def attached(socket: Path, folder: Path) -> Iterator[Path]:
    """Yield a file in `folder` that is the drive at `socket`."""
    folder.mkdir(exist_ok=True)
    disk = folder / "disk"
    with subprocess.Popen(["nbdfuse", disk, "--unix", socket]) as process:
        try:
            while not os.path.ismount(folder):
                if process.poll() is not None:
                    raise RuntimeError(f"nbdfuse ended with status {process.returncode}")
                time.sleep(0.02)
            yield disk
        finally:
            subprocess.run(["fusermount3", "-uzq", folder])
            process.kill()


@contextmanager
def mounted(disk: Path, folder: Path) -> Iterator[Path]:
    """Mount the ext4 in `disk`. Direct I/O keeps a second page cache from hiding its requests."""
    folder.mkdir(exist_ok=True)
    attach = ["losetup", "--find", "--show", "--direct-io=on", str(disk)]
    loop = subprocess.check_output(attach, text=True).strip()
    try:
        subprocess.run(["mount", "-t", "ext4", "-o", "discard", loop, folder], check=True)
        try:
            yield folder
        finally:
            subprocess.run(["umount", folder], check=True)
    finally:
        subprocess.run(["losetup", "--detach", loop], check=True)

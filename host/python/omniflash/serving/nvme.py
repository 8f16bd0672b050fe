"""Addresses of remote drives, and an NVMe over Fabrics target as a child process."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from omniflash import Error, InputError
from omniflash.serving.nbd import child

SCHEMES = ("nvme-tcp://", "nvme-rdma://")


def is_remote(drive: str | os.PathLike[str] | None) -> bool:
    return isinstance(drive, str) and drive.startswith(SCHEMES)


def require_local(image: str | os.PathLike[str]) -> None:
    if is_remote(image):
        target = str(image).partition("?")[0]
        raise InputError(f"{target}: this needs the image itself; run it on the target's machine")


@dataclass(frozen=True)
class Target:
    process: "subprocess.Popen[bytes]"
    address: str  # the first, as `omniflash.open` takes it
    nqn: str


@contextmanager
def serving(*arguments: str | os.PathLike[str]) -> Iterator[Target]:
    """Run `omniflash serve` with `arguments`, and yield once hosts can connect."""
    command = [sys.executable, "-m", "omniflash", "serve", "--json"]
    with child([*command, *(os.fspath(each) for each in arguments)]) as process:
        assert process.stdout is not None
        if not (line := process.stdout.readline()):
            raise Error(f"the target ended with status {process.wait()}")
        announced = json.loads(line)
        yield Target(process, announced["addresses"][0], announced["nqn"])

"""Looks at an array, and changes its members while it is served."""

import json
import os
import socket
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from omniflash import Error, InputError, _core
from omniflash.serving.nvme import is_remote

CONTROL_SUFFIX = ".control"
GREETING = b"omniflash array 1\n"
# The server greets one client at a time, and the one before may be waiting for a lost drive.
GREETING_TIMEOUT_S = 120
POLL_S = 0.1

Status = dict[str, Any]


def parse(text: bytes) -> Status:
    status: Status = json.loads(os.fsdecode(text))
    return status


def describe_array(drives: Sequence[str]) -> Status:
    """The state of an array that is not being served. Its drives are not written."""
    return parse(_core.describe_array([os.fsencode(drive) for drive in drives]))


def check_array(drives: Sequence[str], repair: bool, progress: Callable[[float], None]) -> Status:
    """Recover the array, and compare every row with its parity."""
    text, wrong = _core.check_array([os.fsencode(drive) for drive in drives], repair, progress)
    return parse(text) | {"wrong_rows": wrong, "repaired": repair and wrong > 0}


def find_control(path: str) -> str | None:
    """The control socket that `path` is, or that lies beside it."""
    return next((name for name in (path + CONTROL_SUFFIX, path) if Path(name).is_socket()), None)


class ServedArray:
    """`path` is the NBD socket, or whatever else `find_control` takes."""

    def __init__(self, path: str) -> None:
        control = find_control(path)
        if control is None:
            raise InputError(f"{path}: no array is served there; name the socket given to `serve`")
        self.control = control

    def status(self) -> Status:
        return self.ask("status")

    def fail(self, member: str) -> Status:
        """`member` is a drive's name or its position."""
        return self.ask("fail", str(self.position_of(member)))

    def replace(self, drive: str, overwrite: bool = False) -> Status:
        """Start to rebuild the missing member on `drive`."""
        name = drive if is_remote(drive) else os.path.join(os.getcwd(), drive)
        return self.ask("overwrite" if overwrite else "replace", name)

    def wait(self, progress: Callable[[float], None]) -> Status:
        """Return once no rebuild is making progress."""
        while (status := self.status())["state"] == "rebuilding":
            progress(status["rebuild"]["share"])
            time.sleep(POLL_S)
        return status

    def position_of(self, member: str) -> int:
        members = self.status()["members"]
        for known in members:
            name = known["drive"]
            if name and (name == member or os.path.realpath(name) == os.path.realpath(member)):
                return int(known["position"])
        if member in map(str, range(len(members))):
            return int(member)
        raise InputError(
            f"{member} is no member; name a drive, or a position from 0 to {len(members) - 1}"
        )

    def ask(self, *words: str) -> Status:
        try:
            answer = self.exchange(b"".join(os.fsencode(word) + b"\0" for word in words))
        except OSError as error:
            raise Error(f"{self.control}: no server answers: {error.strerror or error}") from None
        code, _, text = answer.partition(b"\n")
        if code == b"0":
            return parse(text)
        message = os.fsdecode(text) or f"{self.control}: the server stopped before it answered"
        raise InputError(message) if code == b"2" else Error(message)

    def exchange(self, request: bytes) -> bytes:
        with socket.socket(socket.AF_UNIX) as link, link.makefile("rb") as reader:
            # Through a descriptor, a path may be longer than a socket address.
            descriptor = os.open(self.control, os.O_PATH)
            try:
                link.connect(f"/proc/self/fd/{descriptor}")
            finally:
                os.close(descriptor)
            link.settimeout(GREETING_TIMEOUT_S)
            greeting = reader.read(len(GREETING))
            if not greeting:
                return b""
            if greeting != GREETING:
                raise InputError(
                    f"{self.control}: this is no array's control socket; "
                    "if `serve` was given --control, name that"
                )
            link.settimeout(None)
            link.sendall(request)
            link.shutdown(socket.SHUT_WR)
            return reader.read()

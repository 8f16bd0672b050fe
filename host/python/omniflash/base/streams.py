"""Reads and writes that wait, where a non-blocking pipe would say "not now"."""

import errno
import io
import select
from typing import Any


def read_some(file: Any, size: int) -> bytes:
    """Up to `size` bytes of a binary file, and none only at its end."""
    while True:
        try:
            piece: bytes | None = file.read(size)
        except BlockingIOError:
            piece = None
        if piece is not None:
            return piece
        wait_for(file, select.POLLIN)


def write_all(file: Any, data: Any) -> None:
    """An unbuffered file may take less than it is given."""
    rest = memoryview(data)
    while rest:
        try:
            written = file.write(rest)
        except BlockingIOError as error:
            written = getattr(error, "characters_written", 0)
        if written is None and not isinstance(file, io.RawIOBase):
            return  # from an object that keeps no count
        if written:
            rest = rest[written:]
        else:
            wait_for(file, select.POLLOUT)


def flush_all(file: Any) -> None:
    while hasattr(file, "flush"):
        try:
            file.flush()
            return
        except BlockingIOError:
            wait_for(file, select.POLLOUT)


def wait_for(file: Any, event: int) -> None:
    waiting = select.poll()
    try:
        waiting.register(file, event)
    except (TypeError, io.UnsupportedOperation):
        raise BlockingIOError(errno.EAGAIN, "the file is not ready, and cannot say when") from None
    waiting.poll()

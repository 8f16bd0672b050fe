"""The command's standard streams. They wait for a non-blocking pipe, name themselves when they
fail, and let no text through that would steer a terminal."""

import errno
import io
import os
import select
import socket
import sys
from contextlib import suppress
from typing import Any, TextIO

from omniflash.base.escaping import harmless
from omniflash.base.streams import wait_for

NAMES = ("standard input", "standard output", "standard error")


class Stream(io.RawIOBase):
    def __init__(self, number: int, was_closed: bool) -> None:
        self.name = NAMES[number]
        self._number = number
        self._was_closed = was_closed
        self.failure: OSError | None = None

    def fileno(self) -> int:
        return self._number

    def isatty(self) -> bool:
        return os.isatty(self._number)

    def readable(self) -> bool:
        return self._number == 0

    def writable(self) -> bool:
        return self._number != 0

    def readinto(self, buffer: Any) -> int:
        return self._when_ready(select.POLLIN, os.readv, buffer)

    def write(self, data: Any) -> int:
        try:
            return self._when_ready(select.POLLOUT, os.writev, data)
        except OSError as error:
            self.failure = error
            # What is still buffered would fail again as Python exits, so it goes nowhere.
            discard(self._number)
            if self._number == 2:
                return len(data)  # a lost warning is no reason to stop the work
            raise

    def check_open(self) -> None:
        if self._was_closed:
            raise OSError(errno.EBADF, "is closed; redirect it, to /dev/null if need be", self.name)

    def _when_ready(self, event: int, transfer: Any, buffer: Any) -> int:
        self.check_open()
        while True:
            try:
                return int(transfer(self._number, [buffer]))
            except BlockingIOError:
                wait_for(self, event)
            except OSError as error:
                error.filename = self.name
                raise


class HarmlessText(io.TextIOWrapper):
    def write(self, text: str) -> int:
        super().write(harmless(text))
        return len(text)


class Styled:
    """A standard stream as the code that draws tables and bars sees it: its escapes get through."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        if isinstance(self._stream, HarmlessText):
            return io.TextIOWrapper.write(self._stream, text)
        return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def discard(number: int) -> None:
    put_at(os.open(os.devnull, os.O_WRONLY), number)


def put_at(opened: int, number: int) -> None:
    if opened != number:
        os.dup2(opened, number)
        os.close(opened)
    os.set_inheritable(number, True)


def is_closed(number: int) -> bool:
    with suppress(OSError):
        os.fstat(number)
        return False
    return True


def take_standard_streams() -> None:
    """Raises OSError if standard output is closed, since the command's answer would be lost."""
    if sys.stdout is not sys.__stdout__:  # a caller has put its own there
        return
    closed = [is_closed(number) for number in range(3)]
    # No file may take a closed stream's number. Unlike /dev/null, a socket that leads nowhere
    # cannot be opened as /dev/stdin and pass for an empty input.
    for number in (0, 1):
        if closed[number]:
            put_at(socket.socket(socket.AF_UNIX).detach(), number)
    if closed[2]:
        discard(2)
    output = Stream(1, closed[1])
    sys.stdin = io.TextIOWrapper(io.BufferedReader(Stream(0, closed[0])))
    sys.stdout = _text(output, sys.stdout)
    sys.stderr = _text(Stream(2, False), sys.stderr)
    output.check_open()


def finish_output() -> None:
    """Flush standard output, and raise any failure of it that was passed over."""
    sys.stdout.flush()
    stream = getattr(getattr(sys.stdout, "buffer", None), "raw", None)
    if isinstance(stream, Stream) and stream.failure:
        raise stream.failure


def _text(stream: Stream, given: Any) -> HarmlessText:
    return HarmlessText(
        io.BufferedWriter(stream),
        given and given.encoding,
        "backslashreplace",  # for names that the locale cannot show
        line_buffering=given is None or given.line_buffering or given.write_through,
    )

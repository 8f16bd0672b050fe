"""One connection between an owner and a client: JSON messages, with memory files beside them."""

import fcntl
import json
import mmap
import operator
import os
import socket
import struct
import threading
import weakref
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import Any, NamedTuple

VERSION = 1
WINDOW_BYTES = 8 << 20  # of shared memory, through which reads and writes pass
MOST_INLINE_BYTES = 32 << 10  # of JSON; more goes in a memory file of its own
MOST_FILES = 4
SO_PEERGROUPS = 59

# A forked child closes its copies, or each end would never learn that the other had died.
_sockets: "weakref.WeakSet[socket.socket]" = weakref.WeakSet()
_no_fork = threading.RLock()


def _enter_child() -> None:
    for each in list(_sockets):
        each.close()
    globals()["_no_fork"] = threading.RLock()


os.register_at_fork(
    before=lambda: _no_fork.acquire(),
    after_in_parent=lambda: _no_fork.release(),
    after_in_child=_enter_child,
)


def new_socket(listener: socket.socket | None = None) -> socket.socket:
    """A fresh socket, or the next connection of a listener that does not block."""
    with _no_fork:
        if listener is None:
            made = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        else:
            made = listener.accept()[0]
        _sockets.add(made)
    made.setblocking(True)  # whatever socket.setdefaulttimeout says
    return made


class Peer(NamedTuple):
    process: int
    user: int
    groups: frozenset[int]


class Message(NamedTuple):
    body: Any
    files: list[int]  # descriptors, which the channel closes at its next message


def memory_file(data: Any = b"") -> int:
    file = os.memfd_create("omniflash", os.MFD_CLOEXEC | os.MFD_ALLOW_SEALING)
    with open(file, "wb", closefd=False) as stream:
        stream.write(data)
    return file


def contents(file: int, most: int | None = None) -> bytes:
    """Raises OSError for all but a memory file, since reading another could wait for ever."""
    fcntl.fcntl(file, fcntl.F_GET_SEALS)
    size = os.fstat(file).st_size
    if most is not None and size > most:
        raise ValueError(f"it has {size:,} bytes, and the limit is {most:,}")
    with open(file, "rb", closefd=False) as stream:
        stream.seek(0)
        return stream.read(size)


class Channel:
    """For one thread at a time, but for `hang_up`. A peer that has gone raises ConnectionError."""

    window: memoryview

    def __init__(self, connection: socket.socket, most_bytes: int | None = None) -> None:
        self.socket = connection
        self._most_bytes = most_bytes
        self._files: list[int] = []

    def peer(self) -> Peer:
        option = self.socket.getsockopt
        process, user, group = struct.unpack(
            "iII", option(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        )
        # Python's buffer holds 256 groups. With more, none can be known, and so none is granted.
        others: Sequence[int] = ()
        with suppress(OSError):
            others = memoryview(option(socket.SOL_SOCKET, SO_PEERGROUPS, 1024)).cast("I")
        return Peer(process, user, frozenset({group, *others}))

    def make_window(self) -> int:
        """Returns a descriptor for the other end, which cannot shrink the memory under us."""
        file = memory_file()
        os.ftruncate(file, WINDOW_BYTES)
        seals = fcntl.F_SEAL_SHRINK | fcntl.F_SEAL_GROW | fcntl.F_SEAL_SEAL
        fcntl.fcntl(file, fcntl.F_ADD_SEALS, seals)
        self.map_window(file)
        return file

    def map_window(self, file: int) -> None:
        self.window = memoryview(mmap.mmap(file, WINDOW_BYTES))

    def send(self, body: Any, files: Sequence[int] = (), wait: bool = True) -> None:
        """Closes `files`. Without `wait`, a message that finds no room is dropped."""
        with ExitStack() as stack:
            text = json.dumps(body, default=operator.index).encode()
            if len(text) > MOST_INLINE_BYTES:
                text, files = b"null", [*files, memory_file(text)]
            for file in files:
                stack.callback(os.close, file)
            rights = [(socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack(f"{len(files)}i", *files))]
            flags = socket.MSG_NOSIGNAL | (0 if wait else socket.MSG_DONTWAIT)
            with suppress(BlockingIOError):
                self.socket.sendmsg([text], rights if files else [], flags)

    def receive(self) -> Message:
        """Raises ValueError for what is no message."""
        self._close_files()
        room = socket.CMSG_LEN(4 * MOST_FILES)
        text, extras, flags, _ = self.socket.recvmsg(
            MOST_INLINE_BYTES, room, socket.MSG_CMSG_CLOEXEC
        )
        self._files = [file for _, _, data in extras for file in memoryview(data).cast("i")]
        if not text:
            raise ConnectionResetError
        if flags & (socket.MSG_TRUNC | socket.MSG_CTRUNC):
            raise ValueError("the message is too long")
        if text == b"null" and self._files:
            return Message(
                json.loads(contents(self._files[-1], self._most_bytes)), self._files[:-1]
            )
        return Message(json.loads(text), self._files)

    def hang_up(self) -> None:
        """Any thread may, and it ends a wait at either end."""
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.socket.close()
        self._close_files()

    def _close_files(self) -> None:
        while self._files:
            os.close(self._files.pop())

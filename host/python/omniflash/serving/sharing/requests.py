"""Carries out one channel's requests on the owner's drive. It never waits for the client inside a
call on the drive, so a client that stalls holds nothing that another needs."""

import errno
import itertools
import os
import posixpath
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from omniflash import _core
from omniflash._core import InputError
from omniflash.base.atomic import scratch_file
from omniflash.serving.sharing.channel import Channel, contents
from omniflash.serving.sharing.rights import READ, SEARCH, Rights

MOST_OPEN_FILES = 4096
MOST_DATA_BYTES = 256 << 20  # of an append, a dictionary or the queries of a search
MOST_LISTED_BYTES = 64 << 20  # bytes of one read in place, whose listing holds the file's index
MOST_NEIGHBOURS = 1 << 24  # of all queries together
WRITING_OPERATIONS = ("crc_write", "append_crc")
OPERATIONS = ("crc", "compress", "decompress", "grep", "knn", "run_kernel", *WRITING_OPERATIONS)


@dataclass
class Served:
    """What all clients share."""

    drive: _core.Drive
    placed: Counter[str]  # bytes of input, by the side that computed their result
    describe: Callable[[], dict[str, Any]]
    status: Callable[[], dict[str, Any]]
    mount: _core.Mount | None = None


class Opened(NamedTuple):
    file: _core.File
    id: int
    path: str
    writable: bool


@dataclass
class Session:
    """One client's open files, which all its channels share."""

    rights: Rights
    files: dict[int, Opened] = field(default_factory=dict)
    numbers: Iterator[int] = field(default_factory=itertools.count)
    channels: set[Channel] = field(default_factory=set)


def check_search(dimension: int, k: int, _: bool, queries: bytes, floats: bool) -> None:
    if len(queries) // max(1, dimension * (4 if floats else 1)) * k > MOST_NEIGHBOURS:
        raise InputError(
            f"a shared drive finds at most {MOST_NEIGHBOURS:,} neighbours in one call; "
            "pass fewer queries at a time"
        )


class Requests:
    """Each public method is a request. Its arguments come from the wire, and may be anything."""

    def __init__(self, served: Served, session: Session, channel: Channel) -> None:
        self._served, self._session, self._channel = served, session, channel
        self._files, self._rights = served.drive.files, session.rights
        self._attached: list[int] = []

    def __call__(self, body: Any, attached: list[int]) -> Any:
        name, *arguments = body
        if name.startswith("_"):
            raise ValueError(f"no request is called {name}")
        self._attached = attached
        return getattr(self, name)(*arguments)

    def stat(self, path: str) -> _core.FileInfo:
        return self._files.stat(*self._rights.find(self._files, path))

    def entries(self, path: str) -> list[_core.DirectoryEntry]:
        return self._files.entries(*self._rights.find(self._files, path, READ | SEARCH))

    def read_symlink(self, path: str) -> str:
        return self._files.read_symlink(*self._rights.find(self._files, path))

    def make_directory(self, path: str, mode: int | None = None) -> None:
        with self._changing(path):
            self._files.make_directory(path, mode)

    def make_symlink(self, path: str, target: str) -> None:
        with self._changing(path):
            self._files.make_symlink(path, target)

    def set_attributes(self, path: str, mode: int | None, modified_ns: int) -> None:
        self._rights.require_writing(path)
        self._files.set_attributes(path, mode, modified_ns)
        if mount := self._served.mount:
            mount.forget_data(self._files.stat(path).id, 0, 1)

    def unlink(self, path: str) -> None:
        with self._changing(path):
            self._files.unlink(path)

    def remove_directory(self, path: str) -> None:
        with self._changing(path):
            self._files.remove_directory(path)

    def rename(self, source: str, target: str) -> None:
        with self._changing(source), self._changing(target):
            self._files.rename(source, target)

    def space(self) -> _core.Space:
        return self._files.space()

    def stats(self) -> _core.CacheStats:
        self._rights.require_trust()
        return self._files.stats()

    def sync(self) -> None:
        self._files.sync()

    def now_ns(self) -> int:
        return self._served.drive.now_ns()

    def describe(self) -> dict[str, Any]:
        self._rights.require_trust()
        return self._served.describe()

    def status(self) -> dict[str, Any]:
        self._rights.require_trust()
        return self._served.status()

    def open(self, path: str, mode_name: str) -> int:
        mode = _core.OpenMode[mode_name]
        if len(self._session.files) >= MOST_OPEN_FILES:
            raise OSError(errno.EMFILE, os.strerror(errno.EMFILE), path)
        if mode == _core.OpenMode.read:
            found, base = self._rights.find(self._files, path, READ)
            file = self._files.open(found, mode, base)
        else:
            self._rights.require_writing(path)
            file = self._files.open(path, mode)
        number = next(self._session.numbers)
        self._session.files[number] = Opened(file, file.info().id, path, mode_name != "read")
        return number

    def close(self, number: int) -> None:
        self._session.files.pop(number, None)

    def size(self, number: int) -> int:
        return self._opened(number).file.size()

    def info(self, number: int) -> _core.FileInfo:
        return self._opened(number).file.info()

    def residency(self, number: int, offset: int, size: int) -> _core.Residency:
        return self._opened(number).file.residency(offset, size)

    def move_to(self, number: int, tier: str, offset: int, size: int) -> None:
        self._rights.require_trust()
        self._opened(number).file.move_to(_core.Tier[tier], offset, size)

    def read(self, number: int, offset: int, size: int, in_place: bool) -> tuple[int, bool]:
        """Returns the count, and whether the window only lists pages of the host cache."""
        file = self._opened(number).file
        window: Any = self._channel.window
        if in_place and (
            count := _core.find_cached(file, offset, min(size, MOST_LISTED_BYTES), window)
        ):
            return count, True
        return file.read(offset, window[:size]), False

    def write(self, number: int, offset: int, size: int) -> None:
        opened, data = self._opened(number), self._data(size)
        try:
            opened.file.write(offset, data)
        finally:
            self._forget(opened, offset, size)

    def append(self, number: int, size: int) -> int:
        opened = self._opened(number)
        offset = opened.file.append(self._data(size))
        self._forget(opened, offset, 0)
        return offset

    def truncate(self, number: int, size: int) -> None:
        opened = self._opened(number)
        opened.file.truncate(size)
        self._forget(opened, 0, 0)

    def flush(self, number: int) -> None:
        self._opened(number).file.flush()

    def fsync(self, number: int) -> None:
        self._opened(number).file.fsync()

    def publish(self, number: int, mode: int, group: int) -> None:
        opened = self._opened(number)
        with self._changing(opened.path):
            opened.file.publish(_core.Readers.of_mode(mode, group))

    def compute(
        self, name: str, given: list[Any], place: str, explain: bool, streams: bool
    ) -> tuple[Any, int]:
        """Returns the result, and the length of the output that went to the client's spool."""
        if name not in OPERATIONS:
            raise ValueError(f"no operation is called {name}")
        if name == "run_kernel":  # its parameters can be addresses on the card
            self._rights.require_trust()
        arguments = [self._argument(each) for each in given]
        if name == "knn":
            check_search(*arguments[6:11])
        written = 0
        with ExitStack() as stack:
            if streams:
                spool, path = stack.enter_context(scratch_file())
                self._channel.send({"spool": True}, [os.open(path, os.O_RDONLY)])
            if name in WRITING_OPERATIONS:
                stack.callback(self._forget, self._opened(given[0]["file"]), 0, 0)

            # Sending fails once the client has gone, and that ends the work.
            def progress(share: float | None = None) -> None:
                self._channel.send({"share": share, "written": written}, wait=False)

            def write(data: bytes) -> None:
                nonlocal written
                written += spool.write(data)
                spool.flush()
                progress()

            request = _core.Request(place, explain, progress, write if streams else None)
            done = getattr(self._served.drive.compute, name)(*arguments, request)
        self._served.placed.update(host_bytes=done.host_bytes, device_bytes=done.device_bytes)
        return done, written

    def _argument(self, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        if "file" in given:
            return self._opened(given["file"]).file
        return memoryview(contents(self._attached[given["data"]], MOST_DATA_BYTES))

    def _data(self, size: int) -> Any:
        return self._argument({"data": 0}) if self._attached else self._channel.window[:size]

    def _opened(self, number: int) -> Opened:
        if (opened := self._session.files.get(number)) is None:
            raise OSError(errno.EBADF, os.strerror(errno.EBADF))
        return opened

    def _forget(self, opened: Opened, offset: int, size: int) -> None:
        """The kernel caches what the mount has shown it, and must drop what a client changes."""
        if opened.writable and (mount := self._served.mount):
            mount.forget_data(opened.id, offset, size)

    @contextmanager
    def _changing(self, path: str) -> Iterator[None]:
        """The same for a name, and for the link count of the file that had it."""
        self._rights.require_writing(path)
        if not (mount := self._served.mount):
            yield
            return
        folder, name = posixpath.split(posixpath.normpath(path))
        parent = old = 0
        with suppress(OSError):
            parent = self._files.stat(folder).id
            old = self._files.stat(path).id
        yield
        mount.forget_name(parent, name)
        if old:
            mount.forget_data(old, 0, 1)

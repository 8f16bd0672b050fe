"""Stands for the compiled Drive, FileSystem, File and Compute of another process."""

import errno
import io
import os
import posixpath
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

from omniflash import _core
from omniflash._core import Error, InputError
from omniflash.serving.sharing.channel import WINDOW_BYTES, memory_file
from omniflash.serving.sharing.link import Link, outcome_of, returned

SPOOL_PIECE_BYTES = 1 << 20
NAMES = -1  # among a drive's unsynced changes, beside the numbers of files


class SharedDrive:
    """`root` is the directory of the drive that names start from."""

    def __init__(self, link: Link, root: str = "") -> None:
        self.link, self.root = link, root
        self._unsynced: set[int] = set()
        self.files = SharedFiles(link, root, self._unsynced)
        self.compute = Computing()

    def now_ns(self) -> int:
        return int(self.link.call("now_ns"))

    def close(self) -> None:
        try:
            if self._unsynced:
                self.files.sync()
        finally:
            self._unsynced.clear()
            self.link.close()


class SharedFiles:
    def __init__(self, link: Link, root: str, unsynced: set[int]) -> None:
        self.link, self._root, self._unsynced = link, root, unsynced
        self.space, self.stats = partial(link.call, "space"), partial(link.call, "stats")

    def open(self, path: Any, mode: _core.OpenMode) -> "SharedFile":
        number = self.link.call("open", self._whole(path), mode.name)
        if mode in (_core.OpenMode.create, _core.OpenMode.create_new):
            self._unsynced.add(NAMES)
        is_draft = mode == _core.OpenMode.draft
        return SharedFile(self.link, number, self._unsynced, is_draft)

    def stat(self, path: Any) -> Any:
        return self.link.call("stat", self._whole(path))

    def entries(self, path: Any) -> Any:
        return self.link.call("entries", self._whole(path))

    def read_symlink(self, path: Any) -> Any:
        return self.link.call("read_symlink", self._whole(path))

    def make_directory(self, path: Any, mode: int | None = None) -> None:
        self._change("make_directory", path, mode)

    def make_symlink(self, path: Any, target: Any) -> None:
        self._change("make_symlink", path, os.fsdecode(target))

    def set_attributes(self, path: Any, mode: int | None, modified_ns: int) -> None:
        self._change("set_attributes", path, mode, modified_ns)

    def unlink(self, path: Any) -> None:
        self._change("unlink", path)

    def remove_directory(self, path: Any) -> None:
        if self._whole(path) == self._root != "":
            raise OSError(errno.EBUSY, os.strerror(errno.EBUSY), path)
        self._change("remove_directory", path)

    def rename(self, source: Any, target: Any) -> None:
        self._change("rename", source, self._whole(target))

    def sync(self) -> None:
        covered = set(self._unsynced)
        self.link.call("sync")
        self._unsynced -= covered

    def _change(self, request: str, path: Any, *arguments: Any) -> None:
        self.link.call(request, self._whole(path), *arguments)
        self._unsynced.add(NAMES)

    def _whole(self, path: Any) -> str:
        name = os.fsdecode(path)
        if not self._root:
            return name
        inside = posixpath.normpath(name.lstrip("/"))
        if inside.partition("/")[0] == "..":
            raise InputError(f"{name}: this path leaves the drive")
        return posixpath.normpath(posixpath.join(self._root, inside))


class SharedFile:
    def __init__(self, link: Link, number: int, unsynced: set[int], is_draft: bool = False) -> None:
        self.link, self._number, self._session = link, number, link.session()
        self._unsynced, self._is_draft = unsynced, is_draft

    def __del__(self) -> None:
        with suppress(OSError, Error):
            self._call("close")

    @property
    def number(self) -> int:
        if not self.link.holds(self._session):
            raise OSError(errno.EBADF, "the drive is closed, or this file is the parent process's")
        return self._number

    def size(self) -> int:
        return int(self._call("size"))

    def info(self) -> Any:
        return self._call("info")

    def residency(self, offset: int, size: int) -> Any:
        return self._call("residency", offset, size)

    def move_to(self, tier: _core.Tier, offset: int, size: int) -> None:
        self._call("move_to", tier.name, offset, size)

    def read_bytes(self, offset: int, size: int) -> bytes:
        result = io.BytesIO(bytes(size))  # which lends its bytes, and gives them up with no copy
        with result.getbuffer() as view:
            count = self.read(offset, view)
        result.truncate(count)
        return result.getvalue()

    def read(self, offset: int, data: memoryview) -> int:
        total = 0
        while total < len(data):
            total += (count := self._read_piece(offset + total, data[total:]))
            if count < WINDOW_BYTES:
                break
        return total

    def write(self, offset: int, data: memoryview) -> None:
        for start in range(0, len(data), WINDOW_BYTES):
            self._send_data(data[start : start + WINDOW_BYTES], "write", offset + start)

    def append(self, data: memoryview) -> int:
        return int(self._send_data(data, "append"))

    def truncate(self, size: int) -> None:
        self._call("truncate", size)
        self.note_change()

    def flush(self) -> None:
        self._call("flush")

    def fsync(self) -> None:
        self._call("fsync")
        self._unsynced -= {self._number, NAMES}

    def publish(self, readers: _core.Readers) -> None:
        mode = 0o444 if readers.everyone else 0o400 if readers.group is None else 0o440
        self._call("publish", mode, readers.group or 0)
        self._unsynced.discard(NAMES)
        self._is_draft = False

    def note_change(self) -> None:
        if not self._is_draft:
            self._unsynced.add(self._number)

    def _call(self, request: str, *arguments: Any) -> Any:
        return self.link.call(request, self.number, *arguments)

    def _read_piece(self, offset: int, data: Any, in_place: bool = True) -> int:
        """The window gets the data, or the list of its pages in the owner's cache."""
        link, number = self.link, self.number
        cache: Any = link.cache if in_place else None
        with link.channel() as channel:
            link.send(channel, ["read", number, offset, len(data), cache is not None])
            outcome = outcome_of(link.receive(channel))
            if not isinstance(outcome, Exception):
                window: Any = channel.window
                count, listed = outcome
                if not listed:
                    data[:count] = window[:count]
                if not listed or _core.copy_cached(cache, window, offset, data[:count]):
                    return int(count)
        returned(outcome)
        return self._read_piece(offset, data, in_place=False)  # a page changed under the copy

    def _send_data(self, data: memoryview, request: str, *arguments: int) -> Any:
        body = [request, self.number, *arguments, len(data)]
        with self.link.channel() as channel:
            if fits := len(data) <= WINDOW_BYTES:
                channel.window[: len(data)] = data
            self.link.send(channel, body, [] if fits else [memory_file(data)])
            outcome = outcome_of(self.link.receive(channel))
        if not isinstance(outcome, Exception):
            self.note_change()
        return returned(outcome)


class Computing:
    """Runs each operation where its source is: with that file's owner, or else on `local`."""

    def __init__(self, local: _core.Compute | None = None) -> None:
        self._local = local

    def __getattr__(self, name: str) -> Callable[..., Any]:
        def run(source: Any, *arguments: Any) -> Any:
            if isinstance(source, SharedFile):
                return compute_remotely(name, source, *arguments)
            return getattr(self._local, name)(source, *arguments)

        return run


def compute_remotely(name: str, source: SharedFile, *arguments: Any) -> Any:
    given: list[Any] = [source, *arguments[:-1]]
    files: list[int] = []
    link, request, write = source.link, arguments[-1], arguments[-1].write
    for index, each in enumerate(given):
        if isinstance(each, SharedFile):
            given[index] = {"file": each.number}
        elif isinstance(each, memoryview):
            given[index] = {"data": len(files)}
            files.append(memory_file(each))
        elif callable(each):
            raise InputError("a function cannot run in the process that owns this drive")
        elif hasattr(each, "publish"):  # a target among our own files
            given[index], write = None, partial(append_to, each)
    with link.channel() as channel, ExitStack() as stack:
        taken = 0

        def take_output(written: int) -> None:
            nonlocal taken
            while taken < written:
                piece = os.pread(spool, min(SPOOL_PIECE_BYTES, written - taken), taken)
                taken += len(piece)
                write(piece)

        body = ["compute", name, given, request.place, request.explain, write is not None]
        link.send(channel, body, files)
        while not {"value", "error"} & (message := link.receive(channel)).body.keys():
            if "spool" in message.body:
                stack.callback(os.close, spool := os.dup(message.files[0]))
                continue
            take_output(message.body["written"])
            if request.progress and message.body["share"] is not None:
                request.progress(message.body["share"])
        done, written = returned(outcome_of(message))
        take_output(written)
    if name in ("crc_write", "append_crc"):
        source.note_change()
    done.clock = "wall"
    return done


def append_to(file: _core.File, data: bytes) -> None:
    view: Any = memoryview(data)
    file.append(view)

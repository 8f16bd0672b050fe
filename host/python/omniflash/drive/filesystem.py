"""Drives for fsspec, and so for pandas, PyArrow and Dask: omniflash:///data/drive.img/a/b.parquet.

A path runs through an image as through a directory, so a URL alone names a file in any process.
"""

import atexit
import errno
import os
import posixpath
import stat
import threading
import time
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from typing import Any, Unpack

from fsspec import AbstractFileSystem
from fsspec.callbacks import DEFAULT_CALLBACK
from fsspec.spec import AbstractBufferedFile

from omniflash import _core
from omniflash.base.atomic import same_file
from omniflash.drive import opening
from omniflash.drive.files import copy_out

BLOCK_BYTES = 1 << 20
PATIENCE_S = 10  # for an image that another process is just opening or closing

# By the device and inode of the image. A forked child keeps them, and reaches them through us.
_drives: dict[tuple[int, int], opening.Drive] = {}
_lock = threading.Lock()
os.register_at_fork(after_in_child=lambda: globals().update(_lock=threading.Lock()))


@atexit.register
def close_drives() -> None:
    """Make everything durable, and let go of every image that a URL has opened."""
    with _lock, ExitStack() as stack:
        while _drives:
            stack.callback(_drives.popitem()[1].close)


def _is_lost(drive: opening.Drive) -> bool:
    """Whether it was closed, or reached through an owner that has gone."""
    try:
        drive.space()
    except (OSError, _core.Error):
        return True
    return False


def _open_in_turn(image: str, settings: opening.Settings) -> opening.Drive:
    deadline = time.monotonic() + PATIENCE_S
    while True:
        try:
            return opening.open(image, **settings)
        except _core.Error as error:
            if ": in use by process " not in str(error) or time.monotonic() > deadline:
                raise
        time.sleep(0.05)


class DriveFileSystem(AbstractFileSystem):  # type: ignore[misc]
    """The keywords are those of `omniflash.open`, and count when an image is first used."""

    protocol = "omniflash"
    root_marker = "/"

    def __init__(self, **settings: Unpack[opening.Settings]) -> None:
        super().__init__(**settings)
        opening.check_settings(settings)
        self._settings = settings

    @classmethod
    def _strip_protocol(cls, path: Any) -> Any:
        if isinstance(path, list):
            return [cls._strip_protocol(each) for each in path]
        return os.path.abspath(os.path.expanduser(super()._strip_protocol(path)))

    def locate(self, path: Any) -> tuple[opening.Drive, str]:
        """The open drive that a path or URL lies on, for its other methods, and the name there."""
        whole = image = self._strip_protocol(path)
        while not os.path.exists(image):
            image = os.path.dirname(image)
        status = os.stat(image)
        if not stat.S_ISREG(status.st_mode):
            raise FileNotFoundError(errno.ENOENT, "no image lies on this path", whole)
        key = (status.st_dev, status.st_ino)
        with _lock:
            if key not in _drives or _is_lost(_drives[key]):
                _drives[key] = _open_in_turn(image, self._settings)
            return _drives[key], whole[len(image) + 1 :]

    def info(self, path: Any, **_: Any) -> dict[str, Any]:
        drive, name = self.locate(path)
        try:
            return described(self._strip_protocol(path), drive.stat(name))
        except NotADirectoryError:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path) from None

    def ls(self, path: Any, detail: bool = True, **_: Any) -> list[Any]:
        (drive, name), found = self.locate(path), [own := self.info(path)]
        if own["type"] == "directory":
            entries = drive._files.entries(name)
            found = [described(f"{own['name']}/{each.name}", each.info) for each in entries]
        return found if detail else [each["name"] for each in found]

    def modified(self, path: Any) -> datetime:
        return datetime.fromtimestamp(self.info(path)["mtime"], UTC)

    def mkdir(self, path: Any, create_parents: bool = True, **_: Any) -> None:
        drive, name = self._to_write(path) if create_parents else self.locate(path)
        if name:
            drive.mkdir(name)

    def makedirs(self, path: Any, exist_ok: bool = False) -> None:
        drive, name = self._to_write(path)
        drive.mkdir(name, parents=exist_ok)

    def rmdir(self, path: Any) -> None:
        drive, name = self.locate(path)
        drive.rmdir(name)

    def rm_file(self, path: Any) -> None:
        drive, name = self.locate(path)
        (drive.rmdir if drive.stat(name).kind == "directory" else drive.remove)(name)

    def cp_file(self, path1: Any, path2: Any, **_: Any) -> None:
        if self.isdir(path1):
            return self.makedirs(path2, exist_ok=True)
        (source, name), (target, new_name) = self.locate(path1), self._to_write(path2)
        with source.open(name) as file:
            readers = source._readers(file)
            target._keep_image_to(readers)
            with target.replace(new_name, readers) as copy:
                copy_out(file, copy, None)  # type: ignore[arg-type]

    def mv(self, path1: Any, path2: Any, *arguments: Any, **keywords: Any) -> None:
        if isinstance(path1, str) and isinstance(path2, str) and self.isfile(path1):
            (source, name), (target, new_name) = self.locate(path1), self.locate(path2)
            if source is target and not (path2.endswith("/") or self.isdir(path2)):
                self._to_write(path2)
                return source.rename(name, new_name)
        super().mv(path1, path2, *arguments, **keywords)

    def put_file(
        self, lpath: Any, rpath: Any, callback: Any = DEFAULT_CALLBACK, mode: str = "", **_: Any
    ) -> None:
        if os.path.isdir(lpath):
            return self.makedirs(rpath, exist_ok=True)
        if mode == "create" and self.exists(rpath):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), rpath)
        drive, name = self.locate(rpath)
        if same_file(lpath, drive.path):
            raise _core.InputError(f"{lpath}: this is the image itself; name another file")
        callback.set_size(size := os.path.getsize(lpath))
        drive.put(name, lpath, lambda share: callback.absolute_update(int(share * size)))

    def get_file(self, rpath: Any, lpath: Any, callback: Any = DEFAULT_CALLBACK, **_: Any) -> None:
        drive, name = self.locate(rpath)
        info = drive.stat(name)
        if info.kind == "directory":
            return os.makedirs(lpath, exist_ok=True)
        if isinstance(lpath, str | os.PathLike):
            os.makedirs(os.path.dirname(os.path.abspath(lpath)), exist_ok=True)
        callback.set_size(info.size)
        drive.get(name, lpath, lambda share: callback.absolute_update(int(share * info.size)))

    def _open(
        self, path: str, mode: str = "rb", block_size: int | None = None, **options: Any
    ) -> "BufferedFile":
        return BufferedFile(self, path, mode, block_size or BLOCK_BYTES, **options)

    def _to_write(self, path: Any) -> tuple[opening.Drive, str]:
        drive, name = self.locate(path)
        drive.mkdir(posixpath.dirname(name), parents=True)
        return drive, name


def described(path: str, info: _core.FileInfo) -> dict[str, Any]:
    kind = {"file": "file", "directory": "directory", "symlink": "link"}.get(info.kind, "other")
    owners = {"mode": info.mode, "uid": info.owner, "gid": info.group, "ino": info.id}
    return {"name": path, "size": info.size, "type": kind, "mtime": info.modified_ns / 1e9} | owners


class BufferedFile(AbstractBufferedFile):  # type: ignore[misc]
    """With mode "wb" the name changes only when the file is closed, in one durable step."""

    def __init__(
        self, fs: DriveFileSystem, path: str, mode: str, block_size: int, **options: Any
    ) -> None:
        self._closed = True  # until it is whole, for the destructor
        if mode not in ("rb", "wb", "ab", "xb"):
            raise _core.InputError(f"fsspec has no mode {mode!r}; use rb, wb, ab or xb")
        drive, name = fs.locate(path) if mode == "rb" else fs._to_write(path)
        self._stack = ExitStack()
        opened = drive.replace(name) if mode == "wb" else drive.open(name, mode)
        self._file = self._stack.enter_context(opened)
        options["size"] = self._file.size() if mode == "rb" else None
        super().__init__(fs, path, mode, block_size, **options)

    def _fetch_range(self, start: int, end: int) -> bytes:
        return self._file.pread(max(0, end - start), start)

    def _upload_chunk(self, final: bool = False) -> bool:
        try:
            self._file.append(self.buffer.getvalue())
        except BaseException:
            self.discard()  # or closing would publish what is left
            raise
        if final and self.autocommit:
            self.commit()
        return True

    def commit(self) -> None:
        with self._stack:
            if self.mode != "wb":
                self._file.fsync()

    def discard(self) -> None:
        self.closed = True
        with suppress(InterruptedError), self._stack:
            raise InterruptedError

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        (self.discard if kind and self.mode == "wb" else self.close)()

    def close(self) -> None:
        reading = not self.closed and self.mode == "rb"
        super().close()
        if reading:
            self._stack.close()

"""The files and directories of a drive. Failures are OSErrors, as for the host's own files."""

import errno
import os
import posixpath
import stat
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TypeAlias

from omniflash import _core
from omniflash._core import Readers
from omniflash.base.atomic import Place, atomic_output, place_of, readers_of, refuse_sources
from omniflash.base.streams import flush_all, write_all
from omniflash.drive.drive_file import DriveFile, byte_view
from omniflash.drive.file_sources import PIECE_BYTES, pieces_of, size_of
from omniflash.drive.folders import get_folder, put_folder
from omniflash.drive.one_thread import bare

if TYPE_CHECKING:
    from numpy.typing import NDArray

Name: TypeAlias = str | os.PathLike[str]
Progress: TypeAlias = Callable[[float], None]

OPEN_MODES = {
    "r": _core.OpenMode.read,
    "r+": _core.OpenMode.update,
    "w": _core.OpenMode.create,
    "w+": _core.OpenMode.create,
    "a": _core.OpenMode.create,
    "a+": _core.OpenMode.create,
    "x": _core.OpenMode.create_new,
    "x+": _core.OpenMode.create_new,
}


class Files:
    """Any thread may call any method, and none holds the GIL while it waits or copies."""

    def __init__(self, core: _core.FileSystem, path: str) -> None:
        self._files = core
        self._image = os.path.abspath(path) if os.path.isfile(path) else None
        self._folder = path and (os.path.abspath(path) if os.path.isdir(path) else None)

    @property
    def core_files(self) -> _core.FileSystem:
        """For the compiled front ends."""
        core: _core.FileSystem = bare(self._files)
        return core

    def open(self, name: Name, mode: str = "rb") -> DriveFile:
        """Open a file with one of Python's modes. It is binary with or without the "b"."""
        kind = mode.replace("b", "", 1)
        if kind not in OPEN_MODES:
            raise _core.InputError(f"invalid mode {mode!r}; use one of {', '.join(OPEN_MODES)}")
        core = self._files.open(name, OPEN_MODES[kind])
        if "w" in kind:
            core.truncate(0)
        return DriveFile(core, os.fspath(name), mode)

    @contextmanager
    def replace(self, name: Name, readers: Readers | None = None) -> Iterator[DriveFile]:
        """Yield a new file, which durably takes the name if the block ends without an error."""
        core = self._files.open(name, _core.OpenMode.draft)
        file = DriveFile(core, os.fspath(name), "w+b")
        try:
            yield file
            core.publish(readers or Readers())
        finally:
            del core  # or a traceback would keep a failed draft's space
            with suppress(OSError, _core.Error):
                file.close()

    def put(self, name: Name, source: Any, progress: Progress | None = None) -> int:
        """Store a path, a binary file, bytes, an array or a folder, and return the size.

        The file appears whole or not at all, and is durable on return. Missing directories are
        made. An array is stored as by `numpy.save` if the name ends in .npy. A folder's files,
        directories and symbolic links are added to the directory `name`, each file as by itself.
        """
        name = os.fspath(name)
        if isinstance(source, str | os.PathLike) and os.path.isdir(source):
            return put_folder(self, name, os.fspath(source), progress)
        if name.endswith("/"):
            raise _core.InputError(f"{name}: this names a directory; add the file's own name")
        total = size_of(source)
        for place in self._places(name):
            refuse_sources(place, place_of(source), name)
        readers = self._admit(source)
        made = self._make_missing(posixpath.dirname(name))
        try:
            with self.replace(name, readers) as file:
                for piece in pieces_of(source, name):
                    file.write(piece)
                    if progress and total:
                        progress(min(1.0, file.tell() / total))
                return file.tell()
        except BaseException:
            for directory in reversed(made):
                with suppress(OSError):
                    self.rmdir(directory)
            raise

    def get(self, name: Name, target: Name | BinaryIO, progress: Progress | None = None) -> int:
        """Copy a file to a path, which gets all of it or nothing, or to a binary file.

        What a directory holds is added to the folder `target`.
        """
        if isinstance(target, str | os.PathLike) and self.stat(name).kind == "directory":
            return get_folder(self, os.fspath(name), os.fspath(target), progress)
        with self.open(name) as file:
            if not isinstance(target, str | os.PathLike):
                self._check_stream(target, file)
                return copy_out(file, target, progress)
            with (
                self._output(target, self._places(name), self._readers(file)) as draft,
                draft.open("wb") as output,
            ):
                return copy_out(file, output, progress)

    def read(self, name: Name, offset: int = 0, size: int | None = None) -> bytes:
        with self.open(name) as file:
            return file.pread(file.size() if size is None else size, offset)

    def load(self, name: Name) -> "NDArray[Any]":
        """Read an array that was stored as .npy."""
        import numpy as np

        with self.open(name) as file:
            try:
                return np.lib.format.read_array(file)
            except (ValueError, EOFError) as error:
                raise _core.InputError(f"{os.fspath(name)}: not a .npy array: {error}") from None

    def stat(self, name: Name) -> _core.FileInfo:
        return self._files.stat(name)

    def exists(self, name: Name) -> bool:
        with suppress(FileNotFoundError, NotADirectoryError):
            self.stat(name)
            return True
        return False

    def listdir(self, name: Name = "") -> list[str]:
        return [entry.name for entry in self._files.entries(name)]

    def walk(self, name: Name = "") -> Iterator[tuple[str, _core.FileInfo]]:
        """Yield the path and attributes of all below a directory, each parent before its files."""
        waiting = [(os.fspath(name), iter(self._files.entries(name)))]
        while waiting:
            directory, entries = waiting[-1]
            entry = next(entries, None)
            if entry is None:
                waiting.pop()
                continue
            path = posixpath.join(directory, entry.name)
            yield path, entry.info
            if entry.info.kind == "directory":
                waiting.append((path, iter(self._files.entries(path))))

    def mkdir(self, name: Name, parents: bool = False) -> None:
        """With `parents`, make all that is missing, and accept a directory that exists."""
        if parents:
            self._make_missing(os.fspath(name))
        if not parents or self.stat(name).kind != "directory":
            self._files.make_directory(name)

    def rename(self, source: Name, target: Name) -> None:
        """Replace `target`, if it exists, in one step."""
        self._files.rename(source, target)

    def remove(self, name: Name) -> None:
        self._files.unlink(name)

    def rmdir(self, name: Name, recursive: bool = False) -> None:
        # Refused before anything in it is removed: the root, and a link to a directory.
        try:
            return self._files.remove_directory(name)
        except OSError as error:
            if not recursive or error.errno != errno.ENOTEMPTY:
                raise
        for path, info in reversed(list(self.walk(name))):
            (self.rmdir if info.kind == "directory" else self.remove)(path)
        self._files.remove_directory(name)

    def sync(self) -> None:
        """Make everything durable."""
        self._files.sync()

    def space(self) -> _core.Space:
        return self._files.space()

    def cache_stats(self) -> _core.CacheStats:
        return self._files.stats()

    def _places(self, name: Name) -> list[Place]:
        """Where a name of this drive lies among this machine's files, if it does."""
        if self._folder is None:
            return []
        return [f"{self._folder}/{os.fspath(name)}" if self._folder else name]

    def _readers(self, file: DriveFile) -> Readers:
        if file.origin is not None:
            return readers_of(*file.origin)
        info = file.core.info()
        return Readers.of_mode(info.mode, info.group) & readers_of(*self._places(file.name))

    def _output(
        self, target: Name, sources: list[Place], readers: Readers
    ) -> AbstractContextManager[Path]:
        """An ordinary file that is made from this drive's."""
        if self._image and not os.path.exists(target):
            readers &= readers_of(self._image)
        return atomic_output(target, sources, readers)

    def _check_stream(self, target: object, source: DriveFile) -> None:
        """An open file may be the source or an image too, as after `>> FILE`."""
        sources = self._places(source.name) if source.origin is None else source.origin
        for place in place_of(target):
            name = str(getattr(target, "name", "the target"))
            refuse_sources(place, sources, name)
            if isinstance(place, int):
                _core.refuse_if_in_use(place, name)

    def _admit(self, source: object) -> Readers:
        """Return who may read data that is to be stored, and shut all others out of the image."""
        readers = readers_of(*place_of(source))
        self._keep_image_to(readers)
        return readers

    def _keep_image_to(self, readers: Readers) -> None:
        if self._image is None or readers.everyone:
            return
        with open(self._image, "rb", buffering=0) as image:
            mode = stat.S_IMODE(os.fstat(image.fileno()).st_mode)
            if (limited := readers.limit_for(image.fileno(), mode)) != mode:
                try:
                    os.fchmod(image.fileno(), limited)
                except PermissionError:
                    raise _core.InputError(
                        f"{self._image}: others can read this image and not the file to be stored "
                        "in it; use an image of your own, or let them read the file"
                    ) from None
                message = f"{self._image}: now has mode {limited:o}, since it holds a private file"
                warnings.warn(message, RuntimeWarning, stacklevel=4)

    def _make_missing(self, directory: str) -> list[str]:
        missing = []
        while directory.strip("/") and not self.exists(directory):
            missing.append(directory)
            directory = posixpath.dirname(directory.rstrip("/"))
        made = []
        for path in reversed(missing):
            with suppress(FileExistsError):  # another thread was quicker
                self._files.make_directory(path)
                made.append(path)
        return made


def copy_out(file: DriveFile, output: BinaryIO, progress: Progress | None) -> int:
    buffer = byte_view(bytearray(PIECE_BYTES))
    while count := file.readinto(buffer):
        write_all(output, buffer[:count])
        if progress:
            progress(file.tell() / max(file.tell(), file.size()))
    flush_all(output)
    return file.tell()

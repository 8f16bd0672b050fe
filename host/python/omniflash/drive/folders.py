"""Copies a folder on to a drive, or off it: its files, directories and symbolic links."""

import os
import posixpath
import stat
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from omniflash._core import Readers

if TYPE_CHECKING:
    from omniflash.drive.files import Files, Progress


def put_folder(drive: "Files", name: str, folder: str, progress: "Progress | None") -> int:
    """Adds to what `name` holds already. Returns the bytes of the files."""
    # All is listed first, so a copy into the folder itself has an end.
    found = [("", os.stat(folder)), *walk_host(folder, "")]
    meter = Meter(progress, sum(it.st_size for _, it in found if stat.S_ISREG(it.st_mode)))
    core, total = drive._files, 0
    drive._make_missing(posixpath.dirname(name.rstrip("/")))
    for inside, status in found:
        source, target = os.path.join(folder, inside), posixpath.join(name, inside)
        if stat.S_ISDIR(status.st_mode):
            # Whoever cannot enter it cannot read its files, whatever their own modes.
            drive._keep_image_to(Readers.of_mode((status.st_mode & 0o111) << 2, status.st_gid))
            if not drive.exists(target) or drive.stat(target).kind != "directory":
                core.make_directory(target, folder_mode(status.st_mode, status.st_gid) & 0o755)
        elif stat.S_ISLNK(status.st_mode):
            with suppress(FileNotFoundError):
                core.unlink(target)
            core.make_symlink(target, os.readlink(source))
        elif not stat.S_ISREG(status.st_mode):
            skip(source, "it is a pipe, a socket or a device")
        elif drive._image and os.path.samestat(status, os.stat(drive._image)):
            skip(source, "it is the image itself")
        else:
            total += drive.put(target, source, meter.next(status.st_size))
            mode = executable_as(drive.stat(target).mode, status.st_mode)
            core.set_attributes(target, mode, status.st_mtime_ns)
    for inside, status in found:
        if stat.S_ISDIR(status.st_mode):
            core.set_attributes(posixpath.join(name, inside), None, status.st_mtime_ns)
    drive.sync()
    return total


def get_folder(drive: "Files", name: str, folder: str, progress: "Progress | None") -> int:
    """Adds to what `folder` holds already, and never writes through a link that is in it."""
    below = ((posixpath.relpath(f"/{path}", f"/{name}"), info) for path, info in drive.walk(name))
    found = [("", drive.stat(name)), *below]
    meter = Meter(progress, sum(info.size for _, info in found if info.kind == "file"))
    total = 0
    for inside, info in found:
        source, target = posixpath.join(name, inside), os.path.join(folder, inside)
        if info.kind not in ("file", "directory", "symlink"):
            skip(source, f"it is a {info.kind}")
            continue
        if inside and os.path.islink(target):
            os.unlink(target)
        if info.kind == "directory":
            if not os.path.isdir(target):
                os.mkdir(target, folder_mode(info.mode, info.group))
        elif info.kind == "symlink":
            os.symlink(drive._files.read_symlink(source), target)
        else:
            total += drive.get(source, target, meter.next(info.size))
            os.chmod(target, executable_as(stat.S_IMODE(os.stat(target).st_mode), info.mode))
    for inside, info in found:
        if info.kind in ("file", "directory"):
            os.utime(os.path.join(folder, inside), ns=(info.accessed_ns, info.modified_ns))
    return total


def walk_host(folder: str, inside: str) -> Iterator[tuple[str, os.stat_result]]:
    """Each directory comes before what it holds."""
    waiting = [inside]
    while waiting:
        parent = waiting.pop()
        for name in sorted(os.listdir(os.path.join(folder, parent))):
            path = posixpath.join(parent, name)
            status = os.lstat(os.path.join(folder, path))
            yield path, status
            if stat.S_ISDIR(status.st_mode):
                waiting.append(path)


def folder_mode(mode: int, group: int) -> int:
    """The copy is ours to fill, and a group that is not the original's gets what others do."""
    return 0o700 | (mode & 0o77 if group == os.getegid() else (mode & 0o7) * 0o11)


def executable_as(mode: int, original: int) -> int:
    """`mode`, with the original's execute bits for those who may read."""
    return mode & ~0o111 | original & 0o111 & mode >> 2


def skip(name: str, reason: str) -> None:
    warnings.warn(f"{name}: left out, since {reason}", RuntimeWarning, stacklevel=4)


class Meter:
    """Turns each file's progress into that of them all."""

    def __init__(self, progress: "Progress | None", total: int) -> None:
        self._progress, self._total, self._done = progress, max(1, total), 0

    def next(self, size: int) -> Callable[[float], None] | None:
        progress, before = self._progress, self._done
        self._done += size
        return progress and (lambda share: progress((before + share * size) / self._total))

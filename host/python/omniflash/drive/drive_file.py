"""An open file of a drive."""

import errno
import io
import os
from typing import Any, Literal, TypeAlias

from omniflash import _core
from omniflash.base.atomic import Place

Tier: TypeAlias = Literal["host", "device", "storage"]

WHOLE_FILE = 1 << 60


def byte_view(data: Any) -> Any:
    """The bytes of a contiguous buffer, such as bytes or a NumPy array, with no copy."""
    view = memoryview(data)
    return view.cast("B") if view.nbytes else memoryview(bytearray())


def non_negative(number: int, what: str) -> int:
    if number < 0:
        raise OSError(errno.EINVAL, f"negative {what}")
    return number


class DriveFile(io.RawIOBase):
    """A binary file object. It needs no buffer, since the drive's caches are one.

    Threads may share it through `pread`, `pwrite` and `append`, which have no position.
    """

    def __init__(self, core: _core.File, name: str, mode: str) -> None:
        self._core: _core.File | None = core
        self._process = os.getpid()
        self._position = core.size() if "a" in mode else 0
        self.name = name
        self.mode = mode
        self.origin: list[Place] | None = None  # of a spool: the files that it is a copy of

    @property
    def core(self) -> _core.File:
        if self._core is None:
            raise ValueError("I/O operation on closed file")
        return self._core

    def readable(self) -> bool:
        return "r" in self.mode or "+" in self.mode

    def writable(self) -> bool:
        return "r" not in self.mode or "+" in self.mode

    def seekable(self) -> bool:
        return True

    def size(self) -> int:
        return self.core.size()

    def pread(self, size: int, offset: int) -> bytes:
        """Read up to `size` bytes at `offset`."""
        size = max(0, min(non_negative(size, "size"), self.size() - offset))
        return self._for_reading().read_bytes(non_negative(offset, "offset"), size)

    def pread_into(self, buffer: Any, offset: int) -> int:
        """Fill a buffer or an array from `offset`, and return how many bytes the file had."""
        return self._for_reading().read(non_negative(offset, "offset"), byte_view(buffer))

    def pwrite(self, data: Any, offset: int) -> int:
        view = byte_view(data)
        self._for_writing().write(non_negative(offset, "offset"), view)
        return len(view)

    def append(self, data: Any) -> int:
        """Add `data` at the end in one step, and return the offset at which it begins."""
        return self._for_writing().append(byte_view(data))

    def readinto(self, buffer: Any) -> int:
        count = self.pread_into(buffer, self._position)
        self._position += count
        return count

    def read(self, size: int | None = -1, /) -> bytes:
        data = self.pread(WHOLE_FILE if size is None or size < 0 else size, self._position)
        self._position += len(data)
        return data

    def readall(self) -> bytes:
        return self.read()

    def write(self, data: Any) -> int:
        view = byte_view(data)
        if "a" in self.mode:
            self._position = self.append(view)
        else:
            self.pwrite(view, self._position)
        self._position += len(view)
        return len(view)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origins = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self.size()}
        if whence not in origins:
            raise OSError(errno.EINVAL, "invalid whence")
        self._position = non_negative(origins[whence] + offset, "position")
        return self._position

    def truncate(self, size: int | None = None) -> int:
        size = self._position if size is None else non_negative(size, "size")
        self._for_writing().truncate(size)
        return size

    def fsync(self) -> None:
        """Make the data, the size and the name durable."""
        self.core.fsync()

    def residency(self, offset: int = 0, size: int = WHOLE_FILE) -> _core.Residency:
        """How many of these bytes each cache holds, and how many neither."""
        return self.core.residency(offset, size)

    def move_to(self, tier: Tier, offset: int = 0, size: int = WHOLE_FILE) -> None:
        """Bring a range into one cache, as far as its budget allows, or evict it to storage."""
        if tier not in _core.Tier.__members__:
            raise _core.InputError(f"no tier is called {tier!r}; use host, device or storage")
        self.core.move_to(_core.Tier[tier], offset, size)

    def close(self) -> None:
        core, self._core = self._core, None
        super().close()
        try:
            if core is not None and self.writable() and self._process == os.getpid():
                core.flush()
        except OSError as error:
            if error.errno != errno.EBADF:  # the drive has closed, and flushed it then
                raise

    def _for_reading(self) -> _core.File:
        if not self.readable():
            raise io.UnsupportedOperation("file not open for reading")
        return self.core

    def _for_writing(self) -> _core.File:
        if not self.writable():
            raise io.UnsupportedOperation("file not open for writing")
        return self.core

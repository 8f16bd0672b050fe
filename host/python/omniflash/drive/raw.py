"""A raw drive's bytes, with reads that may carry a deadline."""

import os
from typing import Any, Self

from omniflash import Error, InputError, _core
from omniflash.base.arguments import deadline_ns, integer, utf8
from omniflash.drive.drive_file import byte_view


class Busy(Error):
    """The drive refused a read that would have missed its deadline."""

    def __init__(self, remaining_us: float) -> None:
        super().__init__(remaining_us)
        #: How long the drive expected the read to take.
        self.remaining_us = remaining_us

    def __str__(self) -> str:
        return f"the drive is busy: the read would take {self.remaining_us:,.0f} µs"


class RawDrive:
    """Bytes at any offset, in wall time. Any number of threads may share it."""

    def __init__(self, core: _core.RawDrive) -> None:
        self._core: _core.RawDrive | None = core
        self._process = os.getpid()
        self.size = core.size_bytes()
        #: How many placement handles a write may name. Zero if the drive has none.
        self.placement_handles = core.placement_handles()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def read(
        self, offset: int, size: int, *, deadline_us: float | None = None, only_gc: bool = False
    ) -> bytes:
        """Raise Busy at once if the drive expects to take longer than `deadline_us`.

        With `only_gc`, it refuses only a read that would also wait for garbage collection.
        """
        if only_gc and deadline_us is None:
            raise InputError("only_gc needs deadline_us")
        within_ns = 0 if deadline_us is None else deadline_ns(deadline_us, "deadline_us")
        self._for_range(offset, size)
        data = byte_view(bytearray(size))
        # No name here holds the core, or a traceback would keep the image open after close().
        remaining_ns = self._for_range(offset, size).try_read(
            offset, data, within_ns, bool(only_gc)
        )
        if remaining_ns is not None:
            raise Busy(remaining_ns / 1e3)
        return bytes(data)

    def write(self, offset: int, data: Any, *, handle: int = 0) -> None:
        """`data` is bytes, an array or any other contiguous buffer.

        Writes that name the same placement `handle` are kept together on flash, apart from others.
        """
        handle = integer(handle, "handle")
        if handle != 0 and not 0 < handle < self.placement_handles:
            count = self.placement_handles
            offered = f"handles 0 to {count - 1}" if count else "no placement handles"
            raise InputError(f"handle is {handle}, but the drive has {offered}")
        view = byte_view(data)
        self._for_range(offset, len(view)).write(offset, view, handle)

    def trim(self, offset: int, size: int) -> None:
        """The range then reads as zeros."""
        self._for_range(offset, size).trim(offset, size)

    def flush(self) -> None:
        self._for_range(0, 0).flush()

    def close(self) -> None:
        """Flush, and let go of the image once no call is in flight."""
        core, self._core = self._core, None
        try:
            if core is not None and self._process == os.getpid():
                core.flush()
        finally:
            del core  # or the traceback of a failure would keep the image open

    def _for_range(self, offset: int, size: int) -> _core.RawDrive:
        if self._core is None:
            raise ValueError("I/O operation on closed drive")
        if not 0 <= integer(offset, "offset") <= offset + integer(size, "size") <= self.size:
            raise InputError(f"{size} bytes at offset {offset} are not in the drive's {self.size}")
        return self._core


def open_raw(
    path: str | os.PathLike[str],
    *,
    backend: str = "model",
    policy: str = "omni",
    realtime: bool = True,
    read_only: bool = False,
    namespace: str | None = None,
) -> RawDrive:
    """Open an image made by `omniflash format --raw`, or one `namespace` of it.

    Without `realtime` nothing waits for the modelled time, and the drive's clock stands still
    between commands, so a busy drive stays busy until a read with no deadline has waited for it.
    With `read_only` it refuses writes, and other processes may read the image too.
    """
    return RawDrive(
        _core.RawDrive(
            os.fspath(path),
            utf8(backend, "backend"),
            utf8(policy, "policy"),
            realtime,
            read_only,
            None if namespace is None else utf8(namespace, "namespace"),
        )
    )

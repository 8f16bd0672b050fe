"""What `put` and the operations take, in pieces so that nothing large is ever held in memory."""

import io
import mmap
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any, BinaryIO

from omniflash._core import InputError
from omniflash.base.streams import read_some
from omniflash.drive.drive_file import byte_view

if TYPE_CHECKING:
    from numpy.typing import NDArray

PIECE_BYTES = 4 << 20


def size_of(source: object) -> int | None:
    """About how many bytes `pieces_of` will give, if that is known."""
    if isinstance(source, str | os.PathLike):
        return os.stat(source).st_size or None
    with suppress(TypeError, ValueError):
        return memoryview(source).nbytes  # type: ignore[arg-type]
    return None


def is_array(source: object) -> bool:
    numpy = sys.modules.get("numpy")
    return numpy is not None and isinstance(source, numpy.ndarray)


def pieces_of(source: Any, name: str) -> Iterator[Any]:
    """Yield the bytes of a path, a binary file, a buffer, or an array that is to be `name`."""
    shaped = name.lower().endswith(".npy") and is_array(source)
    if is_array(source) and source.ndim > 1 and not shaped:
        raise InputError(
            f"{name}: only a name that ends in .npy keeps an array's shape; "
            "for its bare bytes, put array.ravel()"
        )
    return content_of(source, name, shaped)


def content_of(source: Any, name: str, shaped: bool) -> Iterator[Any]:
    """If `shaped`, whatever NumPy makes an array of is given as a .npy file."""
    if isinstance(source, str | os.PathLike):
        with open(source, "rb", buffering=0) as file:
            yield from file_pieces(file)
    elif is_array(source):
        yield from array_pieces(source, name, shaped)
    elif shaped and (isinstance(source, list | tuple) or hasattr(source, "__array__")):
        yield from array_pieces(as_array(source, name), name, shaped)
    elif isinstance(source, io.TextIOBase):
        raise InputError(f"{name}: its file must be opened in binary mode")
    elif hasattr(source, "read") and not isinstance(source, mmap.mmap):
        yield from file_pieces(source)
    else:
        try:
            view = byte_view(source)
        except TypeError:
            kind = type(source).__name__
            raise InputError(
                f"{name}: give a path, a binary file, bytes or an array, not {kind}"
            ) from None
        for start in range(0, len(view), PIECE_BYTES):
            yield view[start : start + PIECE_BYTES]


def file_pieces(file: BinaryIO) -> Iterator[bytes]:
    while piece := read_some(file, PIECE_BYTES):
        yield piece


def as_array(rows: Any, name: str) -> "NDArray[Any]":
    import numpy as np

    try:
        return np.asarray(rows)
    except ValueError:
        raise InputError(f"{name}: all rows must be the same length") from None


def array_pieces(array: "NDArray[Any]", name: str, shaped: bool) -> Iterator[Any]:
    import numpy as np

    if array.dtype.hasobject:
        raise InputError(f"{name}: an array of Python objects cannot be stored")
    if shaped:
        header = io.BytesIO()
        fields = {**np.lib.format.header_data_from_array_1_0(array), "fortran_order": False}
        np.lib.format.write_array_header_1_0(header, fields)
        yield header.getvalue()
    rows = np.atleast_1d(array)
    step = max(1, PIECE_BYTES // max(1, rows[:1].nbytes))
    for start in range(0, len(rows) if rows.size else 0, step):
        yield np.ascontiguousarray(rows[start : start + step]).reshape(-1).view(np.uint8)
        forget_mapped_pages(array)


def forget_mapped_pages(array: Any) -> None:
    """What was read of a memmap would otherwise count as this process's memory."""
    if getattr(array, "mode", None) not in ("r", "r+", "w+"):  # "c" keeps private changes there
        return
    while hasattr(array, "base"):
        array = array.base
    if isinstance(array, mmap.mmap):
        array.madvise(mmap.MADV_DONTNEED)

"""How a binary file of rows takes more at its end."""

import io
import struct
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from omniflash._core import InputError
from omniflash.vectors.formats import bigann
from omniflash.vectors.layout import Layout


def header_for(name: str, head: bytes, found: Layout, rows: int) -> bytes:
    """What must replace `head`, the bytes before the first row, when there are so many rows."""
    if found.row_headers:
        return b""
    if head.startswith(npy.MAGIC_PREFIX) and not found.by_column:
        start = npy.MAGIC_LEN + (2 if npy.read_magic(io.BytesIO(head)) == (1, 0) else 4)
        shape = (rows, found.dimension)
        text = repr({"descr": found.dtype.str, "fortran_order": False, "shape": shape}).encode()
        if start + len(text) >= len(head):
            raise InputError(f"{name}: its header has no room for more rows; save it again")
        return (head[:start] + text).ljust(len(head) - 1) + b"\n"
    if len(head) == bigann.HEADER_BYTES:
        if rows >> 32:
            raise InputError(f"{name}: this format holds fewer than 2^32 rows; add a shard")
        return struct.pack("<II", rows, found.dimension)
    raise cannot_grow(name)


def cannot_grow(name: str) -> InputError:
    return InputError(
        f"{name}: only an index, or an unpacked .npy in row order, .fvecs, .fbin or their kin, can "
        "take more rows; save the new ones as another shard"
    )


def as_they_lie(found: Layout, stored: NDArray[Any]) -> bytes:
    """`stored` is of the layout's own type."""
    if not found.row_headers:
        return stored.tobytes()
    record = [("dimension", "<i4"), ("values", found.dtype, (found.dimension,))]
    records = np.empty(len(stored), record)
    records["dimension"], records["values"] = found.dimension, stored
    return records.tobytes()

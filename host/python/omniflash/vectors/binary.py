"""Where the rows of a binary vector file lie, from its first bytes and its size alone."""

import io
import tokenize
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from omniflash._core import InputError

HEAD_BYTES = 16384
BLOCK_BYTES = 8 << 20
ROW_HEADER_BYTES = 4
KERNEL_TYPES = (np.dtype(np.uint8), np.dtype(np.int8), np.dtype("<f4"))
VECS_TYPES = {".fvecs": "<f4", ".bvecs": "u1", ".ivecs": "<i4"}


@dataclass(frozen=True)
class Layout:
    offset: int
    rows: int
    dimension: int
    dtype: np.dtype[Any]
    row_headers: bool = False
    by_column: bool = False

    @property
    def stride(self) -> int:
        return self.dimension * self.dtype.itemsize + ROW_HEADER_BYTES * self.row_headers

    @property
    def scannable(self) -> bool:
        """Whether the kernels can take the rows as they lie."""
        return self.dtype in KERNEL_TYPES and not self.by_column


def layout(name: str, head: bytes, size: int) -> Layout | None:
    """Return the layout of a binary file, or None for text. `head` is its first HEAD_BYTES."""
    suffix = PurePath(name).suffix.lower()
    if size == 0:
        raise InputError(f"{name}: the file is empty")
    if head.startswith(npy.MAGIC_PREFIX):
        return _describe_npy(name, head, size)
    if suffix == ".npy":
        raise InputError(f"{name}: not a .npy file; write it with numpy.save")
    if suffix in VECS_TYPES:
        return _describe_vecs(name, head, size, np.dtype(VECS_TYPES[suffix]))
    return None


def check_array(name: str, shape: tuple[int, ...], dtype: np.dtype[Any]) -> tuple[int, int]:
    """Return the rows and the dimension of an array. A flat array is one vector."""
    if dtype.kind not in "buif":
        raise InputError(f"{name}: holds {dtype} values; vectors must be real numbers")
    if len(shape) not in (1, 2):
        raise InputError(f"{name}: has shape {shape}; reshape it to (rows, dimension)")
    if min(shape) <= 0:
        raise InputError(f"{name}: has shape {shape}, so it holds no vectors")
    return (1, shape[0]) if len(shape) == 1 else (shape[0], shape[1])


def _describe_npy(name: str, head: bytes, size: int) -> Layout:
    stream = io.BytesIO(head)
    try:
        first_version = npy.read_magic(stream) == (1, 0)
        read_header = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
        shape, fortran_order, dtype = read_header(stream)
    except (ValueError, TypeError, SyntaxError, tokenize.TokenError):
        raise InputError(f"{name}: its .npy header is damaged or cut short") from None
    rows, dimension = check_array(name, shape, dtype)
    by_column = fortran_order and min(rows, dimension) > 1
    found = Layout(stream.tell(), rows, dimension, dtype, by_column=by_column)
    held = size - found.offset
    if held < rows * found.stride:
        raise InputError(
            f"{name}: cut short in row {held // found.stride} (counting from 0) of {rows}; "
            "copy it again"
        )
    if held > rows * found.stride:
        raise InputError(
            f"{name}: has {held - rows * found.stride} bytes after its {rows} rows; "
            "save the vectors as one array"
        )
    return found


def _describe_vecs(name: str, head: bytes, size: int, dtype: np.dtype[Any]) -> Layout:
    dimension = int.from_bytes(head[:ROW_HEADER_BYTES], "little", signed=True)
    stride = ROW_HEADER_BYTES + dimension * dtype.itemsize
    if dimension <= 0 or stride > size:
        raise InputError(
            f"{name}: row 0 claims {dimension} dimensions in a file of {size} bytes; "
            "it is cut short, or not in the format that its name says"
        )
    # Rounded up, so that a reader meets the row that is ragged or cut short, and can name it.
    return Layout(0, -(-size // stride), dimension, dtype, row_headers=True)


def blocks(name: str, file: IO[bytes], found: Layout) -> Iterator[NDArray[Any]]:
    """Yield the rows a few megabytes at a time."""
    step = max(BLOCK_BYTES // found.stride, 1)
    for first in range(0, found.rows, step):
        count = min(step, found.rows - first)
        read_block = _read_by_column if found.by_column else _read_by_row
        yield read_block(name, file, found, first, count)


def _read_by_column(
    _name: str, file: IO[bytes], found: Layout, first: int, count: int
) -> NDArray[Any]:
    columns = np.empty((found.dimension, count), found.dtype)
    for index, column in enumerate(columns):
        file.seek(found.offset + (index * found.rows + first) * found.dtype.itemsize)
        column[:] = np.frombuffer(file.read(column.nbytes), found.dtype)
    return columns.T


def _read_by_row(name: str, file: IO[bytes], found: Layout, first: int, count: int) -> NDArray[Any]:
    file.seek(found.offset + first * found.stride)
    data = file.read(count * found.stride)
    if found.row_headers:
        seen = (len(data) - ROW_HEADER_BYTES) // found.stride + 1
        headers = np.ndarray(seen, "<i4", data, strides=found.stride)
        if (wrong := np.flatnonzero(headers != found.dimension)).size:
            raise InputError(
                f"{name}: row {first + wrong[0]} (counting from 0) has {headers[wrong[0]]} "
                f"dimensions, but row 0 has {found.dimension}; all rows must be the same length"
            )
    if len(data) < count * found.stride:
        row = first + len(data) // found.stride
        raise InputError(f"{name}: cut short in row {row} (counting from 0); copy it again")
    start = ROW_HEADER_BYTES * found.row_headers
    strides = (found.stride, found.dtype.itemsize)
    return np.ndarray((count, found.dimension), found.dtype, data, start, strides)

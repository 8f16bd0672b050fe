"""Rows of one size that lie in a binary file."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from omniflash._core import InputError
from omniflash.vectors.rows import BLOCK_BYTES, Rows

ROW_HEADER_BYTES = 4
MOST_ROW_BYTES = 64 << 20
KERNEL_TYPES = (np.dtype(np.uint8), np.dtype(np.int8), np.dtype("<f4"))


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
    def end(self) -> int:
        return self.offset + self.rows * self.stride

    @property
    def scannable(self) -> bool:
        """Whether the kernels can take the rows as they lie."""
        aligned = self.offset % self.dtype.itemsize == 0
        return self.dtype in KERNEL_TYPES and aligned and not self.by_column


def laid_out(name: str, file: IO[bytes], found: Layout) -> Rows:
    return Rows(found.dimension, partial(blocks, name, file, found), found)


def check_end(name: str, found: Layout, size: int, cure: str) -> None:
    """The rows must fill the file. `cure` is for one that has more."""
    if size < found.end:
        row = max(size - found.offset, 0) // found.stride
        raise InputError(
            f"{name}: cut short in row {row} (counting from 0) of {found.rows}; copy it again"
        )
    if size > found.end:
        raise InputError(
            f"{name}: has {size - found.end} bytes after its {found.rows} rows; {cure}"
        )


def blocks(name: str, file: IO[bytes], found: Layout) -> Iterator[NDArray[Any]]:
    if found.stride > MOST_ROW_BYTES:
        raise InputError(
            f"{name}: one row takes over {MOST_ROW_BYTES >> 20} MiB, which is the limit"
        )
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

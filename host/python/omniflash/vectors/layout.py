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
LARGEST_NORM = 1e37  # squared; two such rows are still a finite float32 apart
# What the kernels take, in the order of KnnType. NumPy has no bfloat16: it is half of a float32.
STORED_AS = {"uint8": "u1", "int8": "i1", "float32": "<f4", "float16": "<f2", "bfloat16": "<u2"}
KINDS = tuple(STORED_AS)


@dataclass(frozen=True)
class Layout:
    offset: int
    rows: int
    dimension: int
    dtype: np.dtype[Any]
    row_headers: bool = False
    by_column: bool = False
    bfloat16: bool = False

    @property
    def kind(self) -> str:
        """One of KINDS, or else empty."""
        name = "bfloat16" if self.bfloat16 else self.dtype.name
        return name if name in KINDS and self.dtype == STORED_AS[name] else ""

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
        return bool(self.kind) and aligned and not self.by_column

    def values(self, stored: NDArray[Any]) -> NDArray[Any]:
        return (stored.astype("<u4") << 16).view("<f4") if self.bfloat16 else stored

    def stored(self, name: str, values: NDArray[Any], first: int = 0) -> NDArray[Any]:
        """Floats round to the nearest. What is not finite, or does not fit, is refused."""
        stored: NDArray[Any]
        with np.errstate(all="ignore"):
            if self.bfloat16:
                bits = np.ascontiguousarray(values, "<f4").view("<u4")
                stored = ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype("<u2")
            else:
                stored = np.ascontiguousarray(values, self.dtype)
        back = self.values(stored)
        held = np.isfinite(back) & np.isfinite(values) if back.dtype.kind == "f" else back == values
        if not held.all():
            row, column = np.argwhere(~held)[0]
            raise InputError(
                f"{name}: row {first + row} (counting from 0) holds {values[row, column]:g}, which "
                f"is not a finite {self.kind or self.dtype.name} as the base's values are"
            )
        if back.dtype.kind == "f" and back.itemsize > 2:
            norms = np.einsum("ij,ij->i", back, back)
            if (large := np.flatnonzero(norms > LARGEST_NORM)).size:
                raise InputError(
                    f"{name}: row {first + large[0]} (counting from 0) holds values whose distance "
                    "overflows float32; remove or replace it"
                )
        return stored


def of_kind(kind: str, offset: int, rows: int, dimension: int, row_headers: bool = False) -> Layout:
    dtype = np.dtype(STORED_AS[kind])
    return Layout(offset, rows, dimension, dtype, row_headers, bfloat16=kind == "bfloat16")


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
        yield found.values(read_block(name, file, found, first, count))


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

"""TEXMEX's .fvecs, .bvecs and .ivecs: each row follows its dimension, as an int32."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import numpy as np

from omniflash._core import InputError
from omniflash.vectors.layout import ROW_HEADER_BYTES, Layout, laid_out
from omniflash.vectors.rows import Reading, Rows, picked

TYPES = {"fvecs": "<f4", "bvecs": "u1", "ivecs": "<i4"}
SUFFIXES = tuple(TYPES)
MAGIC = None


@contextmanager
def read(name: str, file: IO[bytes], size: int, reading: Reading) -> Iterator[Rows]:
    dtype = np.dtype(TYPES[str(reading.format)])
    dimension = int.from_bytes(file.read(ROW_HEADER_BYTES), "little", signed=True)
    stride = ROW_HEADER_BYTES + dimension * dtype.itemsize
    if dimension <= 0 or stride > size:
        raise InputError(
            f"{name}: row 0 claims {dimension} dimensions in a file of {size} bytes; "
            "it is cut short, or not in the format that its name says"
        )
    rows = laid_out(name, file, Layout(0, -(-size // stride), dimension, dtype, row_headers=True))
    if size % stride:
        for _ in rows.blocks():
            pass  # ends with an error that names the first row that is ragged or cut short
    yield picked(name, rows, reading.columns)

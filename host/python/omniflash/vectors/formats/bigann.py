"""big-ann-benchmarks' .fbin and its kin: the rows and the dimension as uint32, then the values."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import numpy as np

from omniflash._core import InputError
from omniflash.vectors.layout import Layout, check_end, laid_out
from omniflash.vectors.rows import Reading, Rows, check_array, picked

TYPES = {"fbin": "<f4", "u8bin": "u1", "i8bin": "i1", "f16bin": "<f2", "ibin": "<i4"}
SUFFIXES = tuple(TYPES)
MAGIC = None
HEADER_BYTES = 8


@contextmanager
def read(name: str, file: IO[bytes], size: int, reading: Reading) -> Iterator[Rows]:
    if size < HEADER_BYTES:
        raise InputError(f"{name}: cut short in its header; copy it again")
    dtype = np.dtype(TYPES[str(reading.format)])
    shape = np.frombuffer(file.read(HEADER_BYTES), "<u4").tolist()
    found = Layout(HEADER_BYTES, *check_array(name, shape, dtype, reading), dtype)
    check_end(
        name, found, size, f"if it is no .{reading.format} file, give {reading.option('format')}"
    )
    yield picked(name, laid_out(name, file, found), reading.columns)

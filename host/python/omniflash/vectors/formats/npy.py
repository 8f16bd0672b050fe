"""NumPy's .npy: one array."""

import io
import re
import tokenize
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from omniflash._core import InputError
from omniflash.vectors.layout import Layout, check_end, laid_out
from omniflash.vectors.rows import Reading, Rows, check_array, picked

SUFFIXES = ("npy",)
MAGIC = re.compile(re.escape(npy.MAGIC_PREFIX))
MOST_HEADER_BYTES = 16384


@contextmanager
def read(name: str, file: IO[bytes], size: int, reading: Reading) -> Iterator[Rows]:
    yield picked(name, laid_out(name, file, layout(name, file, size, reading)), reading.columns)


def layout(name: str, file: IO[bytes], size: int, reading: Reading) -> Layout:
    offset, shape, fortran_order, dtype = header(name, file)
    rows, dimension = check_array(name, shape, dtype, reading)
    by_column = fortran_order and min(rows, dimension) > 1
    found = Layout(offset, rows, dimension, dtype, by_column=by_column)
    check_end(name, found, size, "save the vectors as one array")
    return found


def header(name: str, file: IO[bytes]) -> tuple[int, tuple[int, ...], bool, np.dtype[Any]]:
    """Where the values begin, and their shape, whether they go by column, and their type."""
    head = file.read(MOST_HEADER_BYTES)
    if not MAGIC.match(head):
        raise InputError(f"{name}: not a .npy file; write it with numpy.save")
    stream = io.BytesIO(head)
    try:
        first_version = npy.read_magic(stream) == (1, 0)
        fields = (npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0)(stream)
    except (ValueError, TypeError, SyntaxError, IndexError, RecursionError, tokenize.TokenError):
        raise InputError(f"{name}: its .npy header is damaged or cut short") from None
    return stream.tell(), *fields

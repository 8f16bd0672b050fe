"""HDF5, by h5py. ann-benchmarks keeps the base in `train` and the queries in `test`."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from omniflash._core import InputError
from omniflash.base.extras import needs
from omniflash.vectors.layout import MOST_ROW_BYTES
from omniflash.vectors.rows import (
    BLOCK_BYTES,
    Reading,
    Rows,
    check_array,
    check_expansion,
    choose_array,
    damage_named,
    picked,
)

SUFFIXES = ("hdf5", "h5")
MAGIC = re.compile(rb"\x89HDF\r\n\x1a\n")
METRICS = {"euclidean": "l2", "angular": "cosine", "dot": "ip"}
MOST_CHUNK_BYTES = 256 << 20
DAMAGE = (OSError, KeyError, ValueError, TypeError, RuntimeError, OverflowError)


@contextmanager
def read(name: str, file: IO[bytes], size: int, reading: Reading) -> Iterator[Rows]:
    h5py = needs("h5py", "hdf5", name)
    arrays: dict[str, Any] = {}

    def note(key: str, item: object) -> None:
        if isinstance(item, h5py.Dataset):
            arrays[key] = item

    with ExitStack() as stack:
        with _damage_named(name):
            root = stack.enter_context(h5py.File(file, "r"))
            root.visititems(note)
            shapes = {key: array.shape or () for key, array in arrays.items()}
            array = arrays[key := choose_array(name, shapes, reading)]
            texts = h5py.check_string_dtype(array.dtype) is not None
            dtype = np.dtype("S64") if texts else array.dtype
            count, dimension = check_array(name, shapes[key], dtype, reading)
            _check_storage(name, array, dimension, size)
            distance = root.attrs.get("distance")
        row_bytes = dimension * dtype.itemsize
        step = max(BLOCK_BYTES // row_bytes, array.chunks[0] if array.chunks else 1)
        step = min(step, MOST_ROW_BYTES // row_bytes)

        def blocks() -> Iterator[NDArray[Any]]:
            with _damage_named(name):
                for first in range(0, count, step):
                    block = array[()] if count == 1 else array[first : first + step]
                    yield (block.astype("S") if texts else block).reshape(-1, dimension)

        distance = distance.decode(errors="replace") if isinstance(distance, bytes) else distance
        metric = METRICS.get(distance, distance) if isinstance(distance, str) else None
        yield picked(name, Rows(dimension, blocks, metric=metric), reading.columns)


def _check_storage(name: str, array: Any, dimension: int, size: int) -> None:
    if array.is_virtual or array.external:
        raise InputError(f"{name}: its array lies in other files; name those instead")
    check_expansion(name, array.size * array.dtype.itemsize, size)
    chunk_bytes = np.prod(array.chunks or 1, dtype=float) * array.dtype.itemsize
    if chunk_bytes > MOST_CHUNK_BYTES or dimension * array.dtype.itemsize > MOST_ROW_BYTES:
        raise InputError(
            f"{name}: a row takes over {MOST_ROW_BYTES >> 20} MiB or a chunk over "
            f"{MOST_CHUNK_BYTES >> 20} MiB, which are the limits"
        )


def _damage_named(name: str) -> AbstractContextManager[None]:
    return damage_named(name, "an HDF5 file", *DAMAGE)

"""What `omniflash index` writes. docs/reference/vectors.md has its layout."""

import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from omniflash._core import InputError
from omniflash.vectors.layout import KINDS, Layout, check_end, of_kind
from omniflash.vectors.rows import MAX_DIMENSION, METRICS, Lists, Reading, Rows

SUFFIXES = ("ivf",)
SIGNATURE = b"\x89OMNIIVF"
MAGIC = re.compile(re.escape(SIGNATURE))
VERSION = 1
# The signature, the version, the dimension, the kind of values, the metric and the lists.
HEADER = struct.Struct("<8s5I")
PAGE_BYTES = 4096
MOST_LISTS = 1 << 20
MOST_ROWS = (1 << 32) - 1


def layouts(dimension: int, kind: str, list_rows: NDArray[Any]) -> tuple[Layout, Layout]:
    """Where the centroids lie, and the rows. Each begins on a page."""
    first = _next_page(HEADER.size + 4 * len(list_rows))
    centroids = of_kind("float32", first, len(list_rows), dimension)
    count = int(list_rows.sum(dtype=np.uint64))
    return centroids, of_kind(kind, _next_page(centroids.end), count, dimension, row_headers=True)


def head(kind: str, metric: str, centroids: NDArray[Any], list_rows: NDArray[Any]) -> bytes:
    """All that comes before the first row."""
    lists, dimension = centroids.shape
    where, rows = layouts(dimension, kind, list_rows)
    fields = (SIGNATURE, VERSION, dimension, KINDS.index(kind), METRICS.index(metric), lists)
    start = (HEADER.pack(*fields) + list_rows.astype("<u4").tobytes()).ljust(where.offset, b"\0")
    return (start + centroids.astype("<f4").tobytes()).ljust(rows.offset, b"\0")


@contextmanager
def read(name: str, file: IO[bytes], size: int, reading: Reading) -> Iterator[Rows]:
    def refuse() -> Iterator[NDArray[Any]]:
        raise InputError(
            f"{name}: is an index, which can only be searched: unpacked, and with all its columns"
        )

    damaged = InputError(f"{name}: not an index, or a damaged one; run `omniflash index` again")
    start = file.read(HEADER.size)
    if len(start) < HEADER.size or not MAGIC.match(start):
        raise damaged
    _, version, dimension, kind, metric, lists = HEADER.unpack(start)
    if version > VERSION:
        raise InputError(f"{name}: a later omniflash made this index; upgrade, or build it again")
    known = kind < len(KINDS) and metric < len(METRICS)
    if not (known and 0 < dimension <= MAX_DIMENSION and 0 < lists <= min(MOST_LISTS, size // 8)):
        raise damaged
    if reading.role != "base" or reading.columns is not None:
        refuse()
    list_rows = np.frombuffer(file.read(4 * lists), "<u4")
    centroids, rows = layouts(dimension, KINDS[kind], list_rows)
    check_end(name, rows, size, "run `omniflash index` again")
    yield Rows(dimension, refuse, rows, metric=METRICS[metric], lists=Lists(centroids, list_rows))


def _next_page(offset: int) -> int:
    return -(-offset // PAGE_BYTES) * PAGE_BYTES

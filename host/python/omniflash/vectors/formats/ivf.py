"""What `omniflash index` writes. docs/reference/vectors.md has its layout."""

import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import IO, Any, NamedTuple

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


class Header(NamedTuple):
    metric: str
    centroids: Layout
    rows: Layout  # with none counted


def _empty_layouts(dimension: int, kind: str, lists: int) -> tuple[Layout, Layout]:
    centroids = of_kind("float32", _next_page(HEADER.size + 4 * lists), lists, dimension)
    return centroids, of_kind(kind, _next_page(centroids.end), 0, dimension, row_headers=True)


def layouts(dimension: int, kind: str, list_rows: NDArray[Any]) -> tuple[Layout, Layout]:
    """Where the centroids lie, and the rows. Each begins on a page."""
    centroids, rows = _empty_layouts(dimension, kind, len(list_rows))
    return centroids, replace(rows, rows=int(list_rows.sum(dtype=np.uint64)))


def header_in(start: bytes) -> Header | None:
    """None unless these first bytes of a file are a sound header, of a version that we read."""
    if len(start) < HEADER.size or not MAGIC.match(start):
        return None
    _, version, dimension, kind, metric, lists = HEADER.unpack(start)
    known = version <= VERSION and kind < len(KINDS) and metric < len(METRICS)
    if not (known and 0 < dimension <= MAX_DIMENSION and 0 < lists <= MOST_LISTS):
        return None
    return Header(METRICS[metric], *_empty_layouts(dimension, KINDS[kind], lists))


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

    start = file.read(HEADER.size)
    if len(start) == HEADER.size and MAGIC.match(start) and HEADER.unpack(start)[1] > VERSION:
        raise InputError(f"{name}: a later omniflash made this index; upgrade, or build it again")
    header = header_in(start)
    if header is None or header.centroids.rows > size // 8:
        raise InputError(f"{name}: not an index, or a damaged one; run `omniflash index` again")
    if reading.role != "base" or reading.columns is not None:
        refuse()
    list_rows = np.frombuffer(file.read(4 * header.centroids.rows), "<u4")
    centroids, rows = layouts(header.rows.dimension, header.rows.kind, list_rows)
    check_end(name, rows, size, "run `omniflash index` again")
    yield Rows(
        rows.dimension, refuse, rows, metric=header.metric, lists=Lists(centroids, list_rows)
    )


def _next_page(offset: int) -> int:
    return -(-offset // PAGE_BYTES) * PAGE_BYTES

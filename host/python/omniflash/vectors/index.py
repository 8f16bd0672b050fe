"""Builds an index, or extends one. Beside a sample, it holds 16 bytes for each row."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from omniflash._core import InputError
from omniflash.base.atomic import scratch_file
from omniflash.vectors import clustering
from omniflash.vectors.files import check_dimension
from omniflash.vectors.formats import ivf
from omniflash.vectors.job import fit, in_order
from omniflash.vectors.layout import Layout, blocks, of_kind
from omniflash.vectors.rows import BLOCK_BYTES, Lists, Rows

Write = Callable[[Any], object]
Progress = Callable[[float], object]


@dataclass(frozen=True)
class IndexSummary:
    rows: int
    dimension: int
    type: str
    metric: str
    lists: int
    longest_list: int
    bytes: int


class Spool:
    """The rows to be indexed, in a temporary file from which they can be taken in any order."""

    def __init__(self, file: IO[bytes], kind: str, dimension: int) -> None:
        self._file = file
        self._headings: Sequence[str] = ()  # of the first shard that has any
        self.layout = of_kind(kind, 0, 0, dimension)

    def add(self, name: str, rows: Rows) -> None:
        check_dimension(name, rows.dimension)
        if rows.dimension != self.layout.dimension:
            raise InputError(
                f"{name}: has {rows.dimension} dimensions, but the rows before it have "
                f"{self.layout.dimension}"
            )
        self._headings = self._headings or rows.names
        count = 0
        for block in rows.blocks():
            ordered = in_order(block, rows.names, self._headings)
            values = fit(name, ordered, np.dtype("<f4"), range(count, count + len(block)))
            assert values is not None
            self._file.write(self.layout.stored(name, values, count).data)
            count += len(block)
        self.layout = replace(self.layout, rows=self.layout.rows + count)

    def mapped(self) -> NDArray[Any]:
        self._file.flush()
        shape = (self.layout.rows, self.layout.dimension)
        return np.memmap(self._file, self.layout.dtype, "r", shape=shape)


@contextmanager
def spool(kind: str, dimension: int) -> Iterator[Spool]:
    with scratch_file() as (file, _):
        yield Spool(file, kind, dimension)


def build(new: Spool, lists: int | None, metric: str, write: Write, tell: Progress) -> IndexSummary:
    found = new.layout
    lists = round(math.sqrt(found.rows)) if lists is None else lists
    if lists > found.rows:
        raise InputError(f"lists is {lists}, but there are only {found.rows} rows; choose fewer")
    sample = new.mapped()[clustering.sample_rows(found.rows, found.dimension, lists)]
    centroids = clustering.train(found.values(sample), lists, metric, lambda done: tell(done / 2))
    none = np.zeros(lists, np.uint32)
    return _write(new, centroids, metric, none, None, write, lambda done: tell((1 + done) / 2))


def extend(name: str, file: IO[bytes], old: Rows, new: Spool, write: Write) -> IndexSummary:
    """The index in `file` with more rows, under the centroids that it has."""
    assert isinstance(old.lists, Lists) and isinstance(old.layout, Layout) and old.metric
    centroids = np.concatenate(list(blocks(name, file, old.lists.centroids)))
    file.seek(old.layout.offset)
    return _write(new, centroids, old.metric, old.lists.rows, file, write, lambda _: None)


def _write(
    new: Spool,
    centroids: NDArray[Any],
    metric: str,
    old_rows: NDArray[np.uint32],
    old_file: IO[bytes] | None,
    write: Write,
    tell: Progress,
) -> IndexSummary:
    found, rows, first_id = new.layout, new.mapped(), int(old_rows.sum(dtype=np.uint64))
    if first_id + found.rows > ivf.MOST_ROWS:
        raise InputError(f"an index holds at most {ivf.MOST_ROWS:,} rows; make several")
    step = max(BLOCK_BYTES // found.stride, 1)
    homes = np.empty(found.rows, np.uint32)
    for first in range(0, found.rows, step):
        values = found.values(rows[first : first + step])
        homes[first : first + step] = clustering.nearest(centroids, values, metric)
        tell(0.9 * first / found.rows)
    counts = np.bincount(homes, minlength=len(centroids))
    order = np.argsort(homes, kind="stable")

    write(ivf.head(found.kind, metric, centroids, old_rows + counts))
    record = np.dtype([("id", "<u4"), ("values", found.dtype, (found.dimension,))])
    for kept, members in zip(old_rows.tolist(), np.split(order, counts.cumsum()[:-1]), strict=True):
        for first in range(0, kept, step):
            assert old_file is not None
            write(old_file.read(min(step, kept - first) * record.itemsize))
        for first in range(0, len(members), step):
            some = members[first : first + step]
            records = np.empty(len(some), record)
            records["id"], records["values"] = first_id + some, rows[some]
            write(records.tobytes())
    tell(1.0)
    whole = ivf.layouts(found.dimension, found.kind, old_rows + counts)[1]
    longest = int((old_rows + counts).max())
    return IndexSummary(
        whole.rows, found.dimension, found.kind, metric, len(centroids), longest, whole.end
    )

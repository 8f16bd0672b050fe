"""Brings a base and its queries to one type and dimension, converting only when it must."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from omniflash._core import InputError
from omniflash.base.atomic import scratch_file
from omniflash.vectors.files import Queries, Table, check_dimension, load_queries
from omniflash.vectors.formats import open_rows
from omniflash.vectors.layout import Layout
from omniflash.vectors.rows import Lists, Reading, Rows

FLOAT = np.dtype("<f4")
COPY_TYPES = (np.dtype(np.uint8), np.dtype(np.int8), FLOAT)


@dataclass(frozen=True)
class Job:
    layout: Layout  # of what is to be scanned
    queries: NDArray[Any]  # C-contiguous, float32 or of the layout's integers
    converted: Path | None  # a temporary file to scan in place of the base
    rows: int  # in the base, which are more than the layout's if some were masked
    words: list[str] | None
    metric: str | None  # that the base was made for
    mask: NDArray[np.uint8] | None = None  # a bit for each row, if the scan is to apply it
    lists: Lists | None = None
    headings: Sequence[str] = ()  # of the base's columns


@contextmanager
def prepare(
    name: str,
    file: IO[bytes],
    queries: Queries | Table,
    reading: Reading | None = None,
    floats: bool = False,
    mask: NDArray[np.bool_] | None = None,
) -> Iterator[Job]:
    """Yield what to scan for the base `name`, which is in `file`.

    The base is scanned in place if its type is a kernel's. Otherwise the rows that `mask` marks are
    copied, in bounded memory, to the narrowest type that holds them and the queries. With `floats`,
    the search is in float32 even where integers would do.
    """
    types = [dtype for dtype in COPY_TYPES if dtype.kind == "f" or not floats]
    asked = load_queries(queries)
    with open_rows(name, file, reading or Reading()) as rows:
        values = _matched(name, rows, asked)
        found = rows.layout
        if found and found.scannable:
            bits = None if mask is None else np.packbits(mask[: found.rows], bitorder="little")
            for dtype in [found.dtype] * (found.dtype in types) + [FLOAT]:
                if (fitted := fit(asked.name, values, dtype, range(len(values)))) is not None:
                    yield Job(
                        found,
                        fitted,
                        None,
                        found.rows,
                        None,
                        rows.metric,
                        bits,
                        rows.lists,
                        rows.names,
                    )
                    return
        with scratch_file() as (copy, path):
            for dtype in types:
                fitted = fit(asked.name, values, dtype, range(len(values)))
                if fitted is not None and (count := _convert(name, rows, mask, dtype, copy)):
                    kept = copy.tell() // (rows.dimension * dtype.itemsize)
                    layout = Layout(0, kept, rows.dimension, dtype)
                    yield Job(
                        layout, fitted, path, count, rows.words, rows.metric, headings=rows.names
                    )
                    return
            raise InputError(f"{name}: the file holds no vectors")


def _matched(name: str, rows: Rows, queries: Table) -> NDArray[Any]:
    """The queries' values, with their columns in the base's order."""
    dimension, query_dimension = rows.dimension, queries.values.shape[1]
    if dimension != query_dimension:
        option = "--columns" if dimension > query_dimension else "--query-columns"
        fewer, more = sorted((dimension, query_dimension))
        raise InputError(
            f"row 0 of {name} has {dimension} dimensions, but row 0 of {queries.name} has "
            f"{query_dimension}; if the extra columns are ids or labels, choose the vector's with "
            f"{option} 1-{fewer} or {option} {more - fewer + 1}-{more}"
        )
    check_dimension(name, dimension)
    return in_order(queries.values, queries.names, rows.names)


def in_order(values: NDArray[Any], headings: Sequence[str], wanted: Sequence[str]) -> NDArray[Any]:
    """The columns are moved only if they have just the wanted headings, each once."""
    if len(set(wanted)) != values.shape[1] or set(wanted) != set(headings):
        return values
    places = {heading: at for at, heading in enumerate(headings)}
    return values[:, [places[heading] for heading in wanted]]


def fit(
    name: str, block: NDArray[Any], dtype: np.dtype[Any], numbers: Sequence[int] | NDArray[Any]
) -> NDArray[Any] | None:
    """Cast to a kernel's type. Floats may round; return None if an integer type cannot hold it."""
    with np.errstate(all="ignore"):
        fitted = np.ascontiguousarray(block, dtype)
    if dtype.kind != "f":
        return fitted if np.array_equal(fitted, block) else None
    if not (finite := np.isfinite(fitted)).all():
        row, column = np.argwhere(~finite)[0]
        value = block[row, column]
        fault = "NaN" if np.isnan(value) else "infinity" if np.isinf(value) else f"{value:g}"
        raise InputError(
            f"{name}: row {numbers[row]} (counting from 0) holds {fault}, which is not a finite "
            "float32; remove or replace it"
        )
    return fitted


def _convert(
    name: str, rows: Rows, mask: NDArray[np.bool_] | None, dtype: np.dtype[Any], copy: IO[bytes]
) -> int:
    """Write the rows as `dtype` and return the base's count, or 0 as soon as one does not fit."""
    copy.seek(0)
    copy.truncate()
    count = 0
    for block in rows.blocks():
        first, count = count, count + len(block)
        kept = np.arange(len(block)) if mask is None else np.flatnonzero(mask[first:count])
        fitted = fit(name, block if mask is None else block[kept], dtype, first + kept)
        if fitted is None:
            return 0
        copy.write(fitted.reshape(-1).data)
    copy.flush()
    return count

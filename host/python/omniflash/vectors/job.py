"""Brings a base and its queries to one type and dimension, converting only when it must."""

import io
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, TypeAlias, cast

import numpy as np
from numpy.lib import format as npy
from numpy.typing import ArrayLike, NDArray

from omniflash._core import InputError
from omniflash.base.atomic import scratch_file
from omniflash.vectors import binary, text
from omniflash.vectors.binary import HEAD_BYTES, KERNEL_TYPES, Layout

Opener: TypeAlias = Callable[[], AbstractContextManager[IO[bytes] | io.RawIOBase]]
Queries: TypeAlias = ArrayLike | str | os.PathLike[str]
Columns: TypeAlias = Sequence[int] | None

MAX_DIMENSION = 4096


@dataclass(frozen=True)
class Job:
    layout: Layout
    queries: NDArray[Any]  # C-contiguous, of the layout's type and dimension
    converted: Path | None  # a temporary .npy to scan in place of the base


def read(path: str | os.PathLike[str], columns: Columns = None) -> NDArray[Any]:
    """Read a whole file of vectors into memory. `columns` picks some, counting from 0."""
    name = os.fspath(path)
    with open(path, "rb") as opened:
        file = opened if opened.seekable() else io.BytesIO(opened.read())
        return np.concatenate(list(_blocks(name, file, _describe(name, file)[0], columns)))


@contextmanager
def prepare(
    name: str, opener: Opener, queries: Queries, columns: Columns = None, floats: bool = False
) -> Iterator[Job]:
    """Yield what to scan. `opener` opens the base `name`, and `columns` picks some of its columns.

    The base is scanned in place if its type is a kernel's and the queries fit that type.
    Otherwise it is copied, in bounded memory, to the narrowest type that holds both, which with
    `floats` is always float32.
    """
    types = [dtype for dtype in KERNEL_TYPES if dtype.kind == "f" or not floats]
    query_name, values = load_queries(queries)
    with opener() as opened:
        raw = isinstance(opened, io.RawIOBase)
        file = cast(IO[bytes], io.BufferedReader(cast(io.RawIOBase, opened)) if raw else opened)
        found, size = _describe(name, file)
        dimension = _dimension(name, file, found, columns)
        _check_dimensions(name, dimension, query_name, values.shape[1])
        if found is None:
            _check_column_order(name, text.column_names(name, file, columns), queries)

        if found and size != found.offset + found.rows * found.stride:
            for _ in binary.blocks(name, file, found):
                pass  # ends with an error that names the first row that is ragged or cut short
        if found and found.scannable and found.dtype in types and columns is None:
            fitted = _fit(query_name, values, found.dtype, 0)
            if fitted is not None:
                yield Job(found, fitted, None)
                return
        with scratch_file() as (_, path):
            for dtype in types:
                fitted = _fit(query_name, values, dtype, 0)
                if fitted is None:
                    continue
                source = _blocks(name, file, found, columns)
                if written := _convert(name, source, path, dimension, dtype):
                    yield Job(written, fitted, path)
                    return


def _describe(name: str, file: IO[bytes]) -> tuple[Layout | None, int]:
    if not file.seekable():
        raise InputError(f"{name}: the base must be a file, not a pipe; save it first")
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    return binary.layout(name, file.read(HEAD_BYTES), size), size


def _dimension(name: str, file: IO[bytes], found: Layout | None, columns: Columns) -> int:
    if columns is not None:
        return len(columns)
    return found.dimension if found else int(next(text.blocks(name, file, None)).shape[1])


def _blocks(
    name: str, file: IO[bytes], found: Layout | None, columns: Columns
) -> Iterator[NDArray[Any]]:
    if found is None:
        yield from text.blocks(name, file, columns)
        return
    if columns is not None and max(columns) >= found.dimension:
        raise InputError(
            f"{name}: has {found.dimension} columns, so there is no column {max(columns) + 1}"
        )
    for block in binary.blocks(name, file, found):
        yield block if columns is None else block[:, list(columns)]


def load_queries(queries: Queries) -> tuple[str, NDArray[Any]]:
    if isinstance(queries, str | os.PathLike):
        return os.fspath(queries), read(queries)
    try:
        values = np.asarray(queries)
    except ValueError:
        raise InputError("the queries: all rows must be the same length") from None
    shape = binary.check_array("the queries", values.shape, values.dtype)
    return "the queries", values.reshape(shape)


def _check_dimensions(name: str, dimension: int, query_name: str, query_dimension: int) -> None:
    if dimension != query_dimension:
        option = "--columns" if dimension > query_dimension else "--query-columns"
        fewer, more = sorted((dimension, query_dimension))
        raise InputError(
            f"row 0 of {name} has {dimension} dimensions, but row 0 of {query_name} has "
            f"{query_dimension}; if the extra columns are ids or labels, choose the vector's with "
            f"{option} 1-{fewer} or {option} {more - fewer + 1}-{more}"
        )
    if dimension > MAX_DIMENSION:
        raise InputError(f"{name}: has {dimension} dimensions; KNN takes at most {MAX_DIMENSION}")


def _check_column_order(name: str, names: list[str], queries: Queries) -> None:
    if not names or not isinstance(queries, str | os.PathLike) or not Path(queries).is_file():
        return
    query_name = os.fspath(queries)
    with open(queries, "rb") as file:
        if _describe(query_name, file)[0]:
            return
        query_names = text.column_names(query_name, file, None)
    if query_names != names and sorted(query_names) == sorted(names):
        order = ",".join(str(query_names.index(each) + 1) for each in names if each)
        raise InputError(
            f"{query_name}: its header has the columns of {name} in another order; "
            f"match them with --query-columns {order}"
        )


def _fit(
    name: str, block: NDArray[Any], dtype: np.dtype[Any], first_row: int
) -> NDArray[Any] | None:
    """Cast to a kernel's type. Floats may round; return None if an integer type cannot hold it."""
    with np.errstate(all="ignore"):
        fitted = np.ascontiguousarray(block, dtype)
    if dtype.kind != "f":
        return fitted if np.array_equal(fitted, block) else None
    if (bad := np.argwhere(~np.isfinite(fitted))).size:
        row, column = bad[0]
        value = block[row, column]
        fault = "NaN" if np.isnan(value) else "infinity" if np.isinf(value) else f"{value:g}"
        raise InputError(
            f"{name}: row {first_row + row} (counting from 0) holds {fault}, which is not a finite "
            "float32; remove or replace it"
        )
    return fitted


def _convert(
    name: str, source: Iterable[NDArray[Any]], path: Path, dimension: int, dtype: np.dtype[Any]
) -> Layout | None:
    """Write the rows as a .npy of `dtype`, or return None as soon as one does not fit."""
    with path.open("wb") as file:

        def write_header(rows: int) -> int:
            # NumPy leaves room in a header for the number of rows to grow.
            file.seek(0)
            fields = {"descr": dtype.str, "fortran_order": False, "shape": (rows, dimension)}
            npy.write_array_header_1_0(file, fields)
            return file.tell()

        rows = 0
        write_header(rows)
        for block in source:
            fitted = _fit(name, block, dtype, rows)
            if fitted is None:
                return None
            file.write(fitted.data)
            rows += len(block)
        return Layout(write_header(rows), rows, dimension, dtype)

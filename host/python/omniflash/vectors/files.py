"""Reads whole files of this machine, or pipes: the queries and the mask of a search."""

import io
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import IO, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from omniflash._core import InputError
from omniflash.base.atomic import scratch_file
from omniflash.base.streams import read_some
from omniflash.vectors.formats import open_rows
from omniflash.vectors.rows import (
    BLOCK_BYTES,
    MAX_DIMENSION,
    Columns,
    Reading,
    check_array,
    check_columns,
)

File: TypeAlias = str | os.PathLike[str] | IO[bytes]
Queries: TypeAlias = ArrayLike | File


class Table(NamedTuple):
    name: str  # for messages
    values: NDArray[Any]
    names: Sequence[str] = ()  # of the columns


def is_file(source: object) -> bool:
    return isinstance(source, str | os.PathLike) or hasattr(source, "read")


@contextmanager
def opened(source: File) -> Iterator[tuple[str, IO[bytes]]]:
    """Yield a name for messages, and a file that can seek."""
    if isinstance(source, io.TextIOBase):
        raise InputError("a file must be opened in binary mode")
    with ExitStack() as stack:
        if isinstance(source, str | os.PathLike):
            name, file = os.fspath(source), stack.enter_context(open(source, "rb"))
            if os.path.isfile(source):
                yield name, file
                return
            source = file
        name = str(getattr(source, "name", "the data"))
        copy, _ = stack.enter_context(scratch_file())
        while piece := read_some(source, BLOCK_BYTES):
            copy.write(piece)
        yield name, copy


def read(source: File, columns: Columns = None, **how: Any) -> NDArray[Any]:
    """Read a whole file of vectors into memory. The keywords are the fields of Reading."""
    return load(source, Reading("queries", columns, **how)).values


def load_queries(queries: Queries | Table, reading: Reading | None = None) -> Table:
    return queries if isinstance(queries, Table) else load(queries, reading or Reading("queries"))


def read_mask(source: Queries) -> Table:
    """A true or false for each row, as a flat array."""
    name, values, _ = load(source, Reading("filter"))
    if min(values.shape) > 1 or not np.isin(values, (0, 1)).all():
        raise InputError(
            f"{name}: a filter holds one true or false, or 1 or 0, for each row of the base; "
            "make one from row numbers with numpy.isin(numpy.arange(rows), numbers)"
        )
    if not values.any():
        raise InputError(f"{name}: the filter leaves no row to search")
    return Table(name, values.ravel().astype(bool))


def load(source: Any, reading: Reading) -> Table:
    if is_file(source):
        with opened(source) as (name, file), open_rows(name, file, reading) as rows:
            check_dimension(name, rows.dimension if reading.of_vectors else 1)
            return Table(name, np.concatenate(list(rows.blocks())), rows.names)
    name = f"the {reading.role}"
    try:
        values = np.asarray(source)
    except ValueError:
        raise InputError(f"{name}: all rows must be the same length") from None
    values = values.reshape(check_array(name, values.shape, values.dtype, reading))
    check_columns(name, reading.columns, values.shape[1])
    return Table(name, values if reading.columns is None else values[:, list(reading.columns)])


def check_dimension(name: str, dimension: int) -> None:
    if dimension > MAX_DIMENSION:
        raise InputError(f"{name}: has {dimension} dimensions; KNN takes at most {MAX_DIMENSION}")

"""Parquet, by PyArrow: a column of lists, or a column for each value."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from omniflash._core import InputError
from omniflash.base.extras import needs
from omniflash.vectors.columns import ROW_NAMES, refuse_ids, spans
from omniflash.vectors.rows import (
    BLOCK_BYTES,
    Reading,
    Rows,
    check_columns,
    check_expansion,
    choose_array,
    damage_named,
    report,
)

SUFFIXES = ("parquet", "pq")
MAGIC = re.compile(rb"PAR1\x15")
SAMPLE_ROWS = 200


@contextmanager
def read(name: str, file: IO[bytes], size: int, reading: Reading) -> Iterator[Rows]:
    table = _Table(name, file, size)
    columns = table.choose(reading)
    batches = table.blocks(columns, 1 if table.has_lists(columns) else SAMPLE_ROWS, reading)
    sample = next(batches, None)
    if sample is None:
        raise InputError(f"{name}: the file holds no rows")
    flat, dimension = not table.has_lists(columns), sample.shape[1]
    if flat and reading.of_vectors and reading.array is None:
        refuse_ids(name, columns, [table.names], sample.astype(float), reading)
    yield Rows(
        dimension,
        lambda: table.blocks(columns, BLOCK_BYTES // 8 // dimension + 1, reading),
        names=[table.names[column].lower() for column in columns] if flat else (),
    )


class _Table:
    def __init__(self, name: str, file: IO[bytes], size: int) -> None:
        self.name = name
        parquet = needs("pyarrow.parquet", "parquet", name)
        self.arrow = needs("pyarrow", "parquet", name)
        with self.damage_named():
            self.file = parquet.ParquetFile(
                file, buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True
            )
            self.names: list[str] = self.file.schema_arrow.names
            self.types = self.file.schema_arrow.types
            self.index = (self.file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
            groups = map(self.file.metadata.row_group, range(self.file.num_row_groups))
            chunks = (group.column(at) for group in groups for at in range(group.num_columns))
            unpacked = sum(max(each.num_values, each.total_uncompressed_size) for each in chunks)
        check_expansion(name, unpacked, size)
        if len(set(self.names)) < len(self.names):
            raise InputError(f"{name}: two of its columns have one name; rename one")

    def damage_named(self) -> Any:
        errors = (self.arrow.ArrowException, OSError, ValueError, AttributeError)
        return damage_named(self.name, "a Parquet file", *errors)

    def has_lists(self, columns: Sequence[int]) -> bool:
        return any(self._is_list(self.types[column]) for column in columns)

    def choose(self, reading: Reading) -> Sequence[int]:
        check_columns(self.name, reading.columns, len(self.names))
        if reading.columns is not None:
            return reading.columns
        # Lists are arrays of two dimensions, and the other columns have one.
        rows = self.file.metadata.num_rows
        shapes = {
            heading: (rows, -1) if self._holds_vectors(kind) else (rows,)
            for heading, kind in zip(self.names, self.types, strict=True)
        }
        if reading.array or not reading.of_vectors or any(map(self._holds_vectors, self.types)):
            return [self.names.index(choose_array(self.name, shapes, reading))]
        data = [
            column
            for column, heading in enumerate(self.names)
            if heading not in self.index and not ROW_NAMES.fullmatch(heading.lower())
        ]
        numeric = [column for column in data if self._is_number(self.types[column])]
        if not numeric:
            raise InputError(f"{self.name}: no column holds numbers or lists of them")
        if others := [column for column in data if column not in numeric]:
            report(f"{self.name}: left out what holds no numbers: column {spans(others)}")
        return numeric

    def blocks(self, columns: Sequence[int], step: int, reading: Reading) -> Iterator[NDArray[Any]]:
        headings, first = [self.names[column] for column in columns], 0
        lengths: dict[str, int] = {}
        with self.damage_named():
            for batch in self.file.iter_batches(step, columns=headings, use_threads=False):
                if len(batch):
                    yield np.hstack(
                        [self._values(batch[it], it, first, lengths, reading) for it in headings]
                    )
                first += len(batch)

    def _values(
        self, column: Any, heading: str, first: int, lengths: dict[str, int], reading: Reading
    ) -> NDArray[Any]:
        def refuse(rows: NDArray[Any] | np.bool_, fault: str) -> None:
            if rows.any():
                row = first + int(np.argmax(rows))
                raise InputError(f"{self.name}: row {row} (counting from 0) of {heading} {fault}")

        count = len(column)
        refuse(np.asarray(column.is_null()), "is null; fill it in or remove the row")
        if self._is_list(column.type):
            found = np.asarray(column.value_lengths())
            length = lengths.setdefault(heading, int(found[0]))
            refuse(found == 0, "is an empty list; fill it in or remove the row")
            refuse(found != length, f"does not have row 0's {length} values; all rows must")
            column = column.flatten()
            refuse(np.asarray(column.is_null()).reshape(count, -1).any(axis=1), "holds a null")
        if self._is_number(column.type):
            exact = self.arrow.types.is_decimal(column.type)
            return np.asarray(column.cast("float64") if exact else column).reshape(count, -1)
        if reading.role != "labels":
            raise InputError(
                f"{self.name}: {heading} holds {column.type}, not numbers; choose the vector's "
                f"columns with {reading.option('columns')}"
            )
        return np.asarray(column.cast("large_string")).reshape(count, -1)

    def _is_number(self, kind: Any) -> bool:
        types = self.arrow.types
        tests = (types.is_integer, types.is_floating, types.is_boolean, types.is_decimal)
        return any(test(kind) for test in tests)

    def _is_list(self, kind: Any) -> bool:
        types = self.arrow.types
        tests = (types.is_list, types.is_large_list, types.is_fixed_size_list)
        return any(test(kind) for test in tests)

    def _holds_vectors(self, kind: Any) -> bool:
        return self._is_list(kind) and self._is_number(kind.value_type)

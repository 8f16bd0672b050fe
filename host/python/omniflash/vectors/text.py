"""Reads one vector a line from CSV, TSV and the like, a block at a time."""

import math
import re
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import IO

import numpy as np
from numpy.typing import NDArray

from omniflash._core import InputError
from omniflash.vectors.table import SAMPLE_LINES, Line, read_lines

BLOCK_VALUES = 1 << 18
SPELLING = str.maketrans({"\u2212": "-", "'": "", "\u2019": "", "\xa0": "", "\u202f": ""})
DECIMAL_POINT = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
DECIMAL_COMMA = re.compile(r"[-+]?([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d*)?([eE][-+]?\d+)?")
EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
# What stands in a cell for a number that is not there: in R, in databases, in spreadsheets.
MISSING = re.compile(r"n/?a|null|none|\?|#n/a|#[a-z/0]+[!?]", re.IGNORECASE)
NOT_A_FEATURE = {"id", "index", "label", "class", "target"}


def blocks(
    name: str, file: IO[bytes], columns: Sequence[int] | None
) -> Iterator[NDArray[np.float64]]:
    """Yield the rows. `columns` picks some of the file's columns, counting from 0."""
    lines = _content(name, file)
    sample = list(islice(lines, SAMPLE_LINES))
    start = _first_data_line(name, sample, columns)
    header, first = sample[start - 1] if start else None, sample[start]
    parser = _Parser(name, first, header, columns)
    parser.choose_decimal_mark(sample[start:])

    data: Iterator[Line] = chain(sample[start:], lines)
    if header:  # files that were joined end to end repeat it
        data = (line for line in data if line.cells != header.cells or _is_number(line.cells[-1]))
    rows = (parser.parse(line, row) for row, line in enumerate(data))
    while block := list(islice(rows, BLOCK_VALUES // len(first.cells) + 1)):
        yield np.array(block, np.float64)


def column_names(name: str, file: IO[bytes], columns: Sequence[int] | None) -> list[str]:
    """Return what a header calls the vector's columns, in lower case; or nothing."""
    sample = list(islice(_content(name, file), SAMPLE_LINES))
    start = _first_data_line(name, sample, columns)
    names = [cell.lower() for cell in _pick(sample[start - 1].cells, columns)] if start else []
    if columns is None and (suspects := sorted(NOT_A_FEATURE.intersection(names))):
        warnings.warn(
            f"{name}: column {names.index(suspects[0]) + 1}, {suspects[0]!r}, counts as part of "
            "the vector; choose the others with --columns or --query-columns if it is not",
            stacklevel=1,
        )
    return names


def _content(name: str, file: IO[bytes]) -> Iterator[Line]:
    for line in read_lines(name, file, split_on_spaces=True):
        if not line.cells[0].startswith("#") or MISSING.fullmatch(line.cells[0]):
            yield line


def _to_number(cell: str, decimal_comma: bool) -> float | None:
    cell = unicodedata.normalize("NFKC", cell.translate(SPELLING))
    if decimal_comma:
        if not DECIMAL_COMMA.fullmatch(cell):
            return None
        cell = cell.replace(".", "").replace(",", ".")
    elif DECIMAL_POINT.fullmatch(cell):
        cell = cell.replace(",", "")
    try:
        return float(cell)
    except ValueError:
        return None


def _is_number(cell: str) -> bool:
    return _to_number(cell, False) is not None or _to_number(cell, True) is not None


def _pick(cells: list[str], columns: Sequence[int] | None) -> list[str]:
    return cells if columns is None else [cells[i] for i in columns if i < len(cells)]


def _first_data_line(name: str, sample: list[Line], columns: Sequence[int] | None) -> int:
    """Skip titles and a header. A line that is mostly numbers is data, even if it is faulty."""
    if not sample:
        raise InputError(f"{name}: the file holds no vectors")
    width = len(sample[len(sample) // 2].cells)
    if columns is not None and max(columns) >= width:
        raise InputError(f"{name}: has {width} columns, so there is no column {max(columns) + 1}")
    for index, line in enumerate(sample):
        cells = _pick(line.cells, columns)
        numbers = sum(_is_number(cell) or bool(MISSING.fullmatch(cell)) for cell in cells)
        is_title = len(line.cells) != width and not all(map(_is_number, line.cells))
        if numbers == 0 or (is_title and 2 * numbers < width):
            continue
        return index + _is_numbered_header(name, line, sample[index + 1 :])
    raise InputError(
        f"{name}: no line of numbers was found; put one vector on each line, with its values "
        "separated by commas, semicolons, tabs or spaces"
    )


def _is_numbered_header(name: str, line: Line, rest: list[Line]) -> bool:
    """pandas heads unnamed columns 0, 1, 2 and so on, which could also be a vector."""
    has_index = not line.cells[0]
    cells = line.cells[has_index:]
    if not rest or cells != [str(i) for i in range(len(cells))]:
        return False
    if has_index:
        return True
    if len(cells) < 3:
        return False
    is_header = all(any("." in cell for cell in later.cells) for later in rest)
    warnings.warn(
        f"{name}: line {line.number} counts 0, 1, 2 like a header, and was "
        + ("skipped" if is_header else "read as row 0; remove it if it is one"),
        stacklevel=1,
    )
    return is_header


class _Parser:
    def __init__(
        self, name: str, first: Line, header: Line | None, columns: Sequence[int] | None
    ) -> None:
        self.name = name
        self.first = first
        self.columns = columns
        self.decimal_comma = False
        width = len(first.cells)
        # pandas and R write the row names under an empty heading.
        has_row_names = header and len(header.cells) == width > 1 and not header.cells[0]
        if columns is None and has_row_names:
            self.columns = range(1, width)

    def choose_decimal_mark(self, sample: list[Line]) -> None:
        cells = [(line, cell) for line in sample for cell in _pick(line.cells, self.columns)]
        commas = [(line, cell) for line, cell in cells if "," in cell and _is_number(cell)]
        if not commas:
            return
        for _, cell in cells:
            if ("," in cell or "." in cell) and _is_number(cell) and not EITHER.fullmatch(cell):
                self.decimal_comma = _to_number(cell, False) is None
                return
        line, cell = commas[0]
        raise InputError(
            f"{self.name}: line {line.number}: the comma in {cell!r} could mark decimals or "
            "thousands; save the numbers with a decimal point and no separators"
        )

    def parse(self, line: Line, row: int) -> list[float]:
        if len(line.cells) != len(self.first.cells):
            raise InputError(
                f"{self._where(line, row)} has {len(line.cells)} values, but line "
                f"{self.first.number} has {len(self.first.cells)}; all rows must be the same length"
            )
        if not self.decimal_comma:
            try:
                values = list(map(float, _pick(line.cells, self.columns)))
                if math.isfinite(sum(values)):
                    return values
            except ValueError:
                pass
        return [self._value(line, row, i) for i in self.columns or range(len(line.cells))]

    def _value(self, line: Line, row: int, column: int) -> float:
        cell = line.cells[column]
        value = _to_number(cell, self.decimal_comma)
        if value is not None and math.isfinite(value):
            return value
        where = f"{self._where(line, row)}, column {column + 1},"
        if not cell:
            raise InputError(f"{where} is empty; fill it in or remove the row")
        if value is not None:
            raise InputError(f"{where} holds {'NaN' if math.isnan(value) else cell}; replace it")
        raise InputError(
            f"{where} holds {cell[:40]!r}, which is not a number; correct it, or choose the "
            "vector's columns with --columns or --query-columns"
        )

    def _where(self, line: Line, row: int) -> str:
        return f"{self.name}: line {line.number}: row {row} (counting from 0)"

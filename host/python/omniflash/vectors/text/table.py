"""CSV, TSV and the like: a column for each value, or a list in brackets in one cell."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import dropwhile, islice

import numpy as np
from numpy.typing import NDArray

from omniflash._core import InputError
from omniflash.vectors.columns import refuse_ids
from omniflash.vectors.rows import Rows, report
from omniflash.vectors.text.heading import find_heading, is_comment_on
from omniflash.vectors.text.lines import SAMPLE_LINES, Line, TextFile
from omniflash.vectors.text.numbers import (
    BLOCK_VALUES,
    EITHER,
    SPELLING,
    is_number,
    listed,
    mark_shown_by,
    to_block,
)

TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)


def read_table(text: TextFile) -> Rows:
    table = _Table(text)
    heading = table.heading
    if heading.lists:
        return Rows(table.dimension, table.blocks)
    sample = next(table.blocks(SAMPLE_LINES))
    refuse_ids(text.name, heading.columns, heading.headers, sample, text.reading)
    names = [header[at].lower() for header in heading.headers[-1:] for at in heading.columns]
    return Rows(table.dimension, table.blocks, names=names)


class _Table:
    def __init__(self, text: TextFile) -> None:
        self.text = text
        self.name = text.name
        self.heading = find_heading(text)
        self.takes_all = list(self.heading.columns) == list(range(self.heading.width))
        self.dimension = len(self._values(self.heading.first, 0))

    def blocks(self, most_rows: int = BLOCK_VALUES) -> Iterator[NDArray[np.float64]]:
        skipped: Counter[str] = Counter()
        step = min(most_rows, BLOCK_VALUES // self.dimension + 1)
        rest, first = self._rows(skipped), 0
        sums = np.zeros(self.dimension)
        while taken := list(islice(rest, step)):
            block = self._block(taken, first)
            with np.errstate(all="ignore"):
                sums += block.sum(axis=0)
                adds_up = np.allclose(2 * block[-1], sums, rtol=1e-3)
            if first + len(block) > 2 and adds_up and any(map(TOTAL.fullmatch, taken[-1][0].cells)):
                block = block[:-1]
                skipped["of totals"] += 1
            yield block
            first += len(block)
        if counts := [f"{count:,} {kind}" for kind, count in skipped.items() if count]:
            report(f"{self.name}: lines that are not counted as rows: {', '.join(counts)}")

    def _rows(self, skipped: Counter[str]) -> Iterator[tuple[Line, list[str]]]:
        """Yield each row's line and values."""
        heading = self.heading
        # Files that were joined end to end repeat theirs.
        headers = [line.cells for line in heading.above if not all(map(is_number, line.cells))]
        skipped["above the table"] = len(heading.above) - bool(heading.headers)
        records = self.text.records(self.text.delimiter)
        row = empty = idle = 0
        for line in dropwhile(lambda line: line.number < heading.first.number, records):
            idle += 1
            self.text.check_idle(line.number, idle)
            if not line.cells:
                empty += 1
            elif row > 0 and line.cells in headers:
                skipped["repeating the header"] += 1
            elif row > 0 and is_comment_on(line, heading.width, heading.columns):
                skipped["of comment"] += 1
            else:
                values = self._values(line, row)
                if len(values) != self.dimension:
                    self._refuse_ragged(line, row, len(values), self.dimension)
                yield line, values
                if empty:
                    skipped["with only empty cells"] += empty
                row, empty, idle = row + 1, 0, 0

    def _values(self, line: Line, row: int) -> list[str]:
        cells, heading = line.cells, self.heading
        if len(cells) != heading.width:
            if not len(cells) < heading.width <= line.fields:
                self._refuse_ragged(line, row, len(cells), heading.width)
            cells = cells + [""] * (heading.width - len(cells))
        if heading.lists:
            return [value for at in heading.columns for value in self._listed(line, row, cells[at])]
        return cells if self.takes_all else [cells[at] for at in heading.columns]

    def _listed(self, line: Line, row: int, cell: str) -> list[str]:
        values = listed(cell) or ([cell] if is_number(cell) else None)
        if values is None or "..." in cell:
            fault = "was shortened as it was printed" if values else "is not a list of numbers"
            raise InputError(
                f"{self._where(line.number, row)} holds {cell[:40]!r}, which {fault}; write the "
                "whole vector there, or remove the row"
            )
        return values

    def _block(self, taken: list[tuple[Line, list[str]]], first: int) -> NDArray[np.float64]:
        def where(at: int, index: int) -> str:
            place = self._where(taken[at][0].number, first + at)
            if self.heading.lists:
                return f"{place}, value {index + 1} of its list,"
            return f"{place}, column {self.heading.columns[index] + 1},"

        rows = [values for _, values in taken]
        marked = not self.heading.lists and any(map(_has_mark, rows))
        option = self.text.reading.option("columns")
        cure = f"correct it, or choose the vector's columns with {option}"
        return to_block(rows, self._decimal_mark if marked else ".", where, cure)

    @cached_property
    def _decimal_mark(self) -> str:
        """Any cell of the file may settle it, however late it comes."""
        # Spreadsheets write semicolons just where the comma marks decimals.
        doubted = ",." if self.text.delimiter == ";" else ","
        doubt = None
        for line, values in self._rows(Counter()):
            for cell in values if _has_mark(values) else ():
                if mark := mark_shown_by(cell):
                    return mark
                plain = cell.translate(SPELLING)
                if doubt is None and EITHER.fullmatch(plain) and plain[-4] in doubted:
                    doubt = line.number, plain
        if self.text.reading.decimal or doubt is None:
            return self.text.reading.decimal or "."
        number, cell = doubt
        raise InputError(
            f"{self.name}: line {number}: the {'comma' if ',' in cell else 'point'} in {cell!r} "
            "could mark decimals or thousands; give the decimal mark, as in --decimal ,"
        )

    def _refuse_ragged(self, line: Line, row: int, found: int, wanted: int) -> None:
        start = self.text.delimiter.join(line.cells)[:40]
        raise InputError(
            f"{self._where(line.number, row)} has {found} values, but line "
            f"{self.heading.first.number} has {wanted}; all rows must be the same length "
            f"(it begins {start!r})"
        )

    def _where(self, number: int, row: int) -> str:
        return f"{self.name}: line {number}: row {row} (counting from 0)"


def _has_mark(values: list[str]) -> bool:
    joined = "".join(values)
    return "." in joined or "," in joined

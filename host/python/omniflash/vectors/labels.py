"""A label for each base row, and the majority vote among a query's neighbours."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import IO, Any, NamedTuple, TypeAlias

import numpy as np

from omniflash._core import InputError
from omniflash.vectors.columns import is_id_heading
from omniflash.vectors.files import File, opened
from omniflash.vectors.formats import open_binary
from omniflash.vectors.rows import Reading, Rows, check_columns, report
from omniflash.vectors.text.heading import NAME_HEADINGS, is_comment
from omniflash.vectors.text.lines import (
    UNDECODED,
    WHOLE_LINE,
    Line,
    TextFile,
    first_of,
    past_headings,
)
from omniflash.vectors.text.words import read_words

Label: TypeAlias = int | float | str

# Only plain whole numbers become numbers, so that a label such as 007 keeps its spelling.
WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")
WHOLE_FLOAT = re.compile(r"-?[0-9]\.[0-9]+e[-+][0-9][0-9]|-?(0|[1-9][0-9]{0,14})(\.0+)?")
MOST_HEADING_LINES = 10
MOST_COMMENT_LINES = 10_000


class _Entry(NamedTuple):
    number: int  # of its line
    text: str
    comment: bool


def read_labels(source: File, rows: int, column: int | None = None, **how: Any) -> list[Label]:
    """Read one label for each of `rows` rows. The keywords are the fields of Reading."""
    with opened(source) as (name, file):
        return labels_in(name, file, rows, Reading("labels", as_columns(column), **how))


def as_columns(column: int | None) -> list[int] | None:
    return None if column is None else [column]


def labels_in(name: str, file: IO[bytes], rows: int, reading: Reading) -> list[Label]:
    with open_binary(name, file, reading) as array:
        labels = (
            _from_array(name, array, rows)
            if array
            else _from_text(TextFile(name, file, reading), rows)
        )
    if len(labels) != rows:
        _refuse_count(name, str(len(labels)), rows)
    return labels


def vote(labels: Sequence[Label], neighbours: Iterable[Iterable[int]]) -> list[Label | None]:
    """Return each query's commonest label. Of equals, the one with the nearest neighbour wins."""
    counts = (Counter(labels[row] for row in rows).most_common(1) for rows in neighbours)
    return [most[0][0] if most else None for most in counts]


def _refuse_count(name: str, count: str, rows: int) -> None:
    raise InputError(f"{name}: has {count} labels, but the base has {rows} rows; give one for each")


def _refuse_width(name: str, width: int) -> None:
    raise InputError(f"{name}: has {width} columns; say which holds labels with --label-column")


def _from_array(name: str, array: Rows, rows: int) -> list[Label]:
    if array.dimension > 1:
        _refuse_width(name, array.dimension)
    labels: list[Label] = []
    for block in array.blocks():
        if len(labels) > rows:
            _refuse_count(name, f"over {len(labels)}", rows)
        values = block.ravel()
        if values.dtype.kind == "f":
            if (bad := np.flatnonzero(~np.isfinite(values))).size:
                row = len(labels) + bad[0]
                raise InputError(f"{name}: row {row} (counting from 0) holds {values[bad[0]]}")
            values = values.astype(float)
        elif values.dtype.kind == "S":
            values = np.char.decode(values, "utf-8", "backslashreplace")
        elif values.dtype.kind == "U":
            codes = values.astype(values.dtype.newbyteorder("=")).view(np.uint32)
            if codes.max() > 0x10FFFF:
                raise InputError(f"{name}: its strings are damaged; copy it again")
        labels += values.tolist()
    return labels


def _from_text(text: TextFile, rows: int) -> list[Label]:
    name = text.name
    entries = _words(text) or _cells(text, rows)
    if len(entries) > rows:
        entries = _without_comments(name, entries, rows)
    entries = _without_heading(name, entries, rows)
    for number, label, _ in entries:
        if not label:
            raise InputError(f"{name}: line {number} has no label; fill it in")
        if UNDECODED.search(label):
            raise InputError(
                f"{name}: line {number} is not {text.reading.encoding or 'UTF-8'}; name the "
                "file's encoding, as with --encoding cp1252"
            )
    texts = [unicodedata.normalize("NFC", entry.text) for entry in entries]
    if all(WHOLE_NUMBER.fullmatch(label) for label in texts):
        return [int(label) for label in texts]
    if all(WHOLE_FLOAT.fullmatch(label) and float(label).is_integer() for label in texts):
        return [int(float(label)) for label in texts]
    return list(texts)


def _words(text: TextFile) -> list[_Entry]:
    """The first column of a file of word vectors."""
    if text.reading.columns != [0]:
        return []
    found = read_words(text.read_as(replace(text.reading, columns=None)))
    if not found:
        return []
    for _ in found.blocks():
        pass
    return [_Entry(number, word, False) for number, word in enumerate(found.words or (), 1)]


def _cells(text: TextFile, rows: int) -> list[_Entry]:
    name, columns = text.name, text.reading.columns
    delimiter = WHOLE_LINE if text.delimiter == " " and columns is None else text.delimiter
    sample = first_of(
        (line for line in text.records(delimiter) if line.cells), lambda line: line.fields
    )
    widths = [len(line.cells) for line in sample if not is_comment(line)] or [1]
    check_columns(name, columns, max(widths))
    if columns is None and min(past_headings(widths)) > 1 and 2 * widths.count(1) < len(widths):
        _refuse_width(name, widths[-1])
    if columns is None and max(widths) > 1:  # a label with a comma in it
        delimiter = WHOLE_LINE

    def entry(line: Line) -> _Entry:
        if columns is None and len(line.cells) > 1:
            raise InputError(f"{name}: line {line.number} should hold one label")
        at = columns[0] if columns else 0
        return _Entry(line.number, "".join(line.cells[at : at + 1]), is_comment(line))

    most = rows + MOST_HEADING_LINES + MOST_COMMENT_LINES
    entries = [entry(line) for line in islice(text.records(delimiter), most + 1) if line.cells]
    if len(entries) > most:
        _refuse_count(name, f"over {most}", rows)
    return entries


def _without_comments(name: str, entries: list[_Entry], rows: int) -> list[_Entry]:
    """A label may begin with #, so such lines are comments only if the count needs them to be."""
    kept = [entry for entry in entries if not entry.comment]
    if len(kept) < rows or len(kept) == len(entries):
        return entries
    report(f"{name}: {len(entries) - len(kept):,} lines of comment are not counted as labels")
    return kept


def _without_heading(name: str, entries: list[_Entry], rows: int) -> list[_Entry]:
    """Lines too many are a heading if they are words that never come again as labels."""
    extra = len(entries) - rows
    if not 0 <= extra <= MOST_HEADING_LINES or rows < 2:
        return entries[1:] if extra == 1 and _is_usual_heading(entries[0].text) else entries
    heading = {entry.text for entry in entries[: extra or 1]}
    labels = {entry.text for entry in entries[extra or 1 :]}
    numeric = all(WHOLE_FLOAT.fullmatch(label) for label in labels)
    # pandas heads a column that has no name 0.
    if heading & labels or (all(map(WHOLE_FLOAT.fullmatch, heading)) and (numeric or not extra)):
        return entries
    if extra == 0:
        if _is_usual_heading(entries[0].text) or (numeric and rows > 2):
            _refuse_count(name, f"the heading {entries[0].text!r} and {rows - 1}", rows)
        return entries
    if extra > 1 or not (numeric or _is_usual_heading(entries[0].text)):
        report(f"{name}: took all up to line {entries[extra - 1].number} as a heading")
    return entries[extra:]


def _is_usual_heading(text: str) -> bool:
    return is_id_heading(text) or text.lower() in (*NAME_HEADINGS, "labels", "category", "species")

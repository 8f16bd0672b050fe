"""Splits delimited text into cells, in whichever encoding and dialect it was saved."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO, NamedTuple

from omniflash._core import InputError

SAMPLE_LINES = 200
# Tabs and semicolons come first, since their files may use commas inside numbers.
DELIMITERS = "\t;|,"
QUOTED = re.compile(r'"[^"]*"')
EXCEL_DELIMITER = re.compile(r'"?sep=(.)"?$', re.IGNORECASE)
PADDING = " \t\r\n\xa0\ufeff\u200b\x1a"


class Line(NamedTuple):
    number: int  # from 1
    cells: list[str]  # stripped, with no empty ones at the end


def read_lines(name: str, file: IO[bytes], *, split_on_spaces: bool) -> Iterator[Line]:
    """Yield the lines that hold anything."""
    file.seek(0)
    encoding = _encoding(name, file.read(1 << 16))
    file.seek(0)
    stream = io.TextIOWrapper(file, encoding, errors="replace")
    try:
        sample = list(islice(stream, SAMPLE_LINES))
        if sample and (stated := EXCEL_DELIMITER.match(sample[0].rstrip("\n"))):
            delimiter, sample[0] = stated[1], "\n"
        else:
            delimiter = _delimiter(sample)
        yield from _split(name, chain(sample, stream), delimiter, split_on_spaces)
    finally:
        if not file.closed:
            stream.detach()


def _encoding(name: str, head: bytes) -> str:
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if b"\0" in head:
        for encoding, high, low in (("utf-16-le", 1, 0), ("utf-16-be", 0, 1)):
            if not any(head[high:64:2]) and all(head[low:64:2]):
                return encoding
        raise InputError(
            f"{name}: neither text nor .npy; unpack it if it is compressed, export a spreadsheet "
            "as CSV, and let the name of an .fvecs or .bvecs file end that way"
        )
    try:
        codecs.getincrementaldecoder("utf-8")().decode(head)
    except UnicodeDecodeError:
        return "cp1252"
    return "utf-8-sig"


def _delimiter(sample: list[str]) -> str:
    """Return the delimiter that most lines hold, or "" if there is none."""
    lines = [QUOTED.sub("x", line).strip() for line in sample if not line.startswith("#")]
    lines = [line for line in lines if line]
    votes = Counter(next((each for each in DELIMITERS if each in line), "") for line in lines[::-1])
    return votes.most_common(1)[0][0] if votes else ""


def _split(name: str, lines: Iterable[str], delimiter: str, on_spaces: bool) -> Iterator[Line]:
    if on_spaces and not delimiter:
        lines, delimiter = (line.replace("\t", " ").strip() for line in lines), " "
    reader = csv.reader(lines, delimiter=delimiter or "\t", skipinitialspace=True)
    try:
        for row in reader:
            cells = [cell.strip(PADDING) for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield Line(reader.line_num, cells)
    except csv.Error as error:
        raise InputError(
            f"{name}: line {reader.line_num}: {error}; look for a quote that is never closed"
        ) from None

"""A text file's lines and cells, in bounded memory."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import IO, NamedTuple, TypeVar, cast

from omniflash._core import InputError
from omniflash.base.text import decoded
from omniflash.base.unpacking import unpacked
from omniflash.vectors.rows import Reading
from omniflash.vectors.text.numbers import is_number, listed

Item = TypeVar("Item")

MOST_LINE_CHARACTERS = 1 << 20
MOST_IDLE_LINES = 100_000  # in a row, with no data
SAMPLE_LINES = 200
SAMPLE_CHARACTERS = 1 << 20
SNIFFED_CHARACTERS = 1000  # from each end of a line; the sniffer's time grows with the square
# Tabs and semicolons come first, since their files may use commas inside numbers.
DELIMITERS = "\t;|,"
WHOLE_LINE = "\x1f"  # a delimiter that splits nothing
EXCEL_DELIMITER = re.compile(r'"?sep=([^"\r\n])"?\s*', re.IGNORECASE)
QUOTED = re.compile(r'"[^"]*"?')
PADDING = " \t\r\n\xa0\ufeff\u200b\x1a"
COMMENTS = ("#", "```")
UNDECODED = re.compile("[\udc80-\udcff]")


class Line(NamedTuple):
    number: int  # from 1
    cells: list[str]  # stripped, with no empty ones at the end
    fields: int  # how many there were with those


class TextFile:
    """It can be read from its start any number of times, also at once."""

    def __init__(self, name: str, file: IO[bytes], reading: Reading) -> None:
        self.name = name
        self.reading = reading
        self._file = file

    def read_as(self, reading: Reading) -> "TextFile":
        return TextFile(self.name, self._file, reading)

    def lines(self) -> Iterator[str]:
        """Bytes that are not of the encoding come as the characters of UNDECODED."""
        stream = unpacked(cast(IO[bytes], _Cursor(self._file)), self.name)
        number = idle = 0
        try:
            text = decoded(stream, "surrogateescape", self.reading.encoding)
            while line := text.readline(MOST_LINE_CHARACTERS + 1):
                number += 1
                idle = idle + 1 if line.isspace() else 0
                self._check(line, number, idle)
                yield line
        except LookupError:
            raise InputError(f"there is no encoding {self.reading.encoding!r}") from None
        except UnicodeError:
            raise self._not_text("it cannot be decoded") from None

    @cached_property
    def sample(self) -> list[str]:
        """The first lines that hold anything."""
        return first_of((line for line in self.lines() if line.strip(PADDING)), len)

    @cached_property
    def delimiter(self) -> str:
        """A space stands for any run of blanks."""
        if self.reading.delimiter is not None:
            return self.reading.delimiter
        if self.sample and (stated := EXCEL_DELIMITER.fullmatch(self.sample[0])):
            return stated[1]
        plain = [line for line in self.sample if not line.startswith(COMMENTS)] or self.sample
        lines = QUOTED.sub("x", "".join(plain)).splitlines()
        lines = [line for line in lines if line.strip(PADDING + DELIMITERS)]
        # The middle one, since a few may hold another delimiter in a word, or none at all.
        lines = sorted(past_headings(lines), key=lambda line: len(set(line) & set(DELIMITERS)))
        line = lines[len(lines) // 2].strip(PADDING) if lines else ""
        if line.startswith("[") and line.find("]") >= len(line) - 2:
            return WHOLE_LINE
        if len(line) > 2 * SNIFFED_CHARACTERS:
            line = line[:SNIFFED_CHARACTERS] + line[-SNIFFED_CHARACTERS:]
        sniffer = csv.Sniffer()
        sniffer.preferred = list(DELIMITERS)
        with suppress(csv.Error):
            return sniffer.sniff(line, DELIMITERS).delimiter
        return " "

    def records(self, delimiter: str) -> Iterator[Line]:
        """Yield the lines that are not blank. One of bare delimiters has no cells."""
        held = 0  # characters in the record that is being read

        def feed() -> Iterator[str]:
            nonlocal held
            for line in self.lines():
                held += len(line)
                if held > MOST_LINE_CHARACTERS:
                    raise csv.Error(f"a row runs past {MOST_LINE_CHARACTERS:,} characters")
                yield line.replace("\t", " ").strip(" \r\n") + "\n" if delimiter == " " else line

        reader, number = csv.reader(feed(), delimiter=delimiter, skipinitialspace=True), 1
        try:
            for row in reader:
                cells = [cell.strip(PADDING) for cell in row]
                if reader.line_num > number:
                    self._refuse_swallowed_rows(number, cells, delimiter)
                while cells and not cells[-1]:
                    cells.pop()
                stated = number == 1 and EXCEL_DELIMITER.fullmatch(delimiter.join(row))
                if (cells or len(row) > 1) and not stated:
                    yield Line(number, cells, len(row))
                number, held = reader.line_num + 1, 0
        except csv.Error as error:
            raise InputError(
                f"{self.name}: line {number}: {error}; look for a quote that is never closed"
            ) from None

    def _not_text(self, sign: str) -> InputError:
        return InputError(
            f"{self.name}: neither text nor a format that its start or its name shows ({sign}); "
            f"end its name in .fvecs, .fbin or the like, or give {self.reading.option('format')}"
        )

    def _check(self, line: str, number: int, idle: int) -> None:
        if "\0" in line:
            raise self._not_text(f"line {number} holds a NUL byte")
        if len(line) > MOST_LINE_CHARACTERS:
            raise InputError(
                f"{self.name}: line {number} has over {MOST_LINE_CHARACTERS:,} characters, which "
                "is the limit; put one vector on each line"
            )
        self.check_idle(number, idle)

    def check_idle(self, number: int, idle: int) -> None:
        if idle > MOST_IDLE_LINES:
            raise InputError(
                f"{self.name}: line {number} ends {MOST_IDLE_LINES:,} lines with no data, which is "
                "the limit; remove them"
            )

    def _refuse_swallowed_rows(self, number: int, cells: list[str], delimiter: str) -> None:
        """A stray quote makes one cell of all the rows up to the next."""
        has_lists = any(map(listed, cells))

        def is_row(line: str) -> bool:
            fields = line.split(delimiter)
            if has_lists:
                return len(fields) > 1 and any(map(listed, fields))
            return len(fields) >= max(len(cells) - 1, 2) and 2 * sum(map(is_number, fields)) >= len(
                fields
            )

        for cell in cells:
            lines = cell.splitlines()
            if len(lines) > 1 and not listed(cell) and any(map(is_row, lines)):
                raise InputError(
                    f"{self.name}: line {number}: a quote takes in the rows after it; "
                    'write one that is part of a word as """"'
                )


def first_of(items: Iterable[Item], characters: Callable[[Item], int]) -> list[Item]:
    """Enough from the start of a file to see its shape."""
    taken: list[Item] = []
    held = 0
    for item in items:
        taken.append(item)
        held += characters(item)
        if len(taken) == SAMPLE_LINES or held > SAMPLE_CHARACTERS:
            break
    return taken


def past_headings(sample: list[Item]) -> list[Item]:
    """Titles and headers come first, so these show what the data looks like."""
    return sample[len(sample) * 3 // 4 :]


class _Cursor:
    """A position of its own in a file."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._position = 0

    def read(self, size: int) -> bytes:
        self._file.seek(self._position)
        piece = self._file.read(size)
        self._position += len(piece)
        return piece

"""Finds where a table's rows begin, and which of its columns make the vector."""

from collections.abc import Sequence
from dataclasses import dataclass

from omniflash._core import InputError
from omniflash.vectors.columns import ROW_NAMES, is_id_heading, spans
from omniflash.vectors.rows import Columns, check_columns, report
from omniflash.vectors.text.lines import COMMENTS, Line, TextFile, first_of, past_headings
from omniflash.vectors.text.numbers import MISSING, is_number, listed

NAME_HEADINGS = ("name", "word", "text", "title", "key")


@dataclass(frozen=True)
class Heading:
    above: list[Line]  # titles, comments and headers
    first: Line  # of the rows
    width: int
    columns: Sequence[int]  # that make the vector
    lists: bool  # whether they hold lists in brackets
    headers: list[list[str]]  # each with a cell for every column; the last names them


def find_heading(text: TextFile) -> Heading:
    name, chosen = text.name, text.reading.columns
    filled = (line for line in text.records(text.delimiter) if line.cells)
    sample = first_of(filled, lambda line: len(line.cells) + sum(map(len, line.cells)))
    if not sample:
        raise InputError(f"{name}: the file holds no vectors")
    valued = [line for line in sample if any(_is_value(it) or listed(it) for it in line.cells)]
    plain = [line for line in valued if not is_comment(line)] or valued or sample
    typical = max(past_headings(plain), key=lambda line: len(line.cells))
    check_columns(name, chosen, len(typical.cells))
    lists = [at for at in chosen or range(len(typical.cells)) if listed(typical.cells[at])]
    numeric = [at for at, cell in enumerate(typical.cells) if is_number(cell)]
    valued_columns = chosen or lists or numeric
    comments = {
        line.number for line in sample if is_comment_on(line, len(typical.cells), valued_columns)
    }
    kept = [line for line in sample if line.number not in comments]
    first = kept[_first_row(text, kept, typical, lists)]
    start = sample.index(first)
    rows = kept[kept.index(first) :]
    width = max(len(line.cells) for line in rows if line.fields == first.fields)
    check_columns(name, chosen, width)
    headers = _headers(sample[:start], rows, width)
    if chosen is None and len(lists) > 1:
        raise InputError(
            f"{name}: columns {spans(lists)} all hold lists; choose with "
            f"{text.reading.option('columns')}"
        )
    columns = chosen or lists or _features(name, headers, rows, width)
    return Heading(sample[:start], first, width, columns, bool(lists), headers)


def is_comment(line: Line) -> bool:
    return line.cells[0].startswith(COMMENTS) and not MISSING.fullmatch(line.cells[0])


def is_comment_on(line: Line, width: int, columns: Sequence[int]) -> bool:
    """In a table whose vector is in `columns`. A row's word or tag may begin with # too."""
    if not is_comment(line):
        return False
    fits = len(line.cells) == width and len(columns) > 0 and 0 not in columns
    return not (fits and all(_is_value(it) or listed(it) for it in _pick(line.cells, columns)))


def _pick(cells: list[str], columns: Columns) -> list[str]:
    return cells if columns is None else [cells[at] for at in columns if at < len(cells)]


def _is_value(cell: str) -> bool:
    return is_number(cell) or bool(MISSING.fullmatch(cell))


def _first_row(text: TextFile, sample: list[Line], typical: Line, lists: list[int]) -> int:
    """Skip titles and headers. A line that is mostly numbers is a row, even if it is faulty."""
    width, chosen = len(typical.cells), text.reading.columns
    numeric = sum(map(is_number, typical.cells))
    for index, line in enumerate(sample):
        if lists:
            cell = "".join(line.cells[lists[0] : lists[0] + 1])
            headed = any(len(each.cells) == width for each in sample[:index])
            lacking = line.fields >= width and headed and not cell
            if cell.startswith(("[", "{")) or _is_value(cell) or lacking:
                return index
        else:
            values = sum(map(_is_value, _pick(line.cells, chosen)))
            is_title = len(line.cells) != width and not all(map(is_number, line.cells))
            if values > 0 and not (is_title and 2 * values < max(numeric, 3)):
                return index + _is_header_of_numbers(text, sample, index)
    raise InputError(
        f"{text.name}: no line of numbers was found; put one vector on each line, and name what "
        "separates its values with --delimiter if that is not a comma, ;, |, tab or space"
    )


def _is_header_of_numbers(text: TextFile, sample: list[Line], index: int) -> bool:
    """pandas heads unnamed columns 0, 1, 2 and so on, and years are headings too."""
    line, rest = sample[index], sample[index + 1 :]
    if not rest or any(len(above.cells) == len(line.cells) for above in sample[:index]):
        return False
    numbers = [cell for cell in line.cells if is_number(cell)]
    words = {at: cell for at, cell in enumerate(line.cells) if not is_number(cell)}
    counts = bool(numbers) and numbers == [str(at) for at in range(len(numbers))]
    named = any(is_id_heading(it) or it.lower() in NAME_HEADINGS for it in words.values())
    fractions = all(any("." in cell or "," in cell for cell in later.cells) for later in rest)
    if counts and (named or words.get(0) == ""):
        return True
    whole = [int(cell) for cell in numbers if cell.isascii() and cell.isdecimal() and len(cell) < 9]
    rises = len(whole) == len(numbers) > 1 and whole == sorted(set(whole))
    later = (cell for each in rest for cell in each.cells if is_number(cell))
    stands_out = rises and len(rest) > 2 and not any(cell.lstrip("-").isdecimal() for cell in later)
    if not (named or stands_out or (counts and (len(numbers) > 2 or fractions))):
        return False
    if text.reading.header is not None:
        return text.reading.header
    if counts and fractions and len(numbers) > 2:
        report(f"{text.name}: line {line.number} counts 0, 1, 2 like a header, and was skipped")
        return True
    raise InputError(
        f"{text.name}: line {line.number} could be a header or the first vector; say which with "
        "--header yes or --header no"
    )


def _headers(above: list[Line], rows: list[Line], width: int) -> list[list[str]]:
    headers = []
    for line in above:
        cells = line.cells
        if is_comment(line) and cells[0] != "#":  # as numpy.savetxt writes a header
            cells = [cells[0].lstrip("# "), *cells[1:]]
        elif is_comment(line) and len(cells) > width:
            cells = cells[1:]
        if len(cells) >= width:
            headers.append(cells[:width])
    # R's write.table has no heading at all over the rows' names.
    if not headers and above and len(above[-1].cells) == above[-1].fields == width - 1 > 1:
        starts = [line.cells[0] for line in rows]
        if len(rows) > 1 and starts == [str(at + 1) for at in range(len(rows))]:
            headers.append(["", *above[-1].cells])
    # Rows of units and of groups repeat themselves, and have gaps.
    return sorted(headers, key=lambda cells: len(set(cells) - {""}) == width)


def _features(name: str, headers: list[list[str]], rows: list[Line], width: int) -> list[int]:
    """All columns but the rows' names and those that hold only words."""
    names = [cell.lower() for cell in headers[-1]] if headers else ["?"] * width
    start = 0
    while start < width - 1 and ROW_NAMES.fullmatch(names[start]) and (names[start] or not start):
        start += 1
    data = [line for line in rows if line.cells not in headers]

    def holds_words(column: int) -> bool:
        cells = (cell for line in data for cell in line.cells[column : column + 1])
        lettered = False
        for cell in cells:
            if is_number(cell):
                return False
            lettered |= cell.lstrip("#@_")[:1].isalpha() and not MISSING.fullmatch(cell)
            if cell.lower() in ("true", "false"):  # a feature, in a form that is not read
                return False
        return lettered

    words = [column for column in range(start, width) if holds_words(column)]
    if words:
        report(f"{name}: left out what holds no numbers: column {spans(words)}")
    left_out = set(words)
    return [column for column in range(start, width) if column not in left_out] or [width - 1]

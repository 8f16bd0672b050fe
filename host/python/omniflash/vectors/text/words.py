"""GloVe's and word2vec's text: a word and then its vector, with no quoting and no comments."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice, takewhile

import numpy as np
from numpy.typing import NDArray

from omniflash._core import InputError
from omniflash.vectors.rows import Rows, check_columns, report
from omniflash.vectors.text.lines import UNDECODED, TextFile
from omniflash.vectors.text.numbers import BLOCK_VALUES, MISSING, to_block, to_number


def read_words(text: TextFile) -> Rows | None:
    """Return nothing if the file is not of this kind. The word counts as its first column."""
    if text.reading.delimiter is not None or not (shape := _shape(text.sample)):
        return None
    name, (stated_rows, dimension) = text.name, shape
    check_columns(name, text.reading.columns, dimension + 1)
    columns = text.reading.columns or range(1, dimension + 1)
    if stated_rows is None and 0 in columns and text.reading.of_vectors:
        return None
    words: list[str] = []

    def entries() -> Iterator[tuple[int, list[str]]]:
        lines = enumerate(map(_tokens, text.lines()), 1)
        filled = ((number, tokens) for number, tokens in lines if tokens)
        for number, tokens in islice(filled, stated_rows is not None, None):
            # A few of GloVe's words hold spaces, as ". . ." does.
            if len(tokens) <= dimension or any(map(_is_float, tokens[1:-dimension])):
                raise InputError(
                    f"{name}: line {number}: row {len(words)} (counting from 0) should have a word "
                    f"and {dimension} values, and has {len(tokens)} in all"
                )
            words.append(" ".join(tokens[:-dimension]))
            cells = [words[-1], *tokens[-dimension:]]
            yield number, [cells[at] for at in columns] if text.reading.columns else cells[1:]

    def block(taken: list[tuple[int, list[str]]]) -> NDArray[np.float64]:
        def where(at: int, column: int) -> str:
            row = f"row {len(words) - len(taken) + at} (counting from 0)"
            return f"{name}: line {taken[at][0]}: {row}, column {columns[column] + 1},"

        return to_block([cells for _, cells in taken], ".", where, "correct it")

    def blocks() -> Iterator[NDArray[np.float64]]:
        words.clear()
        rest = entries()
        while taken := list(islice(rest, BLOCK_VALUES // len(columns) + 1)):
            yield block(taken)
        if stated_rows not in (None, len(words)):
            raise InputError(
                f"{name}: its first line says {stated_rows} rows, but it has {len(words)}; copy it "
                "again, or correct that line if it was shortened on purpose"
            )
        if text.reading.role == "base":
            _spell_out_undecoded(name, words)

    return Rows(len(columns), blocks, words=words)


def _tokens(line: str) -> list[str]:
    """Other kinds of space can be words."""
    return list(filter(None, line.rstrip("\r\n\x1a").replace("\t", " ").split(" ")))


def _is_float(token: str) -> bool:
    return "," not in token and to_number(token, ".") is not None


def _shape(sample: list[str]) -> tuple[int | None, int] | None:
    """The rows, if a first line states them as word2vec's does, and the dimension."""
    lines = [tokens for tokens in map(_tokens, sample) if tokens]
    if not lines:
        return None
    first = lines[0]
    if len(first) == 2 < len(lines[-1]) and all(it.isdecimal() and len(it) < 19 for it in first):
        return (int(first[0]), int(first[1])) if len(lines[1]) == int(first[1]) + 1 else None
    dimension = Counter(map(len, lines)).most_common(1)[0][0] - 1
    values = len(list(takewhile(_is_float, reversed(first[1:]))))
    numeric = sum(_is_float(line[0]) or bool(MISSING.fullmatch(line[0])) for line in lines)
    return (None, dimension) if values == dimension > 1 and 2 * numeric < len(lines) else None


def _spell_out_undecoded(name: str, words: list[str]) -> None:
    damaged = [row for row, word in enumerate(words) if UNDECODED.search(word)]
    for row in damaged:
        words[row] = words[row].encode(errors="surrogateescape").decode(errors="backslashreplace")
    if damaged:
        report(f"{name}: {len(damaged)} words are not UTF-8, and show their bytes; see --encoding")

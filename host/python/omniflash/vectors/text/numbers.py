"""Numbers as people and spreadsheets spell them."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from omniflash._core import InputError

SPELLING = str.maketrans({"\u2212": "-", "'": "", "\u2019": "", "\xa0": "", "\u202f": ""})
DECIMAL_POINT = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
DECIMAL_COMMA = re.compile(r"[-+]?([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d*)?([eE][-+]?\d+)?")
EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
# What stands in a cell for a number that is not there: in R, in databases, in spreadsheets.
MISSING = re.compile(r"n/?a|null|none|\?|#n/a|#[a-z/0]+[!?]", re.IGNORECASE)
# Python's, NumPy's, JSON's and pgvector's lists, and PostgreSQL's arrays.
LIST = re.compile(r"(\[|\{)+\s*(?P<values>[-+.\dni][^\[\]{}]*)(\]|\})+,?", re.IGNORECASE)
BLOCK_VALUES = 1 << 18


def to_number(cell: str, mark: str) -> float | None:
    cell = unicodedata.normalize("NFKC", cell.translate(SPELLING))
    if mark == ",":
        if not DECIMAL_COMMA.fullmatch(cell):
            return None
        cell = cell.replace(".", "").replace(",", ".")
    elif DECIMAL_POINT.fullmatch(cell):
        cell = cell.replace(",", "")
    try:
        return None if "_" in cell else float(cell)
    except ValueError:
        return None


def is_number(cell: str) -> bool:
    return to_number(cell, ".") is not None or to_number(cell, ",") is not None


def mark_shown_by(cell: str) -> str | None:
    """The decimal mark, if this cell can be read with only one of the two."""
    if ("," not in cell and "." not in cell) or EITHER.fullmatch(cell.translate(SPELLING)):
        return None
    return next((mark for mark in ".," if to_number(cell, mark) is not None), None)


def listed(cell: str) -> list[str] | None:
    """The values of a list in brackets."""
    found = LIST.fullmatch(cell)
    if not found:
        return None
    values = found["values"].split("," if "," in cell.rstrip(",") else None)
    return values if is_number(values[0]) else None


def to_block(
    rows: Sequence[Sequence[str]], mark: str, where: Callable[[int, int], str], cure: str
) -> NDArray[np.float64]:
    """`where` names a cell by its row and column here. `cure` is for one that is no number."""
    if mark == "." and not any("_" in "".join(row) for row in rows):
        with suppress(ValueError):
            block = np.array(rows, np.float64)
            if np.isfinite(block).all():
                return block

    def value(row: int, column: int, cell: str) -> float:
        number = to_number(cell, mark)
        if number is not None and math.isfinite(number):
            return number
        if not cell.strip():
            fault = "is empty; fill it in or remove the row"
        elif number is not None:
            fault = f"holds {'NaN' if math.isnan(number) else cell}; replace it"
        elif is_number(cell):
            fault = f"holds {cell[:40]!r}, but the file's decimal mark is {mark!r}; use just one"
        else:
            fault = f"holds {cell[:40]!r}, which is not a number; {cure}"
        raise InputError(f"{where(row, column)} {fault}")

    return np.array(
        [[value(at, *each) for each in enumerate(row)] for at, row in enumerate(rows)], np.float64
    )

"""Tells a table's features from the columns that only name or number its rows."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from omniflash._core import InputError
from omniflash.vectors.rows import Reading

# As pandas and R head the rows' names, once and after they have been read back.
ROW_NAMES = re.compile(r"|unnamed: \d+(\.\d+)?|__index_level_\d+__")
NOT_A_FEATURE = re.compile(
    r"(.+[ _.-])?(id|idx|label|class|target)|index|row|row[ _.]?(id|no|num|number|names?)|#|no\.?"
)
CAMEL_CASE_ID = re.compile(r".*[a-z](Id|ID)")
# So many rows tell a column that counts them from one that happens to.
COUNT_AMONG_FRACTIONS, COUNT_AMONG_INTEGERS, RISE_AMONG_FRACTIONS = 3, 5, 20


def refuse_ids(
    name: str,
    columns: Sequence[int],
    headers: Iterable[Sequence[str]],
    sample: NDArray[np.float64],
    reading: Reading,
) -> None:
    """Stop at a column that may be no feature. `sample` holds the first rows of `columns`."""
    if reading.columns is not None or len(columns) < 2:
        return
    doubts = {}
    if reading.role == "base":  # queries are few, and must match the base in any case
        doubts = {columns[at]: "numbers the rows" for at in _numbering(sample)}
    for header in headers:
        for column in columns:
            if is_id_heading(header[column]):
                doubts[column] = f"is headed {header[column]!r}"
    if not doubts:
        return
    first, option = min(doubts), reading.option("columns")
    features = [column for column in columns if column not in doubts]
    leave = f"leave it out with {option} {spans(features)}, or " if features else ""
    raise InputError(
        f"{name}: column {first + 1} {doubts[first]}, so it may be no part of the vector; "
        f"{leave}keep it with {option} {spans(columns)}"
    )


def is_id_heading(heading: str) -> bool:
    return bool(NOT_A_FEATURE.fullmatch(heading.lower()) or CAMEL_CASE_ID.fullmatch(heading))


def spans(columns: Iterable[int]) -> str:
    """Columns as --columns takes them."""
    runs = groupby(enumerate(columns), lambda pair: pair[1] - pair[0])
    ends = ([column + 1 for _, column in run] for _, run in runs)
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in ends)


def _numbering(sample: NDArray[np.float64]) -> NDArray[np.intp]:
    whole = (sample == np.floor(sample)).all(axis=0)
    with np.errstate(all="ignore"):
        steps = np.diff(sample, axis=0)
    found = np.zeros_like(whole)
    if len(sample) >= (COUNT_AMONG_INTEGERS if whole.all() else COUNT_AMONG_FRACTIONS):
        found |= (steps == 1).all(axis=0)
    if len(sample) >= RISE_AMONG_FRACTIONS and whole.sum() == 1:  # as after rows were filtered
        found |= (steps > 0).all(axis=0)
        found[0] |= len(np.unique(sample[:, 0])) == len(sample)  # or sorted, or shuffled
    return np.flatnonzero(found & whole)

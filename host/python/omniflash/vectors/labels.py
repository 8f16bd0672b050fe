"""A label for each base row, and the majority vote among a query's neighbours."""

import os
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import IO, TypeAlias

import numpy as np
from numpy.lib import format as npy

from omniflash._core import InputError
from omniflash.vectors import job
from omniflash.vectors.table import Line, read_lines

Label: TypeAlias = int | float | str

# Only plain whole numbers become numbers, so that a label such as 007 keeps its spelling.
WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")
# As numpy.savetxt and spreadsheets write whole numbers.
WHOLE_FLOAT = re.compile(r"-?[0-9]+\.0+|-?[0-9]\.[0-9]{6,}e[-+][0-9]{2}")
MOST_HEADING_LINES = 4


def read_labels(path: str | os.PathLike[str], rows: int, column: int | None = None) -> list[Label]:
    """Read one label for each of `rows` rows, from text, .npy or .ivecs. `column` counts from 0."""
    name = os.fspath(path)
    with open(path, "rb") as file:
        if not file.seekable():
            raise InputError(f"{name}: the labels must be a file, not a pipe; save them first")
        if file.read(len(npy.MAGIC_PREFIX)) == npy.MAGIC_PREFIX or name.endswith(".ivecs"):
            labels = _from_array(name, column)
        else:
            labels = _from_text(name, file, rows, column)
    if len(labels) != rows:
        raise InputError(
            f"{name}: has {len(labels)} labels, but the base has {rows} rows; give one for each"
        )
    return labels


def vote(labels: Sequence[Label], neighbours: Iterable[Iterable[int]]) -> list[Label]:
    """Return each query's commonest label. Of equals, the one with the nearest neighbour wins."""
    return [Counter(labels[row] for row in rows).most_common(1)[0][0] for rows in neighbours]


def _choose_column(name: str, width: int, column: int | None) -> int:
    if column is None and width > 1:
        raise InputError(f"{name}: has {width} columns; say which holds labels with --label-column")
    if column is not None and column >= width:
        raise InputError(f"{name}: has {width} columns, so there is no column {column + 1}")
    return column or 0


def _from_array(name: str, column: int | None) -> list[Label]:
    try:
        array = job.read(name) if name.endswith(".ivecs") else np.load(name, mmap_mode="r")
    except (ValueError, EOFError) as error:
        raise InputError(f"{name}: {error}; save the labels as numbers or strings") from None
    if array.ndim not in (1, 2) or array.dtype.kind not in "buifUS":
        raise InputError(f"{name}: holds {array.dtype} of shape {array.shape}, not a label a row")
    if array.ndim == 2:
        array = array[:, _choose_column(name, array.shape[1], column)]
    if array.dtype.kind == "S":
        array = np.char.decode(array, "utf-8", "replace")
    if array.dtype.kind == "f" and (bad := np.flatnonzero(~np.isfinite(array))).size:
        raise InputError(f"{name}: row {bad[0]} (counting from 0) holds {array[bad[0]]}")
    labels: list[Label] = array.tolist()
    return labels


def _from_text(name: str, file: IO[bytes], rows: int, column: int | None) -> list[Label]:
    width = 0
    cells: list[Line] = []
    for number, row in read_lines(name, file, split_on_spaces=column is not None):
        width = len(row)
        cells.append(Line(number, row[column or 0 :][:1] if column is not None else row))
    if not cells:
        return []
    _choose_column(name, width, column)
    cells = _drop_heading(name, cells, len(cells) - rows)
    for number, row in cells:
        if len(row) != 1 or not row[0]:
            raise InputError(f"{name}: line {number} should hold one label; quote one with commas")
    texts = [line.cells[0] for line in cells]
    if all(WHOLE_NUMBER.fullmatch(text) for text in texts):
        return [int(text) for text in texts]
    if all(WHOLE_FLOAT.fullmatch(text) and float(text).is_integer() for text in texts):
        return [int(float(text)) for text in texts]
    return list(texts)


def _drop_heading(name: str, lines: list[Line], extra: int) -> list[Line]:
    """Lines too many are a heading if they are words that never come again as labels."""
    if not 0 < extra <= MOST_HEADING_LINES:
        return lines
    heading = {cell for line in lines[:extra] for cell in line.cells}
    labels = {cell for line in lines[extra:] for cell in line.cells}
    if heading & labels or all(WHOLE_NUMBER.fullmatch(cell) for cell in heading):
        return lines
    if not all(WHOLE_NUMBER.fullmatch(cell) for cell in labels):
        last = lines[extra - 1]
        warnings.warn(f"{name}: took all up to line {last.number} as a heading", stacklevel=1)
    return lines[extra:]

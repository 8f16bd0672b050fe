"""Checks a program's arrays, and turns them into the columns of a trace."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from omniflash._core import InputError

Column = NDArray[np.uint64]


def request_columns(
    name: str,
    time_ns: ArrayLike,
    offset: ArrayLike,
    size: ArrayLike,
    op: ArrayLike,
    op_names: Sequence[str],
) -> tuple[Column, Column, Column, Column]:
    given = [np.asarray(column) for column in (time_ns, offset, size, op)]
    if any(column.ndim > 1 for column in given):
        raise InputError(f"{name}: time_ns, offset, size and op must each have one dimension")
    count = max((len(column) for column in given if column.ndim), default=1)
    times, offsets, sizes, ops = (c if c.ndim else np.full(count, c) for c in given)
    return (
        _counts(name, "time_ns", _nanoseconds(times)),
        _counts(name, "offset", offsets),
        _counts(name, "size", sizes),
        _counts(name, "op", _numbered(name, ops, op_names)),
    )


def _nanoseconds(times: NDArray[Any]) -> NDArray[Any]:
    if times.dtype.kind in "mM":  # durations and dates carry their own unit
        return times.astype(f"{times.dtype.kind}8[ns]").astype(np.int64)
    return np.rint(times) if times.dtype.kind == "f" else times


def _numbered(name: str, ops: NDArray[Any], op_names: Sequence[str]) -> NDArray[Any]:
    if ops.dtype.kind not in "OSUT":
        return ops
    words, places = np.unique(ops.astype(str), return_inverse=True)
    known = {spelling: op for op, word in enumerate(op_names) for spelling in (word, word[0])}
    for word in words:
        if word.lower() not in known:
            raise InputError(f"{name}: op holds {str(word)!r}, not read, write or trim")
    return np.array([known[word.lower()] for word in words], np.uint64)[places]


def _counts(name: str, role: str, values: NDArray[Any]) -> Column:
    # A mask does not say whether True is a read or a write.
    if values.dtype.kind not in "iuf":
        raise InputError(f"{name}: {role} must hold whole numbers, not {values.dtype}")
    sound = values >= 0
    if values.dtype.kind == "f":
        sound &= (values == np.floor(values)) & (values < 2.0**64)
    if not sound.all():
        index = int(np.argmin(sound))
        raise InputError(
            f"{name}: request {index}: {role} is {values[index]}, not a whole number of 0 or more"
        )
    return np.ascontiguousarray(values, np.uint64)

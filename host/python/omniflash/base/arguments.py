"""Checks arguments on their way to the compiled part, whose own refusal names no cause."""

import operator
import os
from typing import Any

from omniflash._core import InputError

LONGEST_DEADLINE_NS = 2**32 - 1


def utf8(value: str | os.PathLike[str], what: str) -> str:
    """A command line can hold any bytes, and an ASCII locale leaves even UTF-8 undecoded."""
    raw = os.fspath(value).encode(errors="surrogateescape")
    try:
        return raw.decode()
    except UnicodeDecodeError:
        shown = raw.decode(errors="backslashreplace")
        raise InputError(f"{what} {shown}: is not UTF-8; use a name that is") from None


def integer(value: Any, what: str) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise InputError(f"{what} must be a whole number, not {value!r}") from None


def deadline_ns(microseconds: float, what: str) -> int:
    if not 0 < microseconds * 1000 <= LONGEST_DEADLINE_NS:
        longest = LONGEST_DEADLINE_NS // 1000
        raise InputError(f"{what} is {microseconds:g} µs; it must be above 0 and up to {longest:,}")
    return max(1, round(microseconds * 1000))

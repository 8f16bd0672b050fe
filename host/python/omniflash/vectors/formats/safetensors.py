"""safetensors: a header's length, the header as JSON, and then named arrays."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np

from omniflash._core import InputError
from omniflash.vectors.layout import Layout, check_end, laid_out
from omniflash.vectors.rows import Reading, Rows, check_array, choose_array, damage_named, picked

SUFFIXES = ("safetensors",)
MAGIC = re.compile(rb'.{4}\0{4}\{"', re.DOTALL)
LENGTH_BYTES = 8
MOST_HEADER_BYTES = 4 << 20
TYPES = {
    "BOOL": "?",
    "BF16": "<u2",
    **{f"F{8 * size}": f"<f{size}" for size in (2, 4, 8)},
    **{f"{kind}{8 * size}": f"<{kind.lower()}{size}" for kind in "IU" for size in (1, 2, 4, 8)},
}
DAMAGE = (ValueError, TypeError, KeyError, AttributeError, RecursionError)


@contextmanager
def read(name: str, file: IO[bytes], size: int, reading: Reading) -> Iterator[Rows]:
    with damage_named(name, "a safetensors file", *DAMAGE):
        length = int.from_bytes(file.read(LENGTH_BYTES), "little")
        if length > MOST_HEADER_BYTES:
            raise ValueError(f"its header claims over {MOST_HEADER_BYTES >> 20} MiB, the limit")
        entries = json.loads(file.read(length))
        entries.pop("__metadata__", None)
        shapes = {key: _counts(entry["shape"]) for key, entry in entries.items()}
        key = choose_array(name, shapes, reading)
        kind = entries[key]["dtype"]
        if kind not in TYPES:
            raise InputError(f"{name}: {key} holds {kind} values; save it as F32, F16 or BF16")
        dtype = np.dtype(TYPES[kind])
        begin, end = (LENGTH_BYTES + length + at for at in _counts(entries[key]["data_offsets"]))
    shape = check_array(name, shapes[key], dtype, reading)
    found = Layout(begin, *shape, dtype, bfloat16=kind == "BF16")
    check_end(name, found, min(end, size), "its header is damaged")
    yield picked(name, laid_out(name, file, found), reading.columns)


def _counts(values: list[Any]) -> list[int]:
    if not all(type(value) is int and value >= 0 for value in values):
        raise ValueError(f"{values!r:.40} in its header is not a list of counts")
    return list(values)

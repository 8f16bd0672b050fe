"""Opens a file of vectors in any format. Each binary format is a module here, with:

SUFFIXES    the names that stand for it, without the dot
MAGIC       a pattern that the start of such a file matches, or None if only the name tells
read        a context manager that gives its Rows
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import PurePath
from types import ModuleType
from typing import IO

from omniflash._core import InputError
from omniflash.base.atomic import scratch_file
from omniflash.base.unpacking import unpacked
from omniflash.vectors.formats import bigann, hdf5, ivf, npy, npz, parquet, safetensors, texmex
from omniflash.vectors.rows import Reading, Rows
from omniflash.vectors.text import TextFile, read_text

FORMATS = (npy, npz, texmex, bigann, safetensors, parquet, hdf5, ivf)
BY_SUFFIX = {suffix: module for module in FORMATS for suffix in module.SUFFIXES}
TEXT_SUFFIXES = ("csv", "tsv", "txt", "vec")
PACKING_SUFFIXES = ("gz", "tgz", "bz2", "xz", "zst", "lz4", "tar", "zip")
HEAD_BYTES = 512


@contextmanager
def open_rows(name: str, file: IO[bytes], reading: Reading) -> Iterator[Rows]:
    """`file` must be able to seek."""
    with open_binary(name, file, reading) as rows:
        yield rows or read_text(TextFile(name, file, reading))


@contextmanager
def open_binary(name: str, file: IO[bytes], reading: Reading) -> Iterator[Rows | None]:
    """Yield nothing if the file is text."""
    if reading.format not in (None, *BY_SUFFIX, *TEXT_SUFFIXES):
        known = ", ".join((*BY_SUFFIX, *TEXT_SUFFIXES))
        raise InputError(f"there is no format {reading.format!r}: use one of {known}")
    size = file.seek(0, os.SEEK_END)
    if size == 0:
        raise InputError(f"{name}: the file is empty")
    reading = replace(reading, format=reading.format or suffix_of(name))
    named_as_packed = PurePath(name).suffix[1:].lower() in PACKING_SUFFIXES
    file.seek(0)
    module = _recognise(file.read(HEAD_BYTES), None if named_as_packed else reading.format)
    file.seek(0)
    if module:
        with module.read(name, file, size, reading) as rows:
            yield rows
        return
    stream = unpacked(file, name)
    module = _recognise(stream.peek(HEAD_BYTES), reading.format)
    if not module:
        yield None
        return
    with ExitStack() as stack:
        copy, _ = stack.enter_context(scratch_file())
        shutil.copyfileobj(stream, copy)
        size = copy.tell()
        copy.seek(0)
        yield replace(stack.enter_context(module.read(name, copy, size, reading)), layout=None)


def suffix_of(name: str) -> str | None:
    """What a name says of the format, inside any packing."""
    suffixes = [suffix[1:].lower() for suffix in PurePath(name).suffixes]
    while suffixes and suffixes[-1] in PACKING_SUFFIXES:
        suffixes.pop()
    return suffixes[-1] if suffixes and suffixes[-1] in (*BY_SUFFIX, *TEXT_SUFFIXES) else None


def _recognise(head: bytes, suffix: str | None) -> ModuleType | None:
    marked = (module for module in FORMATS if module.MAGIC and module.MAGIC.match(head))
    return next(marked, BY_SUFFIX.get(suffix or ""))

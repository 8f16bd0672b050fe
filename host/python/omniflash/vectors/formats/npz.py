"""NumPy's .npz: named arrays in a zip file."""

import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import IO, Any

from numpy.typing import NDArray

from omniflash._core import InputError
from omniflash.base.atomic import scratch_file
from omniflash.vectors import layout
from omniflash.vectors.formats import npy
from omniflash.vectors.rows import (
    Reading,
    Rows,
    check_expansion,
    choose_array,
    damage_named,
    picked,
)

SUFFIXES = ("npz",)
# The first member's name follows 30 bytes of header.
MAGIC = re.compile(rb"PK\x03\x04.{26}[^\x00-\x1f]{0,255}\.npy", re.DOTALL)
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OverflowError)


@contextmanager
def read(name: str, file: IO[bytes], size: int, reading: Reading) -> Iterator[Rows]:
    with ExitStack() as stack:
        with _damage_named(name):
            archive = stack.enter_context(zipfile.ZipFile(file))
            members = {
                member.filename.removesuffix(".npy"): member
                for member in archive.infolist()
                if member.filename.endswith(".npy")
            }
            shapes = {key: _shape(name, archive, member) for key, member in members.items()}
            member = members[choose_array(name, shapes, reading)]
            check_expansion(name, member.file_size, size)
            stream = stack.enter_context(archive.open(member))
            found = npy.layout(name, stream, member.file_size, reading)
            if found.by_column:  # each seek backwards would unpack it from its start
                copy, _ = stack.enter_context(scratch_file())
                stream.seek(0)
                shutil.copyfileobj(stream, copy)
                if copy.tell() != member.file_size:
                    raise EOFError("an array is shorter than its entry says")
                stream = copy

        def blocks() -> Iterator[NDArray[Any]]:
            with _damage_named(name):
                yield from layout.blocks(name, stream, found)

        yield picked(name, Rows(found.dimension, blocks), reading.columns)


def _shape(name: str, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> tuple[int, ...]:
    # The other methods unpack without a bound on memory, and NumPy writes none of them.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(f"{name}: not packed as NumPy does it; write it with numpy.savez")
    if member.header_offset < 0:
        raise EOFError("an array begins before the file does")
    with archive.open(member) as stream:
        return npy.header(name, stream)[1]


def _damage_named(name: str) -> AbstractContextManager[None]:
    return damage_named(name, "a .npz file", *DAMAGE)

"""The one way to write an output: whole or not at all, and at no cost to any other file."""

import errno
import os
import re
import stat
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TypeAlias

from omniflash import _core
from omniflash._core import InputError, Readers
from omniflash.base.streams import write_all

# A path, or an open file descriptor.
Place: TypeAlias = str | os.PathLike[str] | int

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
MOST_LINKS = 40


@contextmanager
def atomic_output(
    target: str | os.PathLike[str], sources: Iterable[Place] = (), readers: Readers | None = None
) -> Iterator[Path]:
    """Yield a path to write to. It replaces `target` only if the block ends without an error.

    `sources` are the files that the output is made from. It may not be one of them, and is readable
    only by those who can read them all and are among `readers`. The draft has no name of its own,
    so its path has no suffix and serves this process alone. driver/base/output_file.hpp has the
    other promises.
    """
    name, sources = os.fspath(target), list(sources)
    refuse_sources(name, sources)
    if os.path.isdir(name) or name.endswith("/"):
        raise IsADirectoryError(errno.EISDIR, "is a directory; name a file", name)
    try:
        if is_special(name):
            yield Path(name)  # a pipe or a device cannot be replaced
        elif (descriptor := descriptor_of(name)) is not None:
            with _sending(descriptor, name) as draft:
                yield draft
        else:
            allowed = readers_of(*sources) & (readers or Readers())
            output = _core.OutputFile(name)
            try:
                yield output.path
                output.publish(allowed)
            finally:
                del output  # or a traceback would keep a failed draft's space
            _sync_folder_of(name)
    except OSError as error:
        if error.errno in NO_ROOM and (
            error.filename is None or descriptor_of(error.filename) is not None
        ):
            error.filename = name
        raise


def check_outputs(
    outputs: Mapping[str, str | None], inputs: Mapping[str, Place | None] | None = None
) -> None:
    """Before long work, refuse an output that cannot be written or would replace another file here.

    The keys are for messages, as in `check_outputs({"--csv": path}, {"the trace": file})`.
    """
    taken = {role: place for role, place in (inputs or {}).items() if place is not None}
    for flag, path in outputs.items():
        if path is None:
            continue
        if path in ("", "-"):
            raise InputError(f"{flag} needs the name of a file")
        for role, other in taken.items():
            if same_file(path, other):
                raise InputError(f"{flag} {path} would overwrite {role}; name another file")
        taken[f"the output of {flag}"] = path
        with suppress(_TrialOver), atomic_output(path):
            raise _TrialOver


def refuse_sources(target: Place, sources: Iterable[Place], name: str | None = None) -> None:
    if any(same_file(target, source) for source in sources):
        shown = name or (target if isinstance(target, int) else os.fspath(target))
        raise InputError(f"{shown}: this output is the input itself; choose another name")


def same_file(one: Place, other: Place) -> bool:
    """Whether writing to one would change what the other holds, or is to hold."""
    try:
        status = os.stat(one)
    except OSError:
        if isinstance(one, int) or isinstance(other, int):
            return False
        return os.path.realpath(one) == os.path.realpath(other)
    with suppress(OSError):
        keeps_data = stat.S_ISREG(status.st_mode) or stat.S_ISBLK(status.st_mode)
        return keeps_data and os.path.samestat(status, os.stat(other))
    return False


def readers_of(*sources: Place) -> Readers:
    """Those who can read all of these. A name that is no file's, such as a profile's, is passed."""
    readers = Readers()
    for source in sources:
        if isinstance(source, int):
            readers &= Readers.of_file(source)
        elif os.path.isfile(source) or Path(source).is_block_device():
            with open(source, "rb", buffering=0) as file:
                readers &= Readers.of_file(file.fileno())
    return readers


def place_of(file: object) -> list[Place]:
    """Where a path or an open file lies on this machine, in a list that is empty for other data."""
    if isinstance(file, str | os.PathLike):
        return [file]
    with suppress(AttributeError, OSError, ValueError):
        return [int(file.fileno())]  # type: ignore[attr-defined]
    mapped = getattr(file, "filename", None)  # of a NumPy memmap
    return [mapped] if isinstance(mapped, str | os.PathLike) else []


def is_special(path: str | os.PathLike[str]) -> bool:
    """Whether it is a pipe or a device."""
    given = Path(path)
    return given.is_fifo() or given.is_char_device() or given.is_block_device()


def descriptor_of(name: str | os.PathLike[str]) -> int | None:
    """The open file of this process that a path such as /dev/stdout stands for."""
    path, own = os.fspath(name), re.escape(os.path.realpath("/proc/self"))
    for _ in range(MOST_LINKS):
        folder, last = os.path.split(path)
        if last.isdecimal() and re.fullmatch(rf"{own}(/task/\d+)?/fd", os.path.realpath(folder)):
            return int(last)
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


@contextmanager
def scratch_file() -> Iterator[tuple[IO[bytes], Path]]:
    """Yield a private file under TMPDIR that no kill can leave behind, and a path that opens it."""
    with tempfile.TemporaryFile(prefix="omniflash-") as file:
        yield file, Path(f"/proc/self/fd/{file.fileno()}")


class _TrialOver(Exception):
    """Abandons an output that was opened only to see that it can be."""


@contextmanager
def _sending(descriptor: int, name: str) -> Iterator[Path]:
    """The shell opened this file, perhaps with >>, so what it already holds must stay."""
    os.stat(name)
    _core.refuse_if_in_use(descriptor, name)
    with scratch_file() as (source, draft):
        yield draft
        if sys.stdout:
            sys.stdout.flush()
        with open(descriptor, "wb", buffering=0, closefd=False) as output:
            while piece := source.read(1 << 20):
                write_all(output, piece)


def _sync_folder_of(name: str) -> None:
    with suppress(PermissionError):  # a folder may take files and yet not be readable
        folder = os.open(os.path.dirname(os.path.realpath(name)), os.O_RDONLY)
        try:
            os.fsync(folder)
        except OSError as error:
            if error.errno != errno.EINVAL:  # some file systems sync no folder
                raise
        finally:
            os.close(folder)

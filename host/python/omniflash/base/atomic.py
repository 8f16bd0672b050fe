"""Output files that appear whole or not at all."""

import errno
import os
import re
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
STANDARD_STREAMS = {"/dev/stdout": 1, "/dev/stderr": 2}


@contextmanager
def atomic_output(target: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path to write to. It replaces `target` only if the block ends without an error."""
    name, given = os.fspath(target), Path(target)
    if given.is_dir() or name.endswith("/"):
        raise IsADirectoryError(errno.EISDIR, "is a directory; name a file", name)
    descriptor = _descriptor(name)
    try:
        if given.exists() and not given.is_file():
            yield given  # a pipe or a device cannot be replaced
        elif given.exists() and descriptor is not None:
            with _sending(descriptor) as draft:
                yield draft
        else:
            with _replacing(name) as draft:
                yield draft
    except OSError as error:
        if error.errno in NO_ROOM and (error.filename is None or _is_draft(error.filename)):
            error.filename = name
        raise


def _descriptor(name: str) -> int | None:
    path = os.path.abspath(name)
    numbered = re.fullmatch(r"/(?:dev|proc/self)/fd/([0-9]+)", path)
    return int(numbered[1]) if numbered else STANDARD_STREAMS.get(path)


def _is_draft(name: object) -> bool:
    return os.path.basename(str(name)).startswith(".omniflash-")


@contextmanager
def _sending(descriptor: int) -> Iterator[Path]:
    """The shell opened this file, perhaps with >>, so what it already holds must stay."""
    with tempfile.TemporaryDirectory(prefix="omniflash-") as folder:
        draft = Path(folder, ".omniflash-draft")
        draft.touch()
        yield draft
        sys.stdout.flush()
        with draft.open("rb") as source, open(descriptor, "wb", closefd=False) as output:
            shutil.copyfileobj(source, output)


@contextmanager
def _replacing(name: str) -> Iterator[Path]:
    final = Path(os.path.realpath(name))
    draft = final.with_name(f".omniflash-{secrets.token_hex(4)}{final.suffix[:16]}")
    try:
        draft.touch(exist_ok=False)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, name) from None
    try:
        yield draft
        if final.exists():
            draft.chmod(final.stat().st_mode)
        draft.replace(final)
    finally:
        draft.unlink(missing_ok=True)

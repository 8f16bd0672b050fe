"""Output files that appear whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic_output(target: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path to write to. It replaces `target` only if the block ends without an error."""
    given = Path(target)
    if given.is_dir():
        raise IsADirectoryError(21, "is a directory; name a file", os.fspath(target))
    if given.exists() and not given.is_file():
        yield given  # a pipe or a device cannot be replaced
        return
    final = given.resolve()
    draft = final.with_name(f".omniflash-{secrets.token_hex(4)}{final.suffix[:16]}")
    try:
        draft.touch(exist_ok=False)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, os.fspath(target)) from None
    try:
        yield draft
        if final.exists():
            draft.chmod(final.stat().st_mode)
        draft.replace(final)
    finally:
        draft.unlink(missing_ok=True)

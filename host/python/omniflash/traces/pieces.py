"""Streams a trace file as the text that the parser takes."""

from collections.abc import Callable, Iterator
from typing import IO

from omniflash._core import InputError
from omniflash.base.text import decoded
from omniflash.base.unpacking import unpacked
from omniflash.traces import parquet

PIECE_CHARACTERS = 1 << 18
# A trace's numbers are ASCII, so the names beside them may be in any encoding that extends it.
KEEP_BYTES = "surrogateescape"


def text_pieces(source: IO[bytes], name: str, observe: Callable[[bytes], None]) -> Iterator[bytes]:
    """Yield the text in `source`. `observe` sees every byte of it as it is stored."""
    stream = unpacked(source, name, observe)
    if stream.peek(len(parquet.MAGIC)).startswith(parquet.MAGIC):
        yield from parquet.as_csv(stream, name)
        return
    text = decoded(stream, KEEP_BYTES)
    try:
        while piece := text.read(PIECE_CHARACTERS):
            yield piece.encode(errors=KEEP_BYTES)
    except UnicodeError as error:
        raise InputError(f"{name}: binary or damaged, not a text trace ({error})") from None

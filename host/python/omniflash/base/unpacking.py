"""Streams what a file holds, through any compression and any archive of one file."""

import gzip
import io
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import IO, Any

from omniflash import _core
from omniflash._core import InputError

MOST_LAYERS = 4
# A file may unpack to this many bytes, and to so many more for each stored byte read so far.
FREE_BYTES = 16 << 20
MOST_EXPANSION = 250
FETCH_BYTES = 32 << 10
GZIP_MAGIC = b"\x1f\x8b\x08"


def unpacked(
    source: IO[bytes], name: str, observe: Callable[[bytes], None] | None = None
) -> io.BufferedReader:
    """Undo gzip, bzip2, xz, zstd, lz4, tar and zip, known by content. A plain file passes through.

    `source` may be a pipe, and `observe` sees each of its bytes as it is stored. Opening and
    reading raise InputError for damage, for several files in an archive, and past the limits above.
    Only a reader that goes on to the end knows that the checksums hold.
    """
    origin = _Origin(source, name, observe)
    stream = origin.layer(origin.read)
    for _ in range(MOST_LAYERS + 1):
        with origin.damage_named():
            # libarchive does not check gzip's CRC, so it would pass wrong bytes in silence.
            if stream.peek(len(GZIP_MAGIC)).startswith(GZIP_MAGIC):
                stream = origin.layer(gzip.GzipFile(fileobj=stream).read)
                continue
            # One at a time, or an archive's end would hide the checksum of what is around it.
            for archives in (False, True):
                only_file = _OnlyFile(stream, archives, origin)
                stream = origin.layer(only_file.read)
                if only_file.packed:
                    break
            else:
                return stream
    raise InputError(f"{name}: packed in over {MOST_LAYERS} layers; unpack it first")


@dataclass
class _Origin:
    """The stored file, by whose length every layer is limited."""

    source: IO[bytes]
    name: str
    observe: Callable[[bytes], None] | None
    stored_bytes: int = 0

    def read(self, most: int) -> bytes:
        piece = self.source.read(most)
        self.stored_bytes += len(piece)
        if self.observe:
            self.observe(piece)
        return piece

    def fetch_bytes(self) -> int:
        """Little at first, since what is read ahead raises the limit; then more, for speed."""
        return min(max(self.stored_bytes // 8, FETCH_BYTES), 8 * FETCH_BYTES)

    def layer(self, read: Callable[[int], bytes]) -> io.BufferedReader:
        return io.BufferedReader(_Layer(self, read), FETCH_BYTES)

    @contextmanager
    def damage_named(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (ValueError, EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"{self.name}: the file is damaged or cut short ({error})") from None


class _Layer(io.RawIOBase):
    def __init__(self, origin: _Origin, read: Callable[[int], bytes]) -> None:
        self._origin = origin
        self._read = read
        self._given_bytes = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with self._origin.damage_named():
            piece = self._read(min(len(buffer), 1 << 20))
        self._given_bytes += len(piece)
        if self._given_bytes > FREE_BYTES + MOST_EXPANSION * self._origin.stored_bytes:
            raise InputError(
                f"{self._origin.name}: unpacks to over {MOST_EXPANSION} times its size, which is "
                "the limit; if that is right, unpack it first"
            )
        buffer[: len(piece)] = piece
        return len(piece)


class _OnlyFile:
    def __init__(self, stream: io.BufferedReader, archives: bool, origin: _Origin) -> None:
        self._stream = stream
        self._name = name = origin.name
        self._unpacker = _core.Unpacker(lambda: stream.read(origin.fetch_bytes()), archives)
        member = self._next_file()
        self._open = member is not None
        self.packed = self._unpacker.packed
        if member and (member.suffix in (".xml", ".rels") or member.name == "mimetype"):
            raise InputError(f"{name}: is a workbook or a document; save it as CSV")

    def _next_file(self) -> PurePosixPath | None:
        while (stored := self._unpacker.next_file()) is not None:
            member = PurePosixPath(stored.decode(errors="replace"))
            if not member.name.startswith("._"):  # macOS keeps a file's attributes in these
                return member
        return None

    def read(self, most: int) -> bytes:
        if self._open and (piece := self._unpacker.read(most)):
            return piece
        if self._open and self._next_file():
            raise InputError(f"{self._name}: holds several files; unpack it and name one")
        self._open = False
        while self._stream.read(FETCH_BYTES):
            pass
        return b""

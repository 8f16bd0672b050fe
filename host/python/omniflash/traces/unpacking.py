"""Streams the text inside a file, whatever it is packed or encoded in, judged by its content."""

import bz2
import codecs
import gzip
import io
import lzma
import tarfile
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any, cast

from omniflash._core import InputError

CHUNK_BYTES = 1 << 20
HEAD_BYTES = 512
MOST_LAYERS = 4

DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\0": lzma.open,
}
UNREAD = {
    b"PK\x03\x04": "a zip archive or a workbook; unpack it, or save it as CSV",
    b"\x28\xb5\x2f\xfd": "compressed with zstd; pipe it in: zstd -dc FILE | omniflash ... -",
    b"\x04\x22\x4d\x18": "compressed with LZ4; pipe it in: lz4 -dc FILE | omniflash ... -",
}
# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
WIDE_ENCODINGS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


class Tap(io.RawIOBase):
    """Reads `source` and shows each piece to `observe`. `head` is its start, read ahead."""

    def __init__(self, source: IO[bytes], observe: Callable[[bytes], None] | None = None) -> None:
        self._source = source
        self._observe = observe
        self.head = self._ahead = source.read(HEAD_BYTES)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        piece, self._ahead = self._ahead[: len(buffer)], self._ahead[len(buffer) :]
        piece = piece or self._source.read(len(buffer))
        buffer[: len(piece)] = piece
        if self._observe:
            self._observe(piece)
        return len(piece)


def text_pieces(source: IO[bytes], name: str, observe: Callable[[bytes], None]) -> Iterator[bytes]:
    """Yield the text in `source`, in an encoding that extends ASCII.

    `observe` sees every byte of `source` as it is stored.
    """
    stored = Tap(source, observe)
    try:
        yield from _unpack(stored, name, MOST_LAYERS)
    except (EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, OSError) as error:
        if isinstance(error, OSError) and error.errno is not None:
            raise
        raise InputError(f"{name}: the archive is damaged or cut short ({error})") from None
    while stored.read(CHUNK_BYTES):  # an archive may end in padding
        pass


def _unpack(tap: Tap, name: str, layers: int) -> Iterator[bytes]:
    if layers == 0:
        raise InputError(f"{name}: packed in too many layers; unpack it first")
    for magic, cure in UNREAD.items():
        if tap.head.startswith(magic):
            raise InputError(f"{name}: binary, not a text trace: it is {cure}")
    stream = cast(IO[bytes], tap)
    for magic, decompressor in DECOMPRESSORS.items():
        if tap.head.startswith(magic):
            # The decompressors read their headers in one call, which a bare tap may cut short.
            buffered = io.BufferedReader(tap)
            try:
                with decompressor(buffered) as inner:
                    yield from _unpack(Tap(inner), name, layers - 1)
            finally:
                buffered.detach()
            return
    if tap.head[257:262] == b"ustar" and b"\0" in tap.head:
        yield from _only_member(stream, name, layers)
        return
    pieces = iter(lambda: stream.read(CHUNK_BYTES), b"")
    if encoding := _wide_encoding(tap.head):
        pieces = (text.encode() for text in codecs.iterdecode(pieces, encoding, "replace"))
    yield from pieces


def _only_member(stream: IO[bytes], name: str, layers: int) -> Iterator[bytes]:
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        for index, member in enumerate(member for member in archive if member.isfile()):
            if index:
                raise InputError(f"{name}: the archive holds several files; unpack it and name one")
            yield from _unpack(Tap(cast(IO[bytes], archive.extractfile(member))), name, layers - 1)
    while stream.read(CHUNK_BYTES):  # a compressed archive's checksum comes last
        pass


def _wide_encoding(head: bytes) -> str | None:
    for mark, encoding in WIDE_ENCODINGS.items():
        if head.startswith(mark):
            return encoding
    for zeros, text, encoding in ((1, 0, "utf-16-le"), (0, 1, "utf-16-be")):
        if len(head) >= 16 and not any(head[zeros::2]) and all(head[text::2]):
            return encoding
    return None

"""Packed files give their content, and damaged or explosive ones are refused by name."""

import io
import os
import random

import pytest

from omniflash import InputError
from omniflash.base.unpacking import FREE_BYTES, unpacked
from tests.support.packing import COMPRESSIONS, PACKINGS, tarred, zipped

CONTENT = random.Random(1).randbytes(60_000).hex().encode()


def unpack(stored, observe=None):
    return unpacked(io.BytesIO(stored), "input", observe).read()


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("content", [CONTENT, b"x", b""], ids=len)
def test_content_comes_back_and_every_stored_byte_is_seen(packing, content):
    stored, seen = PACKINGS[packing](content), bytearray()
    assert unpack(stored, seen.extend) == content
    assert seen == stored


@pytest.mark.parametrize("packing", COMPRESSIONS)
def test_compressed_files_may_be_joined(packing):
    pack = PACKINGS[packing]
    assert unpack(pack(CONTENT[:999]) + pack(CONTENT[999:])) == CONTENT


def test_a_pipe_will_do():
    reading, writing = os.pipe()
    with open(writing, "wb") as sink:
        sink.write(PACKINGS["zstd"](b"through a pipe"))
    with open(reading, "rb") as source:
        assert unpacked(source, "input").read() == b"through a pipe"


@pytest.mark.parametrize("packing", sorted(set(PACKINGS) - {"plain", "tar"}))
def test_a_changed_bit_or_a_lost_end_never_gives_other_content(packing):
    stored, dice = PACKINGS[packing](CONTENT), random.Random(packing)
    for _ in range(6):
        at = dice.randrange(len(stored) // 4, len(stored) * 3 // 4)
        for damaged in (stored[:at], stored[:at] + bytes([stored[at] ^ 1]) + stored[at + 1 :]):
            with pytest.raises(InputError, match="input: the file is damaged or cut short"):
                unpack(damaged)


@pytest.mark.parametrize("archive", [tarred, zipped])
def test_an_archive_must_hold_one_file_beside_what_macos_adds(archive):
    assert unpack(archive({"a/._t": b"attributes", "a/t": b"1", "__MACOSX/._t": b"x"})) == b"1"
    with pytest.raises(InputError, match="input: holds several files"):
        unpack(archive({"a": b"1", "b": b"2"}))


def test_a_workbook_is_named():
    with pytest.raises(InputError, match="save it as CSV"):
        unpack(zipped({"[Content_Types].xml": b"<Types/>", "xl/workbook.xml": b""}))


def test_layers_are_limited():
    stored = b"deep"
    for packing in ("xz", "gzip", "tar", "zstd"):
        stored = PACKINGS[packing](stored)
    assert unpack(stored) == b"deep"
    with pytest.raises(InputError, match="over 4 layers"):
        unpack(PACKINGS["gzip"](stored))


@pytest.mark.parametrize("packing", ["gzip", "bzip2", "xz", "zstd"])
def test_a_file_that_explodes_is_stopped_early(packing):
    stream = unpacked(io.BytesIO(PACKINGS[packing](bytes(range(1, 9)) * (1 << 18)) * 5000), "input")
    given = 0
    with pytest.raises(InputError, match="input: unpacks to over 250 times its size"):
        while piece := stream.read(1 << 20):
            given += len(piece)
    assert given < 4 * FREE_BYTES


def test_a_failure_of_the_source_is_not_taken_for_its_end():
    class Failing(io.BytesIO):
        def read(self, most):
            if self.tell() > 70_000:
                raise OSError(5, "Input/output error")
            return super().read(most)

    with pytest.raises(OSError, match="Input/output error"):
        unpacked(Failing(CONTENT), "input").read()

"""The CRC32C, RAIN and LZ4 measurements."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from omniflash import _twins
from omniflash._core import InputError
from omniflash.bench.host.sample import generated_text
from omniflash.kernel_bench.meter import MESSAGE_BYTES, Meter, cut, rate

SYNTHETIC_BYTES = 512 << 10
# Verilator takes minutes over this much.
MOST_FILE_BYTES = 64 << 20
PAGE_BYTES = 4096
RAIN_BYTES = 1 << 20
RAIN_OTHER_WIDTHS = (2, 8, 32)


class Source(NamedTuple):
    name: str
    data: bytes


def read_sources(files: Sequence[Path]) -> list[Source]:
    if not files:
        return [Source("synthetic text", generated_text()[:SYNTHETIC_BYTES])]
    sources = []
    for path in files:
        with open(path, "rb") as file:
            data = file.read(MOST_FILE_BYTES)
            if file.read(1):
                warnings.warn(f"{path}: using its first {len(data) >> 20} MiB", stacklevel=2)
        if data:
            sources.append(Source(str(path), data))
        else:
            warnings.warn(f"{path}: empty, so it is left out", stacklevel=2)
    if not sources:
        raise InputError("there is nothing to measure: name a file that is not empty, or none")
    return sources


def crc32c(sources: Sequence[Source]) -> dict[str, Any]:
    meter = Meter("crc32c", ", ".join(source.name for source in sources))
    inputs = [piece for source in sources for piece in cut(source.data)]
    outputs = meter.run([(_twins.crc32c_params(), piece) for piece in inputs])
    expected = [_twins.isal_crc32c(piece).to_bytes(4, "little") for piece in inputs]
    meter.check(outputs == expected, "ISA-L")
    return rate(sum(map(len, inputs)), meter.cycles)


def rain_at(pages: int) -> dict[str, Any]:
    meter = Meter("rain", f"stripes of {pages} pages")
    data = np.random.default_rng(pages).bytes(RAIN_BYTES)
    params = _twins.rain_params(PAGE_BYTES, pages)
    outputs = meter.run([(params, stripe) for stripe in cut(data, pages * PAGE_BYTES)])
    stripes = np.frombuffer(data, np.uint8).reshape(-1, pages, PAGE_BYTES)
    meter.check(b"".join(outputs) == np.bitwise_xor.reduce(stripes, axis=1).tobytes(), "NumPy")
    return {**rate(len(data), meter.cycles), "pages": pages}


def rain() -> dict[str, Any]:
    others = [rain_at(pages) for pages in RAIN_OTHER_WIDTHS]
    return {**rain_at(MESSAGE_BYTES // PAGE_BYTES), "others": others}


class Compression(NamedTuple):
    content_bytes: int
    cycles: int
    block_bytes: int
    liblz4_bytes: int

    def figures(self) -> dict[str, Any]:
        return {
            **rate(self.content_bytes, self.cycles),
            "ratio": self.content_bytes / self.block_bytes,
            "liblz4_ratio": self.content_bytes / self.liblz4_bytes,
            "share_of_liblz4_ratio": self.liblz4_bytes / self.block_bytes,
        }


def compress(source: Source, size: int) -> Compression:
    meter = Meter("lz4_compress", source.name)
    contents = cut(source.data, size)
    blocks = meter.run([(_twins.lz4_compress_params(), content) for content in contents])
    restored = [_twins.liblz4_decompress(block, size) for block in blocks]
    meter.check(restored == contents, "liblz4")
    liblz4_bytes = sum(len(_twins.liblz4_compress(content)) for content in contents)
    return Compression(len(source.data), meter.cycles, sum(map(len, blocks)), liblz4_bytes)


def lz4_compress(sources: Sequence[Source]) -> dict[str, Any]:
    def figures(large: Sequence[Compression], small: Sequence[Compression]) -> dict[str, Any]:
        at_64k, at_4k = (Compression(*map(sum, zip(*runs, strict=True))) for runs in (large, small))
        return {**at_64k.figures(), "at_4kib": at_4k.figures()}

    large = [compress(source, MESSAGE_BYTES) for source in sources]
    small = [compress(source, PAGE_BYTES) for source in sources]
    files = [
        {"name": source.name, **figures([one], [other])}
        for source, one, other in zip(sources, large, small, strict=True)
    ]
    return {**figures(large, small), "files": files}


def decompress(source: Source) -> dict[str, Any]:
    meter = Meter("lz4_decompress", source.name)
    contents = cut(source.data)
    params = _twins.lz4_decompress_params()
    outputs = meter.run([(params, _twins.liblz4_compress(content)) for content in contents])
    meter.check(outputs == contents, "liblz4")
    return {"name": source.name, **rate(len(source.data), meter.cycles)}


def lz4_decompress(sources: Sequence[Source]) -> dict[str, Any]:
    files = [decompress(source) for source in sources]
    total = rate(sum(file["bytes"] for file in files), sum(file["cycles"] for file in files))
    return {**total, "files": files}

"""LZ4 on all of the drive's engines at once, for `omniflash bench shell`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from omniflash import _core, _twins
from omniflash._core import Error
from omniflash.bench.host.sample import generated_text
from omniflash.kernel_bench.meter import MESSAGE_BYTES, cut, rate
from omniflash.kernel_bench.streams import read_sources

SYNTHETIC_BYTES = 2 << 20
# Only a build with Verilator has the names of host/bench/rtl/shell_binding.cpp.
RTL: Any = _core


def lz4(files: Sequence[Path], overrides: list[str]) -> dict[str, Any]:
    texts = (
        [it.data for it in read_sources(files)] if files else [generated_text()[:SYNTHETIC_BYTES]]
    )
    contents = [piece for text in texts for piece in cut(text)]
    size = sum(map(len, contents))

    def measure(compresses: bool, verifies: bool) -> dict[str, Any]:
        inputs = contents if compresses else [_twins.liblz4_compress(it) for it in contents]
        cycles, outputs = RTL.lz4_commands(compresses, verifies, inputs, overrides, False)
        if compresses:
            outputs = [_twins.liblz4_decompress(block, MESSAGE_BYTES) for block in outputs]
        if outputs != contents:
            raise Error("the design's LZ4 disagrees with liblz4")
        charged, _ = RTL.lz4_commands(compresses, verifies, inputs, overrides, True)
        return {**rate(size, cycles), "model_bytes_per_clock": size / charged}

    return {
        "lz4_compress": {**measure(True, False), "verified": measure(True, True)},
        "lz4_decompress": measure(False, False),
    }

"""Measures the kernels' RTL twins under Verilator, checking every output as it goes."""

from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from omniflash._core import Error

KERNELS = (
    *("crc32c", "rain", "lz4_compress", "lz4_decompress", "xxh32", "grep"),
    *("knn_u8", "knn_f32", "knn_f32_q32", "knn_f16_q32"),
)
OTHER_DIMENSIONS = (32, 100, 960)
ASSUMED_CLOCK_MHZ = 300


def available() -> bool:
    return find_spec("omniflash._twins") is not None


def measure(
    files: Sequence[Path] = (),
    *,
    only: Sequence[str] = KERNELS,
    dimensions: Sequence[int] = OTHER_DIMENSIONS,
    progress: Callable[[float], None] = lambda _: None,
) -> dict[str, Any]:
    """Return what `omniflash bench kernels --json` prints.

    RAIN and KNN always work on seeded random data, and the others on `files`, or else on seeded
    synthetic text. KNN is measured at 128 dimensions, and also at `dimensions`.
    """
    if not available():
        raise Error(
            "this build has no RTL twins, which need Verilator: "
            "run `make` in the source tree, without RTL=0"
        )
    from omniflash.kernel_bench import knn, screen, streams, text

    sources = streams.read_sources(files)
    benches: dict[str, Callable[[], dict[str, Any]]] = {
        "grep": lambda: text.grep(sources),
        "xxh32": lambda: text.xxh32(sources),
        "crc32c": lambda: streams.crc32c(sources),
        "rain": streams.rain,
        "lz4_compress": lambda: streams.lz4_compress(sources),
        "lz4_decompress": lambda: streams.lz4_decompress(sources),
        "knn_u8": lambda: knn.measure("knn_u8", dimensions),
        "knn_f32": lambda: knn.measure("knn_f32", dimensions),
        "knn_f32_q32": lambda: screen.measure("knn_f32_q32", "float32", dimensions),
        "knn_f16_q32": lambda: screen.measure("knn_f16_q32", "float16", dimensions),
    }
    document: dict[str, Any] = {
        "clock": "Verilator cycles",
        "data": "files" if files else "synthetic",
        "assumed_clock_mhz": ASSUMED_CLOCK_MHZ,
    }
    chosen = [name for name in KERNELS if name in only]
    for done, name in enumerate(chosen, start=1):
        document[name] = benches[name]()
        progress(done / len(chosen))
    return document

"""`auto` on a drive that was just opened, as a command finds it, against the fixed placements."""

import io
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from omniflash.bench.grepping import log_pieces
from omniflash.bench.search import normal_rows
from omniflash.drive.opening import Drive, Settings
from omniflash.drive.opening import open as open_drive
from omniflash.drive.results import Place

DIMENSION = 384
PIECE_BYTES = 4 << 20
# The type of the rows, and the number of queries.
SEARCHES = {
    "knn_u8": ("uint8", 8),
    "knn_f32": ("float32", 1),
    "knn_f16": ("float16", 32),
    "knn_index": ("float16", 8),
}
# Few lines hold the first string, and four in five the second.
PATTERNS = {"grep": "timed out", "grep_dense": "GET", "grep_lz4": "timed out"}
INDEX_LISTS = 16


def pieces(command: str, size: int, text: bytes) -> Iterator[bytes]:
    if command in PATTERNS:
        yield from log_pieces(size)
        return
    if command not in SEARCHES:
        yield from (text[: size - done] for done in range(0, size, len(text)))
        return
    kind, random = SEARCHES[command][0], np.random.default_rng(1)
    dtype = np.dtype(kind)
    rows, step = max(size // (DIMENSION * dtype.itemsize), 1), PIECE_BYTES // DIMENSION
    header = {"descr": dtype.str, "fortran_order": False, "shape": (rows, DIMENSION)}
    np.lib.format.write_array_header_1_0(head := io.BytesIO(), header)
    yield head.getvalue()
    for first in range(0, rows, step):
        yield normal_rows(random, kind, min(step, rows - first), DIMENSION).tobytes()


def work_of(command: str) -> Callable[[Drive, Place], Any]:
    if command == "crc":
        return lambda drive, place: drive.crc("in", place=place)
    if command == "compress":
        return lambda drive, place: drive.compress("in", "out", place=place)
    if command == "decompress":
        return lambda drive, place: drive.decompress("in", "out", place=place)
    if command in PATTERNS:
        return lambda drive, place: drive.grep(PATTERNS[command], "in", place=place)
    kind, count = SEARCHES[command]
    queries = normal_rows(np.random.default_rng(0), kind, count, DIMENSION)
    return lambda drive, place: drive.knn("in", queries, place=place)


def measure(path: Path, settings: Settings, command: str, size: int, text: bytes) -> dict[str, Any]:
    """Seconds under `host` and `device`, under `auto` from cold, and on its second run.

    `path` is an empty directory, or a new image.
    """
    with open_drive(path, **(settings | {"cold": True, "clock": "wall", "direct": False})) as drive:
        with drive.replace("in") as file:
            file.writelines(pieces(command, size, text))
        if command in ("decompress", "grep_lz4"):
            drive.compress("in", "made", place="host")
        if command == "knn_index":
            drive.index("in", "made", INDEX_LISTS)
        if drive.exists("made"):
            drive.rename("made", "in")

    def seconds(place: Place) -> float:
        used = path
        if path.is_file():
            # A run leaves the flash and its buffer changed, so each has a copy of the image. The
            # file that is written over keeps its attributes, and with them what `auto` has learned.
            used = path.with_suffix(".copy")
            subprocess.run(["cp", "--sparse=always", "--", path, used], check=True)
        with open_drive(used, **(settings | {"clock": "simulated"})) as drive:
            return float(work_of(command)(drive, place).report.seconds)

    runs: dict[str, Place] = {"host": "host", "device": "device", "cold": "auto", "again": "auto"}
    return {"command": command, "bytes": size} | {f"{name}_s": seconds(runs[name]) for name in runs}

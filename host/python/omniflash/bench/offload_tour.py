"""Runs CRC, compression and KNN through the runtime on generated files, in several placements."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import omniflash
from omniflash.bench.host.sample import generated_text
from omniflash.drive.opening import Drive
from omniflash.drive.results import Place, Report

PLACES: tuple[Place, ...] = ("host", "device", "auto")
VECTORS, DIMENSION, QUERIES, NEIGHBOURS = 32_768, 128, 8, 10


def run_offloads(seed: int = 0) -> list[dict[str, Any]]:
    """Return a cell for each operation and placement. Raises Error if an answer is wrong."""
    text = generated_text()
    dice = np.random.default_rng(seed)
    base, queries = (
        dice.integers(256, size=(rows, DIMENSION), dtype=np.uint8) for rows in (VECTORS, QUERIES)
    )
    distances = [np.square(base.astype(np.int32) - query).sum(axis=1) for query in queries]
    nearest = np.argsort(distances, kind="stable")[:, :NEIGHBOURS]
    crcs: set[int] = set()

    def crc(drive: Drive, place: Place) -> tuple[Report, str]:
        value = drive.crc("text", place=place)
        crcs.add(int(value))
        require(len(crcs) == 1, "crc", place)
        return value.report, f"{value:08x}"

    def compress(drive: Drive, place: Place) -> tuple[Report, str]:
        done = drive.compress("text", "text.lz4", place=place)
        drive.decompress("text.lz4", "restored", place="host")
        require(drive.read("restored") == text, "compress", place)
        return done.report, f"{done.bytes_in / done.bytes_out:.2f}× smaller"

    def knn(drive: Drive, place: Place) -> tuple[Report, str]:
        found = drive.knn("base.npy", queries, k=NEIGHBOURS, place=place)
        require(np.array_equal(found.ids, nearest), "knn", place)
        return found.report, f"exact top {NEIGHBOURS}"

    with TemporaryDirectory(prefix="omniflash-") as folder:
        Path(folder, "text").write_bytes(text)
        np.save(Path(folder, "base.npy"), base)
        return [cell(folder, op, place) for op in (crc, compress, knn) for place in PLACES]


def require(right: bool, op: str, place: Place) -> None:
    if not right:
        raise omniflash.Error(f"{op} gave a wrong answer under placement {place}")


def cell(
    folder: str, op: Callable[[Drive, Place], tuple[Report, str]], place: Place
) -> dict[str, Any]:
    # A new drive each time, so that no placement finds what another has cached.
    with omniflash.open(folder, clock="simulated") as drive:
        report, answer = op(drive, place)
    return {
        "op": op.__name__,
        "place": place,
        "placed": report.placed,
        "clock": report.clock,
        "seconds": report.seconds,
        "answer": answer,
    }

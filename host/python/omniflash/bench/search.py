"""What offloading a search saves, on one simulated SmartSSD and on several that share a host."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from omniflash import _core
from omniflash.drive import calibration
from omniflash.drive.opening import LARGE_PART_BYTES
from omniflash.vectors.layout import KINDS, of_kind

BLOCK_ROWS = 8192


@dataclass(frozen=True)
class Workload:
    kind: str
    dimension: int
    queries: int
    k: int
    shard_bytes: int


def normal_rows(random: np.random.Generator, kind: str, rows: int, dimension: int) -> NDArray[Any]:
    """Seeded values as a file of that kind stores them."""
    values = random.standard_normal((rows, dimension), np.float32)
    if "int" in kind:
        values = np.clip(np.rint(values * 30), -128, 127) + (128 if kind == "uint8" else 0)
    return of_kind(kind, 0, rows, dimension).stored("the rows", values)


def write_shards(folder: Path, work: Workload, count: int) -> list[str]:
    rows = max(work.shard_bytes // of_kind(work.kind, 0, 0, work.dimension).stride, 1)
    names = [str(folder / f"shard-{number}") for number in range(count)]
    for number, name in enumerate(names):
        random = np.random.default_rng(number + 1)
        with open(name, "wb") as file:
            for first in range(0, rows, BLOCK_ROWS):
                some = min(BLOCK_ROWS, rows - first)
                file.write(normal_rows(random, work.kind, some, work.dimension).data)
    return names


def cards_of(shards: Sequence[str], profile: _core.Profile, cores: int) -> _core.Cards:
    return _core.Cards(list(shards), profile, cores, calibration.load(), LARGE_PART_BYTES)


def costs_of(place: str, elapsed_ns: int, results: Sequence[_core.Report]) -> dict[str, Any]:
    """Of one job, with a result from each card."""
    if notes := [note for result in results for note in result.notes]:
        raise _core.Error(notes[0])
    return {
        "cards": len(results),
        "place": place,
        "bytes": sum(result.host_bytes + result.device_bytes for result in results),
        "device_bytes": sum(result.device_bytes for result in results),
        "seconds": elapsed_ns / 1e9,
        "host_cpu_s": sum(result.host_cpu_ns for result in results) / 1e9,
        "link_bytes": sum(result.link_bytes for result in results),
    }


def measure(
    shards: Sequence[str], work: Workload, profile: _core.Profile, cores: int, places: Sequence[str]
) -> list[dict[str, Any]]:
    """A row for each placement, with a card for each shard. They must all find the same rows."""
    stored = normal_rows(np.random.default_rng(0), work.kind, work.queries, work.dimension)
    queries = of_kind(work.kind, 0, 0, work.dimension).values(stored).astype("<f4").tobytes()
    cards = cards_of(shards, profile, cores)
    rows, answers = [], []
    for place in places:
        elapsed_ns, results = cards.knn(
            KINDS.index(work.kind), work.dimension, work.k, queries, place
        )
        rows.append(costs_of(place, elapsed_ns, results))
        answers.append([(result.ids, result.keys) for result in results])
        if answers[-1] != answers[0]:
            raise _core.Error(f"{place} and {places[0]} found different rows")
    return rows

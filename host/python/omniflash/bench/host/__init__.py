"""The rows of `omniflash bench host`: our host code raced against a direct call of a library.

Each module in `groups` has a `rows(settings)` that yields `Row`s, and is found by its file name.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    rounds: int
    files: Sequence[Path]  # the user's sample data; may be empty


@dataclass(frozen=True)
class Row:
    """CPU seconds for one operation, by us and, if there is one, by the reference."""

    name: str
    seconds: float
    reference: str | None = None
    reference_seconds: float | None = None
    bytes: int | None = None  # that one operation handles, if a rate makes sense

    @property
    def relative_speed(self) -> float | None:
        """Above 1, ours is the faster."""
        return None if self.reference_seconds is None else self.reference_seconds / self.seconds


def best_times(
    calls: Sequence[Callable[[], object]],
    rounds: int,
    timer: Callable[[], int] = time.thread_time_ns,
) -> list[float]:
    """Return each call's least CPU time in seconds: on this thread, unless `timer` says otherwise.

    The calls take turns, in alternating order, so that other load and warm caches favour none.
    Each time includes about a microsecond for making the call from Python.
    """
    best = [float("inf")] * len(calls)
    order = list(range(len(calls)))
    for _ in range(rounds):
        for index in order:
            start = timer()
            calls[index]()
            best[index] = min(best[index], max(timer() - start, 1) / 1e9)
        order.reverse()
    return best

"""What a drive that another process serves is doing: the figures of `omniflash top`."""

import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import accumulate
from typing import Any

from omniflash._core import Error, InputError
from omniflash.drive.joining import join

PAGE_BYTES = 4096
PERCENTILES = {"p50": 0.5, "p99": 0.99, "p99.9": 0.999, "max": 1.0}


def top(path: str | os.PathLike[str], interval: float = 1.0) -> Iterator[dict[str, Any]]:
    """Yield the figures of each `interval` seconds of wall time, for an image or a mounted path."""
    if not 0.01 <= interval <= 86_400:
        raise InputError(f"the interval is {interval}; choose 0.01 to 86400 seconds")
    os.stat(path)
    if (shared := join(os.fspath(path))) is None:
        raise Error(f"{os.fspath(path)}: no process shares this drive; mount it, or open it")
    with closing(shared):
        before = shared.link.call("status")
        while True:
            time.sleep(interval)
            now = shared.link.call("status")
            yield {"owner_pid": shared.link.facts["process"], **between(before, now)}
            before = now


def between(before: dict[str, Any], now: dict[str, Any]) -> dict[str, Any]:
    seconds: float = (now["now_ns"] - before["now_ns"]) / 1e9

    def gained(group: str, name: str) -> int:
        return int(now[group].get(name, 0) - before[group].get(name, 0))

    def mb_per_s(pages: int) -> float:
        return pages * PAGE_BYTES / seconds / 1e6

    found = {side: gained("cache", side) for side in ("host_hits", "device_hits", "misses")}
    pages, written = sum(found.values()), gained("flash", "written_pages")
    programs = sum(gained("flash", f"{it}_programs") for it in ("host", "gc", "parity", "metadata"))
    times = Counter(dict(now["read_times"])) - Counter(dict(before["read_times"]))
    return {
        "clock": "wall",
        "seconds": seconds,
        "clients": now["clients"] - 1,  # but for the one who asks
        "files_mb_per_s": mb_per_s(pages),
        "flash_read_mb_per_s": mb_per_s(gained("flash", "read_pages")),
        "flash_write_mb_per_s": mb_per_s(written),
        "card_reads": times.total(),
        "card_read_us": {name: percentile_us(times, share) for name, share in PERCENTILES.items()},
        "gc": {
            "erases_per_s": gained("flash", "erased_blocks") / seconds,
            "moved_mb_per_s": mb_per_s(gained("flash", "gc_programs")),
            "regenerated_pages": gained("flash", "regenerated_pages"),
            "waf": programs / written if written else None,
            "free_blocks": now["flash"]["free_blocks"],
        },
        "shares": {side: count / pages if pages else None for side, count in found.items()},
        "cached": {name: now["cache"][name] for name in ("host_bytes", "device_bytes")},
        "placed": {name: gained("placed", name) for name in ("host_bytes", "device_bytes")},
    }


def percentile_us(times: Counter[int], share: float) -> float | None:
    limits = sorted(times)
    for limit, count in zip(limits, accumulate(times[each] for each in limits), strict=True):
        if count >= share * times.total():
            return limit / 1e3
    return None

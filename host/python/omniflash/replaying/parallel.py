"""Runs replays side by side on this machine. The compiled part lets go of Python's lock."""

import math
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from typing import Any, TypeAlias, TypeVar

from omniflash._core import InputError
from omniflash.base.profiles import flash_shape
from omniflash.replaying.settings import Settings

Progress: TypeAlias = Callable[[float], None]
Result = TypeVar("Result")

# The policies of a replay run side by side only while their drives fit in this together.
PARALLEL_MEMORY_BYTES = 768 << 20
TABLE_BYTES_PER_PAGE = 12


def machine_memory() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def worker_count(
    profile: dict[str, Any], settings: Settings, memory_bytes: int = PARALLEL_MEMORY_BYTES
) -> int:
    sizes = (profile["channels"], profile["blocks_per_plane"], *flash_shape(profile))
    pages: int = max(1, math.prod(sizes)) * settings.drives
    if settings.drives > 1 and pages * TABLE_BYTES_PER_PAGE > machine_memory():
        raise InputError(
            f"the tables of {settings.drives} drives need "
            f"{pages * TABLE_BYTES_PER_PAGE / 2**30:.1f} GiB, and this machine has "
            f"{machine_memory() / 2**30:.1f}; lower --drives or use a smaller profile"
        )
    if settings.backend == "xrt":
        return 1
    whole_pages = settings.verify or settings.backend == "rtl"
    drive_bytes = pages * (4096 if whole_pages else TABLE_BYTES_PER_PAGE)
    return max(1, min(len(os.sched_getaffinity(0)), memory_bytes // drive_bytes))


def run_in_threads(
    tasks: Sequence[Callable[[Progress], Result]], workers: int, progress: Progress | None
) -> list[Result]:
    """Each task reports its share done. The first error, or an interrupt, stops them all."""
    shares = [0.0] * len(tasks)
    stopping = threading.Event()

    def run(index: int) -> Result:
        def report(share: float) -> None:
            if stopping.is_set():
                raise CancelledError
            shares[index] = max(shares[index], share)
            if progress is not None:
                progress(sum(shares) / len(shares))

        result = tasks[index](report)
        report(1.0)
        return result

    with ThreadPoolExecutor(workers) as pool:
        try:
            futures = [pool.submit(run, index) for index in range(len(tasks))]
            for future in as_completed(futures):
                future.result()
        finally:
            stopping.set()
            pool.shutdown(cancel_futures=True)
    return [future.result() for future in futures]

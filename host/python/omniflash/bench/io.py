"""`bench io`: the caches against each other at equal total memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from omniflash import _core

PATTERNS = ("sequential-read", "random-read", "sequential-write", "random-write")
CONFIGURATIONS = ("none", "host", "both", "cxl")
PAGE_BYTES = 4096
# The paper's split: 16 GB on the host and 4 GB on the device.
DEVICE_SHARE = 0.2


@dataclass(frozen=True)
class IoSweep:
    profile: _core.Profile
    calibration: dict[str, float]
    threads: int
    host_cores: int
    cache_bytes: int
    data_bytes: int
    buffer_bytes: int  # the drive's write buffer
    seed: int
    backend: str = "model"
    waves: str = ""

    @property
    def configurations(self) -> Sequence[str]:
        return CONFIGURATIONS[:-1] if self.backend == "xrt" else CONFIGURATIONS

    def cells(self, patterns: Sequence[str], sizes: Sequence[int]) -> Iterator[dict[str, Any]]:
        reading = None
        for pattern in patterns:
            # Reads leave a drive as it was, so they share one.
            reading = (reading or self.new_drive()) if pattern.endswith("read") else None
            for size in sizes:
                results = {
                    name: self.run(reading or self.new_drive(), pattern, size, name)
                    for name in self.configurations
                }
                yield {"pattern": pattern, "request_bytes": size, **figures(results, size)}

    def new_drive(self) -> _core.IoBench:
        return _core.IoBench(
            self.profile,
            self.calibration,
            self.threads,
            self.host_cores,
            self.data_bytes,
            self.backend,
            self.waves,
        )

    def run(self, drive: _core.IoBench, pattern: str, size: int, name: str) -> _core.IoResult:
        write, sequential = pattern.endswith("write"), pattern.startswith("sequential")
        total = 0 if name == "none" else self.cache_bytes
        device = 0 if name == "host" else int(total * DEVICE_SHARE) // PAGE_BYTES * PAGE_BYTES
        # Warming fills the caches and then, for writes, the drive's buffer. A random request brings
        # in whole pages, but some are there already.
        to_fill = total + (self.buffer_bytes if write else 0)
        step = size if sequential else max(size, PAGE_BYTES)
        least = 8 * self.threads
        warm = max(least, int(to_fill * (1.25 if sequential else 1.75) / step))
        # The measured stretch turns the cache over, and four times for streams of writes, where
        # each thread gains or loses a whole batch of write-back at a time.
        turns = 4 if write and sequential else 1
        measured = max(least, turns * (total or self.cache_bytes // 4) // step)
        return drive.run(
            write,
            sequential,
            size,
            total - device,
            device,
            name == "cxl",
            warm,
            measured,
            self.seed,
        )


def figures(results: dict[str, _core.IoResult], size: int) -> dict[str, dict[str, float]]:
    runs = results.items()
    return {
        "mb_per_s": {name: 1e3 * size * r.requests / max(1, r.elapsed_ns) for name, r in runs},
        "link_bytes_per_request": {name: r.link_bytes / r.requests for name, r in runs},
        "hit_share": {name: r.hit_share for name, r in runs},
        "stalls_per_request": {name: r.stalls / r.requests for name, r in runs},
    }

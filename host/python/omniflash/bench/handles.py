"""What placement handles do for a flash cache like CacheLib's, in simulated time."""

import math
import os
from collections.abc import Sequence
from typing import Any

from omniflash import InputError
from omniflash.bench.log_layout import PAGE_BYTES, Progress, log_profile
from omniflash.replaying.fio import parse_job_file
from omniflash.replaying.replay import replay

LOG_BLOCK_BYTES = 128 << 10
# The rates fix each job's share of the bytes, so they are low enough for any amplification here.
BYTES_PER_S = 20 << 20


def cache_jobs(
    capacity: int, small_percent: float, small_writes: float, handles: bool, laps: float
) -> str:
    """Random 4 KiB writes in the first part of the drive, and a log that wraps in the rest."""
    blocks = capacity // LOG_BLOCK_BYTES
    small = min(blocks - 1, max(1, round(blocks * small_percent / 100))) * LOG_BLOCK_BYTES
    log = blocks * LOG_BLOCK_BYTES - small
    log_rate = round(BYTES_PER_S * (1 - small_writes))
    # The log begins again wherever settling left it, so its first lap meets pages of the wrong age.
    lap_ms = math.ceil(1000 * log / log_rate)
    first, second = (f"fdp=1\nfdp_pli={handle}\n" if handles else "" for handle in (1, 2))
    return (
        f"[global]\niodepth=16\ntime_based\nramp_time={lap_ms}ms\n"
        f"runtime={math.ceil(laps * lap_ms)}ms\n"
        f"[small]\nrw=randwrite\nnorandommap\nbs={PAGE_BYTES}\nsize={small}\n"
        f"rate={round(BYTES_PER_S * small_writes)}\n{first}"
        f"[log]\nrw=write\nbs={LOG_BLOCK_BYTES}\noffset={small}\nsize={log}\nrate={log_rate}\n{second}"
    )


def bench_fdp(
    profile: str | os.PathLike[str] = "tlc-small",
    policy: str = "omni",
    overrides: Sequence[str] = (),
    *,
    handles: bool = True,
    small_percent: float = 4,
    small_writes: float = 0.5,
    laps: float = 1,
    seed: int = 0,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Write amplification of a log beside small random writes, on a full and settled drive.

    Small objects have `small_percent` of the capacity, and `small_writes` of the bytes written.
    It measures `laps` of the log, after one more.
    """
    if not (0 < small_percent < 100 and 0.01 <= small_writes <= 0.99 and 0 < laps <= 100):
        raise InputError(
            "--small-percent must be between 0 and 100, --small-writes from 0.01 to 0.99,"
            " and --laps above 0 and up to 100"
        )
    capacity = log_profile(profile, overrides)["capacity_bytes"]
    jobs = parse_job_file(cache_jobs(capacity, small_percent, small_writes, handles, laps))
    options: dict[str, Any] = {"profile": profile, "overrides": overrides, "seed": seed}
    summary = replay(jobs, policy, age="settled", progress=progress, **options)[policy].summary()
    programs = summary["programs"]
    return {
        "policy": policy,
        "handles": handles,
        "small_percent": small_percent,
        "waf_before_parity": summary["waf"]
        * (1 - programs["parity"] / (sum(programs.values()) or 1)),
        **{key: summary[key] for key in ("waf", "programs", "steady", "settled")},
    }

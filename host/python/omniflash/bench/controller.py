"""What the controller and its data path can do, with NAND and a link that take no time."""

import math
import os
from collections.abc import Callable, Iterable
from typing import Any

from omniflash import InputError, _core
from omniflash.base.profiles import describe_profile, load_profile

# A nanosecond is the least that a profile allows.
TIMELESS = [
    *(f"{name}_us=0.001" for name in ("read", "program", "erase", "transfer", "suspend")),
    *("slow_read_us=0", "slow_program_us=0", "link_gb_per_s=0", "link_latency_us=0"),
    *("resume_us=0", "firmware_us=0"),
]
STATED_FIELDS = ("clock_mhz", "memory_latency_clocks", "memory_gb_per_s")
LATENCIES = (16, 32, 64, 128, 192, 256)
DEFAULT_REQUESTS = 8000
MOST_REQUESTS = 10_000_000
IDLE_READS = 32
# Each programs about 25 KiB of the simulated NAND, which this process must hold.
MOST_SETTLING_WRITES = 100_000
# About the share of a run's wall time that each load takes.
LOAD_SHARES = {"idle_reads": 0.01, "reads": 0.03, "writes": 0.1, "steady_writes": 0.86}


def slack_pages(fields: dict[str, Any]) -> int:
    """The free space between where GC starts and where it is forced.

    An aged drive has all of it, and writes at full speed use it up before GC keeps pace with them.
    """
    geometry = ("channels", "planes_per_channel", "blocks_per_plane", "pages_per_block")
    share: float = fields["gc_start_share"] - fields["gc_force_share"]
    return round(share * math.prod(int(fields[name]) for name in geometry))


def bench_controller(
    profile: str | os.PathLike[str] = "card",
    overrides: Iterable[str] = (),
    *,
    backend: str = "model",
    requests: int = DEFAULT_REQUESTS,
    progress: Callable[[float], None] = lambda share: None,
) -> dict[str, Any]:
    """Run uniform 4 KiB requests at depth 64 under `omni`, in simulated time.

    Each load counts `requests` of them, after half as many to warm up. Steady writes count twice as
    many, once the drive's slack is used up. `overrides` are applied last, so they can give the NAND
    or the link its time back.
    """
    if backend not in ("model", "rtl"):
        raise InputError(f"--backend {backend}: only model and rtl count the controller's clocks")
    if not 100 <= requests <= MOST_REQUESTS:
        raise InputError(f"--requests must be 100 to {MOST_REQUESTS:,}, not {requests}")
    drive = load_profile(profile, [*TIMELESS, *overrides])
    done = 0.0

    def run(load: str, count: int, settling: int = 0) -> _core.ControllerBenchResult:
        nonlocal done
        began, done = done, done + LOAD_SHARES[load]
        return _core.bench_controller(
            drive,
            backend,
            _core.ControllerLoad[load],
            max(count // 2, settling),
            count,
            lambda share: progress(began + share * LOAD_SHARES[load]),
        )

    idle = run("idle_reads", IDLE_READS)
    reads, writes = run("reads", requests), run("writes", requests)
    fields = describe_profile(drive)
    slack = slack_pages(fields)
    steady = run("steady_writes", 2 * requests, min(slack, MOST_SETTLING_WRITES))
    return {
        "clock": "simulated",
        "backend": backend,
        **{name: fields[name] for name in STATED_FIELDS},
        "requests": requests,
        "read_iops": reads.requests_per_s,
        "write_iops": writes.requests_per_s,
        "steady_write_iops": steady.requests_per_s,
        "idle_read_clocks": idle.mean_latency_clocks,
        "longest_step_clocks": max(r.longest_step_clocks for r in (idle, reads, writes, steady)),
        "memory_requests_per_read": reads.memory_requests_per_request,
        "memory_requests_per_write": writes.memory_requests_per_request,
        "memory_requests_per_steady_write": steady.memory_requests_per_request,
        "ftl_clocks_per_read": reads.ftl_clocks_per_request,
        "ftl_clocks_per_write": writes.ftl_clocks_per_request,
        "ftl_clocks_per_steady_write": steady.ftl_clocks_per_request,
        "regenerated_share": reads.regenerated_share,
        "steady": slack <= MOST_SETTLING_WRITES,
        "steady_programs_per_write": steady.programs_per_request,
    }

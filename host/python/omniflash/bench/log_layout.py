"""Experiments on drives of the log layout, in simulated time and in steady state."""

import math
import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from omniflash import InputError
from omniflash.base.profiles import describe_profile, flash_shape, load_profile
from omniflash.replaying.fio import parse_job_file
from omniflash.replaying.replay import replay

PAGE_BYTES = 4096
RATES = (10_000, 30_000, 50_000, 100_000)
# SSD-iq's probe reads this often, and so does one in a hundred of its other requests.
PROBE_READS = 5000
# At a low rate, a run lasts until this many writes a second of `seconds`, so that it meets erases.
LEAST_WRITES = 30_000

Progress = Callable[[float], None]


def log_profile(profile: str | os.PathLike[str], overrides: Iterable[str]) -> dict[str, Any]:
    fields = describe_profile(load_profile(profile, overrides))
    if fields.get("layout") != "log":
        raise InputError(f"profile {fields['name']} has the fixed layout; use tlc or datacenter")
    return fields


def raw_bytes(fields: dict[str, Any]) -> int:
    sizes = (fields["channels"], fields["blocks_per_plane"], *flash_shape(fields), PAGE_BYTES)
    return int(math.prod(sizes))


def tail_jobs(rates: Sequence[int], seconds: float) -> str:
    """Flat out and then each rate, highest first, as SSD-iq ran them."""
    text = "[global]\nnorandommap\ntime_based\nramp_time=500ms\nrate_process=poisson\n"
    text += f"[flat]\nrw=randwrite\niodepth=512\nruntime={math.ceil(seconds * 200)}ms\n"
    for rate in sorted(set(rates), reverse=True):
        reads = PROBE_READS + (rate - PROBE_READS) // 100
        runtime = f"runtime={math.ceil(1000 * seconds * max(1, LEAST_WRITES / rate))}ms"
        text += f"[write{rate}]\nstonewall\nrw=randwrite\niodepth=384\n{runtime}\n"
        text += f"rate_iops={rate + PROBE_READS - reads}\n"
        text += f"[read{rate}]\nrw=randread\niodepth=64\n{runtime}\nrate_iops={reads}\n"
    return text


def bench_tlc(
    profile: str | os.PathLike[str] = "tlc",
    policy: str = "omni",
    overrides: Sequence[str] = (),
    *,
    rates: Sequence[int] = RATES,
    seconds: float = 20,
    seed: int = 0,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Read tails beside uniform 4 KiB writes at each rate, on one full, aged drive."""
    if not (0 < seconds <= 3600 and all(1000 <= rate <= 10**7 for rate in rates)):
        raise InputError("--seconds must be above 0 and up to 3600, and --rates from 1,000 to 10^7")
    fields = log_profile(profile, overrides)
    jobs = parse_job_file(tail_jobs(rates, seconds))
    options: dict[str, Any] = {"profile": profile, "overrides": overrides, "seed": seed}
    run = replay(jobs, policy, age="steady", progress=progress, **options)[policy]
    summary = run.summary()
    return {
        "profile": fields["name"],
        "policy": policy,
        "stripe_width": fields["stripe_width"],
        "raw_bytes": raw_bytes(fields),
        **{key: summary[key] for key in ("capacity_bytes", "waf", "free_share")},
        # The buffer begins full, since the first load is flat out.
        "steady": not any("free space" in reason for reason in run.spent_savings()),
        "flat_out_iops": summary["jobs"]["flat"]["write_iops"],
        "ageing_cpu_s": run.native.ageing_cpu_ns / 1e9,
        "rates": [
            {
                "offered_iops": rate,
                "write_iops": summary["jobs"][f"write{rate}"]["write_iops"],
                "reads": summary["jobs"][f"read{rate}"]["reads"],
                "read_us": summary["jobs"][f"read{rate}"]["read_us"],
            }
            for rate in sorted(set(rates))
        ],
    }


def with_width(fields: dict[str, Any], width: int) -> list[str]:
    """The same dies and the same room for data, so narrower stripes get more blocks."""
    if width < 2:
        raise InputError(f"--widths has {width}; a stripe needs a data member and parity")
    was = fields["stripe_width"]
    blocks = round(fields["blocks_per_plane"] * (1 - 1 / was) / (1 - 1 / width))
    share = fields["export_share"] * fields["blocks_per_plane"] / blocks
    return [f"stripe_width={width}", f"blocks_per_plane={blocks}", f"export_share={share}"]


def bench_waf(
    profile: str | os.PathLike[str] = "tlc-small",
    policy: str = "omni",
    overrides: Sequence[str] = (),
    *,
    skew: float = 0.99,
    capacities: float = 1,
    seed: int = 0,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Write amplification of 4 KiB Zipf writes, or uniform ones at skew 0, on a settled drive."""
    if not (0 <= skew <= 100 and 0 < capacities <= 100):
        raise InputError("--skews must be from 0 to 100, and --capacities above 0 and up to 100")
    writes = math.ceil(capacities * log_profile(profile, overrides)["capacity_bytes"] / PAGE_BYTES)
    spread = f"zipf:{skew}" if skew else "random"
    jobs = parse_job_file(
        f"[writer]\nrw=randwrite\nnorandommap\niodepth=64\nrandom_distribution={spread}\n"
        f"io_size={writes * PAGE_BYTES}\n"
    )
    options: dict[str, Any] = {"profile": profile, "overrides": overrides, "seed": seed}
    summary = replay(jobs, policy, age="settled", progress=progress, **options)[policy].summary()
    keys = ("waf", "programs", "steady", "settled", "write_iops")
    return {"policy": policy, "skew": skew, **{key: summary[key] for key in keys}}

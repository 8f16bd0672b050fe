"""`omniflash bench rotation`: the write rate at which one collection a group stops being enough."""

import argparse
import random
import tempfile
from pathlib import Path
from typing import Any

from omniflash import InputError
from omniflash.base.profiles import describe_profile, load_profile
from omniflash.cli.common import (
    Subparsers,
    add_command,
    add_profile_options,
    print_json,
    print_table,
    progress_bar,
)

READS_PER_S = 500
PAGE_BYTES = 4096
# GC is forced this far below its threshold, so that a plane which falls behind shows it in seconds.
SLACK_BLOCKS = 3


def register(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "rotation", "how fast rotating GC can take writes", run)
    rates = [55, 64, 80, 90, 100, 120]
    parser.add_argument("--rates", type=float, nargs="+", default=rates, metavar="MB/S")
    parser.add_argument("--seconds", type=float, default=20, help="simulated, at each rate")
    add_profile_options(parser, "ttflash")


def write_workload(path: Path, profile: dict[str, Any], mb_per_s: float, seconds: float) -> None:
    """Evenly paced requests of one whole stripe each: writes at the rate, and a few reads."""
    size = max(1, profile["stripe_width"] - 1) * PAGE_BYTES
    rate = mb_per_s * 1e6 / size + READS_PER_S
    rng = random.Random(0)
    with path.open("w") as file:
        file.write("time_ns,op,offset_bytes,size_bytes\n")
        for index in range(max(1, round(rate * seconds))):
            op = "read" if rng.random() * rate < READS_PER_S else "write"
            offset = rng.randrange(max(1, profile["capacity_bytes"] // size)) * size
            file.write(f"{round(index * 1e9 / rate)},{op},{offset},{size}\n")


def measure(options: argparse.Namespace, mb_per_s: float) -> dict[str, Any]:
    from omniflash.replaying.replay import replay

    profile = describe_profile(load_profile(options.profile, options.overrides))
    if profile.get("layout") == "log":
        raise InputError("this measures ttFlash's rotating GC, which needs the fixed layout")
    forced = max(0, profile["gc_start_share"] - SLACK_BLOCKS / profile["blocks_per_plane"])
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder, "workload.csv")
        write_workload(trace, profile, mb_per_s, options.seconds)
        changes = [*options.overrides, f"gc_force_share={forced}"]
        runs = replay(trace, "ttflash", profile=options.profile, overrides=changes)
    summary = runs["ttflash"].summary()
    return {
        "mb_per_s": mb_per_s,
        "overlapped_share": summary["overlapped_collections"] / max(1, summary["erases"]),
        "blocked_share": summary["gc_blocked_reads"] / max(1, summary["reads"]),
        "read_us": summary["read_us"],
    }


def run(options: argparse.Namespace) -> None:
    if not (0 < options.seconds <= 3600 and all(0 < rate <= 10_000 for rate in options.rates)):
        raise InputError("--seconds must be above 0 and up to 3600, and --rates up to 10000")
    rows = []
    with progress_bar("Replaying") as progress:
        for rate in options.rates:
            rows.append(measure(options, rate))
            progress(len(rows) / len(options.rates))
    if options.json:
        return print_json({"clock": "simulated", "rates": rows})
    print_table(
        f"Policy ttflash under synthetic writes on profile {options.profile}, in simulated time",
        ["MB/s", "collections that overlap", "reads blocked by GC", "read p99, µs"],
        (
            [
                f"{row['mb_per_s']:g}",
                f"{row['overlapped_share']:.1%}",
                f"{row['blocked_share']:.2%}",
                f"{row['read_us']['p99'] or 0:,.0f}",
            ]
            for row in rows
        ),
    )

"""`omniflash bench priorities`: foreground reads beside a background load that never pauses."""

import argparse
from typing import Any

from omniflash import InputError, _core
from omniflash.base.arguments import utf8
from omniflash.base.profiles import describe_profile, load_profile
from omniflash.cli.common import (
    Subparsers,
    add_command,
    add_profile_options,
    print_json,
    print_table,
    progress_bar,
    warn,
)

PAGE_BYTES = 4096
# Long enough for a writer to fill the buffer and set the planes collecting.
HEAD_START_NS = 500_000_000
# For each run: whether it has the foreground, the background, and priorities.
RUNS = {
    "foreground_alone": (True, False, False),
    "background_alone": (False, True, False),
    "without_priorities": (True, True, False),
    "with_priorities": (True, True, True),
}


def register(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "priorities", "foreground reads beside a background load", run)
    add = parser.add_argument
    add("--reads-per-s", type=float, default=20_000, metavar="N", help="the foreground's, of 4 KiB")
    add("--background", choices=("write", "read"), default="write")
    add("--background-size", default="128KiB", metavar="SIZE", help="of each request")
    add("--background-depth", type=int, default=32, metavar="N", help="requests in flight")
    add("--background-share", type=float, default=0.1, metavar="SHARE", help="0.1 to 0.9")
    add("--seconds", type=float, default=2, help="simulated, for each run")
    add("--policy", default="omni")
    add("--seed", type=int, default=0)
    add_profile_options(parser, "fast")


def workload_of(options: argparse.Namespace) -> dict[str, Any]:
    size = _core.parse_size(utf8(options.background_size, "--background-size"))
    for flag, value, least, most in (
        ("--reads-per-s", options.reads_per_s, 1, 10**7),
        ("--background-size", size, PAGE_BYTES, 2 << 20),
        ("--background-depth", options.background_depth, 1, 256),
        ("--background-share", options.background_share, 0.1, 0.9),
        ("--seconds", options.seconds, 0.01, 600),
        ("--seed", options.seed, 0, 2**63),
    ):
        if not least <= value <= most:
            raise InputError(f"{flag} is {value}; choose {least} to {most}")
    names = ("reads_per_s", "background", "background_depth", "background_share", "seconds")
    return {**{name: getattr(options, name) for name in names}, "background_bytes": size}


def measure(
    options: argparse.Namespace, profile: _core.Profile, size: int, name: str
) -> dict[str, Any]:
    import numpy as np

    from omniflash.replaying.run import latency_statistics

    foreground, background, priorities = RUNS[name]
    result = _core.run_contention(
        profile,
        utf8(options.policy, "--policy"),
        reads_per_s=options.reads_per_s if foreground else 0,
        background_threads=options.background_depth if background else 0,
        background_bytes=size,
        background_reads=options.background == "read",
        background_share=options.background_share if priorities else None,
        head_start_ns=HEAD_START_NS,
        duration_ns=round(options.seconds * 1e9),
        seed=options.seed,
    )
    read_us = np.array(result.read_ns, dtype=np.float64) / 1e3
    return {
        "reads": read_us.size,
        "read_us": latency_statistics(read_us),
        "background_mb_per_s": result.background_bytes / options.seconds / 1e6,
        "erases": result.erases,
    }


def ratio(part: float | None, whole: float | None) -> float | None:
    return part / whole if part is not None and whole else None


def cell(value: float | None, layout: str) -> str:
    return "" if value is None else layout.format(value)


def run(options: argparse.Namespace) -> None:
    workload, profile = workload_of(options), load_profile(options.profile, options.overrides)
    runs = {}
    with progress_bar("Measuring") as progress:
        for name in RUNS:
            runs[name] = measure(options, profile, workload["background_bytes"], name)
            progress(len(runs) / len(RUNS))
    p99_alone = runs["foreground_alone"]["read_us"]["p99"]
    rate_alone = runs["background_alone"]["background_mb_per_s"]
    for each in runs.values():
        each["p99_over_alone"] = ratio(each["read_us"]["p99"], p99_alone)
        each["background_over_alone"] = ratio(each["background_mb_per_s"], rate_alone)
    if (reads := runs["foreground_alone"]["reads"]) < 1000:
        warn(f"{reads} reads are too few for a p99; raise --seconds")
    if options.json:
        setup = {"policy": options.policy, "seed": options.seed, "workload": workload}
        return print_json(
            {"clock": "simulated", "profile": describe_profile(profile), **setup, "runs": runs}
        )
    print_table(
        f"Reads beside background {options.background}s on profile {options.profile}, "
        "in simulated time",
        ["run", "p50, µs", "p99", "p99.9", "p99 over alone", "background MB/s", "of its own alone"],
        (
            [
                name.replace("_", " "),
                *(cell(each["read_us"][key], "{:,.1f}") for key in ("p50", "p99", "p99.9")),
                cell(each["p99_over_alone"], "{:,.2f}×"),
                cell(each["background_mb_per_s"] if RUNS[name][1] else None, "{:,.1f}"),
                cell(each["background_over_alone"] if RUNS[name][1] else None, "{:.1%}"),
            ]
            for name, each in runs.items()
        ),
    )

"""`omniflash bench replay`: what a replay costs on this machine."""

import argparse
import resource
from typing import Any

from omniflash.cli.common import (
    Subparsers,
    add_command,
    add_profile_options,
    print_json,
    print_table,
    progress_bar,
)
from omniflash.cli.trace_options import add_trace_options, trace_from_options

REPEATS = (1, 10)


def register(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "replay", "the CPU time and memory of a replay", run)
    add_trace_options(parser, optional=True)
    parser.add_argument("--policy", default="ttflash,omni", metavar="A,B,...|all")
    parser.add_argument("--age", choices=("paper", "steady"), default="paper")
    add_profile_options(parser, "ttflash")


def run(options: argparse.Namespace) -> None:
    from omniflash.replaying.replay import replay

    trace = trace_from_options(options)
    settings = {"profile": options.profile, "overrides": options.overrides, "age": options.age}
    rows: list[dict[str, Any]] = []
    for repeat in REPEATS:
        with progress_bar(f"Replaying ×{repeat}") as progress:
            result = replay(trace, options.policy, repeat=repeat, progress=progress, **settings)
        for policy, replayed in result.items():
            native = replayed.native
            pages = native.counters.read_pages + native.counters.written_pages
            rows.append(
                {
                    "policy": policy,
                    "repeat": repeat,
                    "pages": pages,
                    "ageing_cpu_s": native.ageing_cpu_ns / 1e9,
                    "replay_cpu_s": native.replay_cpu_ns / 1e9,
                    "pages_per_cpu_s": pages * 1e9 / native.replay_cpu_ns,
                }
            )
    peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    if options.json:
        return print_json({"clock": "cpu", "runs": rows, "peak_memory_bytes": peak_bytes})
    print_table(
        f"Replay of {trace.name} on profile {options.profile}, in this machine's CPU time",
        ["policy", "repeat", "host pages", "ageing, s", "replay, s", "pages a second"],
        (
            [
                row["policy"],
                row["repeat"],
                f"{row['pages']:,}",
                f"{row['ageing_cpu_s']:.2f}",
                f"{row['replay_cpu_s']:.2f}",
                f"{row['pages_per_cpu_s']:,.0f}",
            ]
            for row in rows
        ),
    )
    print(f"Peak memory of the whole process: {peak_bytes / 2**20:,.0f} MiB")

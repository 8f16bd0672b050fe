"""`omniflash bench replay`: what a replay costs on this machine."""

import argparse
import os
import resource
import tempfile
from typing import TYPE_CHECKING, Any

from omniflash.cli.common import (
    Subparsers,
    add_command,
    add_profile_options,
    print_json,
    print_table,
    progress_bar,
)
from omniflash.cli.trace_options import add_trace_options, trace_from_options

if TYPE_CHECKING:
    from omniflash.traces import Trace

REPEATS = (1, 10)


def register(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "replay", "the CPU time and memory of a replay", run)
    add_trace_options(parser, optional=True)
    parser.add_argument("--policy", metavar="A,B,...|all", help="default: omni and its baseline")
    parser.add_argument("--age", choices=("paper", "steady", "settled"), default="paper")
    parser.add_argument("--repeats", type=int, nargs="+", default=REPEATS, metavar="N")
    add_profile_options(parser, "ttflash")


def measure(
    options: argparse.Namespace, trace: "Trace", policy: str, repeat: int
) -> dict[str, Any]:
    """One drive at a time, and with an empty cache."""
    from omniflash.replaying.replay import replay

    settings = {"profile": options.profile, "overrides": options.overrides, "age": options.age}
    with progress_bar(f"Replaying ×{repeat}") as progress, tempfile.TemporaryDirectory() as cache:
        os.environ["OMNIFLASH_CACHE"] = cache
        native = replay(trace, policy, repeat=repeat, progress=progress, **settings)[policy].native
    pages = native.counters.read_pages + native.counters.written_pages
    return {
        "policy": policy,
        "repeat": repeat,
        "pages": pages,
        "ageing_cpu_s": native.ageing_cpu_ns / 1e9,
        "replay_cpu_s": native.replay_cpu_ns / 1e9,
        "pages_per_cpu_s": pages * 1e9 / native.replay_cpu_ns,
        "settling_pages_per_cpu_s": native.settling.written_pages * 1e9 / native.ageing_cpu_ns,
    }


def run(options: argparse.Namespace) -> None:
    from omniflash.base.profiles import layout_of
    from omniflash.replaying.settings import policy_list

    layout = layout_of(options.profile, options.overrides)
    usual = "conventional,omni" if layout == "log" else "ttflash,omni"
    trace, policies = trace_from_options(options), policy_list(options.policy or usual, layout)
    rows = [measure(options, trace, it, repeat) for repeat in options.repeats for it in policies]
    peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    if options.json:
        return print_json({"clock": "cpu", "runs": rows, "peak_memory_bytes": peak_bytes})
    print_table(
        f"Replay of {trace.name} on profile {options.profile}, in this machine's CPU time",
        [
            "policy",
            "repeat",
            "host pages",
            "ageing, s",
            "replay, s",
            "pages a second",
            "in settling",
        ],
        (
            [
                row["policy"],
                row["repeat"],
                f"{row['pages']:,}",
                f"{row['ageing_cpu_s']:.2f}",
                f"{row['replay_cpu_s']:.2f}",
                f"{row['pages_per_cpu_s']:,.0f}",
                f"{row['settling_pages_per_cpu_s']:,.0f}" if options.age == "settled" else "-",
            ]
            for row in rows
        ),
    )
    print(f"Peak memory of the whole process: {peak_bytes / 2**20:,.0f} MiB")

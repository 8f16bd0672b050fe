"""The options and the table of a replay, for the commands that run one."""

import argparse
import shlex
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from omniflash import Error
from omniflash.cli.common import (
    add_backend_options,
    add_profile_options,
    print_table,
    progress_bar,
    warn,
)
from omniflash.cli.replay_outputs import check_outputs
from omniflash.cli.trace_options import add_trace_options, trace_from_options

if TYPE_CHECKING:
    from omniflash.replaying.runs import Replay


POLICIES = "base,ttflash,omni,nogc"


def add_run_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--policy", default=POLICIES, metavar="A,B,...|all", help="default: %(default)s")
    add("--age", choices=("paper", "steady", "none"), default="paper", help="the drive's past")
    add("--fill", type=float, metavar="SHARE", help="with --age steady, how full; default 1")
    add("--speed", type=float, default=1.0, metavar="X", help="replay X times as fast")
    add("--repeat", type=int, default=1, metavar="N", help="replay N times, at shifted addresses")
    add("--verify", action="store_true", help="carry whole pages, and check every read")
    add("--seed", type=int, default=0, metavar="N", help="for ageing and the synthetic workload")
    add(
        "--deadline",
        metavar="US|p95",
        help="give each read this deadline, refuse none, and count the drive's wrong predictions",
    )
    add("--drives", type=int, default=1, metavar="N", help="replay on a RAID-5 array of N drives")
    add(
        "--gc-windows",
        choices=("static", "dynamic", "off"),
        help="how an array's drives take turns to collect garbage; default static",
    )


def add_replay_options(parser: argparse.ArgumentParser, *, optional_trace: bool = False) -> None:
    add_trace_options(parser, optional=optional_trace)
    add_run_options(parser)
    add = parser.add_argument
    add("--report", metavar="OUT.html", help="write a self-contained report")
    add("--plot", metavar="OUT.pdf", help="write the latency CDFs as a figure")
    add("--latencies", metavar="OUT.csv", help="write every request's latency")
    add_profile_options(parser, "ttflash")
    add_backend_options(parser)


def replay_from_options(options: argparse.Namespace) -> "Replay":
    """Run the replay, and print its warnings."""
    from omniflash.base.profiles import load_profile
    from omniflash.replaying.replay import check_array, check_options, replay, resolve_policies

    # Before a long trace is read.
    resolve_policies(options.policy, load_profile(options.profile, options.overrides))
    check_options(options.age, options.fill, options.speed, options.repeat, options.seed)
    check_array(options.drives, options.gc_windows, options.deadline)
    check_outputs(options)
    trace = trace_from_options(options)
    names = ("profile", "overrides", "age", "fill", "speed", "repeat", "verify", "seed")
    more = ("deadline", "drives", "gc_windows", "backend", "waves")
    settings = {name: getattr(options, name) for name in (*names, *more)}
    with progress_bar("Replaying") as progress:
        result = replay(trace, options.policy, progress=progress, **settings)
    result.command = shlex.join(["omniflash", *sys.argv[1:]])
    for message in result.warnings:
        warn(message)
    return result


def check_verified(result: "Replay") -> None:
    for name, run in result.items():
        if run.native.mismatches:
            raise Error(f"{run.native.mismatches:,} pages read back wrong under policy {name}")


def print_replay(result: "Replay") -> None:
    from omniflash.report.tables import extra_rows

    summaries = [run.summary() for run in result.values()]

    def row(label: str, cell: Callable[[dict[str, Any]], str]) -> list[str]:
        return [label, *map(cell, summaries)]

    def latency(kind: str, name: str) -> list[str]:
        values = (summary[f"{kind}_us"][name] for summary in summaries)
        return [f"{kind} {name}, µs", *("-" if us is None else f"{us:,.1f}" for us in values)]

    rows = [latency("read", name) for name in summaries[0]["read_us"]]
    rows += [
        latency("write", "p99.9"),
        row("reads blocked by GC", lambda run: f"{run['gc_blocked_reads']:,}"),
        row("regenerated pages", lambda run: f"{run['regenerated_pages']:,}"),
        row("erases", lambda run: f"{run['erases']:,}"),
        row("write amplification", lambda run: f"{run['write_amplification']:.2f}"),
        row("free at the end", lambda run: f"{run['free_share']['end']:.1%}"),
    ]
    if summaries[0]["verified_pages"]:
        rows.append(row("verified pages", lambda run: f"{run['verified_pages']:,}"))
        rows.append(row("mismatches", lambda run: f"{run['mismatches']:,}"))
    rows += extra_rows(summaries)
    where = f"{result.drives} drives of " if result.drives > 1 else ""
    title = (
        f"{result.trace.name}: {summaries[0]['reads']:,} reads and {summaries[0]['writes']:,} "
        f"writes on {where}profile {result.profile['name']}, in {result.clock} time"
    )
    print_table(title, ["", *result], rows)
    for note in result.trace.notes:
        print(note)

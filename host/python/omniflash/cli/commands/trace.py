"""omniflash trace: says what a block trace holds, and how it was read."""

import argparse
from typing import Any

from omniflash.cli.common import Subparsers, add_command, print_json, print_table, warn
from omniflash.cli.trace_options import add_trace_options, trace_from_options


def register(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "trace", "Say what a block trace holds", run)
    add_trace_options(parser)
    parser.add_argument("--seed", type=int, default=0, help="for the synthetic workload")


def row(label: str, count: int, size: int, summary: dict[str, Any]) -> list[str]:
    seconds = summary["duration_s"]
    return [
        label,
        f"{count:,}",
        f"{count / summary['requests']:.1%}",
        f"{size / 2**20:,.1f}",
        f"{size / count / 2**10:,.1f}" if count else "-",
        f"{count / seconds:,.1f}" if seconds else "-",
        f"{size / seconds / 1e6:,.2f}" if seconds else "-",
    ]


def run(options: argparse.Namespace) -> None:
    trace = trace_from_options(options)
    for warning in trace.warnings:
        warn(warning)
    summary = trace.summary()
    if options.json:
        print_json(summary)
        return
    kinds = ["read", "write", "trim"] if summary["trims"] else ["read", "write"]
    rows = [
        row(f"{kind}s", summary[f"{kind}s"], summary[f"{kind}_bytes"], summary) for kind in kinds
    ]
    total_bytes = sum(summary[f"{kind}_bytes"] for kind in kinds)
    print_table(
        f"{trace.name}: {summary['duration_s']:,.2f} s, "
        f"addresses up to {summary['span_bytes'] / 2**30:,.1f} GiB",
        ["", "requests", "share", "MiB", "mean KiB", "a second", "MB/s"],
        [*rows, row("all", summary["requests"], total_bytes, summary)],
    )
    print(*trace.notes, sep="\n")

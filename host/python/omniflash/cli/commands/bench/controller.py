"""`omniflash bench controller`: the controller's rates, with NAND and a link that take no time."""

import argparse
from typing import Any

from omniflash.base.atomic import atomic_output, check_outputs
from omniflash.bench.controller import DEFAULT_REQUESTS, LATENCIES, bench_controller
from omniflash.cli.common import (
    Subparsers,
    add_command,
    add_profile_options,
    print_json,
    print_table,
    progress_bar,
    warn,
)

ROWS = {
    "read_iops": ("reads a second", ",.0f"),
    "write_iops": ("writes a second, before GC", ",.0f"),
    "steady_write_iops": ("writes a second, in steady state", ",.0f"),
    "idle_read_clocks": ("clocks for an idle read", ",.0f"),
    "longest_step_clocks": ("clocks for the longest step", ","),
    "ftl_clocks_per_read": ("FTL clocks a read", ",.0f"),
    "ftl_clocks_per_write": ("FTL clocks a write", ",.0f"),
    "ftl_clocks_per_steady_write": ("FTL clocks a steady write", ",.0f"),
    "memory_requests_per_read": ("memory requests a read", ".1f"),
    "memory_requests_per_write": ("memory requests a write", ".1f"),
    "memory_requests_per_steady_write": ("memory requests a steady write", ".1f"),
    "regenerated_share": ("reads rebuilt from parity", ".1%"),
    "steady_programs_per_write": ("pages programmed a steady write", ".1f"),
}


def register(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "controller", "measure the controller with no NAND time", run)
    parser.add_argument("--backend", choices=("model", "rtl"), default="model")
    add_profile_options(parser, "card")
    parser.add_argument(
        "--requests",
        metavar="N",
        type=int,
        default=DEFAULT_REQUESTS,
        help="how many count in each load (default: %(default)s)",
    )
    parser.add_argument(
        "--plot",
        metavar="FILE",
        help=f"repeat at memory latencies of {LATENCIES[0]} to {LATENCIES[-1]} clocks, and draw "
        "the rates: PDF, PNG or SVG",
    )


def measure(options: argparse.Namespace, changes: list[list[str]]) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = []
    with progress_bar("Measuring") as progress:
        for change in changes:
            row = bench_controller(
                options.profile,
                [*options.overrides, *change],
                backend=options.backend,
                requests=options.requests,
                progress=lambda share: progress((len(rows) + share) / len(changes)),
            )
            rows.append(row)
    return rows


def sweep(options: argparse.Namespace) -> list[dict[str, Any]]:
    from omniflash.bench.controller_plot import rates_figure
    from omniflash.report import plot_format

    kind = plot_format(options.plot)
    check_outputs({"--plot": options.plot}, {"the profile": options.profile})
    rows = measure(options, [[f"memory_latency_clocks={clocks}"] for clocks in LATENCIES])
    with atomic_output(options.plot) as draft:
        draft.write_bytes(rates_figure(rows, kind))
    return rows


def run(options: argparse.Namespace) -> None:
    plotted = options.plot is not None
    rows = sweep(options) if plotted else measure(options, [[]])
    if not rows[0]["steady"]:
        warn(
            "this drive is too large to use up its free space first, so its steady writes are "
            "overstated; lower blocks_per_plane"
        )
    if options.json:
        return print_json({"clock": "simulated", "rows": rows} if plotted else rows[0])
    print_table(
        f"Uniform 4 KiB requests under omni, on {options.backend} at {rows[0]['clock_mhz']:g} MHz. "
        "Simulated time; a step's clocks are a count.",
        ["memory latency, clocks", *(str(row["memory_latency_clocks"]) for row in rows)],
        ([label, *(format(row[key], form) for row in rows)] for key, (label, form) in ROWS.items()),
    )

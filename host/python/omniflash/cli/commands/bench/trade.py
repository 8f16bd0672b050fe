"""`omniflash bench trade`: what each stripe width buys `omni` in tails, and what it costs."""

import argparse
from typing import Any

from omniflash.base.atomic import atomic_output, check_outputs
from omniflash.cli.common import (
    Subparsers,
    add_command,
    add_profile_options,
    print_json,
    print_table,
    progress_bar,
)


def register(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "trade", "tails, flash and WAF for each stripe width", run)
    add_profile_options(parser, "datacenter")
    add = parser.add_argument
    add("--widths", type=int, nargs="+", default=[4, 8, 16, 32], metavar="DIES")
    rates = [5000, 10_000, 20_000, 30_000, 50_000, 100_000]
    add("--rates", type=int, nargs="+", default=rates, metavar="IOPS")
    add("--seconds", type=float, default=10, help="simulated, at each rate; more below 30,000")
    add("--plot", metavar="FILE", help="PDF, PNG or SVG")


def measure(options: argparse.Namespace) -> list[dict[str, Any]]:
    """The profile as it is under `conventional`, and then each width under `omni`."""
    from omniflash.bench.log_layout import bench_tlc, log_profile, with_width

    fields = log_profile(options.profile, options.overrides)
    plans = [("omni", [*options.overrides, *with_width(fields, it)]) for it in options.widths]
    plans.insert(0, ("conventional", options.overrides))
    for _, changes in plans:
        log_profile(options.profile, changes)
    drives: list[dict[str, Any]] = []
    with progress_bar("Replaying") as progress:
        for policy, changes in plans:
            drive = bench_tlc(
                options.profile,
                policy,
                changes,
                rates=options.rates,
                seconds=options.seconds,
                progress=lambda share: progress((len(drives) + share) / len(plans)),
            )
            drives.append(drive)
    return drives


def measure_and_plot(options: argparse.Namespace) -> list[dict[str, Any]]:
    from omniflash.bench.trade_plot import trade_figure
    from omniflash.report import plot_format

    kind = plot_format(options.plot)
    check_outputs({"--plot": options.plot}, {"the profile": options.profile})
    drives = measure(options)
    with atomic_output(options.plot) as draft:
        draft.write_bytes(trade_figure(drives[0], drives[1:], kind))
    return drives


def run(options: argparse.Namespace) -> None:
    drives = measure(options) if options.plot is None else measure_and_plot(options)
    if options.json:
        return print_json({"clock": "simulated", "drives": drives})
    rates = [f"{rate['offered_iops']:,} writes/s" for rate in drives[0]["rates"]]
    print_table(
        f"Read p99 / p99.99 in simulated µs, on the dies of {options.profile}",
        ["drive", *rates, "flat out", "WAF", "flash, GiB"],
        (
            [
                f"{drive['policy']} {drive['stripe_width'] - 1}+1",
                *(
                    f"{it['read_us']['p99'] or 0:,.0f} / {it['read_us']['p99.99'] or 0:,.0f}"
                    for it in drive["rates"]
                ),
                f"{drive['flat_out_iops']:,.0f}",
                f"{drive['waf']:.2f}",
                f"{drive['raw_bytes'] / 2**30:,.0f}",
            ]
            for drive in drives
        ),
    )

"""`omniflash bench nbd` and `omniflash bench nbd-tail`."""

import argparse
from collections.abc import Callable
from typing import Any

from omniflash.cli.common import (
    Subparsers,
    add_command,
    add_profile_options,
    print_json,
    print_table,
    progress_bar,
)
from omniflash.cli.file_options import count, size


def register(subparsers: Subparsers) -> None:
    summary = "4 KiB random I/O over NBD beside nbdkit's file plugin, in wall time"
    parser = add_command(subparsers, "nbd", summary, run_iops)
    add_iops_options(parser, most_depth=1024, depths=[1, 16])

    summary = "fio's read latency over NBD with --realtime under each policy, in wall time"
    parser = add_command(subparsers, "nbd-tail", summary, run_tails)
    add = parser.add_argument
    add("--policy", default="base,ttflash,omni,nogc", metavar="A,B,...|all")
    add("--seconds", metavar="N", type=count(1, 86_400), default=10, help="for each policy")
    add("--read-iops", metavar="N", type=count(10, 10**6), default=1000)
    add("--write-iops", metavar="N", type=count(1, 10**6), default=150)
    add_profile_options(parser, "small")


def add_iops_options(parser: argparse.ArgumentParser, most_depth: int, depths: list[int]) -> None:
    add = parser.add_argument
    add("--policy", default="omni", metavar="NAME", help="default: %(default)s")
    add("--span", metavar="SIZE", type=size, default="256MiB", help="bytes used (default 256MiB)")
    add("--requests", metavar="N", type=count(1, 10**9), default=20_000, help="in each sample")
    add("--depths", metavar="N", type=count(1, most_depth), nargs="+", default=depths)
    add("--repeats", metavar="N", type=count(1, 1000), default=5)
    add_profile_options(parser, "fast")


def run_iops(options: argparse.Namespace) -> None:
    from omniflash.bench.nbd import measure_iops

    report_iops(options, "bench nbd", measure_iops)


def report_iops(
    options: argparse.Namespace, label: str, measure: Callable[..., list[dict[str, Any]]]
) -> None:
    setup = {
        "policy": options.policy,
        "span_bytes": options.span,
        "requests": options.requests,
        "repeats": options.repeats,
    }
    with progress_bar(label) as progress:
        cells = measure(
            options.profile, options.overrides, depths=options.depths, progress=progress, **setup
        )
    if options.json:
        print_json({"clock": "wall", **setup, "cells": cells})
        return
    rows = (
        [
            cell["pattern"],
            cell["depth"],
            *(f"{iops:,.0f}" for iops in cell["iops"].values()),
            f"{cell['ratio']:.2f}",
            f"{min(cell['ratios']):.2f} to {max(cell['ratios']):.2f}",
            *(f"{us:.1f}" for us in cell["server_cpu_us"].values()),
        ]
        for cell in cells
    )
    print_table(
        f"IOPS in wall time, and the server's CPU time a request: medians of {options.repeats}",
        ("4 KiB", "depth", "omniflash", "file", "ratio", "range", "omniflash µs", "file µs"),
        rows,
    )


def run_tails(options: argparse.Namespace) -> None:
    from omniflash.bench.nbd import measure_tails
    from omniflash.replaying.settings import Settings, drive_for, policy_list

    policies = policy_list(options.policy)
    drive_for(options.profile, options.overrides, policies, Settings())
    setup = {key: getattr(options, key) for key in ("seconds", "read_iops", "write_iops")}
    with progress_bar("bench nbd-tail") as progress:
        runs = measure_tails(
            options.profile, options.overrides, policies=policies, progress=progress, **setup
        )
    if options.json:
        print_json({"clock": "wall", **setup, "runs": runs})
        return
    rows = [
        [f"read {name}, µs", *(f"{run['read_us'][name]:,.0f}" for run in runs.values())]
        for name in runs[policies[0]]["read_us"]
    ]
    rows += [[kind, *(f"{run[kind]:,}" for run in runs.values())] for kind in ("reads", "writes")]
    print_table("What fio sees in wall time, the host's own delays included", ("", *runs), rows)

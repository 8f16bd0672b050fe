"""`omniflash bench io`."""

import argparse
import os
from typing import Any

from omniflash import InputError
from omniflash.base.profiles import describe_profile, load_profile
from omniflash.bench.io import PATTERNS, IoSweep
from omniflash.cli.common import (
    Subparsers,
    add_backend_options,
    add_command,
    add_profile_options,
    bench_profile,
    clock_name,
    print_json,
    print_table,
    progress_bar,
)
from omniflash.cli.file_options import count, readable_size, size
from omniflash.drive import calibration

SIZES = [kib << 10 for kib in range(1, 6)]


def register(subparsers: Subparsers) -> None:
    summary = "compare no cache, a host cache, both caches and OmniCXL"
    parser = add_command(subparsers, "io", summary, run)
    parser.add_argument("--patterns", nargs="+", choices=PATTERNS, default=PATTERNS)
    parser.add_argument(
        "--sizes", nargs="+", metavar="SIZE", type=size, default=SIZES, help="default 1 to 5 KiB"
    )
    parser.add_argument(
        "--cache", metavar="SIZE", type=size, default="64MiB", help="in all (default 64MiB)"
    )
    parser.add_argument("--data", metavar="SIZE", type=size, help="default 4 times the cache")
    parser.add_argument("--threads", metavar="N", type=count(1, 256), default=32)
    parser.add_argument("--host-cores", metavar="N", type=count(1, 1024), default=32)
    parser.add_argument("--seed", metavar="N", type=count(0, 2**32), default=0)
    add_profile_options(parser, None)
    add_backend_options(parser)


def run(options: argparse.Namespace) -> None:
    profile = load_profile(bench_profile(options), options.overrides)
    clock = clock_name(options)
    fields = describe_profile(profile)
    data = 4 * options.cache if options.data is None else options.data
    if not 64 << 10 <= options.cache <= data:
        raise InputError("--cache must be at least 64KiB, and no larger than --data")
    if not all(0 < size <= min(1 << 20, data // options.threads // 2) for size in options.sizes):
        raise InputError("--sizes must be from 1 byte to 1MiB, and fit twice in a thread's file")
    if data + fields["buffer_bytes"] > 0.9 * fields["capacity_bytes"]:
        raise InputError(f"profile {profile.name} has no room for this much --data")
    sweep = IoSweep(
        profile,
        calibration.load(),
        options.threads,
        len(os.sched_getaffinity(0)) if clock == "wall" else options.host_cores,
        options.cache,
        data,
        fields["buffer_bytes"],
        options.seed,
        options.backend,
        options.waves or "",
    )
    cells = []
    with progress_bar("bench io") as progress:
        for cell in sweep.cells(options.patterns, options.sizes):
            cells.append(cell)
            progress(len(cells) / (len(options.patterns) * len(options.sizes)))
    if options.json:
        setup = (
            "backend",
            "threads",
            "host_cores",
            "cache_bytes",
            "data_bytes",
            "seed",
            "calibration",
        )
        head = {"clock": clock, "profile": fields, **{k: getattr(sweep, k) for k in setup}}
        print_json({**head, "cells": cells})
        return
    title = (
        f"MB/s in {clock} time on {profile.name}: {sweep.threads} threads, {sweep.host_cores} "
        f"cores, {readable_size(data)} of files, {readable_size(sweep.cache_bytes)} of cache"
    )
    header = ("pattern", "bytes", *sweep.configurations, "both/none", "both/host", "link both/host")
    print_table(title, header, map(row, cells))


def row(cell: dict[str, Any]) -> list[str]:
    rate, link = cell["mb_per_s"], cell["link_bytes_per_request"]
    return [
        cell["pattern"],
        cell["request_bytes"],
        *(f"{value:,.0f}" for value in rate.values()),
        f"{rate['both'] / rate['none']:.2f}",
        f"{rate['both'] / rate['host']:.2f}",
        f"{link['both'] / link['host']:.2f}" if link["host"] else "-",
    ]

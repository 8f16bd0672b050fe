"""`omniflash bench offload`."""

import argparse
import os
import tempfile
from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from omniflash import _core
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

OPS = ("crc", "compress", "knn")
CACHED = ("nowhere", "host", "device", "half")
MOST = 1024


def names(choices: Sequence[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        chosen = text.split(",")
        if not set(chosen) <= set(choices):
            raise argparse.ArgumentTypeError(f"use some of {','.join(choices)}, not {text!r}")
        return chosen

    return parse


def count(text: str) -> int:
    if not text.strip().isdecimal() or not 1 <= int(text) <= MOST:
        raise argparse.ArgumentTypeError(f"use a whole number from 1 to {MOST}, not {text!r}")
    return int(text)


def counts(text: str) -> list[int]:
    return [count(item) for item in text.split(",")]


def register(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "offload", "compare the five placements", run)
    add = parser.add_argument
    add("files", metavar="FILE", nargs="*", type=Path, help="data for CRC and compression")
    add("--op", type=names(OPS), default=OPS, metavar=",".join(OPS))
    add("--cached", type=names(CACHED), default=CACHED, metavar=",".join(CACHED))
    add("--threads", type=counts, default=[1, 4, 32], metavar="N,...", help="default: 1,4,32")
    add("--host-cores", type=counts, default=[1, 4, 16], metavar="N,...", help="default: 1,4,16")
    add("--request-size", default="4MiB", metavar="SIZE", help="default: 4MiB")
    add(
        "--requests",
        type=count,
        default=12,
        metavar="N",
        help="in a run, or one a thread if that is more",
    )
    add("--queries", type=count, default=8, metavar="N", help="in a KNN request (default: 8)")
    add("--only", choices=("cells", "changes"), help="the sweep, or the changes in mid-run")
    add_profile_options(parser, None)
    add_backend_options(parser)


def run(options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory(prefix="omniflash-") as folder:
        measure(options, folder)


def measure(options: argparse.Namespace, folder: str) -> None:
    from omniflash.base.profiles import describe_profile, load_profile
    from omniflash.bench import offload as offload_bench
    from omniflash.bench.host import Settings
    from omniflash.bench.host.sample import sample_bytes
    from omniflash.drive import calibration

    profile = load_profile(bench_profile(options), options.overrides)
    clock = clock_name(options)
    if clock == "wall":
        options.host_cores = [len(os.sched_getaffinity(0))]
    figures = calibration.load()
    text = sample_bytes(Settings(1, options.files))
    request_bytes = _core.parse_size(options.request_size)
    sizes = offload_bench.Sizes(request_bytes, options.requests, options.queries)

    def bench_on(cores: int) -> _core.OffloadBench:
        files = tempfile.mkdtemp(dir=folder)
        return _core.OffloadBench(profile, options.backend, cores, figures, text, files)

    cells: list[dict[str, Any]] = []
    changes: list[dict[str, Any]] = []
    grid = list(product(options.op, options.cached, options.threads))
    with progress_bar("Placing") as progress:
        for cores in [] if options.only == "changes" else options.host_cores:
            bench = bench_on(cores)
            for op, cached, threads in grid:
                runs = offload_bench.run_cell(bench, op, cached, threads, sizes)
                verdict = offload_bench.judge(runs, cached, offload_bench.Limits.of(profile))
                cell = {"op": op, "threads": threads, "host_cores": cores, "cached": cached}
                cells.append(cell | verdict)
                progress(len(cells) / (len(grid) * len(options.host_cores)))
        if options.only != "cells" and options.backend == "model":
            bench = bench_on(offload_bench.UPSET_CORES)
            for op in options.op:
                changes += offload_bench.run_upsets(bench, op, options.queries)
    cells.sort(key=lambda cell: (OPS.index(cell["op"]), CACHED.index(cell["cached"])))

    if options.json:
        setting = {"clock": clock, "backend": options.backend, "calibration": figures}
        setting |= {"profile": describe_profile(profile), **vars(sizes)}
        print_json(setting | {"cells": cells, "changes": changes})
        return
    if cells:
        print_cells(cells, clock)
    if changes:
        print_changes(changes)


def print_cells(cells: list[dict[str, Any]], clock: str) -> None:
    def row(cell: dict[str, Any]) -> list[object]:
        shares = (
            "-" if cell[name] is None else f"{cell[name]:.0%}{'!' * (name in cell['misses'])}"
            for name in ("of_best", "of_sum", "median_error")
        )
        return [
            *(cell[name] for name in ("op", "cached", "host_cores", "threads")),
            *(f"{rate:.0f}" for rate in cell["mb_per_s"].values()),
            f"{cell['device_share']['auto']:.0%}",
            *shares,
        ]

    header = ["op", "cached", "cores", "threads", *cells[0]["mb_per_s"]]
    header += ["on device", "of best", "of sum", "error"]
    title = f"MB/s in {clock} time. The last four columns are about auto; ! marks a missed target"
    print_table(title, header, map(row, cells))
    held = sum(not cell["misses"] for cell in cells)
    print(
        f"{held} of {len(cells)} cells meet every target: 95% of the best other placement, 85% of "
        "the sides' sum where they are within 2× of each other, and a median error under 15%."
    )


def print_changes(changes: list[dict[str, Any]]) -> None:
    def rate(run: dict[str, float]) -> str:
        return f"{run['mb_per_s']:.0f} ({run['device_share']:.0%})"

    rows = [
        (
            *(change["op"], change["change"].replace("_", " ")),
            *(rate(change["before"]), rate(change["after"][-1]), rate(change["settled"])),
            change["followed_within"] or "not followed",
        )
        for change in changes
    ]
    header = ("op", "change", "before", "after", "fresh placer", "operations to follow")
    print_table(
        "auto after a change in mid-run: MB/s in simulated time (share on device)", header, rows
    )

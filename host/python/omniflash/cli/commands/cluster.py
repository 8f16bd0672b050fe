"""`omniflash cluster knn` and `omniflash cluster sweep`."""

import argparse
import sys
from contextlib import redirect_stdout
from typing import Any

from omniflash import Error, InputError
from omniflash.cli.commands.knn import add_search_options, print_neighbours
from omniflash.cli.common import (
    Subparsers,
    add_command,
    print_json,
    print_table,
    progress_bar,
    warn,
)
from omniflash.cli.compute import PLACEMENTS
from omniflash.cli.file_options import printable
from omniflash.cli.replay_options import add_run_options
from omniflash.cli.trace_options import OPTIONS, add_trace_format_options


def register(subparsers: Subparsers) -> None:
    group = subparsers.add_parser("cluster", help="search many drives or sweep replays, on Dask")
    commands = group.add_subparsers(required=True, metavar="COMMAND")

    searching = add_command(commands, "knn", "exact nearest neighbours over many drives", knn)
    add = searching.add_argument
    add("queries", metavar="QUERIES", help="an ordinary file of vectors")
    add(
        "--shard",
        metavar=("DRIVE NAME", "WORKER"),
        nargs="+",
        action="append",
        required=True,
        help="a file on an image or a directory, and the name or host of the worker beside it",
    )
    add_search_options(searching)
    add("--place", choices=PLACEMENTS, default="auto", help="on each drive (default: auto)")
    add("--backend", choices=("model", "rtl", "xrt"), default="model")

    sweeping = add_command(commands, "sweep", "replay traces × profiles × policies", sweep)
    add = sweeping.add_argument
    add("traces", metavar="FILE", nargs="+", help="block traces that the workers can read")
    add("--profile", metavar="NAME|FILE", action="append", help="may be repeated; default ttflash")
    add("--set", metavar="FIELD=VALUE", action="append", default=[], help="in every profile")
    add_run_options(sweeping)
    add_trace_format_options(sweeping)

    for add in (searching.add_argument, sweeping.add_argument):
        add("--scheduler", metavar="ADDRESS", help="of a Dask cluster; by default a local one")
        add("--workers", metavar="N", type=int, help="processes of the local cluster")
        add("--wait", metavar="SECONDS", type=float, default=60, help="for a missing worker")


def chosen(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(options, name) for name in ("scheduler", "workers", "wait", *names)}


def knn(options: argparse.Namespace) -> None:
    from omniflash import cluster, vectors

    for shard in options.shard:
        if len(shard) not in (2, 3):
            raise InputError(f"--shard {' '.join(shard)}: give DRIVE NAME, or DRIVE NAME WORKER")
    queries = vectors.read(options.queries, options.query_columns)
    keywords = chosen(options, "k", "metric", "columns", "place", "backend")
    with progress_bar("Searching") as progress:
        found = cluster.knn(options.shard, queries, progress=progress, **keywords)
    if found.rows < options.k:
        warn(f"the shards have only {found.rows} rows, so each query gets that many neighbours")
    result = {"ids": found.ids.tolist(), "distances": found.distances.tolist()}
    shards = [
        {"drive": drive, "name": name, "worker": it.worker, "first_row": it.first_row}
        | {"rows": it.rows}
        for (drive, name, *_), it in zip(options.shard, found.shards, strict=True)
    ]
    if options.json:
        report = found.report
        timing = {"clock": report.clock, "seconds": report.seconds, "notes": list(report.notes)}
        return print_json(
            result | {"metric": options.metric, "placed": report.placed, "shards": shards} | timing
        )
    print_neighbours("Nearest rows, counting from 0 through the shards", result, options.metric)
    header = [name.replace("_", " ") for name in shards[0]]
    rows = ([printable(str(it)) for it in row.values()] for row in shards)
    with redirect_stdout(sys.stdout if sys.stdout.isatty() else sys.stderr):
        print_table("Shards", header, rows)


def sweep(options: argparse.Namespace) -> None:
    from omniflash import __version__, cluster

    keywords = chosen(options, "age", "fill", "speed", "repeat", "verify", "seed", *OPTIONS)
    keywords |= chosen(options, "deadline", "drives", "gc_windows")
    with progress_bar("Replaying") as progress:
        rows = cluster.sweep(
            options.traces,
            options.policy,
            options.profile or "ttflash",
            overrides=options.set,
            progress=progress,
            **keywords,
        )
    for message in dict.fromkeys(
        f"{printable(row['trace'])} on {printable(row['profile'])}: {warning}"
        for row in rows
        for warning in row["warnings"]
    ):
        warn(message)
    if options.json:
        setup = {"clock": "simulated", "version": __version__, "seed": options.seed}
        print_json(setup | {"runs": rows})
    else:
        header = ["trace", "profile", "policy", *rows[0]["read_us"], "write amplification"]
        print_table("Read latency in µs of simulated time", header, map(sweep_row, rows))
    if mismatches := sum(row["mismatches"] for row in rows):
        raise Error(f"{mismatches:,} pages read back wrong; --json shows in which runs")


def sweep_row(row: dict[str, Any]) -> list[str]:
    return [
        *(printable(row[key]) for key in ("trace", "profile", "policy")),
        *("-" if us is None else f"{us:,.1f}" for us in row["read_us"].values()),
        f"{row['write_amplification']:.2f}",
    ]

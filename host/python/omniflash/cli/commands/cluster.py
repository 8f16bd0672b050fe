"""`omniflash cluster knn` and `omniflash cluster sweep`."""

import argparse
import sys
from contextlib import redirect_stdout
from typing import Any

from omniflash import InputError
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
from omniflash.cli.sweep_options import add_dask_options, add_sweep_options, run_sweep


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
    add_sweep_options(sweeping)

    for parser in (searching, sweeping):
        add_dask_options(parser)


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
    from omniflash.cluster.sweeps import OnDask

    run_sweep(options, OnDask(**chosen(options)), rows_key="runs")

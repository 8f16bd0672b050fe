"""`omniflash bench host`: the host's own code against the best libraries."""

import argparse
import importlib
import pkgutil
from dataclasses import asdict
from pathlib import Path

from omniflash import InputError
from omniflash.bench.host import Row, Settings, groups
from omniflash.cli.common import Subparsers, add_command, print_json, print_table, progress_bar

GROUPS = [module.name for module in pkgutil.iter_modules(groups.__path__)]


def register(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "host", "time the host's code against the best libraries", run)
    parser.add_argument(
        "files",
        metavar="FILE",
        nargs="*",
        type=Path,
        help="data for the CRC and LZ4 rows (default: generated text)",
    )
    parser.add_argument(
        "--only", action="append", choices=GROUPS, help="run just this group; may be repeated"
    )
    parser.add_argument(
        "--rounds", metavar="N", type=int, default=15, help="keep the best of N (default: 15)"
    )


def pace(seconds: float | None, byte_count: int | None) -> str:
    if seconds is None:
        return "-"
    if byte_count is not None:
        return f"{byte_count / seconds / 1e9:.3f} GB/s"
    return f"{seconds * 1e9:,.0f} ns"


def cells(row: Row) -> list[str]:
    return [
        row.name,
        pace(row.seconds, row.bytes),
        row.reference or "-",
        pace(row.reference_seconds, row.bytes),
        "-" if row.relative_speed is None else f"{row.relative_speed:.2f}×",
    ]


def run(options: argparse.Namespace) -> None:
    if options.rounds < 1:
        raise InputError(f"--rounds must be at least 1, not {options.rounds}")
    settings = Settings(options.rounds, options.files)
    chosen = [name for name in GROUPS if not options.only or name in options.only]
    rows: list[tuple[str, Row]] = []
    with progress_bar("timing") as progress:
        for done, name in enumerate(chosen, start=1):
            module = importlib.import_module(f"{groups.__name__}.{name}")
            rows += [(name, row) for row in module.rows(settings)]
            progress(done / len(chosen))

    if options.json:
        records = [
            {"group": group, **asdict(row), "relative_speed": row.relative_speed}
            for group, row in rows
        ]
        print_json(
            {"clock": "wall", "timer": "thread CPU time", "rounds": options.rounds, "rows": records}
        )
    else:
        print_table(
            f"On the host: CPU time, best of {options.rounds}",
            ["operation", "omniflash", "reference", "its pace", "our speed"],
            [cells(row) for _, row in rows],
        )

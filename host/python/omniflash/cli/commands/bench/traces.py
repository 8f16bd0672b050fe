"""`omniflash bench traces`: what reading a text trace costs on this machine."""

import argparse

from omniflash import InputError
from omniflash.cli.common import Subparsers, add_command, print_json, print_table, progress_bar


def register(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "traces", "the CPU time to read text traces", run)
    parser.add_argument("--requests", type=int, default=2_000_000, help="in the larger file")
    parser.add_argument("--runs", type=int, default=3, help="of which the fastest counts")
    parser.add_argument(
        "--against", metavar="PYTHON", help="the Python of another installation, to time as well"
    )


def run(options: argparse.Namespace) -> None:
    from omniflash.bench.trace_reading import FORMATS, measure

    if options.requests < 1000 or options.runs < 1:
        raise InputError("give at least 1,000 --requests and 1 of --runs")
    rows = []
    with progress_bar("Reading traces") as progress:
        for row in measure(options.requests, options.runs, options.against):
            rows.append(row)
            progress(len(rows) / len(FORMATS))
    if options.json:
        return print_json({"clock": "cpu", "formats": rows})
    other = ["other, s", "speed-up"] if options.against else []
    print_table(
        f"Reading {options.requests:,} requests, in this machine's CPU time",
        ["format", "MB", "seconds", "MB/s", "× a tenth of it", *other],
        (
            [
                row["format"],
                f"{row['bytes'] / 1e6:.0f}",
                f"{row['cpu_s']:.2f}",
                f"{row['bytes'] / row['cpu_s'] / 1e6:.0f}",
                f"{row['cpu_s'] / row['tenth_cpu_s']:.1f}",
                *(
                    [f"{row['other_cpu_s']:.2f}", f"{row['other_cpu_s'] / row['cpu_s']:.2f}"]
                    if other
                    else []
                ),
            ]
            for row in rows
        ),
    )

"""`omniflash calibrate`."""

import argparse
from pathlib import Path

from omniflash import _core
from omniflash.cli.common import Subparsers, add_command, print_json, print_table
from omniflash.drive import calibration

ROUNDS = 20


def register(subparsers: Subparsers) -> None:
    summary = "measure what host work costs on this machine, for use in simulated time"
    parser = add_command(subparsers, "calibrate", summary, run)
    parser.add_argument(
        "files", metavar="FILE", nargs="*", type=Path, help="data like yours, to time LZ4 on"
    )
    parser.add_argument("--dry-run", action="store_true", help="measure, but store nothing")


def run(options: argparse.Namespace) -> None:
    from omniflash.bench.host import Settings
    from omniflash.bench.host.sample import sample_bytes

    measured = _core.calibrate(sample_bytes(Settings(ROUNDS, options.files)), ROUNDS)
    figures = {name: float(f"{value:.3g}") for name, value in measured.items()}
    path = None if options.dry_run else str(calibration.store(figures))
    if options.json:
        print_json({"clock": "thread CPU time", "calibration": figures, "stored_in": path})
        return
    shipped = _core.shipped_calibration()
    rows = [(name, f"{value:g}", f"{shipped[name]:g}") for name, value in figures.items()]
    print_table("One host core, in thread CPU time", ("figure", "measured", "shipped"), rows)
    if path:
        print(f"Stored in {path}. Remove that file to go back to the shipped figures.")

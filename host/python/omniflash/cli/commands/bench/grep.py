"""`omniflash bench grep`: on the host beside ripgrep, and on either side of a simulated card."""

import argparse
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import omniflash
from omniflash.cli.common import (
    Subparsers,
    add_command,
    add_profile_options,
    print_json,
    print_table,
)


def register(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "grep", "measure grep on the host and on the card", run)
    parser.add_argument(
        "--mib", metavar="N", type=int, default=256, help="of generated log (default: 256)"
    )
    parser.add_argument(
        "--rounds", metavar="N", type=int, default=5, help="the best counts (default: 5)"
    )
    parser.add_argument("--only", choices=("host", "card"), help="run just this half")
    add_profile_options(parser, None)
    parser.set_defaults(makes_folders=True)


def measure(options: argparse.Namespace, folder: Path) -> dict[str, Any]:
    from omniflash.bench import grepping

    log, packed = folder / "log", folder / "log.lz4"
    with log.open("wb") as file:
        file.writelines(grepping.log_pieces(options.mib << 20))
    document: dict[str, Any] = {"bytes": options.mib << 20}
    if options.only != "card":
        document["host"] = list(grepping.on_the_host(log, options.rounds))
    if options.only != "host":
        subprocess.run(["lz4", "-q", log, packed], check=True)
        settings: Any = {"profile": options.profile, "overrides": options.overrides}
        document["simulated"] = list(grepping.on_either_side(log, packed, settings))
    return document


def print_tables(document: dict[str, Any]) -> None:
    def milliseconds(row: dict[str, Any], *keys: str) -> list[str]:
        return [f"{row[key] * 1e3:.1f}" if key in row else "" for key in keys]

    if "host" in document:
        keys = ("wall_s", "ripgrep_wall_s", "cpu_s", "ripgrep_cpu_s")
        print_table(
            f"On this host, {document['bytes'] >> 20} MiB in the page cache, in ms",
            ["search", "lines", "wall", "ripgrep's", "CPU", "ripgrep's"],
            [
                [row["search"], row["matches"], *milliseconds(row, *keys)]
                for row in document["host"]
            ],
        )
    if "simulated" in document:
        print_table(
            "From storage, in ms of simulated time",
            ["search", "place", "time", "host CPU", "link bytes"],
            [
                [
                    row["search"],
                    row["place"],
                    *milliseconds(row, "seconds", "host_cpu_s"),
                    f"{row['link_bytes']:,}",
                ]
                for row in document["simulated"]
            ],
        )


def run(options: argparse.Namespace) -> None:
    if not 1 <= options.mib <= 65536 or options.rounds < 1:
        raise omniflash.InputError("--mib must be 1 to 65536, and --rounds at least 1")
    if options.only != "host" and not shutil.which("lz4"):
        raise omniflash.Error("this needs the lz4 tool; install it, or add --only host")
    with tempfile.TemporaryDirectory(prefix="omniflash-grep-") as folder:
        document = measure(options, Path(folder))
    if options.json:
        print_json(document)
    else:
        print_tables(document)

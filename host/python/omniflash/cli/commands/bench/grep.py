"""`omniflash bench grep`: on the host beside ripgrep, and on either side of a simulated card."""

import argparse
import shutil
import tempfile
from pathlib import Path
from typing import Any

import omniflash
from omniflash.cli.commands.bench.offload import counts, names
from omniflash.cli.common import (
    Subparsers,
    add_command,
    add_profile_options,
    print_json,
    print_table,
)
from omniflash.cli.compute import PLACEMENTS


def register(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "grep", "measure grep on the host and on the card", run)
    parser.add_argument(
        "--mib", metavar="N", type=int, default=256, help="of generated log (default: 256)"
    )
    parser.add_argument(
        "--rounds", metavar="N", type=int, default=5, help="the best counts (default: 5)"
    )
    parser.add_argument("--only", choices=("host", "card"), help="run just this half")
    parser.add_argument(
        "--cards", type=counts, default=[1], metavar="N,...", help="each with a copy (default: 1)"
    )
    parser.add_argument(
        "--place", type=names(PLACEMENTS), default=["host", "device", "auto"], metavar="NAME,..."
    )
    add_profile_options(parser, "smartssd")
    parser.set_defaults(makes_folders=True)


def measure(options: argparse.Namespace, folder: Path) -> dict[str, Any]:
    from omniflash.base.profiles import load_profile
    from omniflash.bench import grepping

    log, profile = folder / "log", load_profile(options.profile, options.overrides)
    document: dict[str, Any] = {"bytes": options.mib << 20}
    for write_bytes in grepping.WRITE_BYTES:
        log.unlink(missing_ok=True)
        grepping.write_log(log, options.mib << 20, write_bytes)
        if options.only == "card":
            break
        timed = grepping.on_the_host(log, options.rounds)
        document.setdefault("host", []).extend(row | {"write_bytes": write_bytes} for row in timed)
    if options.only != "host":
        rows = grepping.on_either_side(log, profile, options.cards, options.place)
        document["simulated"] = list(rows)
    return document


def print_tables(document: dict[str, Any]) -> None:
    def milliseconds(row: dict[str, Any], *keys: str) -> list[str]:
        return [f"{row[key] * 1e3:.1f}" if key in row else "" for key in keys]

    if "host" in document:
        keys = ("wall_s", "ripgrep_wall_s", "cpu_s", "ripgrep_cpu_s")
        print_table(
            f"On this host, {document['bytes'] >> 20} MiB in the page cache, in ms",
            ["KiB a write", "search", "lines", "wall", "ripgrep's", "CPU", "ripgrep's"],
            [
                [row["write_bytes"] >> 10, row["search"], row["matches"], *milliseconds(row, *keys)]
                for row in document["host"]
            ],
        )
    if "simulated" in document:
        print_table(
            "From storage, in ms of simulated time",
            ["cards", "search", "place", "time", "host CPU", "link bytes"],
            [
                [
                    *(row["cards"], row["search"], row["place"]),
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

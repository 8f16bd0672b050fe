"""`omniflash bench cold`."""

import argparse
import tempfile
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import omniflash
from omniflash import _core
from omniflash.cli.commands.bench.offload import count, names
from omniflash.cli.common import (
    Subparsers,
    add_command,
    add_profile_options,
    print_json,
    print_table,
    progress_bar,
)

if TYPE_CHECKING:
    from omniflash.drive.opening import Settings

COMMANDS = (
    "crc",
    "compress",
    "decompress",
    "grep",
    "grep_dense",
    "grep_lz4",
    "knn_u8",
    "knn_f32",
    "knn_f16",
    "knn_index",
)


def register(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "cold", "auto on a first request, by command and size", run)
    add = parser.add_argument
    add("files", metavar="FILE", nargs="*", type=Path, help="text, in place of generated words")
    add(
        "--op", type=names(COMMANDS), default=COMMANDS, metavar="NAME,...", help=", ".join(COMMANDS)
    )
    add(
        "--sizes", default="1MiB,4MiB,16MiB,128MiB", metavar="SIZE,...", help="default: %(default)s"
    )
    add("--host-cores", type=count, default=4, metavar="N", help="default: 4")
    add_profile_options(parser, "smartssd")


def run(options: argparse.Namespace) -> None:
    from omniflash.base.profiles import describe_profile, load_profile
    from omniflash.bench import cold, host
    from omniflash.bench.host.sample import sample_bytes

    has_flash = describe_profile(load_profile(options.profile, options.overrides))["channels"] != 0
    cells = list(product(options.op, map(_core.parse_size, options.sizes.split(","))))
    text = sample_bytes(host.Settings(1, options.files))
    settings: Settings = {"host_cores": options.host_cores}
    if not has_flash:
        settings |= {"profile": options.profile, "overrides": options.overrides}
    rows: list[dict[str, Any]] = []
    with progress_bar("Placing") as tell:
        for command, size in cells:
            with tempfile.TemporaryDirectory(prefix="omniflash-") as folder:
                path = Path(folder, "drive.img" if has_flash else "")
                if has_flash:
                    omniflash.format_image(path, options.profile, options.overrides)
                rows.append(cold.measure(path, settings, command, size, text))
            tell(len(rows) / len(cells))
    if options.json:
        return print_json({"clock": "simulated", "host_cores": options.host_cores, "rows": rows})
    print_table(
        "Milliseconds of simulated time, and auto's over the better of the two",
        ("command", "MiB", "host", "device", "auto from cold", "auto again"),
        (
            (
                *(row["command"], f"{row['bytes'] / 2**20:g}"),
                *(f"{row[key] * 1e3:.2f}" for key in ("host_s", "device_s")),
                *(
                    f"{row[key] / min(row['host_s'], row['device_s']):.2f}×"
                    for key in ("cold_s", "again_s")
                ),
            )
            for row in rows
        ),
    )

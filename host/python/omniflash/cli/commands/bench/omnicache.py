"""`omniflash bench omnicache`."""

import argparse
from itertools import product
from typing import Any

from omniflash import _core
from omniflash.cli.commands.bench.offload import count, counts
from omniflash.cli.common import (
    Subparsers,
    add_command,
    add_profile_options,
    print_json,
    print_table,
    progress_bar,
)


def register(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "omnicache", "the paper's read-CRC-write and shared file", run)
    add = parser.add_argument
    add("--threads", type=counts, default=[1, 32], metavar="N,...", help="default: 1,32")
    add("--host-cores", type=count, default=32, metavar="N", help="default: 32")
    add("--size", default="256MiB", metavar="SIZE", help="of the file (default: 256MiB)")
    add("--requests", type=int, default=16384, metavar="N", help="timed in a run (default: 16384)")
    add_profile_options(parser, "fast")


def run(options: argparse.Namespace) -> None:
    from omniflash.base.profiles import load_profile
    from omniflash.bench import omnicache
    from omniflash.drive.operations import whole

    setup = omnicache.Setup(
        load_profile(options.profile, options.overrides),
        options.host_cores,
        _core.parse_size(options.size),
        whole(options.requests, "--requests", 1 << 30, 1),
    )
    cells = list(product(options.threads, omnicache.SYSTEMS))
    checksums: list[dict[str, Any]] = []
    with progress_bar("Running") as tell:
        for threads, system in cells:
            checksums.append(omnicache.read_crc_write(setup, system, threads))
            tell(len(checksums) / (len(cells) + len(omnicache.SHARING)))
        shared = [omnicache.sharing(setup, system) for system in omnicache.SHARING]
    if options.json:
        return print_json({"clock": "simulated", "read_crc_write": checksums, "sharing": shared})
    print_table(
        "Read-CRC-write on random 4 KiB blocks, in simulated time",
        ("threads", "system", "MB/s", "on device", "mean µs", "p99 µs"),
        (
            (
                *(row["threads"], row["system"], f"{row['mb_per_s']:.0f}"),
                *(f"{row['device_share']:.0%}", f"{row['mean_us']:.0f}", f"{row['p99_us']:.0f}"),
            )
            for row in checksums
        ),
    )
    print_table(
        "16 readers and 16 writers of 1 KiB on one file: MB/s in simulated time",
        ("system", "readers", "writers"),
        (
            (it["system"], f"{it['read_mb_per_s']:.0f}", f"{it['write_mb_per_s']:.0f}")
            for it in shared
        ),
    )

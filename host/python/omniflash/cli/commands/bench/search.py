"""`omniflash bench search`."""

import argparse
import tempfile
from pathlib import Path
from typing import Any

from omniflash import _core
from omniflash.cli.commands.bench.offload import count, counts, names
from omniflash.cli.common import (
    Subparsers,
    add_command,
    add_profile_options,
    print_json,
    print_table,
    progress_bar,
)
from omniflash.cli.compute import PLACEMENTS


def register(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "search", "what offloading KNN saves, on 1 or more cards", run)
    add = parser.add_argument
    add("--cards", type=counts, default=[1, 8], metavar="N,...", help="default: 1,8")
    add("--size", default="128MiB", metavar="SIZE", help="of each card's shard (default: 128MiB)")
    add("--type", choices=("float32", "float16", "bfloat16", "int8", "uint8"), default="float16")
    add("--dimension", type=int, default=384, metavar="N", help="default: 384")
    add("--queries", type=count, default=32, metavar="N", help="default: 32")
    add("-k", type=count, default=10, help="default: 10")
    add("--host-cores", type=count, default=4, metavar="N", help="default: 4")
    add("--place", type=names(PLACEMENTS), default=["host", "device", "auto"], metavar="NAME,...")
    add_profile_options(parser, "smartssd")


def run(options: argparse.Namespace) -> None:
    from omniflash.base.profiles import load_profile
    from omniflash.bench import search
    from omniflash.drive.operations import whole

    profile = load_profile(options.profile, options.overrides)
    dimension, size = whole(options.dimension, "the dimension", 4096, 1), options.size
    work = search.Workload(
        options.type, dimension, options.queries, options.k, _core.parse_size(size)
    )
    rows: list[dict[str, Any]] = []
    with (
        tempfile.TemporaryDirectory(prefix="omniflash-") as folder,
        progress_bar("Searching") as tell,
    ):
        shards = search.write_shards(Path(folder), work, max(options.cards))
        for done, cards in enumerate(options.cards, start=1):
            rows += search.measure(shards[:cards], work, profile, options.host_cores, options.place)
            tell(done / len(options.cards))
    if options.json:
        setting = {"clock": "simulated", "host_cores": options.host_cores, **vars(work)}
        return print_json(setting | {"rows": rows})
    print_table(
        f"{work.queries} queries of random {work.kind} rows, in simulated time",
        ("cards", "place", "ms", "GB/s", "host CPU ms", "link MB", "on device"),
        (
            (
                *(row["cards"], row["place"], f"{row['seconds'] * 1e3:.1f}"),
                f"{row['bytes'] / row['seconds'] / 1e9:.2f}",
                *(f"{row['host_cpu_s'] * 1e3:.1f}", f"{row['link_bytes'] / 1e6:.1f}"),
                f"{row['device_bytes'] / row['bytes']:.0%}",
            )
            for row in rows
        ),
    )

"""`omniflash bench ycsb`."""

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import omniflash
from omniflash import _core
from omniflash.bench.io import DEVICE_SHARE
from omniflash.cli.common import (
    Subparsers,
    add_backend_options,
    add_command,
    add_profile_options,
    print_json,
    print_table,
    progress_bar,
)
from omniflash.cli.file_options import count, size
from omniflash.drive.images import format_image

# `posix` is LevelDB's own Env, on the host's file system and page cache.
ENVS = ("none", "host", "both", "posix")
COUNTS = ("reads", "updates", "inserts", "scans", "read_modify_writes")


def register(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "ycsb", "run YCSB A to F on LevelDB, in wall time", run)
    parser.add_argument(
        "--workloads", nargs="+", type=str.upper, choices=list("ABCDEF"), default=list("ABCFDE")
    )
    parser.add_argument("--envs", nargs="+", choices=ENVS, default=ENVS, help="caches to compare")
    parser.add_argument("--records", metavar="N", type=count(1, 10**9), default=50_000)
    parser.add_argument("--operations", metavar="N", type=count(1, 10**9), default=10_000)
    parser.add_argument("--value-bytes", metavar="N", type=count(4, 1 << 24), default=1000)
    parser.add_argument("--threads", metavar="N", type=count(1, 256), default=2)
    parser.add_argument(
        "--cache", metavar="SIZE", type=size, default="20MiB", help="in all (default 20MiB)"
    )
    parser.add_argument("--seed", metavar="N", type=count(0, 2**32), default=0)
    add_profile_options(parser, "fast")
    add_backend_options(parser)


def run(options: argparse.Namespace) -> None:
    runs: dict[str, dict[str, Any]] = {env: {} for env in options.envs}
    phases = ["load", *dict.fromkeys(options.workloads)]
    with progress_bar("bench ycsb") as progress:
        for env, results in runs.items():
            with new_database(options, env) as database:
                for phase in phases:
                    result = database.load() if phase == "load" else database.run(phase)
                    results[phase] = figures(result)
                    progress(sum(map(len, runs.values())) / (len(runs) * len(phases)))
    if options.json:
        setup = {
            key: getattr(options, key) for key in ("records", "value_bytes", "threads", "seed")
        }
        print_json({"clock": "wall", **setup, "cache_bytes": options.cache, "runs": runs})
        return
    rows = (
        [phase, *(f"{results[phase]['operations_per_s']:,.0f}" for results in runs.values())]
        for phase in phases
    )
    title = "Operations a second in wall time, where the model's device is host CPU work too"
    print_table(title, ("workload", *runs), rows)


@contextmanager
def new_database(options: argparse.Namespace, env: str) -> Iterator[_core.Ycsb]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="omniflash-")))
        files, name = None, folder / "db"
        if env != "posix":
            format_image(folder / "drive.img", options.profile, options.overrides)
            total = 0 if env == "none" else options.cache
            device = int(total * DEVICE_SHARE) if env == "both" else 0
            drive = omniflash.open(
                folder / "drive.img",
                backend=options.backend,
                waves=options.waves,
                host_cache=total - device,
                device_cache=device,
            )
            files, name = stack.enter_context(drive).core_files, Path("db")
        sizes = (options.records, options.operations, options.value_bytes, options.threads)
        yield stack.enter_context(closing(_core.Ycsb(files, name, *sizes, options.seed)))


def figures(result: _core.YcsbResult) -> dict[str, float]:
    counts = {name: getattr(result, name) for name in COUNTS}
    return {
        **counts,
        "operations_per_s": 1e9 * sum(counts.values()) / max(1, result.elapsed_ns),
        "p50_us": result.p50_ns / 1e3,
        "p99_us": result.p99_ns / 1e3,
    }

"""`omniflash bench fdp`: a flash cache's write amplification, with handles and without."""

import argparse
import itertools
from typing import Any

from omniflash.cli.common import (
    Subparsers,
    add_command,
    add_profile_options,
    print_json,
    print_table,
    progress_bar,
    warn,
)


def register(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "fdp", "write amplification with placement handles", run)
    add_profile_options(parser, "tlc-small")
    add = parser.add_argument
    add("--policy", default="conventional,omni", metavar="A,B,...|all")
    add(
        "--small-percent",
        type=float,
        nargs="+",
        default=[4],
        metavar="P",
        help="of the capacity, for small objects",
    )
    add("--small-writes", type=float, default=0.5, metavar="SHARE", help="their share of the bytes")
    add("--laps", type=float, default=1, help="of the log, measured after settling and one more")
    add("--seed", type=int, default=0)


def label(result: dict[str, Any]) -> str:
    return f"{result['policy']}, {'handles' if result['handles'] else 'none'}"


def run(options: argparse.Namespace) -> None:
    from omniflash.bench.handles import bench_fdp
    from omniflash.replaying.settings import policy_list

    columns = list(itertools.product(policy_list(options.policy, "log"), (False, True)))
    cells = list(itertools.product(options.small_percent, columns))
    runs: list[dict[str, Any]] = []
    with progress_bar("Settling and replaying") as progress:
        for percent, (policy, handles) in cells:
            result = bench_fdp(
                options.profile,
                policy,
                options.overrides,
                handles=handles,
                small_percent=percent,
                small_writes=options.small_writes,
                laps=options.laps,
                seed=options.seed,
                progress=lambda share: progress((len(runs) + share) / len(cells)),
            )
            runs.append(result)
    for result in runs:
        if not (result["steady"] and result["settled"]["converged"]):
            warn(f"{label(result)}: it had not settled at {result['small_percent']:g}%")
    if options.json:
        return print_json({"clock": "simulated", "runs": runs})
    rows = [runs[first : first + len(columns)] for first in range(0, len(runs), len(columns))]
    print_table(
        f"Pages programmed for each one written, before parity, on a settled {options.profile}",
        ["small objects", *map(label, rows[0])],
        (
            [f"{row[0]['small_percent']:g}%", *(f"{it['waf_before_parity']:.2f}" for it in row)]
            for row in rows
        ),
    )

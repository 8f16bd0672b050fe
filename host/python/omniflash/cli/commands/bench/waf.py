"""`omniflash bench waf`: write amplification of the log layout's policies under skewed writes."""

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
    parser = add_command(subparsers, "waf", "write amplification under Zipf writes", run)
    add_profile_options(parser, "tlc-small")
    add = parser.add_argument
    add("--policy", default="all", metavar="A,B,...|all", help="the others are set over the first")
    add("--skews", type=float, nargs="+", default=[0, 0.8, 0.99], metavar="S", help="0 is uniform")
    add("--capacities", type=float, default=1, help="written and measured after settling")
    add("--seed", type=int, default=0)


def run(options: argparse.Namespace) -> None:
    from omniflash.bench.log_layout import bench_waf
    from omniflash.replaying.settings import policy_list

    policies = policy_list(options.policy, "log")
    cells = list(itertools.product(options.skews, policies))
    runs: list[dict[str, Any]] = []
    with progress_bar("Settling and replaying") as progress:
        for skew, policy in cells:
            result = bench_waf(
                options.profile,
                policy,
                options.overrides,
                skew=skew,
                capacities=options.capacities,
                seed=options.seed,
                progress=lambda share: progress((len(runs) + share) / len(cells)),
            )
            runs.append(result)
    for result in runs:
        if not (result["steady"] and result["settled"]["converged"]):
            warn(f"{result['policy']} had not settled at skew {result['skew']:g}")
    if options.json:
        return print_json({"clock": "simulated", "runs": runs})
    rows = [runs[first : first + len(policies)] for first in range(0, len(runs), len(policies))]
    print_table(
        f"Pages programmed for each one written, with parity, on a settled {options.profile}",
        ["skew", *policies],
        (
            [f"{first['skew']:g}", f"{first['waf']:.2f}"]
            + [f"{it['waf']:.2f} ({it['waf'] / (first['waf'] or 1):.2f}×)" for it in others]
            for first, *others in rows
        ),
    )

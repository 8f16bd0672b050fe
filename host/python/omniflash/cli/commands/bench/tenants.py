"""`omniflash bench tenants`: a reader beside a writer, a swap of their dies, and a whole life."""

import argparse
import itertools
from collections.abc import Callable, Sequence
from typing import Any

from omniflash.cli.common import (
    Subparsers,
    add_command,
    add_profile_options,
    print_json,
    print_table,
    progress_bar,
)

Run = dict[str, Any]


def register(subparsers: Subparsers) -> None:
    group = subparsers.add_parser("tenants", help="what isolation gives tenants, beside FlashBlox")
    actions = group.add_subparsers(required=True, metavar="COMMAND")

    def add(
        name: str, text: str, run: Callable[[argparse.Namespace], None], isolations: Sequence[str]
    ) -> argparse.ArgumentParser:
        parser = add_command(actions, name, text, run)
        add_profile_options(parser, "tlc")
        parser.add_argument("--policy", default="conventional,omni", metavar="A,B,...|all")
        parser.add_argument("--isolation", nargs="+", choices=isolations, default=isolations)
        parser.add_argument("--seed", type=int, default=0)
        return parser

    parser = add(
        "tails", "a reader beside a flat-out writer", tails, ("channel", "die", "shared", "none")
    )
    parser.add_argument("--seconds", type=float, default=5, help="simulated, alone and beside")
    parser = add("swap", "the same two while their dies are swapped", swap, ("channel", "die"))
    parser.add_argument("--seconds", type=float, default=5, help="simulated, from the swap's start")
    parser.add_argument("--write-iops", type=int, default=0, metavar="N", help="default: flat out")
    parser = add(
        "life",
        "one writer among readers, on a drive of few and short blocks",
        life,
        ("channel", "die", "shared"),
    )
    parser.add_argument("--tenants", type=int, default=8, metavar="N")
    parser.add_argument(
        "--no-swaps", action="store_true", help="keep each tenant on its first dies"
    )


def measure(
    options: argparse.Namespace,
    bench: Callable[..., Run],
    overrides: Sequence[str] = (),
    **more: Any,
) -> list[Run]:
    from omniflash.replaying.settings import policy_list

    cells = list(itertools.product(policy_list(options.policy, "log"), options.isolation))
    runs: list[Run] = []
    with progress_bar("Measuring") as progress:
        for policy, isolation in cells:
            run = bench(
                options.profile,
                policy,
                isolation,
                [*overrides, *options.overrides],
                seed=options.seed,
                progress=lambda share: progress((len(runs) + share) / len(cells)),
                **more,
            )
            runs.append(run)
    return runs


def show(
    options: argparse.Namespace,
    runs: list[Run],
    title: str,
    columns: dict[str, Callable[[Run], str]],
    published: str,
) -> None:
    from omniflash.bench.tenants import FLASHBLOX

    if options.json:
        clock = "none" if "swaps" in runs[0] else "simulated"
        return print_json({"clock": clock, "runs": runs, "flashblox": FLASHBLOX})
    rows = (
        [run["policy"], run["isolation"], *(cell(run) for cell in columns.values())] for run in runs
    )
    print_table(title, ["policy", "isolation", *columns], rows)
    print(
        "FlashBlox (Huang et al., 2017), on its own drive and loads: "
        + published.format(**FLASHBLOX)
    )


def tail(read_us: dict[str, float]) -> str:
    return f"{read_us['p99']:,.0f} / {read_us['p99.9']:,.0f}"


def tails(options: argparse.Namespace) -> None:
    from omniflash.bench.tenants import bench_tenant_tails

    show(
        options,
        measure(options, bench_tenant_tails, seconds=options.seconds),
        "A reader's p99 / p99.9 in µs, and requests a second, in simulated time",
        {
            "alone": lambda run: tail(run["alone_us"]),
            "beside": lambda run: tail(run["beside_us"]),
            "p99.9": lambda run: f"{run['beside_us']['p99.9'] / run['alone_us']['p99.9']:.2f}×",
            "writes": lambda run: f"{run['write_iops']:,.0f}",
            "reads flat out": lambda run: f"{run['flat_out']['read_iops_alone']:,.0f}",
            "both flat out": lambda run: "{read_iops:,.0f} + {write_iops:,.0f}".format(
                **run["flat_out"]
            ),
        },
        "over channel's, die's p99 is {p99_die_over_channel[0]} to {p99_die_over_channel[1]}× and "
        "shared's {p99_shared_over_channel[0]} to {p99_shared_over_channel[1]}×; channel has "
        "{throughput_channel_over_die}× and {throughput_channel_over_shared}× their throughput.",
    )


def swap(options: argparse.Namespace) -> None:
    from omniflash.bench.tenants import bench_swap_tails

    show(
        options,
        measure(options, bench_swap_tails, seconds=options.seconds, write_iops=options.write_iops),
        "A reader's p99 / p99.9 in µs, and the writer's requests a second, in simulated time",
        {
            "no swap": lambda run: tail(run["before"]["read_us"]),
            "in a swap": lambda run: tail(run["during"]["read_us"]),
            "writes": lambda run: f"{run['before']['write_iops']:,.0f}",
            "writes in a swap": lambda run: f"{run['during']['write_iops']:,.0f}",
            "moved": lambda run: f"{run['share_moved']:.2%}",
        },
        "a migration raises p99 by {migration_p99_rise:.0%}, and takes "
        "{migration_throughput_loss:.0%} off the throughput.",
    )


def life(options: argparse.Namespace) -> None:
    from omniflash.bench.tenants import SHORT_LIFE, bench_tenant_life

    show(
        options,
        measure(
            options,
            bench_tenant_life,
            SHORT_LIFE,
            tenants=options.tenants,
            swaps=not options.no_swaps,
        ),
        f"One of {options.tenants} tenants writes until a superblock is worn out. These are counts",
        {
            "its flash": lambda run: f"{run['share_of_flash']:.1%}",
            "of the ideal life": lambda run: f"{run['share_of_ideal']:.1%}",
            "mean erases": lambda run: f"{run['mean_erases']:,.0f} of {run['rated_erases']:,}",
            "swaps": lambda run: str(run["swaps"]),
        },
        "{share_of_ideal_life:.0%} of the ideal life.",
    )

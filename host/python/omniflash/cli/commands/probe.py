"""`omniflash probe`."""

import argparse
from contextlib import ExitStack
from typing import TYPE_CHECKING

from omniflash.base.atomic import atomic_output
from omniflash.cli.common import Subparsers, add_command, print_json, print_table, progress_bar
from omniflash.cli.replay_outputs import check_paths
from omniflash.cli.sweep_options import (
    add_dask_options,
    add_space_options,
    check_matched,
    files_read,
    space_of,
    warn_of,
)

if TYPE_CHECKING:
    from omniflash.replaying.probing import Probe


def register(subparsers: Subparsers) -> None:
    parser = add_command(
        subparsers, "probe", "search workloads and settings for the worst tail", run
    )
    add = parser.add_argument
    add("jobs", metavar="JOB.fio", nargs="?", help="by default one mixed job, called job")
    add_space_options(parser, "omni")
    add("--runs", type=int, default=48, metavar="N", help="points to sample; default %(default)s")
    add("--figure", default="read_us.p99.9", help="what is worst when highest; default %(default)s")
    add("--out", metavar="WORST.fio", help="write the worst case as a job file")
    add_dask_options(parser)


def print_probe(found: "Probe") -> None:
    print_table(
        f"What drives {found.figure}, over {len(found.sweep.rows)} runs in simulated time",
        ["factor", "share of the variance", "geometric mean at each value, worst first"],
        (
            [
                factor["name"],
                f"{factor['share']:.0%}",
                "; ".join(f"{it['value']}: {it['mean']:,.1f}" for it in factor["levels"]),
            ]
            for factor in found.factors
        ),
    )
    print(f"\n{found.job}", end="")


def run(options: argparse.Namespace) -> None:
    from omniflash.replaying.probing import probe
    from omniflash.report.sweeps import write_rows

    axes, fixed = space_of(options)
    read = files_read([options.jobs] if options.jobs else [], axes, fixed.get("profile"))
    check_paths(options, ("csv", "out"), read)
    names = ("jobs", "figure", "seeds", "scheduler", "workers", "wait")
    fixed |= {name: getattr(options, name) for name in names}
    with progress_bar("Probing") as progress:
        found = probe(axes, options.runs, options.policy, progress=progress, **fixed)
    warn_of(found.sweep)
    check_matched(found.sweep)
    with ExitStack() as drafts:
        if options.csv:
            write_rows(drafts.enter_context(atomic_output(options.csv, read.values())), found.sweep)
        if options.out:
            draft = drafts.enter_context(atomic_output(options.out, read.values()))
            draft.write_text(found.job, encoding="utf-8")
    if options.json:
        print_json(found.document())
    else:
        print_probe(found)

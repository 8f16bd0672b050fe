"""What `sweep`, `cluster sweep` and `probe` share: their options, their outputs and their table."""

import argparse
import os
import re
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from omniflash import Error, InputError
from omniflash.base.atomic import Place, atomic_output
from omniflash.cli.common import print_json, print_table, progress_bar, warn
from omniflash.cli.replay_options import POLICIES, RUN_OPTIONS, add_run_options
from omniflash.cli.replay_outputs import check_paths
from omniflash.cli.replay_table import TRUTH, cell
from omniflash.cli.trace_options import OPTIONS, add_trace_format_options

if TYPE_CHECKING:
    from omniflash.replaying.runners import Runner
    from omniflash.replaying.sweeps import Sweep

COLUMNS = {
    "read_iops": ("reads/s", ",.0f"),
    "write_iops": ("writes/s", ",.0f"),
    "read_us.mean": ("read mean, µs", ",.1f"),
    "read_us.p99": ("p99", ",.1f"),
    "read_us.p99.9": ("p99.9", ",.1f"),
    "read_us.p99.99": ("p99.99", ",.1f"),
    "waf": ("waf", ".2f"),
    "spare_share": ("spare", ".1%"),
    "steady": ("steady", TRUTH),
}
MOST_WARNINGS = 12


def add_dask_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--scheduler", metavar="ADDRESS", help="of a Dask cluster; by default it runs here")
    add("--workers", metavar="N", type=int, help="on this machine; by default one for each core")
    add("--wait", metavar="SECONDS", type=float, default=60, help="for a missing Dask worker")


def add_space_options(parser: argparse.ArgumentParser, policies: str = POLICIES) -> None:
    """An option that is given twice is varied too."""
    add = parser.add_argument
    add(
        "--vary",
        metavar="NAME=A,B,...",
        action="append",
        default=[],
        help="a field of the profile, an option of replay, or JOB.OPTION; may be repeated",
    )
    add("--profile", metavar="NAME|FILE", action="append", help="default ttflash")
    add("--set", metavar="NAME=VALUE", action="append", default=[], help="in every run")
    add_run_options(parser, "append", policies)
    add("--csv", metavar="OUT.csv", help="write a row for each run")


def add_sweep_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("traces", metavar="INPUT", nargs="+", help="block traces or fio job files")
    add_space_options(parser)
    add("--plot", metavar="OUT.pdf", help="write a figure, with confidence intervals")
    add("--x", metavar="NAME", help="to plot against: a varied name, or a figure")
    add(
        "--y",
        metavar="FIGURE",
        action="append",
        default=[],
        help="to plot, such as read_iops, read_us.p99.9, waf or why.tail; may be repeated",
    )
    add_trace_format_options(parser)


def space_of(options: argparse.Namespace) -> tuple[dict[str, list[Any]], dict[str, Any]]:
    """The values that vary, and the keywords that do not."""
    from omniflash.replaying.sweeps import axes_of

    axes, fixed = axes_of(options.vary), {"verify": options.verify, "seed": options.seed}
    given = {name: getattr(options, name) or [] for name in ("profile", *RUN_OPTIONS)}
    changes: dict[str, list[str]] = {}
    for name, _, value in (change.partition("=") for change in options.set):
        changes.setdefault(name.strip(), []).append(value)
    repeated = {name: it for name, it in (changes | given).items() if len(it) > 1}
    for name, values in axes_of(repeated).items():
        axes[name] = list(dict.fromkeys([*axes.get(name, ()), *values]))
    fixed |= {name: values[0] for name, values in given.items() if len(values) == 1}
    fixed["overrides"] = [it for it in options.set if it.partition("=")[0].strip() not in repeated]
    return axes, fixed


def files_read(names: Sequence[str], axes: dict[str, list[Any]], profile: Any) -> dict[str, Place]:
    every = [*names, *axes.get("trace", ()), *axes.get("profile", ()), profile or ""]
    found: dict[str, Place] = {f"the input {it}": it for it in every if os.path.isfile(it)}
    return found | ({"the input": 0} if "-" in names else {})


def warn_of(sweep: "Sweep") -> None:
    """Of warnings that differ only in their numbers, the first."""
    alike: dict[str, list[tuple[dict[str, Any], str]]] = {}
    for row in sweep.rows:
        for warning in row["warnings"]:
            alike.setdefault(re.sub(r"[\d,.]+", "", warning), []).append((row, warning))
    for (row, warning), *others in list(alike.values())[:MOST_WARNINGS]:
        where = "".join(f", {name}={value}" for name, value in row["point"].items())
        warn(f"{row['trace']}{where}{f' and {len(others)} more' * bool(others)}: {warning}")
    if len(alike) > MOST_WARNINGS:
        warn(f"{len(alike) - MOST_WARNINGS} more kinds of warning are in --json and --csv")
    if sweep.resumed:
        print(f"{sweep.resumed} of {len(sweep.rows)} runs were finished earlier", file=sys.stderr)


def check_matched(sweep: "Sweep") -> None:
    if mismatches := sum(row["mismatches"] for row in sweep.rows):
        raise Error(f"{mismatches:,} pages read back wrong; --json shows in which runs")


def print_sweep(sweep: "Sweep") -> None:
    groups = [(group, group.figures) for group in sweep.groups()]
    keys = [key for key in COLUMNS if any(key in figures for _, figures in groups)]
    seeds = len(groups[0][0].rows)
    print_table(
        "In simulated time" + f": means of {seeds} seeds, with 95% intervals" * (seeds > 1),
        [*sweep.varied, "policy", *(COLUMNS[key][0] for key in keys)],
        (
            [*group.point.values(), group.policy, *(cell(it.get(k), COLUMNS[k][1]) for k in keys)]
            for group, it in groups
        ),
    )


def run_sweep(options: argparse.Namespace, runner: "Runner", rows_key: str = "rows") -> None:
    from omniflash.replaying.sweeps import ground_of, run_grid
    from omniflash.report import plot_format
    from omniflash.report.sweeps import write_rows, write_sweep_plot

    if (options.x or options.y) and not options.plot:
        raise InputError("--x and --y choose what --plot shows; add --plot OUT.pdf")
    axes, fixed = space_of(options)
    if len(options.traces) > 1:
        axes = {"trace": list(dict.fromkeys(options.traces))} | axes
    read = files_read(options.traces, axes, fixed.get("profile"))
    check_paths(options, ("csv", "plot"), read)
    fixed |= {name: getattr(options, name) for name in OPTIONS}
    ground = ground_of(options.traces[0], options.policy, options.seeds, **fixed)
    with progress_bar("Sweeping") as progress:
        sweep = run_grid(ground, axes, runner, progress)
    warn_of(sweep)
    with ExitStack() as drafts:
        sound = not any(row["mismatches"] for row in sweep.rows)
        if options.csv and sound:
            write_rows(drafts.enter_context(atomic_output(options.csv, read.values())), sweep)
        if options.plot and sound:
            draft = drafts.enter_context(atomic_output(options.plot, read.values()))
            write_sweep_plot(draft, sweep, options.y, options.x, plot_format(options.plot))
    if options.json:
        document = sweep.document()
        print_json({rows_key if key == "rows" else key: it for key, it in document.items()})
    else:
        print_sweep(sweep)
    check_matched(sweep)

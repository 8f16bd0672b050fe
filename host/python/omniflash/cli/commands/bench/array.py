"""`omniflash bench array`: how much of GC's tail an array evades, and at what cost."""

import argparse
from typing import Any

from omniflash import InputError
from omniflash.cli.common import (
    Subparsers,
    add_command,
    add_profile_options,
    print_json,
    print_table,
    progress_bar,
    warn,
)
from omniflash.cli.file_options import count
from omniflash.cli.trace_options import SYNTHETIC, add_trace_format_options, trace_from_options


def register(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "array", "how much of GC's tail a RAID-5 array evades", run)
    add = parser.add_argument
    add("files", metavar="FILE", nargs="*", default=[SYNTHETIC], help=f"default: {SYNTHETIC}")
    add("--drives", type=count(3, 32), default=4, metavar="N", help="default: %(default)s")
    add("--repeat", type=int, metavar="N", help="default: enough for 100,000 reads")
    add("--speed", type=float, default=1.0, metavar="X", help="replay X times as fast")
    add("--seed", type=int, default=0, metavar="N", help="for ageing and the synthetic workload")
    add_trace_format_options(parser)
    add_profile_options(parser, "ttflash")


def run(options: argparse.Namespace) -> None:
    from omniflash.base.profiles import describe_profile, layout_of, load_profile
    from omniflash.bench.array import measure, repeat_for

    if layout_of(options.profile, options.overrides) != "fixed":
        raise InputError("this measures drives with no parity, which need the fixed layout")
    overrides = ["stripe_width=0", *options.overrides]
    profile = describe_profile(load_profile(options.profile, overrides))
    if options.repeat is not None and options.repeat < 1:
        raise InputError(f"--repeat is {options.repeat}; it must be at least 1")
    settings = {name: getattr(options, name) for name in ("profile", "drives", "speed", "seed")}
    # All are read first, so that a bad one is found before the long runs.
    traces = [
        trace_from_options(argparse.Namespace(**vars(options), file=file)) for file in options.files
    ]
    repeats = [repeat_for(trace) for trace in traces]
    results = []
    for trace, enough in zip(traces, repeats, strict=True):
        with progress_bar("Replaying") as progress:
            repeat = options.repeat or enough
            results.append(measure(trace, repeat, progress, overrides=overrides, **settings))
        for message in results[-1]["warnings"]:
            warn(f"{trace.name}: {message}")
        if not options.json:
            show(results[-1], options.drives, profile["name"])
    if options.json:
        print_json({"clock": "simulated", **settings, "profile": profile, "traces": results})


def show(result: dict[str, Any], drives: int, profile: str) -> None:
    runs = list(result["runs"].values())
    rows = []
    for name in runs[0]["slowdown"]:
        shares = (run["tail_share"][name] for run in runs)
        rows += [
            [f"read {name}, µs", *(f"{run['read_us'][name]:,.0f}" for run in runs)],
            ["  against no GC", *(f"{run['slowdown'][name]:,.2f}×" for run in runs)],
            ["  share of the tail cut", *("-" if cut is None else f"{cut:.1%}" for cut in shares)],
        ]
    rows += [
        ["reads rebuilt", *(f"{run['array']['busy_reads']:,}" for run in runs)],
        ["reads that met two busy", *(f"{run['array']['twice_busy_reads']:,}" for run in runs)],
        ["extra pages read", *(f"{run['extra_read_share']:+.1%}" for run in runs)],
        ["extra erases", *(f"{run['extra_erase_share']:+.1%}" for run in runs)],
    ]
    title = (
        f"{result['trace']} ×{result['repeat']} on {drives} drives of profile {profile}, "
        "under policy pb, in simulated time"
    )
    print_table(title, ["", *(name.replace("_", " ") for name in result["runs"])], rows)

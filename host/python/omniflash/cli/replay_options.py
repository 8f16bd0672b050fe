"""The options of a replay, for the commands that run one."""

import argparse
import shlex
import sys
from typing import TYPE_CHECKING, Any

from omniflash import Error
from omniflash.cli.common import add_backend_options, add_profile_options, progress_bar, warn
from omniflash.cli.replay_outputs import check_outputs
from omniflash.cli.trace_options import OPTIONS, add_trace_options

if TYPE_CHECKING:
    from omniflash.replaying.runs import Replay

POLICIES = "default"

# Those that a sweep can vary, with their defaults in `replaying.settings`.
RUN_OPTIONS: dict[str, dict[str, Any]] = {
    "age": {"choices": ("paper", "steady", "settled", "none"), "help": "the drive's past"},
    "fill": {"type": float, "metavar": "SHARE", "help": "with --age steady, how full; default 1"},
    "equal": {
        "choices": ("capacity", "fill"),
        "help": "what policies with and without parity share; default capacity",
    },
    "speed": {"type": float, "metavar": "X", "help": "replay a trace X times as fast"},
    "repeat": {"type": int, "metavar": "N", "help": "replay it N times, at shifted addresses"},
    "deadline": {
        "metavar": "US|p95",
        "help": "give each read this deadline, refuse none, and count the wrong predictions",
    },
    "isolation": {
        "choices": ("channel", "die", "shared", "none"),
        "help": "what each filename of a job file has to itself; on the log layout, default shared",
    },
    "drives": {"type": int, "metavar": "N", "help": "replay on a RAID-5 array of N drives"},
    "gc_windows": {
        "choices": ("static", "dynamic", "off"),
        "help": "how an array's drives take turns to collect garbage; default static",
    },
}


def add_run_options(
    parser: argparse.ArgumentParser, action: str = "store", policies: str = POLICIES
) -> None:
    add = parser.add_argument
    add(
        "--policy",
        default=policies,
        metavar="A,B,...|all",
        help="default: base,ttflash,omni,nogc,omni-nogc, or conventional,omni on the log layout",
    )
    for name, how in RUN_OPTIONS.items():
        add("--" + name.replace("_", "-"), action=action, **how)
    add("--verify", action="store_true", help="carry whole pages, and check every read")
    add("--seed", type=int, default=0, metavar="N", help="for ageing and generated workloads")
    add("--seeds", type=int, default=1, metavar="N", help="run N seeds, for confidence intervals")


def add_replay_options(parser: argparse.ArgumentParser, *, optional_trace: bool = False) -> None:
    add_trace_options(parser, optional=optional_trace)
    add_run_options(parser)
    add = parser.add_argument
    add("--report", metavar="OUT.html", help="write a self-contained report")
    add("--plot", metavar="OUT.pdf", help="write the latency CDFs as a figure")
    add("--latencies", metavar="OUT.csv", help="write every request's latency, and its causes")
    add("--perfetto", metavar="OUT.json", help="write what each die and channel did in a window")
    add("--window", metavar="FROM,TO", help="in seconds; by default around the slowest read")
    add_profile_options(parser, "ttflash")
    add_backend_options(parser)


def command_line() -> str:
    return shlex.join(["omniflash", *sys.argv[1:]])


def replay_from_options(options: argparse.Namespace) -> "Replay":
    """Run the replay, and print its warnings."""
    from omniflash.replaying.replay import replay

    check_outputs(options)
    names = ("profile", "overrides", "verify", "seed", "seeds", "backend", "waves")
    given = {name: getattr(options, name) for name in (*RUN_OPTIONS, *names, *OPTIONS)}
    given = {name: value for name, value in given.items() if value is not None}
    singly = any((options.report, options.plot, options.latencies))
    with progress_bar("Replaying") as progress:
        result = replay(options.file, options.policy, progress=progress, latencies=singly, **given)
    result.command = command_line()
    for message in result.warnings:
        warn(message)
    return result


def check_verified(result: "Replay") -> None:
    for runs in result.summaries():
        for name, run in runs.items():
            if run["mismatches"]:
                raise Error(f"{run['mismatches']:,} pages read back wrong under policy {name}")

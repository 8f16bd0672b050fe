"""The files that a replay writes: checked before it, and written together after it."""

import argparse
import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING

from omniflash import InputError
from omniflash.base import atomic
from omniflash.base.atomic import Place, atomic_output, descriptor_of, same_file

if TYPE_CHECKING:
    from omniflash.replaying.runs import Replay
    from omniflash.report.tables import Table

OUTPUTS = ("report", "plot", "latencies", "perfetto")


def outputs(options: argparse.Namespace) -> dict[str, str]:
    return {flag: path for flag in OUTPUTS if (path := getattr(options, flag)) is not None}


def inputs(options: argparse.Namespace) -> dict[str, Place]:
    named = {"the trace": options.file, "the profile": options.profile}
    found: dict[str, Place] = {role: path for role, path in named.items() if os.path.isfile(path)}
    return found | ({"the trace": 0} if options.file == "-" else {})


def check_paths(
    options: argparse.Namespace, flags: Sequence[str], read: Mapping[str, Place]
) -> None:
    """Refuse an output that could not be written, or that would replace an input or another."""
    from omniflash.report import plot_format

    paths = {f"--{flag}": getattr(options, flag) for flag in flags}
    for flag, path in paths.items():
        if path and options.json and (descriptor_of(path) == 1 or same_file(path, 1)):
            raise InputError(f"--json needs standard output to itself; give {flag} a file")
    atomic.check_outputs(paths, read)
    if paths.get("--plot") is not None:
        plot_format(options.plot)


def window_of(options: argparse.Namespace) -> tuple[float, float] | None:
    from omniflash.report.perfetto import window_ns

    if options.window is None:
        return None
    if options.perfetto is None:
        raise InputError("--window chooses what --perfetto shows; add --perfetto OUT.json")
    try:
        start, end = map(float, options.window.replace(":", ",").split(","))
    except ValueError:
        raise InputError(f"--window is {options.window!r}; give seconds, as in 1.5,1.52") from None
    window_ns((start, end))
    return start, end


def check_outputs(options: argparse.Namespace) -> None:
    check_paths(options, (*OUTPUTS, "waves"), inputs(options))
    window_of(options)
    if options.perfetto is not None and options.backend == "xrt":
        raise InputError("--perfetto needs a simulator: a card does not show its flash")


def write_outputs(
    options: argparse.Namespace, result: "Replay", extra_tables: Sequence["Table"] = ()
) -> None:
    """Write all of them or none. A run that read back wrong data has failed, and gets none."""
    from omniflash import report

    if any(run.native.mismatches for run in result.values()):
        return
    paths = outputs(options)
    with ExitStack() as drafts:
        for flag, path in paths.items():
            draft = drafts.enter_context(atomic_output(path, inputs(options).values()))
            if flag == "report":
                report.write_report(draft, result, extra_tables)
            elif flag == "plot":
                report.write_plot(draft, result, report.plot_format(path))
            elif flag == "perfetto":
                report.write_perfetto(draft, result, window_of(options))
            else:
                report.write_latencies(draft, result)
    if paths:
        print(f"Wrote {', '.join(paths.values())}", file=sys.stderr)

"""--report, --plot and --latencies: checked before a replay, and written together after it."""

import argparse
import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING

from omniflash import InputError
from omniflash.base import atomic
from omniflash.base.atomic import Place, atomic_output, descriptor_of, same_file

if TYPE_CHECKING:
    from omniflash.replaying.runs import Replay
    from omniflash.report.tables import Table

OUTPUTS = ("report", "plot", "latencies")


def outputs(options: argparse.Namespace) -> dict[str, str]:
    return {flag: path for flag in OUTPUTS if (path := getattr(options, flag)) is not None}


def inputs(options: argparse.Namespace) -> dict[str, Place]:
    named = {"the trace": options.file, "the profile": options.profile}
    found: dict[str, Place] = {role: path for role, path in named.items() if os.path.isfile(path)}
    return found | ({"the trace": 0} if options.file == "-" else {})


def check_outputs(options: argparse.Namespace) -> None:
    """Refuse an output that could not be written, or that would replace an input or another."""
    from omniflash.report import plot_format

    paths = {f"--{flag}": getattr(options, flag) for flag in (*OUTPUTS, "waves")}
    for flag, path in paths.items():
        if path and options.json and (descriptor_of(path) == 1 or same_file(path, 1)):
            raise InputError(f"--json needs standard output to itself; give {flag} a file")
    atomic.check_outputs(paths, inputs(options))
    if options.plot is not None:
        plot_format(options.plot)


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
            else:
                report.write_latencies(draft, result)
    if paths:
        print(f"Wrote {', '.join(paths.values())}", file=sys.stderr)

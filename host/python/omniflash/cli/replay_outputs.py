"""--report, --plot and --latencies: checked before a replay, and written together after it."""

import argparse
import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING

from omniflash import InputError
from omniflash.base.atomic import atomic_output

if TYPE_CHECKING:
    from omniflash.replaying.runs import Replay
    from omniflash.report.tables import Table

OUTPUTS = ("report", "plot", "latencies")


class TrialOver(Exception):
    """Abandons an output that was opened only to see that it can be."""


def outputs(options: argparse.Namespace) -> dict[str, str]:
    return {flag: path for flag in OUTPUTS if (path := getattr(options, flag)) is not None}


def same_file(one: str, other: str) -> bool:
    if os.path.exists(one):
        return os.path.isfile(one) and os.path.exists(other) and os.path.samefile(one, other)
    return os.path.realpath(one) == os.path.realpath(other)


def check_outputs(options: argparse.Namespace) -> None:
    """Refuse an output that could not be written, or that would replace an input or another."""
    from omniflash.report import plot_format

    inputs = {"the trace": options.file, "the profile": options.profile}
    if options.file == "-":
        inputs["the trace"] = "/dev/stdin"
    taken = {role: path for role, path in inputs.items() if os.path.isfile(path)}
    waves = {} if options.waves is None else {"waves": options.waves}
    for flag, path in (outputs(options) | waves).items():
        if path in ("", "-"):
            raise InputError(f"--{flag} needs the name of a file")
        if options.json and os.path.realpath(path) == os.path.realpath("/dev/stdout") != os.devnull:
            raise InputError(f"--json needs standard output to itself; give --{flag} a file")
        for role, other in taken.items():
            if same_file(path, other):
                raise InputError(f"--{flag} {path} would overwrite {role}; name another file")
        taken[f"the output of --{flag}"] = path
        if flag == "plot":
            plot_format(path)
        with suppress(TrialOver), atomic_output(path):
            raise TrialOver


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
            draft = drafts.enter_context(atomic_output(path))
            if flag == "report":
                report.write_report(draft, result, extra_tables)
            elif flag == "plot":
                report.write_plot(draft, result)
            else:
                report.write_latencies(draft, result)
    if paths:
        print(f"Wrote {', '.join(paths.values())}", file=sys.stderr)

"""What the compute commands share: their options, opening the drive, and showing placement."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import omniflash
from omniflash.cli.common import (
    add_backend_options,
    add_profile_options,
    clock_name,
    print_json,
    print_table,
    progress_bar,
)

if TYPE_CHECKING:
    from omniflash.drive.opening import Drive
    from omniflash.drive.operations import Options, Source
    from omniflash.drive.results import Explanation, Prediction, Report

PLACEMENTS = ("host", "device", "ratio", "dynamic", "auto")


def add_compute_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--place", choices=PLACEMENTS, default="auto", help="where to compute (default: auto)"
    )
    parser.add_argument(
        "--explain", action="store_true", help="show each decision, its terms and the time taken"
    )
    parser.add_argument(
        "--cold", action="store_true", help="neither use nor change what auto learned on the drive"
    )
    add_card_options(parser)


def add_card_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--drive",
        metavar="IMAGE|DIRECTORY|ADDRESS",
        help="the names are on this drive, not ordinary files",
    )
    parser.add_argument(
        "--host-cores", metavar="N", type=int, default=4, help="of the simulated host (default: 4)"
    )
    parser.add_argument(
        "--cxl", action="store_true", help="the model's card memory takes loads and stores"
    )
    add_profile_options(parser, None)
    add_backend_options(parser, "none")


def check_names(options: argparse.Namespace) -> None:
    for key in ("file", "out", "base", "queries", "drive"):
        if vars(options).get(key) == "":
            raise omniflash.InputError(f"{key.upper()} is empty; give it a name")


def source(options: argparse.Namespace) -> "Source":
    return sys.stdin.buffer if options.drive is None and options.file == "-" else options.file


def opened(options: argparse.Namespace) -> "Drive":
    """The drive that the options name."""
    from omniflash.drive.joining import join

    check_names(options)
    # A drive that another process owns runs in its time, on its backend.
    card = ("backend", "waves", "cxl", "profile", "overrides")
    settings: Any = {key: getattr(options, key) for key in card}
    if options.backend == "none":
        settings["backend"] = None
    shared = None if options.drive is None else join(options.drive, settings)
    if shared:
        settings["backend"] = options.backend = shared.link.facts["backend"]
    return omniflash.open(
        options.drive,
        clock="wall" if shared else clock_name(options),
        host_cores=options.host_cores,
        cold=vars(options).get("cold", True),
        **settings,
    )


@contextmanager
def computing(options: argparse.Namespace, label: str) -> Iterator[tuple["Drive", "Options"]]:
    """Yield the drive that the options name, and the keywords for an operation on it."""
    with opened(options) as drive, progress_bar(label) as progress:
        yield drive, {"place": options.place, "explain": options.explain, "progress": progress}


def report_json(options: argparse.Namespace, report: "Report") -> dict[str, Any]:
    """The keys that every compute command's JSON has."""
    document = {
        "placed": report.placed,
        "place": options.place,
        "backend": options.backend,
        "clock": report.clock,
        "seconds": report.seconds,
        "host_cpu_s": report.host_cpu_s,
        "link_bytes": report.link_bytes,
        "notes": list(report.notes),
    }
    if options.explain:
        document["explain"] = [asdict(explanation) for explanation in report.explanations]
    return document


def print_report(options: argparse.Namespace, report: "Report") -> None:
    print(
        f"Placed by {options.place}: {report.host_bytes:,} bytes on the host and "
        f"{report.device_bytes:,} on the device, in {report.seconds * 1e3:.3f} ms of "
        f"{report.clock} time. It took {report.host_cpu_s * 1e3:.3f} ms of host cores, and "
        f"{report.link_bytes:,} bytes crossed the link."
    )
    if not report.explanations:
        return
    header = (
        *("offset", "bytes", "on host", "on device"),
        *("T_h = link + storage + queue + execute", "T_d = the same"),
        *("choice", "why", "expected", "took"),
    )
    title = f"Decisions, in µs of {report.clock} time; ? marks a sum with a term not yet measured"
    print_table(title, header, map(_explanation_row, report.explanations))


def print_result(
    options: argparse.Namespace, title: str, fields: dict[str, Any], report: "Report"
) -> None:
    if options.json:
        print_json(fields | report_json(options, report))
        return
    print_table(title, [name.replace("_", " ") for name in fields], [list(fields.values())])
    print_report(options, report)


def _sum(terms: "Prediction") -> str:
    parts = (terms.link_us, terms.storage_us, terms.queue_us, terms.execute_us)
    total = f"{terms.total_us:.1f}{'' if terms.measured else '?'}"
    return f"{total} = {' + '.join(f'{part:.1f}' for part in parts)}"


def _explanation_row(made: "Explanation") -> tuple[object, ...]:
    return (
        *(made.offset, made.bytes, made.cached["host"], made.cached["device"]),
        *(_sum(made.host), _sum(made.device)),
        made.choice + (", then host" if made.fell_back else ""),
        made.reason,
        f"{made.expected_us:.1f}",
        f"{made.taken_us:.1f}",
    )

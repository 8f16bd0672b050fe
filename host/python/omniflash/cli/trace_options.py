"""The FILE argument and the trace options of every command that reads a trace."""

import argparse
from typing import TYPE_CHECKING

from omniflash import _core
from omniflash.cli.common import progress_bar

if TYPE_CHECKING:
    from omniflash.traces import Trace

SYNTHETIC = "synthetic"
OPTIONS = ("format", "time_unit", "address_unit", "columns")


def add_trace_options(parser: argparse.ArgumentParser, *, optional: bool = False) -> None:
    """Add FILE, as `file`, and the options that say how to read it.

    If FILE is `optional`, it defaults to the synthetic workload.
    """
    parser.add_argument(
        "file",
        metavar="FILE",
        nargs="?" if optional else None,
        default=SYNTHETIC,
        help=f"a block trace, perhaps compressed; - for standard input; or `{SYNTHETIC}`",
    )
    add_trace_format_options(parser)


def add_trace_format_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("trace options", "For what the file does not settle.")
    group.add_argument(
        "--format",
        metavar="NAME",
        help=", ".join(sorted(format.name for format in _core.trace_formats())),
    )
    group.add_argument("--time-unit", metavar="ns|100ns|us|ms|s")
    group.add_argument("--address-unit", metavar="sectors|bytes")
    group.add_argument(
        "--columns",
        metavar="NAMES",
        help="the columns in order, as in time_us,_,op,size,offset; also device and stage, and "
        "is_read, is_write, scsi_hex or scsi_decimal for op",
    )


def trace_from_options(options: argparse.Namespace) -> "Trace":
    """Read FILE, or generate the synthetic workload from `--seed`. The caller shows warnings."""
    from omniflash.traces import named_trace

    given = {name: getattr(options, name) for name in OPTIONS}
    with progress_bar("Reading the trace") as progress:
        return named_trace(options.file, getattr(options, "seed", 0), progress, **given)

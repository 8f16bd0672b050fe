"""`omniflash bench`. Each module here has a `register(subparsers)` that adds one benchmark."""

import sys

from omniflash.cli.common import Subparsers, add_subcommands


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("bench", help="run a benchmark")
    parser.set_defaults(makes_folders=True)
    add_subcommands(parser, sys.modules[__name__])

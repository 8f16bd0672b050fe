"""`omniflash crc`."""

import argparse

from omniflash.cli.common import Subparsers, add_command
from omniflash.cli.compute import add_compute_options, computing, print_result, source


def register(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "crc", "compute a file's CRC32C", run)
    parser.add_argument("file", metavar="FILE")
    add_compute_options(parser)


def run(options: argparse.Namespace) -> None:
    with computing(options, "Checksumming") as (drive, keywords):
        crc = drive.crc(source(options), **keywords)
    print_result(options, options.file, {"crc32c": f"{crc:08x}", "bytes": crc.length}, crc.report)

"""`omniflash compress` and `omniflash decompress`."""

import argparse
import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

from omniflash import InputError
from omniflash.base.atomic import descriptor_of, refuse_sources
from omniflash.cli.common import Subparsers, add_command
from omniflash.cli.compute import add_compute_options, computing, print_result, source

if TYPE_CHECKING:
    from omniflash.drive.results import Transfer


def register(subparsers: Subparsers) -> None:
    packing = add_command(subparsers, "compress", "write a file as a standard LZ4 frame", compress)
    unpacking = add_command(subparsers, "decompress", "restore a file from LZ4 frames", decompress)
    for parser in (packing, unpacking):
        parser.add_argument("file", metavar="FILE")
        parser.add_argument("out", metavar="OUT", help="replaced whole, once the work is done")
        add_compute_options(parser)
    packing.add_argument(
        "--no-checksums",
        action="store_false",
        dest="checksums",
        help="damage to OUT can go unnoticed, but what the device makes need not cross the link",
    )
    packing.add_argument(
        "--no-verify",
        action="store_false",
        dest="verify",
        help="the device does not decompress and compare what it makes, and so is twice as fast",
    )
    unpacking.add_argument(
        "--dictionary", metavar="FILE", type=Path, help="the ordinary file given to `lz4 -D`"
    )


def compress(options: argparse.Namespace) -> None:
    piped = writes_to_stdout(options)
    with computing(options, "Compressing") as (drive, keywords):
        out = sys.stdout.buffer if piped else options.out
        checks = {"checksums": options.checksums, "verify": options.verify}
        done = drive.compress(source(options), out, **checks, **keywords)
    show(options, done, piped)


def decompress(options: argparse.Namespace) -> None:
    piped = writes_to_stdout(options)
    dictionary = b""
    if options.dictionary:
        out = 1 if piped else os.path.join(options.drive or "", options.out)
        refuse_sources(out, [options.dictionary], options.out)
        dictionary = options.dictionary.read_bytes()
    with computing(options, "Decompressing") as (drive, keywords):
        target = sys.stdout.buffer if piped else options.out
        done = drive.decompress(source(options), target, dictionary=dictionary, **keywords)
    show(options, done, piped)


def writes_to_stdout(options: argparse.Namespace) -> bool:
    piped = options.drive is None and (options.out == "-" or descriptor_of(options.out) == 1)
    if piped and options.json:
        raise InputError("--json needs standard output to itself; give OUT a file name")
    return piped


def show(options: argparse.Namespace, done: "Transfer", piped: bool) -> None:
    fields = {"bytes_in": done.bytes_in, "bytes_out": done.bytes_out}
    with redirect_stdout(sys.stderr if piped else sys.stdout):
        print_result(options, options.out, fields, done.report)

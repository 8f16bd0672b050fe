"""`omniflash compress` and `omniflash decompress`."""

import argparse
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

from omniflash import InputError
from omniflash.cli.common import Subparsers, add_command
from omniflash.cli.compute import add_compute_options, computing, print_result

if TYPE_CHECKING:
    from omniflash.drive.results import Transfer


def register(subparsers: Subparsers) -> None:
    packing = add_command(subparsers, "compress", "write a file as a standard LZ4 frame", compress)
    unpacking = add_command(subparsers, "decompress", "restore a file from LZ4 frames", decompress)
    for parser in (packing, unpacking):
        parser.add_argument("file", metavar="FILE")
        parser.add_argument("out", metavar="OUT", help="replaced whole, once the work is done")
        add_compute_options(parser)
    unpacking.add_argument(
        "--dictionary", metavar="FILE", type=Path, help="the ordinary file given to `lz4 -D`"
    )


def compress(options: argparse.Namespace) -> None:
    piped = writes_to_stdout(options)
    with computing(options, "Compressing") as (drive, keywords):
        done = drive.compress(options.file, sys.stdout.buffer if piped else options.out, **keywords)
    show(options, done, piped)


def decompress(options: argparse.Namespace) -> None:
    piped = writes_to_stdout(options)
    dictionary = options.dictionary.read_bytes() if options.dictionary else b""
    with computing(options, "Decompressing") as (drive, keywords):
        out = sys.stdout.buffer if piped else options.out
        done = drive.decompress(options.file, out, dictionary=dictionary, **keywords)
    show(options, done, piped)


def writes_to_stdout(options: argparse.Namespace) -> bool:
    piped = options.drive is None and options.out in ("-", "/dev/stdout", "/dev/fd/1")
    if piped and options.json:
        raise InputError("--json needs standard output to itself; give OUT a file name")
    return piped


def show(options: argparse.Namespace, done: "Transfer", piped: bool) -> None:
    fields = {"bytes_in": done.bytes_in, "bytes_out": done.bytes_out}
    with redirect_stdout(sys.stderr if piped else sys.stdout):
        print_result(options, options.out, fields, done.report)

"""`omniflash index` and `omniflash append-rows`."""

import argparse
import sys
from typing import Any

import omniflash
from omniflash.cli.common import Subparsers, add_command, print_json, progress_bar
from omniflash.cli.compute import add_card_options, opened, print_result
from omniflash.cli.file_options import printable
from omniflash.cli.vector_options import add_columns, add_reading_options
from omniflash.drive.indexing import ReadingOptions


def register(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "index", "build an inverted-file index for knn", index)
    add = parser.add_argument
    add("base", metavar="BASE", nargs="+", help="vectors, as knn takes them")
    add("out", metavar="INDEX", help="replaced whole, once the work is done")
    add("--lists", metavar="N", type=int, help="(default: the square root of the rows)")
    add("--metric", choices=("l2", "ip", "cosine"), help="of every search of it (default: l2)")
    add_columns(parser, "--columns", "BASE")
    add_card_options(parser)
    add_reading_options(parser, {"": "BASE"})
    parser.set_defaults(place="host", explain=False)

    parser = add_command(subparsers, "append-rows", "add vectors to a base or an index", append)
    parser.add_argument("base", metavar="BASE|INDEX")
    parser.add_argument("rows", metavar="ROWS", help="an ordinary file even with --drive, or -")
    add_columns(parser, "--columns", "ROWS")
    add_card_options(parser)
    add_reading_options(parser, {"": "ROWS"})


def reading(options: argparse.Namespace) -> dict[str, Any]:
    return {key: getattr(options, key) for key in ("columns", *ReadingOptions.__annotations__)}


def index(options: argparse.Namespace) -> None:
    if "" in options.base or (options.drive is None and options.out == "-"):
        raise omniflash.InputError("BASE and INDEX need names")
    base = sys.stdin.buffer if options.base == ["-"] else options.base
    with opened(options) as drive, progress_bar("Indexing") as progress:
        made = drive.index(
            base, options.out, options.lists, options.metric, progress=progress, **reading(options)
        )
    fields = {name: value for name, value in vars(made).items() if name != "report"}
    print_result(options, printable(options.out), fields, made.report)


def append(options: argparse.Namespace) -> None:
    rows = sys.stdin.buffer if options.rows == "-" else options.rows
    with opened(options) as drive:
        ids = drive.append_rows(options.base, rows, **reading(options))
    if options.json:
        return print_json({"first_row": ids.start, "rows": ids.stop})
    print(f"{printable(options.base)} has rows {ids.start:,} to {ids.stop - 1:,} too")

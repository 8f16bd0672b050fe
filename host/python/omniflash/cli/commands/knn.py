"""`omniflash knn`."""

import argparse
import re
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from typing import Any

from omniflash import InputError
from omniflash.cli.common import Subparsers, add_command, print_json, print_table, warn
from omniflash.cli.compute import add_compute_options, computing, print_report, report_json
from omniflash.cli.file_options import printable
from omniflash.drive.operations import Options
from omniflash.drive.searching import SearchOptions

# Laying out a table takes about a millisecond a row, so longer results go between tabs.
MOST_TABLE_ROWS = 1000
DISTANCE_NAMES = {"l2": "squared distance", "ip": "inner product", "cosine": "1 - cosine"}
COLUMN_RANGE = re.compile(r"\s*([1-9][0-9]{0,5})(?:-([1-9][0-9]{0,5}))?\s*")
DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


def register(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "knn", "find each query's exact nearest neighbours", run)
    add = parser.add_argument
    add(
        "base",
        metavar="BASE",
        nargs="+",
        help="vectors: .npy, .npz, .fvecs, .fbin, safetensors, Parquet, HDF5, CSV, GloVe and their "
        "kin; several files or a folder of them; or - for standard input",
    )
    add("queries", metavar="QUERIES", help="one such file; an ordinary one even with --drive")
    add_search_options(parser)
    parser.set_defaults(metric=None)  # the base's file may name one
    add("--filter", metavar="MASK.npy", help="a true or false for each row: search the true ones")
    add("--out", metavar="OUT.npz|OUT.csv", help="write the answer there, and print no table")
    add("--labels", metavar="FILE", help="a label for each row of BASE: predict by majority vote")
    add("--label-column", metavar="N", type=one_column, help="where FILE has them, from 1")
    add_compute_options(parser)

    add = parser.add_argument_group("for a file that does not settle it").add_argument
    for prefix, whose in (("", "BASE"), ("query-", "QUERIES"), ("label-", "the labels")):
        add(f"--{prefix}array", metavar="NAME", help=f"the array or Parquet column of {whose}")
        add(f"--{prefix}format", metavar="SUFFIX", help=f"of {whose}, such as fvecs or u8bin")
    add("--delimiter", metavar="CHARACTER|tab|space", type=delimiter, help="in every text file")
    add("--decimal", metavar=".|,", help="the decimal mark, if each could also mark thousands")
    add("--header", metavar="yes|no", type=yes_or_no, help="if a first line such as 0,1,2 is one")
    add("--encoding", metavar="NAME", help="of text that is not Unicode, such as cp1252")


def add_search_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-k", type=int, default=10, help="neighbours, 1 to 128 (default: 10)")
    parser.add_argument("--metric", choices=DISTANCE_NAMES, default="l2", help="(default: l2)")
    for option, whose in (("--columns", "BASE"), ("--query-columns", "QUERIES")):
        parser.add_argument(
            option,
            metavar="LIST",
            type=column_list,
            help=f"the columns of {whose} that hold the vector, from 1, as in 1-128 or 2,4-9",
        )


def column_list(text: str) -> list[int]:
    columns: list[int] = []
    for part in text.split(","):
        match = COLUMN_RANGE.fullmatch(part)
        span = range(int(match[1]) - 1, int(match[2] or match[1])) if match else None
        if not span:
            raise argparse.ArgumentTypeError(f"{part!r} is not a column or a range such as 1-128")
        columns += span
    return columns


def one_column(text: str) -> int:
    first, *others = column_list(text)
    if others:
        raise argparse.ArgumentTypeError("name one column")
    return first


def delimiter(text: str) -> str:
    return DELIMITER_NAMES.get(text, text)


def yes_or_no(text: str) -> bool:
    if text not in ("yes", "no"):
        raise argparse.ArgumentTypeError("give yes or no")
    return text == "yes"


def inputs(options: argparse.Namespace) -> dict[str, Any]:
    """The four files, of which one may be standard input."""
    given = {key: getattr(options, key) for key in ("base", "queries", "labels", "filter")}
    if "" in given["base"]:
        raise InputError("BASE is empty; give it a name")
    if given["base"] == ["-"]:
        given["base"] = "-"
    elif "-" in given["base"]:
        raise InputError("standard input cannot be one of several shards")
    piped = [key for key, name in given.items() if name == "-"]
    if len(piped) > 1:
        raise InputError(f"the {' and the '.join(piped)} cannot share standard input; save one")
    return given | dict.fromkeys(piped, sys.stdin.buffer)


def run(options: argparse.Namespace) -> None:
    own = SearchOptions.__annotations__.keys() - Options.__annotations__.keys()
    asked = {key: getattr(options, key) for key in (*own, "k", "metric", "columns")}
    with computing(options, "Searching") as (drive, keywords):
        found = drive.knn(**(asked | inputs(options)), **keywords)
    base = ", ".join(map(printable, options.base))
    if (count := found.ids.shape[1]) < options.k:
        left = " left by the filter" if options.filter else ""
        warn(f"{base} has only {count} rows{left}, so each query gets that many neighbours")

    if options.json:
        shards = [{"name": name, "first_row": first} for name, first in found.first_rows]
        more = {"metric": found.metric} | ({"shards": shards} if len(shards) > 1 else {})
        print_json(found.answer() | more | report_json(options, found.report))
        return
    if options.out is None:
        print_neighbours(f"Nearest rows of {base}, counting from 0", found.answer(), found.metric)
    with redirect_stdout(sys.stdout if sys.stdout.isatty() else sys.stderr):
        if options.out is not None:
            print(f"Wrote {printable(options.out)}")
        print_report(options, found.report)


def print_neighbours(title: str, answer: dict[str, Any], metric: str) -> None:
    """Off a terminal it is just the header and the rows, between tabs."""
    header = ["query", "rank", "row", DISTANCE_NAMES[metric]]
    header += ["label", "prediction"] if "labels" in answer else []
    if sys.stdout.isatty():
        if sum(map(len, answer["ids"])) <= MOST_TABLE_ROWS:
            return print_table(title, header, _table_rows(answer))
        print(title)
    print("\t".join(header))
    for cells in _table_rows(answer):
        print("\t".join(map(str, cells)))


def _table_rows(answer: dict[str, Any]) -> Iterator[list[object]]:
    from omniflash.vectors.answers import answer_rows

    for query, rank, row, distance, *labels in answer_rows(answer):
        # Whole numbers may be exact integers, which need up to nine digits.
        shown = f"{distance:.9g}" if float(distance).is_integer() else f"{distance:.7g}"
        if labels and rank > 1:
            labels[1] = ""
        yield [query, rank, row, shown, *(printable(str(each)) for each in labels)]

"""`omniflash knn`."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from typing import Any

from omniflash import InputError
from omniflash.cli.common import Subparsers, add_command, print_json, print_table, warn
from omniflash.cli.compute import add_compute_options, computing, print_report, report_json
from omniflash.cli.file_options import printable
from omniflash.cli.vector_options import add_columns, add_reading_options, one_column
from omniflash.drive.operations import Options
from omniflash.drive.searching import SearchOptions

# Laying out a table takes about a millisecond a row, so longer results go between tabs.
MOST_TABLE_ROWS = 1000
DISTANCE_NAMES = {"l2": "squared distance", "ip": "inner product", "cosine": "1 - cosine"}


def register(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "knn", "find each query's nearest neighbours", run)
    add = parser.add_argument
    add(
        "base",
        metavar="BASE",
        nargs="+",
        help="vectors: .npy, .npz, .fvecs, .fbin, safetensors, Parquet, HDF5, CSV, GloVe and their "
        "kin; an index; several files or a folder of them; or - for standard input",
    )
    add("queries", metavar="QUERIES", help="one such file; an ordinary one even with --drive")
    add_search_options(parser)
    parser.set_defaults(metric=None)  # the base's file may name one
    add("--probe", metavar="N", type=int, help="of an index's lists (default: their square root)")
    add("--filter", metavar="MASK.npy", help="a true or false for each row: search the true ones")
    add("--out", metavar="OUT.npz|OUT.csv", help="write the answer there, and print no table")
    add("--labels", metavar="FILE", help="a label for each row of BASE: predict by majority vote")
    add("--label-column", metavar="N", type=one_column, help="where FILE has them, from 1")
    add_compute_options(parser)
    add_reading_options(parser, {"": "BASE", "query-": "QUERIES", "label-": "the labels"})


def add_search_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-k", type=int, default=10, help="neighbours, 1 to 1024 (default: 10)")
    parser.add_argument("--metric", choices=DISTANCE_NAMES, default="l2", help="(default: l2)")
    add_columns(parser, "--columns", "BASE")
    add_columns(parser, "--query-columns", "QUERIES")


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
    left = " left by the filter" if options.filter else ""
    if found.probed and (
        short := ((found.ids >= 0).sum(axis=1) < min(options.k, found.rows)).sum()
    ):
        cure = "raise --probe" + ", if the filter leaves more" * bool(options.filter)
        warn(f"the lists of {short} queries have under {options.k} rows{left}; {cure}")
    elif (count := found.ids.shape[1]) < options.k:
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

"""`omniflash knn`."""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from omniflash.cli.common import Subparsers, add_command, print_json, print_table, warn
from omniflash.cli.compute import add_compute_options, computing, print_report, report_json
from omniflash.cli.file_options import printable

# Laying out a table takes about a millisecond a row, so longer results go between tabs.
MOST_TABLE_ROWS = 1000
DISTANCE_NAMES = {"l2": "squared distance", "ip": "inner product", "cosine": "1 - cosine"}
COLUMN_RANGE = re.compile(r"\s*([1-9][0-9]{0,5})(?:-([1-9][0-9]{0,5}))?\s*")


def register(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "knn", "find each query's exact nearest neighbours", run)
    parser.add_argument("base", metavar="BASE", help="vectors: .npy, .fvecs, .bvecs, CSV or TSV")
    parser.add_argument("queries", metavar="QUERIES", help="the same; always an ordinary file")
    add_search_options(parser)
    parser.add_argument(
        "--labels", metavar="FILE", help="a label for each row of BASE: predict by majority vote"
    )
    parser.add_argument(
        "--label-column", metavar="N", type=one_column, help="where FILE has them, from 1"
    )
    add_compute_options(parser)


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


def run(options: argparse.Namespace) -> None:
    from omniflash import InputError, vectors

    if options.labels is not None:
        # Fail now, and not after a long scan. Opening a named pipe would wait for a writer.
        if Path(options.labels).is_fifo():
            raise InputError(f"{options.labels}: the labels must be a file, not a pipe")
        Path(options.labels).open("rb").close()
    elif options.label_column is not None:
        raise InputError("--label-column needs --labels FILE")
    queries = options.queries
    if options.query_columns:
        queries = vectors.read(queries, options.query_columns)
    with computing(options, "Searching") as (drive, keywords):
        found = drive.knn(
            options.base, queries, options.k, options.metric, options.columns, **keywords
        )
    if found.rows < options.k:
        warn(f"{options.base} has only {found.rows} rows, so each query gets that many neighbours")

    result = {"ids": found.ids.tolist(), "distances": found.distances.tolist()}
    if options.labels is not None:
        labels = vectors.read_labels(options.labels, found.rows, options.label_column)
        result["labels"] = [[labels[row] for row in rows] for rows in result["ids"]]
        result["predictions"] = vectors.vote(labels, result["ids"])
    if options.json:
        print_json(result | {"metric": options.metric} | report_json(options, found.report))
        return
    title = f"Nearest rows of {printable(options.base)}, counting from 0"
    print_neighbours(title, result, options.metric)
    print_report(options, found.report)


def print_neighbours(title: str, result: dict[str, Any], metric: str) -> None:
    header = ["query", "rank", "row", DISTANCE_NAMES[metric]]
    header += ["label", "prediction"] if "labels" in result else []
    if sum(map(len, result["ids"])) <= MOST_TABLE_ROWS:
        return print_table(title, header, _table_rows(result))
    print(title)
    print(*header, sep="\t")
    for cells in _table_rows(result):
        print(*cells, sep="\t")


def _table_rows(result: dict[str, Any]) -> Iterator[list[object]]:
    for query, (rows, distances) in enumerate(zip(result["ids"], result["distances"], strict=True)):
        for place, (row, distance) in enumerate(zip(rows, distances, strict=True)):
            # Whole numbers may be exact integers, which need up to nine digits.
            shown = f"{distance:.9g}" if distance.is_integer() else f"{distance:.7g}"
            cells = [query, place + 1, row, shown]
            if "labels" in result:
                prediction = result["predictions"][query] if place == 0 else ""
                cells += [
                    printable(str(each)) for each in (result["labels"][query][place], prediction)
                ]
            yield cells

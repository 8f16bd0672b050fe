"""`omniflash bench index`."""

import argparse
import tempfile
from pathlib import Path

from omniflash import InputError
from omniflash.cli.commands.bench.offload import count, counts
from omniflash.cli.common import Subparsers, add_command, print_json, print_table


def register(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "index", "an index's recall and speed against faiss's", run)
    add = parser.add_argument
    add("base", metavar="BASE", nargs="?", help="vectors, in place of generated ones")
    add("--rows", type=int, default=1_000_000, metavar="N", help="to generate (default: 1000000)")
    add("--lists", type=int, default=1024, metavar="N", help="default: 1024")
    add("--probe", type=counts, default=[4, 16, 64], metavar="N,...", help="default: 4,16,64")
    add("--rounds", type=count, default=3, metavar="N", help="keep the best of N (default: 3)")


def run(options: argparse.Namespace) -> None:
    from omniflash import vectors
    from omniflash.bench import index

    points = (
        index.generated(max(options.rows, 0) + index.QUERIES)
        if options.base is None
        else vectors.read(options.base).astype("float32")
    )
    if not 1 <= options.lists <= len(points) - index.QUERIES - index.K:
        raise InputError(f"it needs {index.QUERIES} rows as queries, and more others than --lists")
    with tempfile.TemporaryDirectory(prefix="omniflash-") as folder:
        rows = list(
            index.measure(Path(folder), points, options.lists, options.probe, options.rounds)
        )
    if options.json:
        return print_json({"clock": "wall", "timer": "process CPU time", "rows": rows})
    print_table(
        f"Recall of the {index.K} nearest, and CPU time for each query",
        ("probe", "recall", "faiss's", "batch", "µs", "faiss's µs", "our speed"),
        (
            (
                *(row["probe"], f"{row['recall']:.3f}", f"{row['faiss_recall']:.3f}", row["batch"]),
                *(f"{row[key] * 1e6:.0f}" for key in ("query_s", "faiss_query_s")),
                f"{row['faiss_query_s'] / row['query_s']:.2f}×",
            )
            for row in rows
        ),
    )
    ours, theirs = rows[0]["build_s"], rows[0]["faiss_build_s"]
    print(f"Building took {ours:.1f} s of CPU time, and {theirs:.1f} s in faiss.")

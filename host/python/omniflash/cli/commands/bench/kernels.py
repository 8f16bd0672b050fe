"""`omniflash bench kernels`: the RTL twins' bytes per clock, under Verilator."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from omniflash import InputError, kernel_bench
from omniflash.cli.common import Subparsers, add_command, print_json, print_table, progress_bar
from omniflash.kernel_bench import ASSUMED_CLOCK_MHZ, KERNELS, OTHER_DIMENSIONS

MOST_DIMENSIONS = 4096


def register(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "kernels", "measure the RTL kernels under Verilator", run)
    parser.add_argument(
        "files",
        metavar="FILE",
        nargs="*",
        type=Path,
        help="data for the checksums, LZ4 and grep (default: synthetic text)",
    )
    parser.add_argument(
        "--only", action="append", choices=KERNELS, help="run just this kernel; may be repeated"
    )
    parser.add_argument(
        "--dimension",
        metavar="N",
        type=int,
        action="append",
        help="measure KNN at N dimensions besides 128; may be repeated "
        f"(default: {', '.join(map(str, OTHER_DIMENSIONS))})",
    )


def workload(figures: dict[str, Any], data: str) -> str:
    size = f"{figures['bytes'] / 2**20:.1f} MiB"
    if "k" in figures:
        queries = "1 query" if figures["queries"] == 1 else f"{figures['queries']} queries"
        return f"{size}, {figures['dimension']}-d, {queries}, k={figures['k']}"
    if "strings" in figures:
        return f"{size}, {figures['strings']} strings, {figures['selected']:.1%} of lines selected"
    if "pages" in figures:
        return f"{size}, stripes of {figures['pages']}"
    return f"{size} of {'synthetic text' if data == 'synthetic' else 'files'}"


def rate_rows(document: dict[str, Any]) -> Iterator[list[str]]:
    for name in filter(document.__contains__, KERNELS):
        for index, figures in enumerate([document[name], *document[name].get("others", [])]):
            yield [
                "" if index else name,
                workload(figures, document["data"]),
                f"{figures['bytes_per_clock']:.2f}",
                f"{figures['bytes_per_clock'] * ASSUMED_CLOCK_MHZ / 1000:.2f}",
            ]


def print_lz4(document: dict[str, Any]) -> None:
    def rows(name: str) -> list[dict[str, Any]]:
        files: list[dict[str, Any]] = document[name]["files"]
        return files if len(files) == 1 else [*files, {**document[name], "name": "total"}]

    def ratios(figures: dict[str, Any]) -> list[str]:
        return [f"{figures[key]:.2f}" for key in ("bytes_per_clock", "ratio", "liblz4_ratio")]

    if "lz4_compress" in document:
        print()
        print_table(
            "LZ4 compression, in blocks of 64 KiB and of 4 KiB",
            ["data", "B/clk", "ratio", "liblz4", "4K B/clk", "4K ratio", "4K liblz4"],
            [[row["name"], *ratios(row), *ratios(row["at_4kib"])] for row in rows("lz4_compress")],
        )
    if len(document.get("lz4_decompress", {}).get("files", [])) > 1:
        print()
        print_table(
            "LZ4 decompression of liblz4's blocks",
            ["data", "B/clk"],
            [[row["name"], f"{row['bytes_per_clock']:.2f}"] for row in rows("lz4_decompress")],
        )


def print_rates(document: dict[str, Any]) -> None:
    print_table(
        f"One engine, in Verilator cycles; GB/s at an assumed {ASSUMED_CLOCK_MHZ} MHz",
        ["kernel", "workload", "B/clk", "GB/s"],
        rate_rows(document),
    )


def run(options: argparse.Namespace) -> None:
    dimensions = options.dimension or OTHER_DIMENSIONS
    for dimension in dimensions:
        if not 1 <= dimension <= MOST_DIMENSIONS:
            raise InputError(f"--dimension must be 1 to {MOST_DIMENSIONS}, not {dimension}")
    with progress_bar("simulating") as progress:
        document = kernel_bench.measure(
            options.files, only=options.only or KERNELS, dimensions=dimensions, progress=progress
        )
    if options.json:
        print_json(document)
    else:
        print_rates(document)
        print_lz4(document)

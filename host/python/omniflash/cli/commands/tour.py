"""`omniflash tour`, which `make run` calls: a replay, the offloads and the twins, in one report."""

import argparse
from typing import TYPE_CHECKING, Any

from omniflash import kernel_bench
from omniflash.cli.commands.bench.kernels import rate_rows
from omniflash.cli.common import (
    Subparsers,
    add_command,
    print_json,
    print_table,
    progress_bar,
    warn,
)
from omniflash.cli.replay_options import (
    add_replay_options,
    check_verified,
    replay_from_options,
)
from omniflash.cli.replay_outputs import write_outputs
from omniflash.cli.replay_table import print_replay

if TYPE_CHECKING:
    from omniflash.report.tables import Table


def register(subparsers: Subparsers) -> None:
    summary = "replay a workload (by default a synthetic one), then run the offloads and the twins"
    add_replay_options(add_command(subparsers, "tour", summary, run), optional_trace=True)


def offload_table(cells: list[dict[str, Any]]) -> "Table":
    rows = [
        [
            cell["op"],
            cell["place"],
            *(f"{cell['placed'][side] / 2**10:,.0f}" for side in ("host_bytes", "device_bytes")),
            f"{cell['seconds'] * 1e3:.2f}",
            cell["answer"],
        ]
        for cell in cells
    ]
    return (
        "Where the runtime ran each operation",
        "Synthetic files with cold caches, on the model, in simulated time.",
        ["operation", "placement", "KiB on host", "KiB on device", "ms", "answer"],
        rows,
    )


def kernel_table(document: dict[str, Any]) -> "Table":
    return (
        "The kernels' RTL twins",
        f"One engine, in Verilator cycles. GB/s assumes {document['assumed_clock_mhz']} MHz.",
        ["kernel", "workload", "bytes per clock", "GB/s"],
        list(rate_rows(document)),
    )


def show(table: "Table") -> None:
    title, note, header, rows = table
    print()
    print_table(title, header, rows)
    print(note, flush=True)


def run(options: argparse.Namespace) -> None:
    from omniflash.bench.offload_tour import run_offloads

    result = replay_from_options(options)
    if not options.json:
        print_replay(result)
    check_verified(result)

    cells = run_offloads(options.seed)
    tables = [offload_table(cells)]
    kernels = None
    if kernel_bench.available():
        with progress_bar("Simulating the twins") as progress:
            kernels = kernel_bench.measure(dimensions=(), progress=progress)
        tables.append(kernel_table(kernels))
    else:
        warn("this build has no RTL twins to measure; run `make` without RTL=0")

    if not options.json:
        for table in tables:
            show(table)
    write_outputs(options, result, tables)
    if options.json:
        print_json({"replay": result.document(), "offload": cells, "kernels": kernels})

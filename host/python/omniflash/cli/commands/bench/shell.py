"""`omniflash bench shell`: the RTL around the kernels, in Verilator cycles."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import omniflash
from omniflash import _core
from omniflash.base.profiles import describe_profile, load_profile
from omniflash.cli.common import Subparsers, add_command, print_json, print_table

CRC_COMMANDS = [(4 << 10, 0), (64 << 10, 0), (1 << 20, 0), (1 << 20, 13)]
DEPTHS = [1, 32]
MOST_LATENCY = 10_000
# Only a build with Verilator has the names of host/bench/rtl/shell_binding.cpp.
RTL: Any = _core


def register(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "shell", "measure the RTL's data path and queue engine", run)
    parser.add_argument(
        "files", metavar="FILE", nargs="*", type=Path, help="data for LZ4 (default: synthetic text)"
    )
    parser.add_argument(
        "--memory-latency",
        metavar="CYCLES",
        type=int,
        help="card memory's latency for reads and writes (default: the shipped profiles')",
    )


def measure(latency: int | None, files: Sequence[Path] = ()) -> dict[str, Any]:
    from omniflash.kernel_bench import whole_drive

    memory = [] if latency is None else [f"memory_latency_clocks={latency}"]
    clocks = describe_profile(load_profile("smartssd", memory))["memory_latency_clocks"]
    fixed = RTL.shell_latencies(memory)
    crc = []
    for size, offset in CRC_COMMANDS:
        cycles = RTL.crc_command_cycles(size, offset, memory)
        crc.append(
            {"bytes": size, "offset": offset, "cycles": cycles, "bytes_per_clock": size / cycles}
        )
    return {
        "clock": "verilator cycles",
        "memory": {"read_cycles": clocks, "write_cycles": clocks},
        "crc": crc,
        **whole_drive.lz4(files, memory),
        "queue_engine": [
            {"depth": depth, "cycles_per_command": RTL.turnaround_cycles(depth, memory)}
            for depth in DEPTHS
        ],
        "latency_cycles": {
            name: getattr(fixed, name)
            for name in ("fetch", "completion", "page_job", "compute_job")
        },
    }


def print_tables(document: dict[str, Any]) -> None:
    print(
        "Verilator cycles. Card memory is assumed to answer a read in {read_cycles} and a write in "
        "{write_cycles}.\n".format(**document["memory"])
    )
    print_table(
        "One CRC32C command, from its doorbell to its completion",
        ["input", "offset", "cycles", "B/clk"],
        [
            [f"{r['bytes'] >> 10} KiB", r["offset"], r["cycles"], f"{r['bytes_per_clock']:.1f}"]
            for r in document["crc"]
        ],
    )
    print()
    runs = {
        "compress": document["lz4_compress"],
        "compress, verified": document["lz4_compress"]["verified"],
        "decompress": document["lz4_decompress"],
    }
    print_table(
        f"LZ4 on every engine, over {runs['compress']['bytes'] / 2**20:.1f} MiB in 64 KiB blocks",
        ["commands", "B/clk", "the model's B/clk"],
        [
            [name, f"{run['bytes_per_clock']:.1f}", f"{run['model_bytes_per_clock']:.1f}"]
            for name, run in runs.items()
        ],
    )
    print()
    print_table(
        "The queue engine alone, with a doorbell each way for every command",
        ["in flight", "cycles a command"],
        [[row["depth"], f"{row['cycles_per_command']:.1f}"] for row in document["queue_engine"]],
    )
    print()
    print_table(
        "Fixed latencies",
        ["step", "cycles"],
        [[name.replace("_", " "), cycles] for name, cycles in document["latency_cycles"].items()],
    )


def run(options: argparse.Namespace) -> None:
    latency = options.memory_latency
    if latency is not None and not 2 <= latency <= MOST_LATENCY:
        raise omniflash.InputError(f"--memory-latency must be 2 to {MOST_LATENCY}, not {latency}")
    if not hasattr(RTL, "shell_latencies"):
        raise omniflash.Error(
            "this omniflash was built without Verilator; run `make` in a checkout"
        )
    document = measure(latency, options.files)
    if options.json:
        print_json(document)
    else:
        print_tables(document)

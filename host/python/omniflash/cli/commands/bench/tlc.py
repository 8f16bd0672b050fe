"""`omniflash bench tlc`: read tails under writes on the log layout, beside real drives'."""

import argparse
import resource
from collections.abc import Iterator
from typing import Any

from omniflash import InputError
from omniflash.bench.real_drives import REAL_DRIVES
from omniflash.cli.common import (
    Subparsers,
    add_command,
    print_json,
    print_table,
    progress_bar,
    warn,
)


def register(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "tlc", "read tails of an aged TLC drive, and real ones", run)
    add = parser.add_argument
    add(
        "drives",
        nargs="*",
        default=["datacenter:conventional", "tlc:omni"],
        metavar="PROFILE:POLICY",
        help="default: datacenter:conventional tlc:omni",
    )
    add("--set", action="append", default=[], dest="overrides", metavar="FIELD=VALUE")
    add("--rates", type=int, nargs="+", default=[10_000, 30_000, 50_000, 100_000], metavar="IOPS")
    add("--seconds", type=float, default=20, help="simulated, at each rate; more below 30,000")
    add("--seed", type=int, default=0)


def table_rows(drives: list[dict[str, Any]], rates: list[int]) -> Iterator[list[str]]:
    for drive in drives:
        tails = [
            " / ".join(f"{rate['read_us'][key] or 0:,.0f}" for key in ("p50", "p99", "p99.99"))
            for rate in drive["rates"]
        ]
        costs = [f"{drive['flat_out_iops']:,.0f}", f"{drive['waf']:.2f}"]
        name = f"{drive['policy']} on {drive['profile']}"
        yield [name, *tails, *costs, f"{drive['raw_bytes'] / 2**30:,.0f}"]
    for name, real in REAL_DRIVES.items():
        tails = [" / ".join(f"{us:,}" for us in real.read_us.get(rate, ())) for rate in rates]
        yield [f"{name}, published", *tails, f"{real.flat_out_iops:,}", str(real.waf or ""), ""]


def warn_of_doubts(drive: dict[str, Any]) -> None:
    name = f"{drive['policy']} on {drive['profile']}"
    if not drive["steady"]:
        warn(f"{name} did not end with the free space that it began with")
    for rate in drive["rates"]:
        if rate["write_iops"] < 0.95 * rate["offered_iops"]:
            warn(
                f"{name} took {rate['write_iops']:,.0f} of {rate['offered_iops']:,} writes a second"
            )


def run(options: argparse.Namespace) -> None:
    from omniflash.bench.log_layout import bench_tlc

    chosen = [text.rpartition(":") for text in options.drives]
    if not all(profile and policy for profile, _, policy in chosen):
        raise InputError("name each drive as PROFILE:POLICY, such as tlc:omni")
    drives: list[dict[str, Any]] = []
    with progress_bar("Replaying") as progress:
        for profile, _, policy in chosen:
            drive = bench_tlc(
                profile,
                policy,
                options.overrides,
                rates=options.rates,
                seconds=options.seconds,
                seed=options.seed,
                progress=lambda share: progress((len(drives) + share) / len(chosen)),
            )
            drives.append(drive)
    for drive in drives:
        warn_of_doubts(drive)
    peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    if options.json:
        return print_json({"clock": "simulated", "drives": drives, "peak_bytes": peak_bytes})
    rates = sorted(set(options.rates))
    print_table(
        "Read p50 / p99 / p99.99 in µs beside uniform 4 KiB writes. Ours are in simulated time, "
        "and the others are from SSD-iq (Haas et al., 2025)",
        ["drive", *(f"{rate:,} writes/s" for rate in rates), "flat out", "WAF", "flash, GiB"],
        table_rows(drives, rates),
    )
    slowest = max(drive["ageing_cpu_s"] for drive in drives)
    print(f"Ageing a drive took up to {slowest:.1f} CPU s, in {peak_bytes / 2**30:.2f} GiB.")

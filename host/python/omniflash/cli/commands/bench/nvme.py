"""`omniflash bench nvme`."""

import argparse

from omniflash.cli.commands.bench.nbd import add_iops_options, report_iops
from omniflash.cli.common import Subparsers, add_command


def register(subparsers: Subparsers) -> None:
    summary = "4 KiB random reads over NVMe/TCP beside nbdkit's file plugin, in wall time"
    parser = add_command(subparsers, "nvme", summary, run)
    add_iops_options(parser, most_depth=127, depths=[1, 16, 64])


def run(options: argparse.Namespace) -> None:
    from omniflash.bench.nvme import measure_reads

    report_iops(options, "bench nvme", measure_reads)

"""`omniflash top`."""

import argparse
import sys
from contextlib import suppress
from itertools import islice
from typing import Any

from omniflash import InputError
from omniflash.cli.common import Subparsers, add_command, print_json, print_table, styled_console
from omniflash.cli.file_options import count, printable, readable_size


def register(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "top", "watch a drive that is mounted or open", run)
    parser.add_argument("drive", metavar="IMAGE|DIRECTORY", help="an image, or where it is mounted")
    parser.add_argument("--interval", metavar="SECONDS", type=float, default=1.0, help="default 1")
    parser.add_argument(
        "--count",
        metavar="N",
        type=count(1, 10**9),
        help="stop after N intervals; the default is never on a terminal, and otherwise 1",
    )


def run(options: argparse.Namespace) -> None:
    from omniflash.drive.watching import top

    samples = top(options.drive, options.interval)
    if options.json:
        if options.count not in (None, 1):
            raise InputError("--json prints one object, so it takes no --count")
        return print_json(next(samples))
    live = sys.stdout.isatty()
    with suppress(KeyboardInterrupt):
        for sample in islice(samples, options.count or (None if live else 1)):
            styled_console(sys.stdout).clear()
            title = (
                f"{printable(options.drive)}: process {sample['owner_pid']} serves "
                f"{sample['clients']} others; the last {sample['seconds']:.1f} s of wall time"
            )
            print_table(title, ("", "now"), rows(sample))
            sys.stdout.flush()


def rows(sample: dict[str, Any]) -> list[tuple[str, str]]:
    def shown(value: float | None, form: str) -> str:
        return "-" if value is None else format(value, form)

    gc, shares, tail = sample["gc"], sample["shares"], sample["card_read_us"]
    return [
        ("files, MB/s", f"{sample['files_mb_per_s']:,.1f}"),
        ("flash read, MB/s", f"{sample['flash_read_mb_per_s']:,.1f}"),
        ("flash written, MB/s", f"{sample['flash_write_mb_per_s']:,.1f}"),
        ("reads that needed the card", f"{sample['card_reads']:,}"),
        *((f"  {name}, µs", shown(time, ",.0f")) for name, time in tail.items()),
        ("GC erases a second", f"{gc['erases_per_s']:,.1f}"),
        ("GC moves, MB/s", f"{gc['moved_mb_per_s']:,.1f}"),
        ("pages rebuilt from parity", f"{gc['regenerated_pages']:,}"),
        ("write amplification", shown(gc["waf"], ".2f")),
        ("free blocks", f"{gc['free_blocks']:,}"),
        *((name.replace("_", " "), shown(share, ".1%")) for name, share in shares.items()),
        *(
            (f"{verb} on the {side}", readable_size(sample[key][f"{side}_bytes"]))
            for key, verb in (("cached", "cached"), ("placed", "computed"))
            for side in ("host", "device")
        ),
    ]

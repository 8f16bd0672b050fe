"""`omniflash bench sharing`."""

import argparse
import multiprocessing
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

import omniflash
from omniflash.cli.common import Subparsers, add_command, print_json, print_table
from omniflash.cli.file_options import count
from omniflash.serving.nbd import child

if TYPE_CHECKING:
    from omniflash.drive.opening import Drive

FILE_BYTES = 64 << 20
CACHE_BYTES = 4 * FILE_BYTES


def register(subparsers: Subparsers) -> None:
    summary = "read a cached file as its drive's owner, as a client, and through the mount"
    parser = add_command(subparsers, "sharing", summary, run)
    parser.add_argument("--repeats", metavar="N", type=count(1, 1000), default=15)


def gb_per_s(read: Callable[[bytearray], int], prepare: Callable[[], None] = lambda: None) -> float:
    """Of the second of two reads of the whole file, so that all is cached and mapped."""
    buffer = bytearray(FILE_BYTES)
    for _ in range(2):
        prepare()
        began = time.perf_counter()
        if read(buffer) != FILE_BYTES:
            raise omniflash.Error("the file was cut short")
    return FILE_BYTES / (time.perf_counter() - began) / 1e9


def through_drive(drive: "Drive") -> float:
    with drive.open("data") as file:
        file.move_to("host")
        return gb_per_s(lambda buffer: file.pread_into(buffer, 0))


def through_mount(path: str, kernel_cache: bool) -> float:
    def forget() -> None:
        if not kernel_cache:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    with open(path, "rb") as file:
        return gb_per_s(lambda buffer: os.preadv(file.fileno(), [buffer], 0), forget)


def run(options: argparse.Namespace) -> None:
    rates: dict[str, list[float]] = {it: [] for it in ("owner", "client", "mount", "page_cache")}
    with tempfile.TemporaryDirectory(prefix="omniflash-") as folder:
        image, root = f"{folder}/drive.img", f"{folder}/mounted"
        omniflash.format_image(image, "small")
        with (
            omniflash.open(image, host_cache=CACHE_BYTES) as drive,
            multiprocessing.get_context("spawn").Pool(1) as client,
        ):
            drive.put("data", os.urandom(FILE_BYTES))
            for _ in range(options.repeats):
                rates["owner"].append(through_drive(drive))
                rates["client"].append(client.apply(through_drive, [drive]))
        os.mkdir(root)
        command = [sys.executable, "-m", "omniflash", "mount", image, root]
        with child([*command, f"--host-cache={CACHE_BYTES}"]) as server:
            if not (server.stdout and server.stdout.readline()):
                raise omniflash.Error("the drive could not be mounted")
            for _ in range(options.repeats):
                rates["mount"].append(through_mount(f"{root}/data", False))
                rates["page_cache"].append(through_mount(f"{root}/data", True))
    medians = {name: statistics.median(each) for name, each in rates.items()}
    if options.json:
        return print_json({"clock": "wall", "bytes": FILE_BYTES, "gb_per_s": medians})
    rows = [(it, f"{rate:.2f}", f"{rate / medians['owner']:.2f}") for it, rate in medians.items()]
    print_table("Reads of 64 MiB from the host cache, in wall time", ("by", "GB/s", "ratio"), rows)

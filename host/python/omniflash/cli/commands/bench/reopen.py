"""`omniflash bench reopen`."""

import argparse
import os
import signal
import tempfile
from pathlib import Path

import omniflash
from omniflash import _core
from omniflash.cli.common import (
    Subparsers,
    add_command,
    add_profile_options,
    print_json,
    print_table,
    progress_bar,
)
from omniflash.cli.file_options import readable_size, size
from omniflash.drive.health import PAGE_BYTES


def register(subparsers: Subparsers) -> None:
    summary = "fill an image, kill its writer, and time the recovery"
    parser = add_command(subparsers, "reopen", summary, run)
    parser.add_argument("--size", type=size, default="4GiB", help="how much to write first")
    parser.add_argument("--directory", help="where the image goes; default: the temporary folder")
    parser.add_argument("--cold", action="store_true", help="drop the image from the page cache")
    add_profile_options(parser, "fast")


def fill_and_kill(image: Path, pages: int) -> None:
    """The writer is still writing, over the same pages, when it is killed."""
    reading, writing = os.pipe()
    if (writer := os.fork()) == 0:
        try:
            os.close(reading)
            with open(writing, "w", buffering=1) as reports:
                try:
                    _core.write_until_killed(image, pages, lambda done: print(done, file=reports))
                except omniflash.Error as error:
                    print(error, file=reports)
        finally:
            os._exit(1)
    os.close(writing)
    with open(reading) as lines, progress_bar("writing") as progress:
        try:
            for line in lines:
                if not line.strip().isdecimal():
                    raise omniflash.Error(line.strip())
                if int(line) >= pages:
                    return
                progress(int(line) / pages)
            raise omniflash.Error("the writer stopped by itself")
        finally:
            os.kill(writer, signal.SIGKILL)
            os.waitpid(writer, 0)


def drop_from_page_cache(image: Path) -> None:
    with image.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def run(options: argparse.Namespace) -> None:
    pages = options.size // PAGE_BYTES
    with tempfile.TemporaryDirectory(prefix="omniflash-", dir=options.directory) as folder:
        image = Path(folder, "reopen.img")
        omniflash.format_image(image, options.profile, options.overrides, raw=True)
        capacity = omniflash.describe_image(image)["capacity_bytes"]
        if not PAGE_BYTES <= options.size <= capacity:
            raise omniflash.InputError(f"--size: give from 4 KiB to {capacity} bytes")
        fill_and_kill(image, pages)
        if options.cold:
            drop_from_page_cache(image)
        result = _core.time_reopening(image, pages)
    if result.wrong_pages:
        raise omniflash.Error(f"{result.wrong_pages} acknowledged pages came back wrong")
    times = {"wall": result.wall_s, "cpu": result.cpu_s, "simulated": result.simulated_s}
    if options.json:
        print_json({"verified_bytes": pages * PAGE_BYTES, "cold": options.cold, "reopen_s": times})
        return
    title = f"Reopening after a kill, with {readable_size(options.size)} written and read back"
    print_table(title, ("clock", "seconds"), [(name, f"{s:.3f}") for name, s in times.items()])

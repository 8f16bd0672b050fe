"""What the file commands and their benchmarks share."""

import argparse
from collections.abc import Callable
from typing import TYPE_CHECKING

import omniflash
from omniflash import _core
from omniflash.cli.common import Run, Subparsers, add_backend_options, add_command

if TYPE_CHECKING:
    from omniflash.drive.opening import Drive


def add_image_command(
    subparsers: Subparsers, name: str, summary: str, run: Run
) -> argparse.ArgumentParser:
    parser = add_command(subparsers, name, summary, run)
    parser.add_argument("image", metavar="IMAGE")
    add_backend_options(parser)
    return parser


def open_image(options: argparse.Namespace, host_cache: int = 0, device_cache: int = 0) -> "Drive":
    """By default with no cache, which suits a command that streams one file."""
    return omniflash.open(
        options.image,
        backend=options.backend,
        waves=options.waves,
        host_cache=host_cache,
        device_cache=device_cache,
    )


def size(text: str) -> int:
    try:
        return _core.parse_size(text)
    except omniflash.InputError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def count(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            raise argparse.ArgumentTypeError(f"give a whole number from {least} to {most}")
        return int(text)

    return parse


def readable_size(count: int) -> str:
    for power, unit in ((40, "TiB"), (30, "GiB"), (20, "MiB"), (10, "KiB")):
        if count >= 1 << power:
            return f"{count / (1 << power):.1f} {unit}"
    return f"{count} B"


def printable(name: str) -> str:
    """A name can hold any bytes, and must not steer the terminal."""
    return name if name.isprintable() else repr(name)

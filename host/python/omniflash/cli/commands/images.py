"""`omniflash format` and `omniflash info`."""

import argparse
from typing import Any

from omniflash.cli.common import Subparsers, add_profile_options, print_json, print_table
from omniflash.cli.file_options import add_image_command, printable, readable_size
from omniflash.drive.health import health_rows
from omniflash.drive.images import describe_image, format_image


def register(subparsers: Subparsers) -> None:
    parser = add_image_command(subparsers, "format", "make a drive in an image file", run_format)
    parser.add_argument("--raw", action="store_true", help="a block device, not a file store")
    parser.add_argument("--force", action="store_true", help="replace IMAGE if it exists")
    add_profile_options(parser, "fast")
    add_image_command(subparsers, "info", "show a drive's profile, space and state", run_info)


def run_format(options: argparse.Namespace) -> None:
    format_image(
        options.image,
        options.profile,
        options.overrides,
        raw=options.raw,
        force=options.force,
        backend=options.backend,
        waves=options.waves,
    )
    show(options, describe_image(options.image))


def run_info(options: argparse.Namespace) -> None:
    show(options, describe_image(options.image, backend=options.backend, waves=options.waves))


def show(options: argparse.Namespace, document: dict[str, Any]) -> None:
    if options.json:
        print_json(document)
        return
    rows = [("profile", printable(document["profile"]["name"]))]
    for key, value in document.items():
        if key.endswith("_bytes"):
            label = "taken on this disk" if key == "disk_bytes" else key.removesuffix("_bytes")
            rows.append((label, readable_size(value)))
        elif isinstance(value, int):
            rows.append((key.replace("_", " "), f"{value:,}"))
    rows += health_rows(document["health"])
    kind = "block device" if document["kind"] == "raw" else "file store"
    print_table(f"{printable(options.image)}: a {kind}", ("field", "value"), rows)

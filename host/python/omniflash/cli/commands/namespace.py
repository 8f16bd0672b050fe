"""`omniflash namespace`."""

import argparse
from typing import Any

from omniflash.cli.common import Subparsers, add_command, print_json, print_table
from omniflash.cli.file_options import printable, readable_size, size
from omniflash.drive.namespaces import (
    create_namespace,
    delete_namespace,
    list_namespaces,
    rename_namespace,
)


def register(subparsers: Subparsers) -> None:
    group = subparsers.add_parser("namespace", help="divide a raw image among tenants")
    actions = group.add_subparsers(required=True, metavar="COMMAND")

    add = add_command(actions, "create", "make a namespace, which reads as zeros", create)
    add.add_argument("image", metavar="IMAGE")
    add.add_argument("name", metavar="NAME")
    add.add_argument("--size", type=size, required=True, help="such as 1GiB")
    add.add_argument(
        "--isolation",
        choices=("channel", "die", "shared", "none"),
        default="none",
        help="its own channels, its own dies, or a fair share of the rest, each with its own GC "
        "and write buffer; needs the log layout (default: none)",
    )

    add = add_command(actions, "list", "show the namespaces, and what is free", run_list)
    add.add_argument("image", metavar="IMAGE")

    add = add_command(actions, "delete", "delete a namespace with all its data", delete)
    add.add_argument("image", metavar="IMAGE")
    add.add_argument("name", metavar="NAME")

    add = add_command(actions, "rename", "give a namespace another name", rename)
    add.add_argument("image", metavar="IMAGE")
    add.add_argument("name", metavar="NAME")
    add.add_argument("new_name", metavar="NEW_NAME")


def create(options: argparse.Namespace) -> None:
    show(options, create_namespace(options.image, options.name, options.size, options.isolation))


def run_list(options: argparse.Namespace) -> None:
    show(options, list_namespaces(options.image))


def delete(options: argparse.Namespace) -> None:
    show(options, delete_namespace(options.image, options.name))


def rename(options: argparse.Namespace) -> None:
    show(options, rename_namespace(options.image, options.name, options.new_name))


def show(options: argparse.Namespace, document: dict[str, Any]) -> None:
    if options.json:
        print_json(document)
        return
    print_table(
        f"{printable(options.image)}: {readable_size(document['free_bytes'])} free",
        ("namespace", "id", "size", "isolation", "channels", "dies", "buffer"),
        [
            (
                row["name"],
                row["id"],
                readable_size(row["size_bytes"]),
                row["isolation"],
                row["channels"] or "-",
                row["dies"] or "-",
                readable_size(row["buffer_bytes"]) if row["buffer_bytes"] else "-",
            )
            for row in document["namespaces"]
        ],
    )
    if free := document["free_bytes_with"]:
        sizes = ", ".join(f"{name} {readable_size(size)}" for name, size in free.items())
        print(f"free with an isolation: {sizes}; swaps so far: {document['swaps']}")

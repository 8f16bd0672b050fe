"""`omniflash namespace`."""

import argparse
from typing import Any

from omniflash.cli.common import Subparsers, add_command, print_json, print_table
from omniflash.cli.file_options import printable, readable_size, size
from omniflash.drive.namespaces import create_namespace, delete_namespace, list_namespaces


def register(subparsers: Subparsers) -> None:
    group = subparsers.add_parser("namespace", help="divide a raw image among tenants")
    actions = group.add_subparsers(required=True, metavar="COMMAND")

    add = add_command(actions, "create", "make a namespace, which reads as zeros", create)
    add.add_argument("image", metavar="IMAGE")
    add.add_argument("name", metavar="NAME")
    add.add_argument("--size", type=size, required=True, help="such as 1GiB")

    add = add_command(actions, "list", "show the namespaces, and what is free", run_list)
    add.add_argument("image", metavar="IMAGE")

    add = add_command(actions, "delete", "delete a namespace with all its data", delete)
    add.add_argument("image", metavar="IMAGE")
    add.add_argument("name", metavar="NAME")


def create(options: argparse.Namespace) -> None:
    show(options, create_namespace(options.image, options.name, options.size))


def run_list(options: argparse.Namespace) -> None:
    show(options, list_namespaces(options.image))


def delete(options: argparse.Namespace) -> None:
    show(options, delete_namespace(options.image, options.name))


def show(options: argparse.Namespace, document: dict[str, Any]) -> None:
    if options.json:
        print_json(document)
        return
    print_table(
        f"{printable(options.image)}: {readable_size(document['free_bytes'])} free",
        ("namespace", "id", "size"),
        [
            (row["name"], row["id"], readable_size(row["size_bytes"]))
            for row in document["namespaces"]
        ],
    )

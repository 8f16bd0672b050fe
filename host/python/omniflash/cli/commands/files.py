"""`omniflash put`, `get`, `ls` and `rm`."""

import argparse
import stat
import sys
from datetime import UTC, datetime

from rich.cells import cell_len

from omniflash import InputError
from omniflash.base.atomic import descriptor_of, same_file
from omniflash.cli.common import Subparsers, print_json, progress_bar
from omniflash.cli.file_options import add_image_command, open_image, printable, readable_size

MOST_NAME_COLUMNS = 80  # a longer name pushes only its own row along
KIND_BITS = {
    "file": stat.S_IFREG,
    "directory": stat.S_IFDIR,
    "symlink": stat.S_IFLNK,
    "fifo": stat.S_IFIFO,
    "socket": stat.S_IFSOCK,
    "character device": stat.S_IFCHR,
    "block device": stat.S_IFBLK,
}


def register(subparsers: Subparsers) -> None:
    parser = add_image_command(
        subparsers, "put", "copy a file or a folder on to a drive, durably", put
    )
    parser.add_argument(
        "source", metavar="SOURCE", help="a file, a folder, or - for standard input"
    )
    parser.add_argument("name", metavar="NAME", help="missing directories are made")

    parser = add_image_command(subparsers, "get", "copy a file or a directory off a drive", get)
    parser.add_argument("name", metavar="NAME")
    parser.add_argument(
        "target", metavar="TARGET", help="a file, a folder, or - for standard output"
    )

    parser = add_image_command(subparsers, "ls", "list a drive's files", ls)
    parser.add_argument("name", metavar="NAME", nargs="?", default="", help="only this part")

    parser = add_image_command(subparsers, "rm", "remove a file or a directory of a drive", rm)
    parser.add_argument("name", metavar="NAME")
    parser.add_argument(
        "-r", "--recursive", action="store_true", help="also a directory that is not empty"
    )


def refuse_image(options: argparse.Namespace, path: str, stream: int) -> None:
    if same_file(options.image, stream if path == "-" else path):
        raise InputError(f"{path}: this is the image itself; name another file")


def report(options: argparse.Namespace, verb: str, size: int) -> None:
    if options.json:
        print_json({"name": options.name, "bytes": size})
    else:
        print(f"{verb} {printable(options.name)}: {readable_size(size)}")


def put(options: argparse.Namespace) -> None:
    refuse_image(options, options.source, 0)
    source = sys.stdin.buffer if options.source == "-" else options.source
    with open_image(options) as drive, progress_bar("put") as progress:
        size = drive.put(options.name, source, progress)
    report(options, "Stored", size)


def get(options: argparse.Namespace) -> None:
    refuse_image(options, options.target, 1)
    piped = options.target == "-" or descriptor_of(options.target) == 1
    if piped and options.json:
        raise InputError("--json and the file cannot share standard output; name a TARGET")
    with open_image(options) as drive, progress_bar("get") as progress:
        size = drive.get(options.name, sys.stdout.buffer if piped else options.target, progress)
    if not piped:
        report(options, "Copied", size)


def ls(options: argparse.Namespace) -> None:
    with open_image(options) as drive:
        top = drive.stat(options.name)
        found = list(drive.walk(options.name)) if top.kind == "directory" else [(options.name, top)]
        free = drive.space().free_bytes
    times = [datetime.fromtimestamp(info.modified_ns // 10**9, UTC) for _, info in found]
    if options.json:
        files = [
            {"name": name, "kind": info.kind, "bytes": info.size, "modified": time.isoformat()}
            for (name, info), time in zip(found, times, strict=True)
        ]
        print_json({"files": files, "free_bytes": free})
        return
    rows = [
        (
            printable(name) + ("/" if info.kind == "directory" else ""),
            "" if info.kind == "directory" else f"{info.size:,}",
            stat.filemode(KIND_BITS[info.kind] | info.mode),
            f"{time.astimezone():%Y-%m-%d %H:%M}",
        )
        for (name, info), time in zip(found, times, strict=True)
    ]
    print(f"{printable(options.image)}: {readable_size(free)} free")
    print_columns([("name", "bytes", "mode", "modified"), *rows])


def print_columns(rows: list[tuple[str, str, str, str]]) -> None:
    """A drive may list a million files, and a drawn table takes about a millisecond a row."""
    names = min(MOST_NAME_COLUMNS, max(cell_len(row[0]) for row in rows))
    sizes = max(len(row[1]) for row in rows)
    lines = (
        f"{name}{' ' * (names - cell_len(name))}  {size:>{sizes}}  {mode:10}  {time}"
        for name, size, mode, time in rows
    )
    print("\n".join(lines))


def rm(options: argparse.Namespace) -> None:
    with open_image(options) as drive:
        before = drive.space().free_bytes
        try:
            drive.remove(options.name)
        except IsADirectoryError:
            if not options.recursive and drive.listdir(options.name):
                raise InputError(f"{options.name}: this directory is not empty; add -r") from None
            drive.rmdir(options.name, recursive=options.recursive)
        freed = max(0, drive.space().free_bytes - before)
    report(options, "Removed", freed)

"""`omniflash mount`."""

import argparse
import os
import signal
import sys
import warnings
from typing import TYPE_CHECKING

from omniflash import _core
from omniflash.cli.common import Subparsers, print_json, warn
from omniflash.cli.file_options import add_image_command, open_image, printable, size
from omniflash.serving.sharing.client import SharedFiles

if TYPE_CHECKING:
    from omniflash.drive.opening import Drive


def register(subparsers: Subparsers) -> None:
    summary = "serve a drive's files at a directory, until it is unmounted"
    parser = add_image_command(subparsers, "mount", summary, run)
    parser.add_argument("directory", metavar="DIRECTORY")
    for side, default in (("host", "64MiB"), ("device", "16MiB")):
        parser.add_argument(
            f"--{side}-cache", metavar="SIZE", type=size, default=default, help=f"default {default}"
        )
    parser.add_argument(
        "--allow-other", action="store_true", help="let in other users, by the files' permissions"
    )


def make_private(drive: "Drive") -> str:
    """Any program may write a private file to the mount, and the image's readers could read it."""
    with warnings.catch_warnings(record=True, action="always") as changes:
        try:
            drive._keep_image_to(_core.Readers.of_mode(0o600, 0))
        except _core.InputError:
            changes = []
            warn(f"{drive.path}: is another user's, and whoever can read it can read all its files")
    return " Only you can read the image from now on." if changes else ""


def run(options: argparse.Namespace) -> None:
    def ready(note: str) -> None:
        if options.json:
            print_json({"image": options.image, "directory": options.directory, "pid": os.getpid()})
        else:
            print(
                f"Mounted {printable(options.image)} at {printable(options.directory)}. "
                "Stop with Ctrl-C or `fusermount3 -u`.{note}"
            )
        sys.stdout.flush()

    if os.path.isdir(options.image):
        raise _core.InputError(f"{options.image}: a directory needs no mount; name an image")
    with open_image(options, options.host_cache, options.device_cache) as drive:
        if isinstance(drive.core_files, SharedFiles):
            owner = drive.core_files.link.facts["process"]
            raise _core.Error(f"{options.image}: in use by process {owner}; close it there first")
        # libfuse takes only signals that have no handler.
        handler = signal.signal(signal.SIGINT, signal.SIG_DFL)
        try:
            source = os.path.abspath(options.image)
            directory = os.path.realpath(options.directory)
            mount = _core.Mount(drive.core_files, options.directory, source, options.allow_other)
            drive._sharing().add_mount(mount, directory, options.allow_other)
            ready(make_private(drive))
            mount.run()
        finally:
            signal.signal(signal.SIGINT, handler)

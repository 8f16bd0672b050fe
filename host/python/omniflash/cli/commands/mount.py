"""`omniflash mount`."""

import argparse
import os
import signal
import sys
import warnings
from typing import TYPE_CHECKING

import omniflash
from omniflash import _core
from omniflash.cli import scratch
from omniflash.cli.common import Subparsers, add_backend_options, add_command, print_json, warn
from omniflash.cli.file_options import printable, size
from omniflash.serving.sharing.client import SharedFiles

if TYPE_CHECKING:
    from omniflash.drive.opening import Drive


def register(subparsers: Subparsers) -> None:
    summary = "serve a drive's files at a directory, until it is unmounted"
    parser = add_command(subparsers, "mount", summary, run)
    # With nargs="?", an option could not stand between the two.
    parser.add_argument("image", metavar="[IMAGE]")
    parser.add_argument("directory", metavar="DIRECTORY").required = False
    scratch.add_scratch_options(parser)
    add_backend_options(parser)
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
                f"Mounted {scratch.NAME if options.scratch else printable(options.image)} "
                f"at {printable(options.directory)}. "
                f"Stop with Ctrl-C or `fusermount3 -u`.{note}"
            )
        sys.stdout.flush()

    if options.directory is None:
        if not options.scratch:
            raise _core.InputError(
                "name an image and a directory, or give --scratch and a directory"
            )
        options.image, options.directory = None, options.image
    scratch.check_scratch(options, options.image is not None)
    if options.image is not None and os.path.isdir(options.image):
        raise _core.InputError(f"{options.image}: a directory needs no mount; name an image")
    with omniflash.open(
        options.image,
        backend=options.backend,
        waves=options.waves,
        host_cache=options.host_cache,
        device_cache=options.device_cache,
        scratch=options.scratch,
        profile=options.profile,
        overrides=options.overrides,
    ) as drive:
        if isinstance(drive.core_files, SharedFiles):
            owner = drive.core_files.link.facts["process"]
            raise _core.Error(f"{options.image}: in use by process {owner}; close it there first")
        # libfuse takes only signals that have no handler.
        handler = signal.signal(signal.SIGINT, signal.SIG_DFL)
        try:
            source = "scratch" if options.scratch else os.path.abspath(options.image)
            directory = os.path.realpath(options.directory)
            mount = _core.Mount(drive.core_files, options.directory, source, options.allow_other)
            drive._sharing().add_mount(mount, directory, options.allow_other)
            ready(make_private(drive))
            mount.run()
        finally:
            signal.signal(signal.SIGINT, handler)

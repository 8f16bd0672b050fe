"""`omniflash mount`."""

import argparse
import os
import signal
import sys

from omniflash import _core
from omniflash.cli.common import Subparsers, print_json
from omniflash.cli.file_options import add_image_command, open_image, printable, size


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


def run(options: argparse.Namespace) -> None:
    def ready() -> None:
        if options.json:
            print_json({"image": options.image, "directory": options.directory, "pid": os.getpid()})
        else:
            print(
                f"Mounted {printable(options.image)} at {printable(options.directory)}. "
                "Stop with Ctrl-C or `fusermount3 -u`."
            )
        sys.stdout.flush()

    if os.path.isdir(options.image):
        raise _core.InputError(f"{options.image}: a directory needs no mount; name an image")
    with open_image(options, options.host_cache, options.device_cache) as drive:
        # libfuse takes only signals that have no handler.
        handler = signal.signal(signal.SIGINT, signal.SIG_DFL)
        try:
            source = os.path.abspath(options.image)
            mount = _core.Mount(drive.core_files, options.directory, source, options.allow_other)
            ready()
            mount.run()
        finally:
            signal.signal(signal.SIGINT, handler)

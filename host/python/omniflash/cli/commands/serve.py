"""`omniflash serve`."""

import argparse
import json
import os
import signal
import sys
from typing import NoReturn

from omniflash import InputError
from omniflash.base.atomic import same_file
from omniflash.cli import scratch
from omniflash.cli.array_options import add_array_options, array_settings, control_path
from omniflash.cli.common import Subparsers, add_backend_options, add_command
from omniflash.cli.file_options import count, printable
from omniflash.cli.nvme_options import add_nvme_options, serve_nvme, wants_nvme
from omniflash.serving import nbd
from omniflash.serving.nvme import is_remote


def register(subparsers: Subparsers) -> None:
    summary = "serve a drive, or several as a parity array, as a block device, until it is stopped"
    parser = add_command(subparsers, "serve", summary, run)
    add = parser.add_argument
    add("images", metavar="IMAGE", nargs="*", help="made by `omniflash format --raw`")
    add("--nbd", metavar="SOCKET", help="NBD on this unix socket")
    add("--policy", default="omni", metavar="NAME", help="default: %(default)s")
    add("--realtime", action="store_true", help="completions wait for the modelled time")
    add("--record", metavar="TRACE", help="write every request to a trace for `replay`")
    add(
        "--threads",
        metavar="N",
        type=count(1, 1024),
        help="requests of one connection that run at once; "
        f"default {nbd.THREADS}, {nbd.IMAGE_THREADS} for one image over NBD, "
        f"or {nbd.REALTIME_THREADS} with --realtime",
    )
    scratch.add_scratch_options(parser)
    add_backend_options(parser)
    add_nvme_options(parser)
    add_array_options(parser)


def check_outputs(options: argparse.Namespace) -> None:
    taken = {f"the image {image}": image for image in options.images}
    if options.profile is not None and os.path.isfile(options.profile):
        taken["the profile"] = options.profile
    if options.keys is not None:
        taken["the keys"] = options.keys
    if options.nbd is not None:
        taken["the socket"] = options.nbd
    if (control := control_path(options)) is not None:
        if options.nbd is not None and same_file(control, options.nbd):
            raise InputError(f"--control {control} is the NBD socket; name another path")
        taken["the control socket"] = control
    for flag in ("record", "waves"):
        path = getattr(options, flag)
        if path is None:
            continue
        if path in ("", "-"):
            raise InputError(f"--{flag} needs the name of a file")
        for role, other in taken.items():
            if same_file(path, other):
                raise InputError(f"--{flag} {path} would overwrite {role}; name another file")
        taken[f"the output of --{flag}"] = path


def announcement(options: argparse.Namespace) -> str:
    uri = nbd.uri(options.nbd)
    if not options.json:
        served = ", ".join(map(printable, options.images)) or scratch.NAME
        return f"Serving {served} at {uri}. Stop with Ctrl-C."
    return json.dumps(
        {"images": options.images, "socket": options.nbd, "uri": uri, "pid": os.getpid()}
    )


def run(options: argparse.Namespace) -> None:
    scratch.check_scratch(options, bool(options.images))
    serve = serve_nvme if wants_nvme(options) else serve_nbd
    check_outputs(options)
    serve(options)


def serve_nbd(options: argparse.Namespace) -> NoReturn:
    """Become nbdkit, so that whatever kills this process kills the server.

    The plugin opens the image, and ends the process with this command's messages and statuses.
    """
    usual = (
        nbd.THREADS
        if len(options.images) > 1
        or any(map(is_remote, options.images))
        or options.backend == "xrt"
        else nbd.IMAGE_THREADS
    )
    address = nbd.socket_address(options.nbd)
    command = nbd.nbdkit_command(
        address,
        options.threads or (nbd.REALTIME_THREADS if options.realtime else usual),
        nbd.find_plugin(),
        policy=options.policy.strip().lower(),
        backend=options.backend,
        waves=options.waves,
        realtime=str(int(options.realtime)),
        record=options.record,
        socket=address,
        announce=announcement(options),
    )
    nbd.clear_socket(options.nbd)
    settings = [*(("image", image) for image in options.images), *array_settings(options)]
    settings += scratch.scratch_settings(options)
    command += [f"{key}={value}" for key, value in settings]
    # As under nohup. nbdkit would catch the signal all the same, but it keeps the mask.
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGHUP})
    sys.stderr.flush()
    os.execv(command[0], command)

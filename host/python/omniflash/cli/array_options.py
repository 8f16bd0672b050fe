"""The options of `serve` that are about an array."""

import argparse

from omniflash import InputError
from omniflash.base.atomic import same_file
from omniflash.serving import nbd
from omniflash.serving.arrays import CONTROL_SUFFIX
from omniflash.serving.nvme import is_remote

PASSED_ON = ("barriers", "chunk", "gc-windows", "rebuild-rate")


def add_array_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("with several drives, which are one RAID-5 array").add_argument
    add(
        "--overwrite",
        metavar="DRIVE",
        action="append",
        help="wipe this drive if it is stale, foreign or holds other data; may be repeated",
    )
    add(
        "--control",
        metavar="SOCKET",
        help="where `omniflash array` reaches the server; default: the NBD socket, or else the "
        f"first image, with {CONTROL_SUFFIX} added",
    )
    add("--chunk", metavar="SIZE", help="of a new array; default 64KiB")
    add(
        "--gc-windows",
        choices=("static", "dynamic", "off"),
        help="how the drives take turns to collect garbage; default static",
    )
    add(
        "--barriers",
        choices=("on", "off"),
        help="off writes faster, but a host crash that also costs a member may then spoil data",
    )
    add("--rebuild-rate", metavar="SIZE", help="the most to rebuild in a second; default no limit")


def control_path(options: argparse.Namespace) -> str | None:
    if options.control is not None or len(options.images) <= 1:
        return None if options.control is None else str(options.control)
    images = (image for image in options.images if not is_remote(image))
    beside = options.nbd or next(images, None)
    return None if beside is None else f"{beside}{CONTROL_SUFFIX}"


def array_settings(options: argparse.Namespace) -> list[tuple[str, str]]:
    """What ServeOptions::set takes. The control socket's path is left free to bind."""
    given = {
        flag: value
        for flag in ("overwrite", "control", *PASSED_ON)
        if (value := getattr(options, flag.replace("-", "_"))) is not None
    }
    if given and len(options.images) <= 1:
        raise InputError(f"--{next(iter(given))} is for an array, and only one drive was given")
    settings = [(flag, given[flag]) for flag in PASSED_ON if flag in given]
    for name in given.get("overwrite", ()):
        matches = [image for image in options.images if image == name or same_file(image, name)]
        if not matches:
            raise InputError(f"--overwrite {name}: not one of the drives; name it among them too")
        settings.append(("overwrite", matches[0]))
    if (control := control_path(options)) is not None:
        settings.append(("control", nbd.socket_address(control, "--control")))
        nbd.clear_socket(control, "--control")
    return settings

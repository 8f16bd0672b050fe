"""`--scratch`, which `serve` and `mount` take in place of an image."""

import argparse

from omniflash import InputError
from omniflash.base.profiles import SCRATCH_PROFILE, assignment, load_profile
from omniflash.cli.common import add_profile_options

NAME = "a scratch drive, which is lost when this command ends,"


def add_scratch_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--scratch",
        action="store_true",
        help="in place of an image, a new drive that lasts only as long as this command; "
        f"its --profile is by default {SCRATCH_PROFILE}",
    )
    add_profile_options(parser, None)


def check_scratch(options: argparse.Namespace, has_image: bool) -> None:
    if options.scratch and has_image:
        raise InputError("--scratch makes a new, empty drive; give either that or an image")
    if not options.scratch and not has_image:
        raise InputError("name an image, or give --scratch for a drive that is not kept")
    if has_image and (options.profile is not None or options.overrides):
        raise InputError("--profile and --set need --scratch: an image has its own profile")


def scratch_settings(options: argparse.Namespace) -> list[tuple[str, str]]:
    """What ServeOptions::set takes."""
    if not options.scratch:
        return []
    profile = SCRATCH_PROFILE if options.profile is None else options.profile
    load_profile(profile, options.overrides)
    return [("scratch", profile), *(("set", assignment(each)) for each in options.overrides)]

"""`omniflash profile`."""

import argparse

from omniflash import _core
from omniflash.base.profiles import describe_profile, load_profile
from omniflash.cli.common import Subparsers, add_command, print_json


def register(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "profile", "print a profile as TOML, to copy and change", run)
    parser.add_argument("profile", metavar="NAME|FILE", help=", ".join(_core.shipped_profiles()))
    parser.add_argument("--set", metavar="FIELD=VALUE", action="append", default=[])


def run(options: argparse.Namespace) -> None:
    profile = load_profile(options.profile, options.set)
    if options.json:
        print_json(describe_profile(profile))
    else:
        # Without its name, a changed copy is reported under its own file's.
        print(profile.to_toml().partition("\n")[2], end="")

"""`omniflash selftest`."""

import argparse
import os

from omniflash import Error, InputError, _core
from omniflash.cli.common import (
    Subparsers,
    add_backend_options,
    add_command,
    add_profile_options,
    print_json,
)
from omniflash.cli.file_options import count


def register(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "selftest", "run known-answer checks on a backend", run)
    parser.add_argument(
        "--directory", metavar="DIR", help="on a SmartSSD's own drive, to check peer-to-peer"
    )
    parser.add_argument(
        "--timeout",
        metavar="SECONDS",
        type=count(1, 10**6),
        default=30,
        help="for each command (default: 30)",
    )
    add_profile_options(parser, "small")
    add_backend_options(parser)


def run(options: argparse.Namespace) -> None:
    from omniflash.base.profiles import load_profile
    from omniflash.bench.bug_report import describe_checks

    if options.directory is not None and not os.path.isdir(options.directory):
        raise InputError(f"--directory {options.directory}: there is no such directory")
    report = _core.selftest(
        options.backend,
        options.waves or "",
        load_profile(options.profile, options.overrides),
        options.directory or "",
        options.timeout * 10**9,
    )
    failed = [check.name for check in report.checks if check.verdict == "failed"]
    if options.json:
        checks = describe_checks(report)
        where = {"backend": options.backend, "device": report.device, "profile": report.profile}
        print_json(where | {"passed": not failed, "checks": checks})
    else:
        print(f"Backend {options.backend} ({report.device}), profile {report.profile}")
        for check in report.checks:
            print(f"  {check.name:<16}{check.verdict:<9}{check.detail}".rstrip())
            if shown := [r for r in check.registers if not r.name.startswith("queue")]:
                print(" " * 27 + ", ".join(f"{r.name} {r.value:#x}" for r in shown))
    if failed:
        raise Error(f"selftest failed: {', '.join(failed)}")

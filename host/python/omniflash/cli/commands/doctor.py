"""`omniflash doctor`."""

import argparse
from dataclasses import asdict

from omniflash.cli.common import Subparsers, add_command, print_json


def register(subparsers: Subparsers) -> None:
    add_command(subparsers, "doctor", "say which backends work here, and what the rest lack", run)


def run(options: argparse.Namespace) -> None:
    from omniflash.bench import doctor

    groups = {"backends": doctor.backends(), "features": doctor.features()}
    if options.json:
        print_json(
            {
                title: {name: asdict(finding) for name, finding in group.items()}
                for title, group in groups.items()
            }
        )
        return
    for title, group in groups.items():
        print(title.capitalize())
        for name, finding in group.items():
            print(f"  {name:<19}{'yes' if finding.works else 'no':<5}{finding.detail}")

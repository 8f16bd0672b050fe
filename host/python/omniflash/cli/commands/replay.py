"""`omniflash replay`."""

import argparse

from omniflash.cli.common import Subparsers, add_command, print_json
from omniflash.cli.replay_options import (
    add_replay_options,
    check_verified,
    replay_from_options,
)
from omniflash.cli.replay_outputs import write_outputs
from omniflash.cli.replay_table import print_replay


def register(subparsers: Subparsers) -> None:
    parser = add_command(
        subparsers, "replay", "compare flash policies on a block trace or a fio job file", run
    )
    add_replay_options(parser)


def run(options: argparse.Namespace) -> None:
    result = replay_from_options(options)
    write_outputs(options, result)
    if options.json:
        print_json(result.document())
    else:
        print_replay(result)
    check_verified(result)

"""`omniflash sweep`."""

import argparse

from omniflash.cli.common import Subparsers, add_command
from omniflash.cli.sweep_options import add_dask_options, add_sweep_options, run_sweep


def register(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "sweep", "replay at every combination of some values", run)
    add_sweep_options(parser)
    add_dask_options(parser)


def run(options: argparse.Namespace) -> None:
    from omniflash.replaying.sweeps import runner_for

    run_sweep(options, runner_for(options.scheduler, options.workers, options.wait))

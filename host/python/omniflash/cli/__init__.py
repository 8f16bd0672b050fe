"""The omniflash command: finds the subcommands, and turns failures into one message each."""

import argparse
import os
import re
import sys
import warnings
from collections.abc import Sequence
from contextlib import nullcontext

import omniflash
from omniflash.cli import commands
from omniflash.cli.common import add_subcommands, check_waves, choose_card, warn
from omniflash.cli.signals import unwinding_on_signals
from omniflash.cli.standard_streams import finish_output, take_standard_streams

EXIT_FAILED = 1
EXIT_BAD_INPUT = 2
EXIT_INTERRUPTED = 130

NVME_KEY = re.compile("DHHC-1:0[0-3]:[A-Za-z0-9+/=]+:?")
BAD_PATH = (FileNotFoundError, FileExistsError, IsADirectoryError, NotADirectoryError)


def build_parser(command: str = "") -> argparse.ArgumentParser:
    os.environ["PYTHON_COLORS"] = "0"  # from 3.14 argparse adds escapes, which would be spelled out
    parser = argparse.ArgumentParser(prog="omniflash", description=omniflash.__doc__)
    parser.add_argument("--version", action="version", version=omniflash.__version__)
    add_subcommands(parser, commands, command)
    return parser


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    words = sys.argv[1:] if argv is None else argv
    command = words[0] if words and not words[0].startswith("-") else ""
    try:
        return build_parser(command).parse_args(words)
    except SystemExit:
        finish_output()  # so that help which cannot be written is an error too
        raise


def fail(message: object, status: int) -> int:
    print(f"omniflash: error: {NVME_KEY.sub('[a key]', str(message))}", file=sys.stderr)
    return status


def main(argv: Sequence[str] | None = None) -> int:
    failed = EXIT_FAILED
    try:
        take_standard_streams()
        options = parse(argv)
        failed = getattr(options, "failure_status", failed)
        scratch = (
            unwinding_on_signals() if getattr(options, "makes_folders", False) else nullcontext()
        )
        with warnings.catch_warnings(), scratch:
            warnings.showwarning = lambda message, *_, **__: warn(str(message))
            choose_card(options)
            check_waves(options)
            status: int | None = options.run(options)
        finish_output()
        return status or 0
    except omniflash.InputError as error:
        return fail(error, EXIT_BAD_INPUT)
    except omniflash.Error as error:
        return fail(error, failed)
    except BrokenPipeError:
        return failed
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
        status = EXIT_BAD_INPUT if isinstance(error, BAD_PATH) else failed
        return fail(message or error, status)
    except RuntimeError as error:  # a broken invariant in the compiled part
        return fail(f"internal error: {error}", failed)
    except MemoryError:
        return fail("out of memory", failed)
    except KeyboardInterrupt:
        return fail("interrupted", EXIT_INTERRUPTED)

"""What every subcommand shares: discovery, common options, JSON, tables and progress."""

import argparse
import importlib
import json
import os
import pkgutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from types import ModuleType
from typing import TYPE_CHECKING, Any, Literal, TextIO, TypeAlias, cast

from rich import box
from rich.console import Console
from rich.markup import escape
from rich.progress import Progress
from rich.table import Table
from rich.text import Text

from omniflash import InputError
from omniflash.base.atomic import same_file
from omniflash.base.escaping import harmless
from omniflash.cli.standard_streams import Styled
from omniflash.serving.nvme import is_remote

if TYPE_CHECKING:
    Subparsers: TypeAlias = argparse._SubParsersAction[argparse.ArgumentParser]
else:
    Subparsers = Any

Run: TypeAlias = Callable[[argparse.Namespace], int | None]

# Off a terminal nothing is folded or cut to fit, so that scripts see whole values.
UNFOLDED_WIDTH = 10_000


def add_subcommands(parser: argparse.ArgumentParser, package: ModuleType, wanted: str = "") -> None:
    """Let each module of `package` add its commands, through its `register(subparsers)`.

    Importing them all takes longer than a small command, so this stops once `wanted` is there.
    """
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    modules = list(pkgutil.iter_modules(package.__path__))
    likeliest = sorted(modules, key=lambda module: (module.name != wanted, module.ispkg))
    for module in likeliest if wanted else modules:
        importlib.import_module(f"{package.__name__}.{module.name}").register(subparsers)
        if wanted in subparsers.choices:
            return


def add_command(
    subparsers: Subparsers, name: str, summary: str, run: Run
) -> argparse.ArgumentParser:
    parser = subparsers.add_parser(name, help=summary, description=summary)
    parser.add_argument("--json", action="store_true", help="print one JSON object, not a table")
    parser.set_defaults(run=run)
    return parser


def add_backend_options(parser: argparse.ArgumentParser, *more: str) -> None:
    parser.add_argument("--backend", choices=("model", "rtl", "xrt", *more), default="model")
    parser.add_argument("--waves", metavar="FILE", help="with --backend rtl, write an FST trace")
    parser.add_argument(
        "--device", metavar="N|BDF", dest="xrt_device", help="with --backend xrt, which card"
    )
    parser.add_argument(
        "--xclbin", metavar="FILE", dest="xrt_xclbin", help="with --backend xrt, what to load on it"
    )


def clock_name(options: argparse.Namespace) -> Literal["wall", "simulated"]:
    """The clock of a command that measures."""
    real = options.backend in ("xrt", "none") or is_remote(vars(options).get("drive"))
    return "wall" if real else "simulated"


def bench_profile(options: argparse.Namespace) -> str:
    return str(options.profile or ("card" if options.backend == "xrt" else "fast"))


def choose_card(options: argparse.Namespace) -> None:
    """Make --device and --xclbin the defaults of every drive that this command opens."""
    for name in ("device", "xclbin"):
        if (value := getattr(options, f"xrt_{name}", None)) is None:
            continue
        if options.backend != "xrt":
            raise InputError(f"--{name} needs --backend xrt")
        os.environ[f"OMNIFLASH_{name.upper()}"] = value


def check_waves(options: argparse.Namespace) -> None:
    """Every command takes --waves, which must not be a file that the command names otherwise."""
    given = dict(vars(options))
    if not (waves := given.pop("waves", None)):
        return
    for value in given.values():
        for name in value if isinstance(value, list) else [value]:
            if isinstance(name, str | os.PathLike) and same_file(waves, name):
                raise InputError(f"--waves {waves} would overwrite {name}; name another file")


def add_profile_options(parser: argparse.ArgumentParser, default: str | None) -> None:
    parser.add_argument(
        "--profile", metavar="NAME|FILE", default=default, help="a shipped profile or a TOML file"
    )
    parser.add_argument(
        "--set",
        metavar="FIELD=VALUE",
        action="append",
        default=[],
        dest="overrides",
        help="change one field of the profile; may be repeated",
    )


def warn(message: str) -> None:
    print(f"omniflash: warning: {harmless(message)}", file=sys.stderr)


def print_json(document: dict[str, Any]) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))


def styled_console(stream: TextIO) -> Console:
    """Whatever goes through it must have been made harmless."""
    width = None if stream.isatty() else UNFOLDED_WIDTH
    return Console(file=cast(TextIO, Styled(stream)), width=width)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a table with its first column to the left. Cells are plain text, never markup."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, name in enumerate(header):
        table.add_column(
            Text(harmless(name)), justify="right" if index else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(harmless(str(cell))) for cell in row))
    console = styled_console(sys.stdout)
    console.print(Text(harmless(title), style="bold"))
    console.print(table)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the share done. It shows only on a terminal, with a label."""
    console, hidden = styled_console(sys.stderr), not (label and sys.stderr.isatty())
    with Progress(
        console=console, transient=True, disable=hidden, redirect_stdout=False
    ) as progress:
        task = progress.add_task(escape(harmless(label)), total=1.0)
        yield lambda share: progress.update(task, completed=share)

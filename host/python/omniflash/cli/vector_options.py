"""The options that say how to read a file of vectors."""

import argparse
import re
from collections.abc import Mapping

COLUMN_RANGE = re.compile(r"\s*([1-9][0-9]{0,5})(?:-([1-9][0-9]{0,5}))?\s*")
DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


def add_columns(parser: argparse.ArgumentParser, option: str, whose: str) -> None:
    parser.add_argument(
        option,
        metavar="LIST",
        type=column_list,
        help=f"the columns of {whose} that hold the vector, from 1, as in 1-128 or 2,4-9",
    )


def add_reading_options(parser: argparse.ArgumentParser, files: Mapping[str, str]) -> None:
    """`files` has the prefix of each file's options, and what to call it."""
    add = parser.add_argument_group("for a file that does not settle it").add_argument
    for prefix, whose in files.items():
        add(f"--{prefix}array", metavar="NAME", help=f"the array or Parquet column of {whose}")
        add(f"--{prefix}format", metavar="SUFFIX", help=f"of {whose}, such as fvecs or u8bin")
    add("--delimiter", metavar="CHARACTER|tab|space", type=delimiter, help="in every text file")
    add("--decimal", metavar=".|,", help="the decimal mark, if each could also mark thousands")
    add("--header", metavar="yes|no", type=yes_or_no, help="if a first line such as 0,1,2 is one")
    add("--encoding", metavar="NAME", help="of text that is not Unicode, such as cp1252")


def column_list(text: str) -> list[int]:
    columns: list[int] = []
    for part in text.split(","):
        match = COLUMN_RANGE.fullmatch(part)
        span = range(int(match[1]) - 1, int(match[2] or match[1])) if match else None
        if not span:
            raise argparse.ArgumentTypeError(f"{part!r} is not a column or a range such as 1-128")
        columns += span
    return columns


def one_column(text: str) -> int:
    first, *others = column_list(text)
    if others:
        raise argparse.ArgumentTypeError("name one column")
    return first


def delimiter(text: str) -> str:
    return DELIMITER_NAMES.get(text, text)


def yes_or_no(text: str) -> bool:
    if text not in ("yes", "no"):
        raise argparse.ArgumentTypeError("give yes or no")
    return text == "yes"

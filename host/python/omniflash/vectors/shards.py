"""Which files of a folder are the shards of a base, and in what order."""

import re
from collections.abc import Iterable

from omniflash._core import InputError
from omniflash.vectors.formats import suffix_of
from omniflash.vectors.rows import report


def shards_in(folder: str, names: Iterable[str], any_suffix: bool) -> list[str]:
    """Numbers in names count by their value, so that part-2 comes before part-10."""
    # Spark and others leave files such as _SUCCESS and .crc beside the data.
    visible = sorted((name for name in names if not name.startswith((".", "_"))), key=_by_value)
    shards = [name for name in visible if any_suffix or suffix_of(name)]
    if not shards:
        raise InputError(f"{folder}: no file in this folder is named as vectors are; list them")
    kinds = {suffix_of(name): name for name in shards}
    if len(kinds) > 1:
        one, other, *_ = kinds.values()
        raise InputError(
            f"{folder}: {one} and {other} are of different kinds, so they may not be shards "
            "of one base; list the shards in their order"
        )
    if others := [name for name in visible if not (any_suffix or suffix_of(name))]:
        report(f"{folder}: left out {', '.join(others[:5])}{', ...' * (len(others) > 5)}")
    return shards


def _by_value(name: str) -> list[str | int]:
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d+)", name))]

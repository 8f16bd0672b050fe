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


def holds_a_shard(folder: str, queries: str, others: Iterable[str], any_suffix: bool) -> bool:
    """Whether the queries' file, which lies in the base's folder, is also part of the base."""
    beside = [name for name in others if not name.startswith((".", "_"))]
    shards = [name for name in beside if any_suffix or suffix_of(name)]
    if not shards or any(_by_value(name)[::2] == _by_value(queries)[::2] for name in shards):
        return True
    if queries.startswith((".", "_")) or suffix_of(queries) not in map(suffix_of, shards):
        return False
    if {"query", "queries"} & set(re.findall("[a-z]+", queries.lower())):
        return False
    raise InputError(
        f"{folder}: {queries} has the queries, and may or may not be a shard of the base too; "
        "list the shards, or move it out of the folder"
    )


def _by_value(name: str) -> list[str | int]:
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d+)", name))]

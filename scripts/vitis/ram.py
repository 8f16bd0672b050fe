"""The on-chip RAM of dispatch and the FTL for each profile, beside what each board may spend.

The records' widths come from the syntax tree, and the counts assume that each RAM has blocks of its
own, 72 bits wide. They are arithmetic, and no report from Vivado.
"""

import argparse
import json
import math
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from scripts.vitis.reach import members_reached
from scripts.vitis.syntax import Cursor, Kind, Type, TypeKind, parse, text_of

ROOT = Path(__file__).resolve().parents[2]
BLOCK_BITS = 72
BLOCK_DEPTH = {"bram": 512, "uram": 4096}
STORAGE = {"Ram": "bram", "LargeRam": "uram"}
# For each block: the header of its state, and that state's namespace and name.
BLOCKS = {
    "dispatch": ("hls/dispatch/dispatch.hpp", ("omniflash", "dispatch", "Dispatch")),
    "ftl": ("hls/ftl/state.hpp", ("omniflash", "ftl", "Ftl")),
    "log": ("hls/ftl/log/log_state.hpp", ("omniflash", "ftl", "log", "Log")),
}
PROFILES = ["small", "card", "fast", "ttflash"]


@dataclass(frozen=True)
class Ram:
    storage: str
    bits: int
    depth: int
    size: str | None  # the field of ftl::Sizes that its depth follows
    members: frozenset[str] = frozenset()  # the USRs of those that lead to it from its block

    def blocks(self, sizes: dict[str, int]) -> int:
        depth = sizes.get(self.size or "", self.depth)
        return math.ceil(self.bits / BLOCK_BITS) * math.ceil(depth / BLOCK_DEPTH[self.storage])


def bits_of(kind: Type) -> int:
    """Without padding, as AGGREGATE packs a record. A union is as wide as its memory."""
    kind = kind.get_canonical()
    if kind.kind == TypeKind.CONSTANTARRAY:
        return int(kind.element_count) * bits_of(kind.element_type)
    if kind.kind == TypeKind.RECORD and kind.get_declaration().kind != Kind.UNION_DECL:
        return sum(bits_of(member.type) for member in kind.get_fields())
    return 1 if kind.kind == TypeKind.BOOL else 8 * int(kind.get_size())


def rams_in(kind: Type, above: frozenset[str] = frozenset()) -> Iterator[Ram]:
    for member in kind.get_canonical().get_fields():
        inner = member.type.get_canonical()
        members = above | {member.get_usr()}
        if storage := STORAGE.get(inner.get_declaration().spelling):
            [items] = [field.type.get_canonical() for field in inner.get_fields()]
            size = re.search(r"kBuilt\.(\w+)", text_of(member))
            bits = bits_of(items.element_type)
            yield Ram(storage, bits, items.element_count, size and size[1], members)
        elif inner.kind == TypeKind.RECORD:
            yield from rams_in(inner, members)


def find(cursor: Cursor, names: tuple[str, ...]) -> Iterator[Cursor]:
    for child in cursor.get_children():
        if child.spelling == names[0]:
            yield from find(child, names[1:]) if names[1:] else [child]


@cache
def rams_of(block: str) -> list[Ram]:
    header, names = BLOCKS[block]
    [state] = find(parse(ROOT, [Path(header)]), names)
    return list(rams_in(state.type))


def count(rams: list[Ram], sizes: dict[str, int]) -> dict[str, int]:
    return {
        storage: sum(ram.blocks(sizes) for ram in rams if ram.storage == storage)
        for storage in BLOCK_DEPTH
    }


@cache
def shared_with_log() -> list[Ram]:
    """The log layout's state holds all of the fixed layout's RAMs, and its code touches these."""
    reached = members_reached(ROOT, "log_ftl", ["hls/ftl", "hls/ftl/log"])
    return [ram for ram in rams_of("ftl") if ram.members <= reached]


def builds() -> dict[str, dict[str, int]]:
    """`log, unpruned` is what `log` takes if synthesis keeps the RAMs that nothing touches."""
    dispatch, log = rams_of("dispatch"), rams_of("log")
    return {
        "fixed": count(dispatch + rams_of("ftl"), {}),
        "log": count(dispatch + shared_with_log() + log, {}),
        "log, unpruned": count(dispatch + rams_of("ftl") + log, {}),
        "no flash": count(dispatch, {}),
    }


def profiles() -> dict[str, dict[str, int]]:
    """What a build that was sized for just that profile would take."""
    from omniflash import _core

    rams = rams_of("dispatch") + rams_of("ftl")
    return {name: count(rams, _core.on_chip_records(name)) for name in PROFILES}


def budgets() -> dict[str, dict[str, int]]:
    found = {}
    for file in sorted(ROOT.glob("constraints/*/budget.toml")):
        budget = tomllib.loads(file.read_text())
        found[file.parent.name] = {storage: budget[storage] for storage in BLOCK_DEPTH}
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true")
    tables = {"build": builds(), "profile": profiles(), "board": budgets()}
    if parser.parse_args().json:
        print(json.dumps(tables))
        return
    print(f"{'':20}{'URAM':>6}{'BRAM36':>8}")
    for kind, rows in tables.items():
        for name, row in rows.items():
            print(f"{kind + ' ' + name:20}{row['uram']:6}{row['bram']:8}")


if __name__ == "__main__":
    main()

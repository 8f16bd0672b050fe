"""Colours and number formats that the tables and the figures share."""

from collections.abc import Iterable
from itertools import cycle
from typing import Any, NamedTuple


class Look(NamedTuple):
    colour: str
    dashes: Any


# Mostly Okabe and Ito's colours, for colour-blind readers; the dashes serve in grey print.
LOOKS = {
    "base": Look("#d55e00", (0, (5, 1.5))),
    "pb": Look("#e69f00", (0, (3, 1, 1, 1, 1, 1))),
    "gtr": Look("#cc79a7", (0, (2, 2))),
    "rgc": Look("#56b4e9", (0, (7, 1.5, 2, 1.5))),
    "ttflash": Look("#0072b2", (0, (4, 1, 1, 1))),
    "omni": Look("#009e73", "solid"),
    "conventional": Look("#d55e00", (0, (5, 1.5))),
    "omni-mida": Look("#7fcbb2", (0, (2, 1))),
    "preempt": Look("#8c6d31", (0, (8, 2))),
    "suspend": Look("#6a3d9a", (0, (6, 1, 1, 1, 1, 1))),
    "nogc": Look("#444444", (0, (1, 1))),
    "omni-nogc": Look("#7fcbb2", (0, (2, 1))),
}
SPARE_COLOURS = ("#b2182b", "#7f8c00", "#17939f")

PROGRAM_COLOURS = {
    "host": ("host", "#9db4c8"),
    "gc": ("GC", "#e07b1f"),
    "parity": ("parity", "#3d5a80"),
    "metadata": ("metadata", "#1c2128"),
}
CAUSE_COLOURS = {
    "queue": ("queue", "#444444"),
    "link": ("link", "#cc79a7"),
    "controller": ("controller", "#f0e442"),
    "flash": ("flash", "#9db4c8"),
    "behind_read": ("behind a read", "#0072b2"),
    "behind_program": ("behind a program", "#e69f00"),
    "behind_gc": ("behind GC", "#d55e00"),
    "regeneration": ("regeneration", "#009e73"),
}


def policy_looks(policies: Iterable[str]) -> list[Look]:
    spare = cycle(SPARE_COLOURS)
    return [LOOKS.get(policy) or Look(next(spare), "solid") for policy in policies]


def duration(us: float) -> str:
    """To three figures, in the unit that suits."""
    if us >= 999.5e6:
        return f"{us / 1e6:,.0f} s"
    if us >= 999.5e3:
        return f"{us / 1e6:.3g} s"
    return f"{us / 1e3:.3g} ms" if us >= 999.5 else f"{us:.3g} µs"

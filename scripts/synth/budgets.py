"""Checks the figures against rtl/kernels/budgets.toml."""

import tomllib
from collections.abc import Collection
from typing import TypeAlias

from scripts.synth.designs import ROOT

Figures: TypeAlias = dict[str, float]


def overruns(summary: dict[str, Figures], kernels: Collection[str]) -> list[str]:
    """Say which limits the designs in `summary` pass one by one, and the kernels together."""
    budgets = tomllib.loads((ROOT / "rtl/kernels/budgets.toml").read_text())
    measured = {name: figures for name, figures in summary.items() if name in kernels}
    checks = [
        (name, figures, budgets["each"] | budgets.get(name, {}))
        for name, figures in summary.items()
    ]
    total = {
        key: sum(
            one.get(key, 0) * budgets["engines"].get(name, 1) for name, one in measured.items()
        )
        for key in budgets["together"]
    }
    checks.append(("the kernels together", total, budgets["together"]))
    return [
        f"{name}: {key} is {figures[key]:g}, over the limit of {limit:g}"
        for name, figures, limits in checks
        for key, limit in limits.items()
        if figures.get(key, 0) > limit
    ]

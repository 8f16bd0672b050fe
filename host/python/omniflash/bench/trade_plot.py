"""What a stripe's width buys and costs: tails against the rate of writes, flash and WAF."""

from collections.abc import Sequence
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

from omniflash.report.figures import ON_PAPER, saved

COLOURS = ("#009e73", "#0072b2", "#56b4e9", "#cc79a7", "#e69f00")


def trade_figure(baseline: dict[str, Any], rows: Sequence[dict[str, Any]], kind: str) -> bytes:
    drives = [*rows, baseline]
    colours = [*(COLOURS[index % len(COLOURS)] for index in range(len(rows))), "#444444"]
    shapes = [f"{drive['stripe_width'] - 1}+1" for drive in drives]
    with matplotlib.style.context(["default", ON_PAPER]):
        figure = Figure(figsize=(7.2, 2.7), layout="constrained")
        *tails, flash, waf = figure.subplots(1, 4, width_ratios=(3, 3, 2, 2))
        for axes, percentile in zip(tails, ("p99", "p99.99"), strict=True):
            for drive, colour, shape in zip(drives, colours, shapes, strict=True):
                axes.plot(
                    [rate["write_iops"] / 1000 for rate in drive["rates"]],
                    [rate["read_us"][percentile] for rate in drive["rates"]],
                    "--o" if drive is baseline else "-o",
                    color=colour,
                    markersize=2.5,
                    label=f"{drive['policy']} {shape}" if axes is tails[0] else None,
                )
            axes.set_xlabel("Thousand writes a second")
            axes.set_ylabel(f"Read {percentile}, simulated µs")
            axes.set_xlim(left=0)
            axes.set_ylim(bottom=0)
        costs = {
            flash: (
                "Flash over capacity",
                [it["raw_bytes"] / it["capacity_bytes"] for it in drives],
            ),
            waf: ("WAF, with parity", [it["waf"] for it in drives]),
        }
        for axes, (label, values) in costs.items():
            axes.bar(range(len(drives)), values, color=colours)
            axes.set_xticks(range(len(drives)), shapes, rotation=90)
            axes.set_ylabel(label)
        figure.legend(loc="outside upper center", ncols=min(len(drives), 5), columnspacing=1)
        return saved(figure, kind, dpi=200)

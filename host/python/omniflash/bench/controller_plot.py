"""The controller's rates against card memory's latency, as a figure one column wide."""

from collections.abc import Sequence
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from omniflash.report.figures import ON_PAPER, saved

LINES = {
    "read_iops": ("reads", "#009e73", "o"),
    "write_iops": ("writes before GC", "#0072b2", "s"),
    "steady_write_iops": ("steady writes", "#d55e00", "^"),
}


def rates_figure(rows: Sequence[dict[str, Any]], kind: str) -> bytes:
    latencies = [row["memory_latency_clocks"] for row in rows]
    with matplotlib.style.context(["default", ON_PAPER]):
        figure = Figure(figsize=(3.5, 2.6), layout="constrained")
        axes = figure.subplots()
        for key, (label, colour, marker) in LINES.items():
            rates = [row[key] for row in rows]
            axes.semilogy(latencies, rates, label=label, color=colour, marker=marker, markersize=3)
        axes.set_xticks(latencies)
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter(EngFormatter())
        axes.yaxis.set_minor_formatter(NullFormatter())
        axes.set_xlabel(f"Card memory's latency, in clocks at {rows[0]['clock_mhz']:g} MHz")
        axes.set_ylabel(f"Requests a simulated second, on {rows[0]['backend']}")
        figure.legend(loc="outside upper center", ncols=len(LINES), columnspacing=1, handlelength=1)
        return saved(figure, kind, dpi=200)

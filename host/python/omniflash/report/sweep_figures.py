"""Draws a sweep: a panel for each figure, with a line or a bar for each policy."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullLocator

from omniflash.replaying.sweeps import Group, Sweep
from omniflash.report.figures import ON_PAPER, draw_causes, label_latencies, saved
from omniflash.report.style import duration, policy_looks
from omniflash.report.sweeps import CAUSE_FIGURES

PANEL_INCHES = (3.4, 2.6)
# An axis is logarithmic if its values span more than this factor.
WIDE_RANGE = 20
MARKERS = "osD^vP*X"
LABELS = {
    "read_iops": "Reads a second",
    "write_iops": "Writes a second",
    "waf": "Write amplification (waf)",
    "spare_share": "Spare share of the flash",
    "why.mean": "The mean read (simulated time)",
    "why.tail": "The slowest 0.1% of reads (simulated time)",
}


def label_of(figure: str) -> str:
    kind, unit, statistic = figure.partition("_us.")
    return (
        f"{kind.capitalize()} {statistic} (simulated time)" if unit else LABELS.get(figure, figure)
    )


def series_label(group: Group, sweep: Sweep, along: str | None) -> str:
    others = (name for name, values in sweep.varied.items() if name != along and len(values) > 1)
    return ", ".join([group.policy, *(f"{name}={group.point[name]}" for name in others)])


def is_wide(values: Sequence[float]) -> bool:
    return min(values) > 0 and max(values) > WIDE_RANGE * min(values)


def draw_lines(axes: Axes, sweep: Sweep, figure: str, x: str | None) -> None:
    along = x if x in sweep.varied else next((k for k, v in sweep.varied.items() if v[1:]), None)
    levels = [""] if along is None else sweep.varied[along]
    by_figure = x is not None and x not in sweep.varied
    numeric = by_figure or all(type(level) in (int, float) for level in levels)
    policies = list(dict.fromkeys(row["policy"] for row in sweep.rows))
    looks = dict(zip(policies, policy_looks(policies), strict=True))
    series: dict[tuple[str, str], list[tuple[Any, float, float]]] = {}
    for group in sweep.groups():
        found, level = group.figures, group.point.get(along or "", "")
        if figure not in found or (by_figure and x not in found):
            continue
        place = found[str(x)].mean if by_figure else level if numeric else levels.index(level)
        points = series.setdefault((group.policy, series_label(group, sweep, along)), [])
        points.append((place, found[figure].mean, found[figure].margin or 0))
    for ((policy, label), points), marker in zip(series.items(), cycle(MARKERS)):
        places, means, margins = zip(*sorted(points), strict=True)
        look = {"color": looks[policy].colour, "ls": looks[policy].dashes, "marker": marker}
        errors = margins if any(margins) else None
        axes.errorbar(places, means, errors, label=label, ms=3, capsize=2, elinewidth=0.7, **look)
    axes.set(xlabel=label_of(x or along or ""), ylabel=label_of(figure))
    if not series:
        return
    places, means, _ = zip(*(it for points in series.values() for it in points), strict=True)
    if not numeric:
        axes.set_xticks(range(len(levels)), list(map(str, levels)))
    elif is_wide(places):
        axes.set_xscale("log")
        if not by_figure:
            axes.set_xticks(levels, [f"{level:g}" for level in levels])
            axes.xaxis.set_minor_locator(NullLocator())
    elif max(places) >= 1e4:
        axes.xaxis.set_major_formatter(EngFormatter())
    if is_wide(means) and "iops" not in figure:
        axes.set(yscale="log", ylim=(min(means) / 1.5, max(means) * 2))
    else:
        axes.set_ylim(bottom=0)
    if "_us." in figure and axes.get_yscale() == "log":
        label_latencies(axes.yaxis, min(means), max(means))
    elif "_us." in figure:
        axes.yaxis.set_major_formatter(lambda us, _: duration(us))
    elif max(means) >= 1e4:
        axes.yaxis.set_major_formatter(EngFormatter())


def draw_bars(axes: Axes, sweep: Sweep, figure: str) -> None:
    part = figure.removeprefix("why.")
    bars = {
        series_label(group, sweep, None): whys
        for group in sweep.groups()
        if (whys := [row["why"][part] for row in group.rows if row["why"]])
    }
    draw_causes(axes, bars)
    axes.set_xlabel(label_of(figure))


def sweep_figure(sweep: Sweep, figures: Sequence[str], x: str | None, kind: str) -> bytes:
    width, height = PANEL_INCHES
    if any(figure in CAUSE_FIGURES for figure in figures):
        width, height = 1.5 * width, max(height, 1 + 0.22 * min(len(sweep.groups()), 200))
    with matplotlib.style.context(["default", ON_PAPER]):
        canvas = Figure(figsize=(width * len(figures), height), layout="constrained")
        legend: dict[str, Any] = {}
        for axes, figure in zip(
            canvas.subplots(1, len(figures), squeeze=False)[0], figures, strict=True
        ):
            if figure in CAUSE_FIGURES:
                draw_bars(axes, sweep, figure)
            else:
                draw_lines(axes, sweep, figure, x)
            handles, labels = axes.get_legend_handles_labels()
            legend |= dict(zip(labels, handles, strict=True))
        longest = max(map(len, legend), default=1)
        columns = max(1, int(canvas.get_figwidth() * 15 // (longest + 7)))
        canvas.legend(legend.values(), legend, loc="outside upper center", ncols=columns)
        return saved(canvas, kind, dpi=300)

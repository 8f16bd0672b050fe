"""Draws the figures. Nothing here touches pyplot or leaves matplotlib's settings changed."""

import io
import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, NullLocator, PercentFormatter

from omniflash.replaying.runs import Replay
from omniflash.replaying.statistics import interval
from omniflash.report.series import Array, cdf_points, gc_map, latency_over_time
from omniflash.report.style import CAUSE_COLOURS, PROGRAM_COLOURS, duration, policy_looks
from omniflash.traces import READ, WRITE

PAGE_INCHES = 10.0
TIME_BINS = 200
# A log axis has no 0, which is what a buffered write takes over a free link.
SHORTEST_US = 0.1

COMMON: dict[str, Any] = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.grid": True,
    "grid.color": "#e4e6ea",
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "text.parse_math": False,
    "svg.hashsalt": "omniflash",
}
ON_PAGE = COMMON | {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.edgecolor": "#8a909a",
    "lines.linewidth": 1.7,
    "svg.fonttype": "none",
}
# Publishers refuse Type 3 fonts, which are matplotlib's default.
ON_PAPER = COMMON | {"font.size": 8, "lines.linewidth": 1.2, "pdf.fonttype": 42}
# Without dates, the same run gives the same bytes.
NO_METADATA: dict[str, dict[str, None]] = {
    "pdf": dict.fromkeys(["CreationDate"]),
    "png": {},
    "svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]),
}


def saved(figure: Figure, kind: str, dpi: int) -> bytes:
    output = io.BytesIO()
    figure.savefig(output, format=kind, dpi=dpi, metadata=NO_METADATA[kind])
    return output.getvalue()


def paper_figure(result: Replay, kind: str) -> bytes:
    """The read CDFs, or the write CDFs of a trace with no reads."""
    with matplotlib.style.context(["default", ON_PAPER]):
        figure = Figure(figsize=(3.4, 2.5), layout="constrained")
        draw_cdf(figure.subplots(), result, main_op(result))
        columns = 4 if sum(len(policy) for policy in result) < 24 else 3
        if figure.axes[0].lines:
            figure.legend(
                loc="outside upper center", ncols=columns, columnspacing=1, handletextpad=0.4
            )
        return saved(figure, kind, dpi=300)


def inline_svg(draw: Callable[[Figure, Replay], None], result: Replay) -> str:
    """One figure as an <svg> element, whose ids differ from those of the page's other figures."""
    with matplotlib.style.context(["default", ON_PAGE]):
        figure = Figure(figsize=(PAGE_INCHES, 4.0), layout="constrained")
        draw(figure, result)
        svg = saved(figure, "svg", dpi=100).decode()
    svg = re.sub(r' xmlns(:\w+)?="[^"]*"', "", svg[svg.index("<svg") :])
    svg = re.sub(r"<style.*?</style>", "", svg, flags=re.DOTALL)
    return re.sub(r'( id="|url\(#|href="#)', rf"\1{draw.__name__}-", svg)


def main_op(result: Replay) -> int:
    return READ if any(map(len, result.values())) else WRITE


def time_edges(result: Replay) -> Array:
    end_s = max(
        float((run.arrival_s + run.latency_us / 1e6).max(initial=0)) for run in result.values()
    )
    return np.linspace(0, max(end_s, 1e-6), TIME_BINS + 1)


def label_latencies(axis: Any, low: float, high: float) -> None:
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < 40 else (1,), numticks=8))
    axis.set_major_formatter(lambda us, _: duration(us))
    axis.set_minor_formatter(NullFormatter())


def draw_cdf(axes: Axes, result: Replay, op: int) -> None:
    """The share left above a latency goes on a log scale, so each further nine is as tall."""
    kind = "Read" if op == READ else "Write"
    axes.set_xlabel(f"{kind} latency ({result.clock} time)")
    low, high, most = math.inf, 0.0, 0
    for (policy, run), look in zip(result.items(), policy_looks(result), strict=True):
        latencies = run.read_us if op == READ else run.write_us
        if not len(latencies):
            continue
        points, above = cdf_points(latencies)
        points = np.maximum(points, SHORTEST_US)
        marker = "o" if len(points) == 1 else ""
        axes.step(points, above, label=policy, color=look.colour, ls=look.dashes, marker=marker)
        # Buffer hits take microseconds, and showing them would halve the room for the tail.
        median = points[above >= 0.5][-1]
        low, high, most = min(low, median), max(high, points[-1]), max(most, len(latencies))
    if not most:
        axes.text(0.5, 0.5, f"no {kind.lower()}s", ha="center", transform=axes.transAxes)
        axes.set(xticks=[], yticks=[])
        return
    low, high = low / 3, high * 1.6
    axes.set(xscale="log", yscale="log", xlim=(low, high), ylabel="Percentile")
    label_latencies(axes.xaxis, low, high)
    nines = range(1, max(1, int(math.log10(most))) + 1)
    axes.set_yticks(
        [1, *(10.0**-n for n in nines)],
        ["0", *(f"{100 - 100 * 10.0**-n:.{max(0, n - 2)}f}" for n in nines)],
    )
    axes.yaxis.set_minor_locator(NullLocator())
    axes.set_ylim(1, 0.7 / max(most, 10))


def cdfs(figure: Figure, result: Replay) -> None:
    both = figure.subplots(1, 2, width_ratios=(3, 2))
    for axes, op, title in zip(both, (READ, WRITE), ("Reads", "Writes"), strict=True):
        draw_cdf(axes, result, op)
        axes.set_title(title)
    if lines := both[main_op(result)].lines:
        figure.legend(handles=list(lines), loc="outside lower center", ncols=8, handlelength=3)


def draw_causes(axes: Axes, bars: Mapping[str, Sequence[Mapping[str, float]]]) -> None:
    """For each label, a bar of the causes' shares, from each seed's µs, and the total beside it."""
    totals = [interval(sum(seed.values()) for seed in seeds) for seeds in bars.values()]
    places, left = np.arange(len(bars)), np.zeros(len(bars))
    for cause, (label, colour) in CAUSE_COLOURS.items():
        shares = [[it[cause] / sum(it.values()) for it in seeds] for seeds in bars.values()]
        widths = np.array([np.mean(seeds) for seeds in shares])
        axes.barh(places, widths, 0.62, left=left, color=colour, label=label)
        left += widths
    for place, total in enumerate(filter(None, totals)):
        margin = "" if total.margin is None else f" ± {duration(total.margin)}"
        axes.text(1.02, place, duration(total.mean) + margin, va="center")
    axes.set(xlim=(0, 1), yticks=places, yticklabels=list(bars))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.invert_yaxis()
    axes.grid(False)


def causes(figure: Figure, result: Replay) -> None:
    figure.set_figheight(1.4 + 0.3 * len(result))
    seeds = result.summaries()
    titles = {"mean": "The mean read", "tail": "The slowest 0.1%"}
    for axes, (part, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        bars = {name: [it[name]["why"][part] for it in seeds if it[name]["why"]] for name in result}
        draw_causes(axes, {name: whys for name, whys in bars.items() if whys})
        axes.set_title(title)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=8)


def policy_panels(figure: Figure, result: Replay, inches: float, ylabel: str) -> list[Axes]:
    """A panel for each policy, all on the same scales."""
    policies = list(result)
    columns = len(policies) if len(policies) <= 3 else 2
    rows = math.ceil(len(policies) / columns)
    figure.set_figheight(rows * inches + 0.6)
    panels = [figure.add_subplot(rows, columns, index + 1) for index in range(len(policies))]
    for index, (axes, policy) in enumerate(zip(panels, policies, strict=True)):
        bottom, left = index + columns >= len(policies), index % columns == 0
        axes.set(title=policy, xlabel="Time (s)" if bottom else "", ylabel=ylabel if left else "")
        axes.tick_params(labelbottom=bottom, labelleft=left)
    return panels


def timeline(figure: Figure, result: Replay) -> None:
    op, edges = main_op(result), time_edges(result)
    middles = (edges[:-1] + edges[1:]) / 2
    series = [latency_over_time(run, op, edges) for run in result.values()]
    seen = np.concatenate([values for median, worst, _ in series for values in (median, worst)])
    seen = np.maximum(seen[~np.isnan(seen)], SHORTEST_US)
    low, high = (seen.min() / 1.6, seen.max() * 1.6) if len(seen) else (1, 10)
    panels = policy_panels(figure, result, 1.9, "Read latency" if op == READ else "Write latency")
    for axes, (median, worst, blamed), look in zip(
        panels, series, policy_looks(result), strict=True
    ):
        median, worst = np.maximum(median, SHORTEST_US), np.maximum(worst, SHORTEST_US)
        axes.vlines(middles, median, worst, color=look.colour, alpha=0.45, linewidth=1.1)
        axes.plot(middles, median, color=look.colour, linewidth=1, marker=".", markersize=1.5)
        axes.plot(middles[blamed], worst[blamed], "x", color="#1c2128", markersize=3, mew=0.7)
        axes.set(yscale="log", ylim=(low, high), xlim=(0, edges[-1]))
        label_latencies(axes.yaxis, low, high)
        axes.yaxis.set_minor_locator(NullLocator())


def collections(figure: Figure, result: Replay) -> None:
    edges = time_edges(result)
    maps = [gc_map(run, edges) for run in result.values()]
    scale = Normalize(0, max(float(np.nan_to_num(shares).max()) for shares in maps) or 1)
    colours = LinearSegmentedColormap.from_list("gc", ["#f6d9a8", "#e07b1f", "#7a1810"])
    panels = policy_panels(figure, result, 2.1, "Plane")
    for axes, shares in zip(panels, maps, strict=True):
        extent = (0, edges[-1], -0.5, len(shares) - 0.5)
        image = axes.imshow(
            shares,
            colours,
            scale,
            aspect="auto",
            origin="lower",
            extent=extent,
            interpolation="none",
        )
        axes.grid(False)
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 4, 8, 10]))
        if np.isnan(shares).all():
            axes.text(0.5, 0.5, "no collection", ha="center", transform=axes.transAxes)
    figure.colorbar(
        image, ax=panels, label="Time in GC", format=PercentFormatter(1), pad=0.02, aspect=30
    )


def wear(figure: Figure, result: Replay) -> None:
    figure.set_figheight(max(2.6, 1.3 + 0.3 * len(result)))
    programs, erases = figure.subplots(1, 2)
    policies = list(result)
    counts = [run.summary()["programs"] for run in result.values()]
    written = np.array([max(count["host"], 1) for count in counts])
    left = np.zeros(len(policies))
    for cause, (label, colour) in PROGRAM_COLOURS.items():
        widths = np.array([count[cause] for count in counts]) / written
        programs.barh(policies, widths, 0.62, left=left, color=colour, label=label)
        left += widths
    programs.set(
        xlabel="Pages programmed for each of the host's", xlim=(0, max(left.max(), 1) * 1.05)
    )
    programs.invert_yaxis()
    programs.grid(False, axis="y")
    programs.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4, borderaxespad=0)

    for (policy, run), look in zip(result.items(), policy_looks(result), strict=True):
        totals = np.sort(run.erase_counts.sum(axis=1))[::-1]
        steps = np.arange(len(totals) + 1)
        erases.stairs(
            totals, steps, baseline=None, color=look.colour, ls=look.dashes, label=policy, lw=1.3
        )
    erases.set(
        xlabel="Planes, most erased first",
        ylabel="Erases",
        ylim=(0, max(erases.get_ylim()[1] * 1.1, 1)),
    )
    erases.xaxis.set_major_locator(MaxNLocator(integer=True))
    erases.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    erases.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4, borderaxespad=0)

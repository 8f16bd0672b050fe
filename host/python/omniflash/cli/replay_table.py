"""The table that a replay prints."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from omniflash.cli.common import print_table

if TYPE_CHECKING:
    from omniflash.replaying.runs import Replay
    from omniflash.replaying.statistics import Interval

TRUTH = "truth"


def cell(found: "Interval | None", style: str) -> str:
    """Over several seeds, the mean and its 95% confidence interval."""
    if found is None:
        return "-"
    if style == TRUTH:
        return {0.0: "no", 1.0: "yes"}.get(found.mean, "some seeds")
    return format(found.mean, style) + (f" ± {found.margin:{style}}" if found.margin else "")


def rows_of(run: dict[str, Any]) -> Iterator[tuple[str, tuple[str, ...], str]]:
    """Each row's label, its figures' keys and their style, for a replay with a run like this."""
    from omniflash.report.style import CAUSE_COLOURS
    from omniflash.report.tables import YARDSTICKS

    for name in run["read_us"]:
        yield f"read {name}, µs", (f"read_us.{name}",), ",.1f"
    for key, label in YARDSTICKS.items():
        yield label, (f"tail_over.{key}",), ",.2f"
    for cause, (label, _) in CAUSE_COLOURS.items():
        yield f"{label}, mean / tail µs", (f"why.mean.{cause}", f"why.tail.{cause}"), ",.1f"
    yield "write p99.9, µs", ("write_us.p99.9",), ",.1f"
    yield "reads / writes a second", ("read_iops", "write_iops"), ",.0f"
    yield "read / written MB/s", ("read_mb_per_s", "write_mb_per_s"), ",.1f"
    for job in run["jobs"] if len(run["jobs"]) > 1 else ():
        for kind in filter(lambda kind: run["jobs"][job][f"{kind}s"], ("read", "write")):
            yield f"{job}: {kind}s a second", (f"jobs.{job}.{kind}_iops",), ",.0f"
            keys = tuple(f"jobs.{job}.{kind}_us.{name}" for name in ("mean", "p99.9"))
            yield f"{job}: {kind} mean / p99.9, µs", keys, ",.1f"
    yield "regenerated pages", ("regenerated_pages",), ",.0f"
    yield "erases", ("erases",), ",.0f"
    yield "write amplification", ("write_amplification",), ".2f"
    yield "waf", ("waf",), ".2f"
    yield "spare share", ("spare_share",), ".1%"
    yield "free at the end", ("free_share.end",), ".1%"
    yield "steady", ("steady",), TRUTH
    yield "settled", ("settled.converged",), TRUTH
    if run["verified_pages"]:
        yield "verified pages", ("verified_pages",), ",.0f"
        yield "mismatches", ("mismatches",), ",.0f"


def print_replay(result: "Replay") -> None:
    from omniflash.replaying.statistics import intervals
    from omniflash.report.tables import extra_rows

    seeds = result.summaries()
    first = next(iter(seeds[0].values()))
    figures = [intervals(runs[name] for runs in seeds) for name in result]
    rows = [
        [label, *(" / ".join(cell(it.get(key), style) for key in keys) for it in figures)]
        for label, keys, style in rows_of(first)
        if label == "waf" or any(key in it for key in keys for it in figures)
    ]
    rows += extra_rows(list(seeds[0].values()))
    drives = result.settings.drives
    kinds = ("reads", "writes", "trims") if first["trims"] else ("reads", "writes")
    *counts, last = (f"{first[kind]:,} {kind}" for kind in kinds)
    title = (
        f"{result.trace.name}: {', '.join(counts)} and {last} on "
        f"{f'{drives} drives of ' * (drives > 1)}profile {result.profile['name']}, "
        f"in {result.clock} time"
    )
    print_table(title, ["", *result], rows)
    if len(seeds) > 1:
        print(f"Means of {len(seeds)} seeds, with 95% confidence intervals.")
    if first["why"]:
        print("A read's causes add up to its latency. The tail is the slowest 0.1%.")
    for note in result.trace.notes:
        print(note)

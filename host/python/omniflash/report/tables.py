"""The report's tables, as plain text. The latencies are those of the JSON output."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from omniflash.replaying.run import STATISTICS
from omniflash.replaying.runs import IDEAL, Replay
from omniflash.report.style import CAUSE_COLOURS, duration
from omniflash.traces import Trace

Table: TypeAlias = tuple[str, str, Sequence[str], Iterable[Sequence[object]]]
"""A title, a note, the header and the rows."""
Document: TypeAlias = dict[str, Any]
"""What `Replay.document()` returns, which is slow enough to ask for only once."""

YARDSTICKS = {IDEAL: f"p99.99 ÷ {IDEAL}", "itself_with_no_gc": "p99.99 ÷ itself with no GC"}
NONE = "–"


def latency_cells(summary: dict[str, Any], kind: str) -> list[str]:
    if not summary[f"{kind}s"]:
        return [NONE] * len(STATISTICS)
    return [duration(summary[f"{kind}_us"][statistic]) for statistic in STATISTICS]


def ratio(value: float, of: float, style: str) -> str:
    return style.format(value / of) if of else NONE


def times(factor: float | None) -> str:
    return NONE if factor is None else f"{factor:,.2f}×"


def read_table(document: Document) -> Table:
    runs = document["runs"]
    yardsticks = [key for key in YARDSTICKS if any(key in it["tail_over"] for it in runs.values())]
    rows = [
        [policy, *latency_cells(run, "read"), *(times(run["tail_over"].get(k)) for k in yardsticks)]
        for policy, run in runs.items()
    ]
    note = (
        f"{next(iter(runs.values()))['reads']:,} reads. Latency runs from a request's arrival to "
        "its completion, so it includes waiting for a queue slot."
    )
    return (
        "Read latency",
        note,
        ["Policy", *STATISTICS, *map(YARDSTICKS.__getitem__, yardsticks)],
        rows,
    )


def why_table(document: Document) -> Table:
    rows = [
        [policy, part, *(duration(run["why"][part][cause]) for cause in CAUSE_COLOURS)]
        for policy, run in document["runs"].items()
        for part in run["why"] or ()
    ]
    note = (
        "Each read's latency is split into causes that add up to it. The tail is the mean of the "
        "slowest 0.1% of the reads."
    )
    header = ["Policy", "Of the", *(label for label, _ in CAUSE_COLOURS.values())]
    return "Why reads were slow", note, header, rows


def throughput_table(document: Document) -> Table:
    rows = [
        [
            policy,
            name,
            *(f"{it[f'{kind}_iops']:,.0f}" for kind in ("read", "write")),
            *(f"{it[f'{kind}_mb_per_s']:,.1f}" for kind in ("read", "write")),
            *(latency_cells(it, kind)[STATISTICS.index("p99.9")] for kind in ("read", "write")),
        ]
        for policy, run in document["runs"].items()
        for name, it in [("all", run), *(run["jobs"].items() if len(run["jobs"]) > 1 else ())]
    ]
    header = ["Policy", "Job", "Reads/s", "Writes/s", "Read MB/s", "Written MB/s"]
    return "Throughput", "Over the measured stretch.", [*header, "Read p99.9", "Write p99.9"], rows


def write_table(document: Document) -> Table:
    runs = document["runs"]
    rows = [[policy, *latency_cells(run, "write")] for policy, run in runs.items()]
    note = f"{next(iter(runs.values()))['writes']:,} writes."
    return "Write latency", note, ["Policy", *STATISTICS], rows


def wear_table(result: Replay, document: Document) -> Table:
    header = [
        "Policy",
        "Amplification",
        "WAF",
        "Spare",
        "Steady",
        "Erases",
        "Most in a block",
        "Valid in victims",
    ]
    header += ["Free at start", "Free at end", "Pages regenerated"]
    rows = []
    for (policy, run), summary in zip(result.items(), document["runs"].values(), strict=True):
        rows.append(
            [
                policy,
                times(summary["write_amplification"]),
                times(summary["waf"]),
                f"{summary['spare_share']:.1%}",
                "yes" if summary["steady"] else "no",
                f"{summary['erases']:,}",
                f"{run.erase_counts.max():,}" if result.clock == "simulated" else NONE,
                f"{summary['victim_valid_share']:.1%}" if summary["erases"] else NONE,
                f"{summary['free_share']['start']:.2%}",
                f"{summary['free_share']['end']:.2%}",
                f"{summary['regenerated_pages']:,}",
            ]
        )
    note = (
        "Amplification is all pages programmed over those programmed for the host, after the "
        "write buffer has absorbed overwrites; WAF is over what the host wrote. Spare flash holds "
        "neither data nor parity. Erases are those of this run, without the ageing."
    )
    return "Write amplification and wear", note, header, rows


def array_cells(run: dict[str, Any]) -> dict[str, str]:
    array = run["array"]
    return {
        "busy reads rebuilt": ratio(array["busy_reads"], array["bands_read"], "{:.2%}"),
        "reads that met two busy drives": f"{array['twice_busy_reads']:,}",
        "collections out of turn": f"{array['collections_out_of_turn']:,}",
        "GC window, ms": f"{array['gc_window_us'] / 1e3:,.1f}" if array["gc_window_us"] else NONE,
    }


def deadline_cells(run: dict[str, Any]) -> dict[str, str]:
    deadline = run["deadline"]
    return {
        "deadline, µs": f"{deadline['deadline_us']:,.1f}",
        "false accepts": ratio(deadline["false_accepts"], run["reads"], "{:.3%}"),
        "false rejects": ratio(deadline["false_rejects"], run["reads"], "{:.3%}"),
        "predicted wrongly": f"{deadline['wrong_share']:.3%}",
        "wrong if never busy": f"{deadline['never_busy']['wrong_share']:.3%}",
    }


def extra_rows(runs: Sequence[dict[str, Any]]) -> list[list[str]]:
    """What a replay on an array or with a deadline adds: a label, then a cell for each run."""
    kinds = {"array": array_cells, "deadline": deadline_cells}
    columns = [kinds[kind](run) for kind in kinds for run in runs if kind in run]
    return [[label, *(cells[label] for cells in columns)] for label in next(iter(columns), ())]


def trace_facts(trace: Trace) -> list[tuple[str, str]]:
    found = trace.summary()
    return [
        ("Format", found["format"]),
        ("Requests", f"{found['requests']:,}, {found['reads'] / found['requests']:.1%} reads"),
        ("Length", f"{found['duration_s']:,.2f} s"),
        ("Read", f"{found['read_bytes'] / 2**20:,.1f} MiB"),
        ("Written", f"{found['write_bytes'] / 2**20:,.1f} MiB"),
    ]


def run_facts(result: Replay, document: Document) -> list[tuple[str, str]]:
    settings, workload = result.settings, result.trace
    fill = f" at {document['fill']:.0%} full" if document["fill"] else ""
    facts = [
        ("Workload", workload.name),
        *(trace_facts(workload) if isinstance(workload, Trace) else ()),
        ("SHA-256", workload.sha256),
        ("Speed, repeats", f"{settings.speed:g}×, {settings.repeat}"),
        ("Ageing, seed", f"{settings.age}{fill}, {settings.seed}"),
        ("Policies have equal", settings.equal),
        ("Backend, clock", f"{settings.backend}, {document['clock']}"),
        ("omniflash", document["version"]),
    ]
    for policy, run in document["runs"].items():
        if run["verified_pages"]:
            checked = f"{run['verified_pages']:,} pages, {run['mismatches']:,} mismatches"
            facts.append((f"Verified under {policy}", checked))
    return facts

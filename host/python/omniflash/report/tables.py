"""The report's tables, as plain text. The latencies are those of the JSON output."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from omniflash.replaying.runs import Replay
from omniflash.report.style import duration

Table: TypeAlias = tuple[str, str, Sequence[str], Iterable[Sequence[object]]]
"""A title, a note, the header and the rows."""
Document: TypeAlias = dict[str, Any]
"""What `Replay.document()` returns, which is slow enough to ask for only once."""

STATISTICS = ("mean", "p50", "p99", "p99.9", "p99.99", "max")
IDEAL = "nogc"
NONE = "–"


def latency_cells(summary: dict[str, Any], kind: str) -> list[str]:
    if not summary[f"{kind}s"]:
        return [NONE] * len(STATISTICS)
    return [duration(summary[f"{kind}_us"][statistic]) for statistic in STATISTICS]


def ratio(value: float, of: float, style: str) -> str:
    return style.format(value / of) if of else NONE


def read_table(document: Document) -> Table:
    runs = document["runs"]
    header = ["Policy", *STATISTICS, "Blocked by GC"]
    rows = [
        [
            policy,
            *latency_cells(run, "read"),
            ratio(run["gc_blocked_reads"], run["reads"], "{:.3%}"),
        ]
        for policy, run in runs.items()
    ]
    first = next(iter(runs.values()))
    if IDEAL in runs and first["reads"]:
        header.append(f"p99.99 ÷ {IDEAL}")
        for row, run in zip(rows, runs.values(), strict=True):
            row.append(
                ratio(run["read_us"]["p99.99"], runs[IDEAL]["read_us"]["p99.99"], "{:,.2f}×")
            )
    note = (
        f"{first['reads']:,} reads. Latency runs from a request's arrival in the trace to its "
        "completion, so it includes waiting for a queue slot."
    )
    return "Read latency", note, header, rows


def write_table(document: Document) -> Table:
    runs = document["runs"]
    rows = [[policy, *latency_cells(run, "write")] for policy, run in runs.items()]
    note = f"{next(iter(runs.values()))['writes']:,} writes."
    return "Write latency", note, ["Policy", *STATISTICS], rows


def wear_table(result: Replay, document: Document) -> Table:
    header = ["Policy", "Amplification", "Erases", "Most in a block", "Valid in victims"]
    header += ["Free at start", "Free at end", "Pages regenerated"]
    rows = []
    for (policy, run), summary in zip(result.items(), document["runs"].values(), strict=True):
        rows.append(
            [
                policy,
                f"{summary['write_amplification']:.2f}×" if summary["programs"]["host"] else NONE,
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
        "write buffer has absorbed overwrites. Erases are those of this run, without the ageing."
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


def run_facts(result: Replay, document: Document) -> list[tuple[str, str]]:
    trace = result.trace.summary()
    fill = f" at {result.fill:.0%} full" if result.age == "steady" else ""
    facts = [
        ("Trace", result.trace.name),
        ("Format", trace["format"]),
        ("Requests", f"{trace['requests']:,}, {trace['reads'] / trace['requests']:.1%} reads"),
        ("Length", f"{trace['duration_s']:,.2f} s"),
        ("Read", f"{trace['read_bytes'] / 2**20:,.1f} MiB"),
        ("Written", f"{trace['write_bytes'] / 2**20:,.1f} MiB"),
        ("SHA-256", trace["sha256"]),
        ("Speed, repeats", f"{result.speed:g}×, {result.repeat}"),
        ("Ageing, seed", f"{result.age}{fill}, {result.seed}"),
        ("Backend, clock", f"{result.backend}, {document['clock']}"),
        ("omniflash", document["version"]),
    ]
    for policy, run in document["runs"].items():
        if run["verified_pages"]:
            checked = f"{run['verified_pages']:,} pages, {run['mismatches']:,} mismatches"
            facts.append((f"Verified under {policy}", checked))
    return facts

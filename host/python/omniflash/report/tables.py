"""The report's tables, as plain text. The latencies are those of the JSON output."""

from typing import Any

from omniflash.report.results import Replay, Table
from omniflash.report.style import duration

STATISTICS = ("mean", "p50", "p99", "p99.9", "p99.99", "max")
IDEAL = "nogc"
NONE = "–"


def summaries(result: Replay) -> dict[str, dict[str, Any]]:
    runs: dict[str, dict[str, Any]] = result.document()["runs"]
    return runs


def latency_cells(summary: dict[str, Any], kind: str) -> list[str]:
    if not summary[f"{kind}s"]:
        return [NONE] * len(STATISTICS)
    return [duration(summary[f"{kind}_us"][statistic]) for statistic in STATISTICS]


def ratio(value: float, of: float, style: str) -> str:
    return style.format(value / of) if of else NONE


def read_table(result: Replay) -> Table:
    runs = summaries(result)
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


def write_table(result: Replay) -> Table:
    runs = summaries(result)
    rows = [[policy, *latency_cells(run, "write")] for policy, run in runs.items()]
    note = f"{next(iter(runs.values()))['writes']:,} writes."
    return "Write latency", note, ["Policy", *STATISTICS], rows


def wear_table(result: Replay) -> Table:
    header = ["Policy", "Amplification", "Erases", "Most in a block", "Valid in victims"]
    header += ["Free at start", "Free at end", "Pages regenerated"]
    rows = []
    for (policy, run), summary in zip(result.items(), summaries(result).values(), strict=True):
        rows.append(
            [
                policy,
                ratio(sum(summary["programs"].values()), run.written_pages, "{:.2f}×"),
                f"{summary['erases']:,}",
                f"{run.erase_counts.max():,}",
                f"{summary['victim_valid_share']:.1%}" if summary["erases"] else NONE,
                f"{summary['free_share']['start']:.2%}",
                f"{summary['free_share']['end']:.2%}",
                f"{summary['regenerated_pages']:,}",
            ]
        )
    note = (
        "Amplification is pages programmed over pages that the host wrote. It is below 1 when the "
        "write buffer absorbs overwrites. Erases are those of this run, without the ageing."
    )
    return "Write amplification and wear", note, header, rows


def run_facts(result: Replay) -> list[tuple[str, str]]:
    trace, document = result.trace.summary(), result.document()
    facts = [
        ("Trace", result.trace.name),
        ("Format", trace["format"]),
        ("Requests", f"{trace['requests']:,}, {trace['reads'] / trace['requests']:.1%} reads"),
        ("Length", f"{trace['duration_s']:,.2f} s"),
        ("Read", f"{trace['read_bytes'] / 2**20:,.1f} MiB"),
        ("Written", f"{trace['write_bytes'] / 2**20:,.1f} MiB"),
        ("SHA-256", trace["sha256"]),
        ("Speed, repeats", f"{result.speed:g}×, {result.repeat}"),
        ("Ageing, seed", f"{result.age}, {result.seed}"),
        ("Backend, clock", f"{result.backend}, {document['clock']}"),
        ("omniflash", document["version"]),
    ]
    for policy, run in document["runs"].items():
        if run["verified_pages"]:
            checked = f"{run['verified_pages']:,} pages, {run['mismatches']:,} mismatches"
            facts.append((f"Verified under {policy}", checked))
    return facts

"""The outputs of a replay: an HTML page, a figure for a paper, the raw latencies and a timeline.

Each file appears whole or not at all. matplotlib is loaded only when something is drawn.
"""

import csv
import json
import os
from collections.abc import Sequence
from pathlib import Path

from omniflash._core import InputError
from omniflash.base.atomic import atomic_output
from omniflash.base.escaping import spreadsheet_text
from omniflash.replaying.run import CAUSES
from omniflash.replaying.runs import Replay
from omniflash.report.perfetto import trace_events
from omniflash.report.tables import Table
from omniflash.traces import OP_NAMES

__all__ = ["plot_format", "write_latencies", "write_perfetto", "write_plot", "write_report"]

PLOT_FORMATS = ("pdf", "png", "svg")
ROWS_AT_ONCE = 1 << 16
LATENCY_COLUMNS = (
    *("policy", "request", "arrival_s", "op", "latency_us", "met_gc"),
    *("offset", "size", "job"),
)


def write_report(
    path: str | os.PathLike[str], result: Replay, extra_tables: Sequence[Table] = ()
) -> None:
    """Write one self-contained HTML page. An extra table is (title, note, header, rows)."""
    from omniflash.report.page import render_page

    with atomic_output(path, result.sources) as draft:
        draft.write_text(render_page(result, extra_tables), encoding="utf-8", errors="replace")


def plot_format(path: str | os.PathLike[str]) -> str:
    """The format that the suffix of `path` asks for. Call it early to refuse a bad one early."""
    suffix = Path(path).suffix.lower().removeprefix(".") or "pdf"
    if suffix not in PLOT_FORMATS:
        raise InputError(f"{os.fspath(path)}: a plot's name must end in .pdf, .png or .svg")
    return suffix


def write_plot(path: str | os.PathLike[str], result: Replay, kind: str | None = None) -> None:
    """Write the read latency CDFs as a figure one column wide: PDF, PNG or SVG by the suffix."""
    kind = kind or plot_format(path)
    from omniflash.report.figures import paper_figure

    with atomic_output(path, result.sources) as draft:
        draft.write_bytes(paper_figure(result, kind))


def write_latencies(path: str | os.PathLike[str], result: Replay) -> None:
    """Write CSV with a row for each request under each policy, in order of arrival."""
    with (
        atomic_output(path, result.sources) as draft,
        draft.open("w", encoding="utf-8", newline="") as output,
    ):
        writer = csv.writer(output, lineterminator="\n")
        writer.writerow([*LATENCY_COLUMNS, *(f"{cause}_us" for cause in CAUSES)])
        for policy, run in result.items():
            kept = run.everything()
            jobs = [spreadsheet_text(name) for name in run.job_names] or [""]
            columns = (kept.arrival_ns, kept.op, kept.latency_ns, kept.met_gc, kept.offset)
            for first in range(0, len(kept.op), ROWS_AT_ONCE):
                piece = (
                    column[first : first + ROWS_AT_ONCE].tolist()
                    for column in (*columns, kept.size, kept.job, kept.causes_ns)
                )
                writer.writerows(
                    (
                        *(policy, index, f"{arrival / 1e9:.9f}", OP_NAMES[op]),
                        *(f"{latency / 1e3:.3f}", met_gc, offset, size, jobs[job]),
                        *(f"{ns / 1e3:.3f}" if ns else 0 for ns in causes),
                    )
                    for index, (
                        arrival,
                        op,
                        latency,
                        met_gc,
                        offset,
                        size,
                        job,
                        causes,
                    ) in enumerate(zip(*piece, strict=True), first)
                )


def write_perfetto(
    path: str | os.PathLike[str], result: Replay, window: tuple[float, float] | None = None
) -> None:
    """Write what each plane and channel did between two times, in seconds, as Chrome's JSON.

    By default the window surrounds each policy's slowest read. Each policy is replayed again.
    """
    with atomic_output(path, result.sources) as draft, draft.open("w", encoding="utf-8") as output:
        output.write('{"displayTimeUnit": "ns", "traceEvents": [')
        for index, event in enumerate(trace_events(result, window)):
            output.write((",\n" if index else "\n") + json.dumps(event))
        output.write("\n]}\n")

"""The outputs of a replay: an HTML page, a figure for a paper, and the raw latencies.

Each file appears whole or not at all. matplotlib is loaded only when something is drawn.
"""

import os
from collections.abc import Sequence
from pathlib import Path

from omniflash._core import InputError
from omniflash.base.atomic import atomic_output
from omniflash.replaying.runs import Replay
from omniflash.report.tables import Table
from omniflash.traces import OP_NAMES

__all__ = ["plot_format", "write_latencies", "write_plot", "write_report"]

PLOT_FORMATS = ("pdf", "png", "svg")
ROWS_AT_ONCE = 1 << 16


def write_report(
    path: str | os.PathLike[str], result: Replay, extra_tables: Sequence[Table] = ()
) -> None:
    """Write one self-contained HTML page. An extra table is (title, note, header, rows)."""
    from omniflash.report.page import render_page

    with atomic_output(path) as draft:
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

    with atomic_output(path) as draft:
        draft.write_bytes(paper_figure(result, kind))


def write_latencies(path: str | os.PathLike[str], result: Replay) -> None:
    """Write CSV with a row for each request under each policy, in order of arrival."""
    with atomic_output(path) as draft, draft.open("w", encoding="utf-8", newline="") as output:
        output.write("policy,request,arrival_s,op,latency_us,met_gc\n")
        for policy, run in result.items():
            columns = (run.arrival_s, run.op, run.latency_us, run.met_gc)
            for first in range(0, len(run.op), ROWS_AT_ONCE):
                rows = zip(
                    *(c[first : first + ROWS_AT_ONCE].tolist() for c in columns), strict=True
                )
                output.writelines(
                    f"{policy},{index},{arrival:.9f},{OP_NAMES[op]},{latency:.3f},{met_gc:d}\n"
                    for index, (arrival, op, latency, met_gc) in enumerate(rows, first)
                )

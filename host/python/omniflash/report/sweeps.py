"""The outputs of a sweep: tidy rows, and a plot with confidence intervals."""

import csv
import os
from collections.abc import Sequence
from typing import Any

from omniflash._core import InputError
from omniflash.base.atomic import atomic_output
from omniflash.base.escaping import spreadsheet_text
from omniflash.replaying.statistics import flattened
from omniflash.replaying.sweeps import Sweep
from omniflash.report import plot_format

CAUSE_FIGURES = ("why.mean", "why.tail")
USUAL_FIGURES = ("read_iops", "read_us.p99.9", "write_iops", "waf")


def write_rows(path: str | os.PathLike[str], sweep: Sweep) -> None:
    """Write CSV with a row for each run, and a column for each varied name and each figure."""

    def text(value: Any) -> Any:
        if isinstance(value, list):
            value = "; ".join(value)
        return spreadsheet_text(value) if isinstance(value, str) else value

    rows = []
    for row in sweep.rows:
        figures = flattened({key: it for key, it in row.items() if key != "point" and it != {}})
        # A run's own stripe_width, say, is not always the one that was asked for.
        clashes = {f"run.{key}": it for key, it in figures.items() if key in row["point"]}
        rows.append({**row["point"], **figures, **row["point"], **clashes})
    columns = list(dict.fromkeys(key for row in rows for key in row))
    with (
        atomic_output(path, sweep.sources) as draft,
        draft.open("w", encoding="utf-8", newline="") as output,
    ):
        writer = csv.writer(output, lineterminator="\n")
        writer.writerow(map(text, columns))
        writer.writerows([text(row.get(column)) for column in columns] for row in rows)


def chosen_figures(
    sweep: Sweep, figures: Sequence[str] = (), others: Sequence[str] = CAUSE_FIGURES
) -> list[str]:
    """Those asked for, checked against the rows; or the usual ones that the runs have."""
    flat = list(map(flattened, sweep.rows))
    if not figures:
        return [key for key in USUAL_FIGURES if any(row[key] for row in flat)] or ["seconds"]
    for figure in figures:
        key = f"{figure}.queue" if figure in CAUSE_FIGURES else figure
        if not any(isinstance(row.get(key), int | float) for row in flat):
            raise InputError(
                f"no run has a figure called {figure}; use a column of --csv, such as "
                f"{', '.join((*USUAL_FIGURES, *others))}. The finished runs need not run again"
            )
    return list(figures)


def write_sweep_plot(
    path: str | os.PathLike[str],
    sweep: Sweep,
    y: str | Sequence[str] = (),
    x: str | None = None,
    kind: str | None = None,
) -> None:
    """Plot each figure in `y` against `x`: a varied name, by default the first, or a figure."""
    kind = kind or plot_format(path)
    figures = chosen_figures(sweep, [y] if isinstance(y, str) else y)
    if x is not None and x not in sweep.varied:
        chosen_figures(sweep, [x], list(sweep.varied))
    from omniflash.report.sweep_figures import sweep_figure

    with atomic_output(path, sweep.sources) as draft:
        draft.write_bytes(sweep_figure(sweep, figures, x, kind))

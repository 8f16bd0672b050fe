"""Runs the cells of a sweep, skipping those that an earlier sweep has finished."""

import json
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from typing import Any, Protocol, TypeAlias

from omniflash._core import InputError
from omniflash.base.arguments import integer
from omniflash.replaying.cache import cache_folder
from omniflash.replaying.cells import Cell, WorkloadSource, largest_drive
from omniflash.replaying.fio import JobFile
from omniflash.replaying.parallel import Progress, machine_memory, run_in_threads, worker_count
from omniflash.replaying.replay import check_workload, what_to_keep
from omniflash.replaying.workloads import Workload

Finished: TypeAlias = Callable[[int, dict[str, Any]], None]
"""Takes a cell's index and its result."""


class Runner(Protocol):
    def fingerprints(self, cells: Sequence[Cell]) -> list[tuple[str, str]]:
        """Check each cell's workload, and return its SHA-256 and any jobs as text."""

    def run(self, cells: Sequence[Cell], finished: Finished, progress: Progress | None) -> None: ...

    def close(self) -> None: ...


def fingerprint(cell: Cell, workload: Workload) -> tuple[str, str]:
    workload = cell.changed(workload)
    keep = what_to_keep(workload, cell.settings, latencies=False)
    check_workload(workload, cell.drive(), [cell.policy], cell.settings, keep)
    return workload.sha256, workload.text() if isinstance(workload, JobFile) else ""


class OnThreads:
    """Uses every core, as far as the drives fit in half of the memory."""

    def __init__(self, workers: int | None = None) -> None:
        if workers is not None and integer(workers, "--workers") < 1:
            raise InputError(f"--workers is {workers}; it must be at least 1")
        self.workers = workers
        self.opened: dict[WorkloadSource, Workload] = {}

    def close(self) -> None:
        self.opened.clear()

    def workload(self, cell: Cell) -> Workload:
        if cell.source not in self.opened:
            self.opened[cell.source] = cell.source.open()
        return self.opened[cell.source]

    def fingerprints(self, cells: Sequence[Cell]) -> list[tuple[str, str]]:
        return [fingerprint(cell, self.workload(cell)) for cell in cells]

    def run(self, cells: Sequence[Cell], finished: Finished, progress: Progress | None) -> None:
        def task(index: int, report: Progress) -> None:
            finished(index, cells[index].run(self.workload(cells[index]), report))

        workers = self.workers or worker_count(*largest_drive(cells), machine_memory() // 2)
        run_in_threads([partial(task, index) for index in range(len(cells))], workers, progress)


def run_cells(
    cells: Sequence[Cell], runner: Runner, progress: Progress | None
) -> tuple[list[dict[str, Any]], int]:
    """Return a row for each, and how many an earlier sweep had finished. Closes the runner."""
    with closing(runner):
        return run_unfinished(cells, runner, progress)


def run_unfinished(
    cells: Sequence[Cell], runner: Runner, progress: Progress | None
) -> tuple[list[dict[str, Any]], int]:
    prints = runner.fingerprints(cells)
    cells = [replace(cell, sha256=it[0]) for cell, it in zip(cells, prints, strict=True)]
    keys = [cell.key(it[1]) for cell, it in zip(cells, prints, strict=True)]
    folder = cache_folder()
    results: dict[str, dict[str, Any]] = {}
    for key in keys:
        with suppress(OSError, ValueError):  # one that was cut short is no JSON
            if folder:
                results[key] = json.loads((folder / f"{key}.row").read_bytes())
    resumed = sum(key in results for key in keys)
    waiting = {key: cell for key, cell in zip(keys, cells, strict=True) if key not in results}
    pending = list(waiting)

    def finished(index: int, result: dict[str, Any]) -> None:
        results[pending[index]] = result
        with suppress(OSError):
            if folder:
                (folder / f"{pending[index]}.row").write_text(json.dumps(result))

    if waiting:
        runner.run(list(waiting.values()), finished, progress)
    return [cell.row(results[key]) for cell, key in zip(cells, keys, strict=True)], resumed

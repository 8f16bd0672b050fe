"""Sweeps of replays on Dask, one task for each run."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

from distributed import Client

from omniflash._core import InputError
from omniflash.cluster.connecting import Scheduler, connect_for
from omniflash.cluster.dispatch import Task, check_wait, run_all
from omniflash.cluster.on_worker import check_cells, run_cell
from omniflash.drive.files import Name, Progress
from omniflash.replaying.cells import Cell, WorkloadSource
from omniflash.replaying.runners import Finished
from omniflash.replaying.settings import DEFAULT_POLICIES
from omniflash.replaying.sweeps import Vary, axes_of, ground_of, run_grid
from omniflash.traces import Trace


class OnDask:
    """Workers read files by their paths. Profiles, and jobs that were read already, are sent."""

    def __init__(self, scheduler: Scheduler, workers: int | None, wait: float) -> None:
        check_wait(wait)
        self.scheduler, self.workers, self.wait = scheduler, workers, wait
        self.connection = ExitStack()
        self.client: Client | None = None

    def close(self) -> None:
        self.connection.close()

    def connected(self, tasks: int) -> Client:
        if self.client is None:
            connecting = connect_for(tasks, self.scheduler, self.workers)
            self.client = self.connection.enter_context(connecting)
        return self.client

    def fingerprints(self, cells: Sequence[Cell]) -> list[tuple[str, str]]:
        """A bad trace is found before hours go into the others."""
        sharing: dict[WorkloadSource, list[Cell]] = {}
        for cell in cells:
            sharing.setdefault(cell.source, []).append(for_a_worker(cell))
        tasks = [Task(source.name, partial(check_cells, it)) for source, it in sharing.items()]
        found = run_all(self.connected(len(cells)), tasks, self.wait)
        prints = dict(zip(sharing, map(iter, found), strict=True))
        return [next(prints[cell.source]) for cell in cells]

    def run(self, cells: Sequence[Cell], finished: Finished, progress: Progress | None) -> None:
        tasks = [Task(cell.label, partial(run_cell, for_a_worker(cell))) for cell in cells]
        run_all(self.connected(len(cells)), tasks, self.wait, progress, finished)


def for_a_worker(cell: Cell) -> Cell:
    given = cell.source.given
    if isinstance(given, Trace) or given == "-":
        raise InputError("workers cannot read standard input or memory; save the trace to a file")
    if isinstance(given, str | os.PathLike) and (given != "synthetic" or os.path.isfile(given)):
        return replace(cell, source=replace(cell.source, given=os.path.abspath(given)))
    return cell


def sweep(
    traces: Name | Iterable[Name],
    policy: str | Sequence[str] = DEFAULT_POLICIES,
    profiles: Name | Iterable[Name] = "ttflash",
    *,
    vary: Vary = (),
    seeds: int = 1,
    scheduler: Scheduler = None,
    workers: int | None = None,
    wait: float = 60,
    progress: Progress | None = None,
    **options: Any,
) -> list[dict[str, Any]]:
    """Return a row for each trace, profile, point of `vary`, policy and seed, in that order.

    The rows and the other keywords are those of `omniflash.sweep`. With no `scheduler` it starts a
    local cluster.
    """
    named = {"trace": names_of(traces, "trace"), "profile": names_of(profiles, "profile")}
    ground = ground_of(named["trace"][0], policy, seeds, **options)
    runner = OnDask(scheduler, workers, wait)
    return run_grid(ground, axes_of(named) | axes_of(vary), runner, progress).rows


def names_of(given: Name | Iterable[Name], what: str) -> list[str]:
    names = [given] if isinstance(given, str | os.PathLike) else list(given)
    if not names:
        raise InputError(f"a sweep needs at least one {what}")
    for name in names:
        if not isinstance(name, str | os.PathLike):
            raise InputError(f"a sweep takes each {what} by its name, not as {type(name).__name__}")
    return [os.fspath(name) for name in names]

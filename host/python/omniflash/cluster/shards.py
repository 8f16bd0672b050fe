"""Exact KNN over a base that is cut into shards, each searched by the worker beside its drive."""

import os
import time
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate
from typing import Any, Unpack

from distributed import Client

from omniflash import vectors
from omniflash._core import InputError
from omniflash.cluster.connecting import Scheduler, connect_for
from omniflash.cluster.dispatch import Task, Worker, check_wait, run_all
from omniflash.cluster.on_worker import Search, search_drive
from omniflash.drive.files import Name, Progress
from omniflash.drive.opening import Settings, check_settings
from omniflash.drive.operations import request
from omniflash.drive.results import Neighbours, Place, Report
from omniflash.drive.searching import Metric, check_search
from omniflash.serving.nvme import is_remote
from omniflash.vectors.files import Queries
from omniflash.vectors.rows import Columns


@dataclass(frozen=True)
class Shard:
    drive: Name  # an image or a directory on the worker's machine, or a remote drive's address
    name: Name  # of the file on it
    worker: str | int | None = None  # a worker's name or host; by default, whichever has `drive`
    settings: Settings = field(default_factory=lambda: Settings())  # for this drive alone


@dataclass(frozen=True)
class Searched:
    """What became of one shard."""

    first_row: int
    rows: int
    worker: str
    report: Report


class ShardedNeighbours(Neighbours):
    """`ids` count rows through the shards in their order, as if they were one file."""

    shards: tuple[Searched, ...]


def knn(
    shards: Iterable[Shard | tuple[Any, ...]],
    queries: Queries,
    k: int = 10,
    metric: Metric = "l2",
    columns: Columns = None,
    *,
    place: Place = "auto",
    scheduler: Scheduler = None,
    workers: int | None = None,
    wait: float = 60,
    progress: Progress | None = None,
    **settings: Unpack[Settings],
) -> ShardedNeighbours:
    """Return what `Drive.knn` would for one file that held all the shards' rows.

    `scheduler` and `workers` are as for `connect`, and `settings` as for `omniflash.open`. A shard
    waits up to `wait` seconds for its worker to come, or to come back.
    """
    listed = [as_shard(each, settings) for each in shards]
    if not listed:
        raise InputError("there are no shards; give at least one (drive, name)")
    k = check_search(k, metric)
    request({"place": place})
    check_wait(wait)
    search = Search(vectors.load_queries(queries)[1], k, metric, columns, place, wait, os.getpid())

    with connect_for(len({shard.drive for shard in listed}), scheduler, workers) as client:
        start = time.monotonic()
        found = search_shards(client, dict(enumerate(listed)), search, False, progress)
        # One file would be searched in one type, which is float32 if any of its rows need that.
        if any(neighbours._floats for _, neighbours in found.values()):
            again = {index: listed[index] for index, (_, it) in found.items() if not it._floats}
            found |= search_shards(client, again, search, True, None)
        merged = merge([found[index] for index in range(len(listed))], k, time.monotonic() - start)
    for note in merged.report.notes:
        warnings.warn(note, RuntimeWarning, stacklevel=2)
    return merged


def as_shard(given: object, settings: Settings) -> Shard:
    if isinstance(given, tuple | list) and len(given) in (2, 3):
        given = Shard(*given)
    if not isinstance(given, Shard):
        raise InputError(f"a shard is (drive, name) or (drive, name, worker), not {given!r}")
    if not all(isinstance(it, str | os.PathLike) and it for it in (given.drive, given.name)):
        raise InputError(f"a shard needs a drive's path and a file's name: {given!r}")
    own = settings | given.settings
    check_settings(own)
    worker = None if given.worker is None else str(given.worker)
    drive = given.drive if is_remote(given.drive) else os.path.abspath(given.drive)
    return Shard(drive, os.fspath(given.name), worker, own)


def search_shards(
    client: Client,
    shards: dict[int, Shard],
    search: Search,
    floats: bool,
    progress: Progress | None,
) -> dict[int, tuple[str, Neighbours]]:
    """One process owns an image, so all the shards of a drive make one task."""
    drives: dict[object, list[int]] = {}
    for index, shard in shards.items():
        drives.setdefault((shard.worker, shard.drive, repr(shard.settings)), []).append(index)

    def task(indices: list[int]) -> Task[list[tuple[str, Neighbours]]]:
        shard, names = shards[indices[0]], [shards[index].name for index in indices]
        call = partial(search_drive, shard.drive, shard.settings, names, search, floats)
        needs = "a worker that has this path" if shard.worker is None else f"worker {shard.worker}"
        return Task(str(shard.drive), call, Beside(client, shard), needs)

    results = run_all(client, list(map(task, drives.values())), search.wait_s, progress)
    pairs = zip(drives.values(), results, strict=True)
    return {index: one for indices, all_ in pairs for index, one in zip(indices, all_, strict=True)}


class Beside:
    """Picks the workers that are beside a shard's drive."""

    def __init__(self, client: Client, shard: Shard) -> None:
        self.client, self.shard = client, shard
        self.host: str | None = None  # where it was found; another's file of that name is not it

    def __call__(self, workers: list[Worker]) -> list[Worker]:
        if (wanted := self.shard.worker) is not None:
            named = [worker for worker in workers if worker.name == wanted]
            return named or [worker for worker in workers if worker.host == wanted]
        workers = [worker for worker in workers if self.host in (None, worker.host)]
        if not workers or is_remote(self.shard.drive):
            return workers
        addresses = [worker.address for worker in workers]
        has = self.client.run(
            os.path.exists, self.shard.drive, workers=addresses, on_error="ignore"
        )
        beside = [worker for worker in workers if has.get(worker.address)]
        hosts = sorted({worker.host for worker in beside})
        if len(hosts) > 1:
            raise InputError(
                f"{self.shard.drive}: this path exists on {' and '.join(hosts)}, and may be a "
                "different drive on each; give the shard its worker"
            )
        if not hosts and self.host is None and len(has) == len(workers):
            raise InputError(f"{self.shard.drive}: no worker has this path")
        self.host = hosts[0] if hosts else self.host
        return beside


def merge(found: Sequence[tuple[str, Neighbours]], k: int, seconds: float) -> ShardedNeighbours:
    parts = [neighbours for _, neighbours in found]
    firsts = accumulate((part.rows for part in parts), initial=0)
    merged = ShardedNeighbours.merged(parts, k)
    merged.shards = tuple(
        Searched(first, part.rows, worker, part.report)
        for first, (worker, part) in zip(firsts, found, strict=False)
    )
    report = Report.of_all([part.report for part in parts])
    merged.report = replace(report, seconds=seconds, clock="wall")
    return merged

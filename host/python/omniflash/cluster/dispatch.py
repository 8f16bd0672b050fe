"""Runs tasks on the workers that may take them, and again if a worker dies.

Dask ties a task to a worker's address, and a restarted worker has a new one. So the choice is made
here, and made again whenever the chosen worker is gone.
"""

import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import Generic, TypeVar

from distributed import Client, Future, KilledWorker

from omniflash._core import Error, InputError
from omniflash.drive.files import Progress

Result = TypeVar("Result")

POLL_S = 0.2
MOST_DEATHS = 3


@dataclass(frozen=True)
class Worker:
    address: str
    name: str
    host: str


@dataclass(frozen=True)
class Task(Generic[Result]):
    label: str
    call: Callable[[], Result]
    # Picks those that may run it. With none, Dask chooses among all.
    eligible: Callable[[list[Worker]], list[Worker]] | None = None
    needs: str = "a worker"


def check_wait(wait_s: float) -> None:
    if not wait_s >= 0:
        raise InputError(f"wait is {wait_s}; give a number of seconds from zero up")


def workers_of(client: Client) -> list[Worker]:
    if client.status != "running":
        raise Error("the connection to the Dask scheduler is closed")
    known = client.scheduler_info(n_workers=-1)["workers"]
    workers = (Worker(address, str(it["name"]), it["host"]) for address, it in known.items())
    return sorted(workers, key=lambda worker: worker.name)


class Attempts(Generic[Result]):
    """One task, until it has a result."""

    def __init__(
        self, client: Client, task: Task[Result], wait_s: float, news: threading.Event
    ) -> None:
        self.client, self.task, self.wait_s, self.news = client, task, wait_s, news
        self.future: Future | None = None
        self.address: str | None = None  # that the future is tied to
        self.results: list[Result] = []
        self.deaths = 0
        self.served_at = time.monotonic()

    def advance(self, workers: list[Worker], loads: Counter[str | None]) -> None:
        if self.future is not None and self.future.done():
            self.collect(self.future)
        elif self.address is not None and all(it.address != self.address for it in workers):
            self.note_death()
        if self.future is None and not self.results:
            self.submit(workers, loads)
        if self.results or (self.future is not None and workers):
            self.served_at = time.monotonic()
        elif time.monotonic() - self.served_at >= self.wait_s:
            present = ", ".join(f"{it.name} on {it.host}" for it in workers) or "none"
            raise Error(
                f"{self.task.label}: needs {self.task.needs}, and none came in {self.wait_s:g} s; "
                f"the cluster's workers: {present}"
            )

    def submit(self, workers: list[Worker], loads: Counter[str | None]) -> None:
        if self.task.eligible is not None:
            addresses = [worker.address for worker in self.task.eligible(workers)]
            if not addresses:
                return
            self.address = min(addresses, key=loads.__getitem__)
            loads[self.address] += 1
        self.future = self.client.submit(self.task.call, workers=self.address, pure=False)
        self.future.add_done_callback(lambda _: self.news.set())

    def collect(self, future: Future) -> None:
        try:
            # The worker may die between finishing and handing over.
            self.results.append(future.result(timeout=max(self.wait_s, 10)))
        except (KilledWorker, TimeoutError):
            self.note_death()
        except CancelledError:
            raise Error(f"{self.task.label}: the Dask scheduler dropped it, or has gone") from None
        else:
            self.cancel()

    def note_death(self) -> None:
        self.cancel()
        self.deaths += 1
        if self.deaths == MOST_DEATHS:
            raise Error(f"{self.task.label}: its worker died {self.deaths} times; see Dask's logs")

    def cancel(self) -> None:
        if self.future is not None:
            self.future.release()
        self.future = self.address = None


def run_all(
    client: Client,
    tasks: Sequence[Task[Result]],
    wait_s: float,
    progress: Progress | None = None,
    finished: Callable[[int, Result], None] | None = None,
) -> list[Result]:
    """Return the results in order. The first error is raised, and drops what has not begun.

    `finished` is given each task's index and result as it comes.
    """
    news = threading.Event()
    everything = [Attempts(client, task, wait_s, news) for task in tasks]
    unfinished = everything
    index_of = {each: index for index, each in enumerate(everything)}
    try:
        while unfinished:
            workers = workers_of(client)
            loads = Counter(each.address for each in unfinished)
            for each in unfinished:
                each.advance(workers, loads)
                if each.results and finished is not None:
                    finished(index_of[each], each.results[0])
            unfinished = [each for each in unfinished if not each.results]
            if progress is not None:
                progress(1 - len(unfinished) / len(everything))
            if unfinished:
                news.wait(POLL_S)
                news.clear()
    finally:
        for each in unfinished:
            each.cancel()
    return [each.results[0] for each in everything]

"""Reaching a Dask cluster, or starting a local one."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeAlias

from distributed import Client, LocalCluster

from omniflash._core import Error, InputError
from omniflash.drive.operations import whole

Scheduler: TypeAlias = str | Client | None

LOOPBACK = "127.0.0.1"
MOST_WORKERS = 1024


@contextmanager
def connect(scheduler: Scheduler = None, workers: int | None = None) -> Iterator[Client]:
    """Yield a client of the scheduler at an address, or of a new local cluster.

    The local one has `workers` processes named 0, 1 and so on: by default, one for each core. A
    Client is yielded as it is, and stays open.
    """
    if scheduler is not None and workers is not None:
        raise InputError("workers sizes a local cluster, so it cannot go with a scheduler")
    if isinstance(scheduler, Client):
        yield scheduler
    elif scheduler is None:
        with local_cluster(workers) as cluster, Client(cluster, set_as_default=False) as client:
            yield client
    else:
        with client_of(scheduler) as client:
            yield client


@contextmanager
def connect_for(tasks: int, scheduler: Scheduler, workers: int | None) -> Iterator[Client]:
    """As `connect`, but starts no more workers than there is work for."""
    if scheduler is None and workers is None:
        workers = min(tasks, len(os.sched_getaffinity(0)))
    with connect(scheduler, workers) as client:
        yield client


def local_cluster(workers: int | None) -> LocalCluster:
    count = len(os.sched_getaffinity(0)) if workers is None else workers
    return LocalCluster(
        n_workers=whole(count, "the number of workers", MOST_WORKERS, 1),
        threads_per_worker=1,
        processes=True,
        host=LOOPBACK,
        # Dask runs whatever a peer sends, and other users of this machine can reach loopback.
        security=True,
        dashboard_address=f"{LOOPBACK}:0",
        worker_dashboard_address=f"{LOOPBACK}:0",
        scheduler_kwargs={"dashboard": False},
        memory_limit=None,  # Dask would count a mapped image against it
        silence_logs=logging.CRITICAL,  # a task's error is raised to the caller instead
    )


def client_of(address: str) -> Client:
    hint = "give it as tcp://HOST:PORT or tls://HOST:PORT"
    if not isinstance(address, str) or not address.strip():
        raise InputError(f"{address!r} is not a scheduler's address; {hint}")
    try:
        return Client(address.strip(), set_as_default=False)
    except (ValueError, TypeError) as error:
        raise InputError(f"{address}: is not a scheduler's address ({error}); {hint}") from None
    except OSError as error:
        cause = error.__cause__ or error
        raise Error(f"{address}: no Dask scheduler answers there ({cause})") from None

"""What runs in a worker's process."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from distributed import get_worker
from numpy.typing import NDArray

from omniflash._core import Error
from omniflash.drive import opening as drives
from omniflash.drive import searching
from omniflash.drive.files import Name
from omniflash.drive.results import Neighbours, Place
from omniflash.drive.searching import Metric
from omniflash.replaying.cells import Cell
from omniflash.replaying.runners import fingerprint
from omniflash.serving.nvme import is_remote
from omniflash.vectors import Reading, load_queries
from omniflash.vectors.rows import Columns

RETRY_S = 0.05


@dataclass(frozen=True)
class Search:
    queries: NDArray[Any]
    k: int
    metric: Metric
    columns: Columns
    place: Place
    wait_s: float
    caller_pid: int


@contextmanager
def naming_the_worker(where: str = "") -> Iterator[str]:
    worker = str(get_worker().name)
    place = f"on worker {worker}{where}"
    try:
        yield worker
    except Error as error:
        raise type(error)(f"{error} ({place})") from None
    except OSError as error:
        raise OSError(error.errno, f"{error.strerror or error} ({place})", error.filename) from None


def open_in_turn(path: Name, settings: drives.Settings, search: Search) -> drives.Drive:
    """Another search may have the drive. The caller's own process would never let go of it.

    It is not shared, since the search that owned it could end first.
    """
    deadline = time.monotonic() + search.wait_s
    while True:
        try:
            return drives.open(path, **settings | drives.Settings(share=False))
        except Error as error:
            owner = str(error).rpartition(": in use by process ")[2].partition(";")[0]
            locked = owner.isdecimal() and int(owner) != search.caller_pid
            leased = is_remote(path) and "another program has this drive open" in str(error)
            if not (locked or leased) or time.monotonic() >= deadline:
                raise
        time.sleep(RETRY_S)


def search_drive(
    path: Name, settings: drives.Settings, names: Sequence[Name], search: Search, floats: bool
) -> list[tuple[str, Neighbours]]:
    queries, reading = load_queries(search.queries), Reading("base", search.columns)
    asked = searching.Search(
        queries, search.k, search.metric, reading, {"place": search.place}, floats=floats
    )
    with (
        naming_the_worker(f", drive {os.fspath(path)}") as worker,
        open_in_turn(path, settings, search) as drive,
    ):
        return [(worker, drive._search_one(name, asked).found) for name in names]


def check_cells(cells: Sequence[Cell]) -> list[tuple[str, str]]:
    """They have one workload."""
    with naming_the_worker():
        workload = cells[0].source.open()
        return [fingerprint(cell, workload) for cell in cells]


def run_cell(cell: Cell) -> dict[str, Any]:
    with naming_the_worker():
        return cell.run(cell.source.open(), lambda _: None)

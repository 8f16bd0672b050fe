"""A random 1 KiB read from the host cache, against pread from the kernel's page cache."""

import random
import tempfile
from collections.abc import Iterator

from omniflash import Error, _core
from omniflash.bench.host import Row, Settings, best_times

FILE_BYTES = 16 << 20
READS = 20_000


def rows(settings: Settings) -> Iterator[Row]:
    with tempfile.NamedTemporaryFile() as file:
        file.write(random.Random(0).randbytes(FILE_BYTES))
        file.flush()
        race = _core.CachedReadRace(file.name, READS)
        if race.run_ours() != race.run_pread():
            raise Error("the host cache and pread returned different bytes")
        ours, theirs = best_times([race.run_ours, race.run_pread], settings.rounds)
    yield Row("cached_read_1k", ours / READS, "pread", theirs / READS)

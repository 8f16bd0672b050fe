"""CRC32C and LZ4 on the host, against calling ISA-L and liblz4 directly."""

from collections.abc import Iterator
from functools import partial

from omniflash import _core
from omniflash.host_bench import Row, Settings, best_times
from omniflash.host_bench.sample import sample_bytes


def rows(settings: Settings) -> Iterator[Row]:
    sample = sample_bytes(settings)
    races = _core.HostKernelRaces(sample)
    for index, (name, reference) in enumerate(races.names()):
        races.check(index)
        calls = [partial(races.run_ours, index), partial(races.run_reference, index)]
        ours, theirs = best_times(calls, settings.rounds)
        yield Row(name, ours, reference, theirs, len(sample))

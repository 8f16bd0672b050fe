"""CRC32C and LZ4 on the host, against calling ISA-L and liblz4 directly."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from omniflash import _core
from omniflash.bench.host import Row, Settings, best_times
from omniflash.bench.host.sample import sample_bytes

# Other load comes and goes within milliseconds. Each slice has its own best time, so that both
# sides get a quiet turn at every one.
SLICE_BYTES = 1 << 20


def rows(settings: Settings) -> Iterator[Row]:
    sample = sample_bytes(settings)
    times: dict[tuple[str, str], list[list[float]]] = defaultdict(list)
    for start in range(0, len(sample), SLICE_BYTES):
        races = _core.HostKernelRaces(sample[start : start + SLICE_BYTES])
        for index, names in enumerate(races.names()):
            races.check(index)
            calls = [partial(races.run_ours, index), partial(races.run_reference, index)]
            times[names].append(best_times(calls, settings.rounds))
    for (name, reference), slices in times.items():
        ours, theirs = map(sum, zip(*slices, strict=True))
        yield Row(name, ours, reference, theirs, len(sample))

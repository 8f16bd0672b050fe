"""What deciding where one part runs costs."""

from collections.abc import Iterator

from omniflash import _core
from omniflash.bench.host import Row, Settings

DECISIONS = 100_000


def rows(settings: Settings) -> Iterator[Row]:
    best_ns = min(_core.time_decisions(DECISIONS) for _ in range(settings.rounds))
    yield Row("placement decision", best_ns / DECISIONS / 1e9)

"""Means over seeds, and how far to trust them."""

import math
import statistics
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

# Student's t at 97.5%, for the degrees of freedom at which the series below is still off.
FEW_DEGREES = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776, 5: 2.571}


class Interval(NamedTuple):
    mean: float
    margin: float | None
    """Half the width of the 95% confidence interval. One value has none."""


def student_t(degrees: int) -> float:
    """By the Cornish-Fisher series, which is within 0.1% from six degrees up."""
    z = statistics.NormalDist().inv_cdf(0.975)
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
    )
    return FEW_DEGREES.get(degrees) or sum(it / degrees**power for power, it in enumerate(terms))


def interval(values: Iterable[float | None]) -> Interval | None:
    known = [float(value) for value in values if value is not None]
    if len(known) < 2:
        return Interval(known[0], None) if known else None
    error = statistics.stdev(known) / math.sqrt(len(known))
    return Interval(statistics.fmean(known), student_t(len(known) - 1) * error)


def flattened(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """With keys such as `read_us.p99.9`."""
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        if isinstance(value, Mapping):
            flat |= flattened(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value
    return flat


def intervals(summaries: Iterable[Mapping[str, Any]]) -> dict[str, Interval]:
    """For each figure that some of the runs have. A truth counts as 1."""
    flat = list(map(flattened, summaries))
    keys = dict.fromkeys(k for run in flat for k, v in run.items() if isinstance(v, int | float))
    return {key: it for key in keys if (it := interval(run.get(key) for run in flat))}

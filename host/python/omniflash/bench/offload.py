"""The placement benchmark: its cells, and how `auto` is judged in each."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from omniflash import _core
from omniflash.base.profiles import describe_profile

PLACEMENTS = ("host", "device", "ratio", "dynamic", "auto")
PAGE_BYTES = 4096

WARM_UP_REQUESTS = 6
LEAST_RUN_NS = 3_000_000
OF_BEST = 0.95
OF_SUM = 0.85
MEDIAN_ERROR = 0.15

# The mid-run changes: each pair is a slowdown and its end, so one shows where the other settles.
UPSETS = (("device_halved", "device_restored"), ("host_busy", "host_freed"))
UPSET_CORES = 2
UPSET_THREADS = 16
UPSET_REQUEST_BYTES = 64 << 10
PHASE_OPERATIONS = 200
PHASES = 5


@dataclass(frozen=True)
class Limits:
    """In MB/s. The link's is for one direction."""

    flash: float
    link: float

    @classmethod
    def of(cls, profile: _core.Profile) -> "Limits":
        fields = describe_profile(profile)
        link = fields["link_gb_per_s"] * 1e3 or float("inf")
        if not fields["channels"]:
            curve = fields["drive_gb_per_s"]
            return cls(curve[-1][1] * 1e3 if curve else float("inf"), link)
        page_us = max(fields["transfer_us"], fields["read_us"] / fields["planes_per_channel"])
        return cls(fields["channels"] * PAGE_BYTES / page_us if page_us else float("inf"), link)


@dataclass(frozen=True)
class Sizes:
    request_bytes: int
    requests: int
    knn_queries: int


def together(
    host: _core.OffloadRun, device: _core.OffloadRun, cached: str, limits: Limits
) -> float:
    """The two sides' sum, or what the flash or the link allows if that is less."""
    total = host.mb_per_s + device.mb_per_s
    if cached == "nowhere":
        total = min(total, limits.flash)
    for direction in ("to_device_per_byte", "from_device_per_byte"):
        # The link carries the most when the side that needs less of it runs flat out.
        (light, rate), (heavy, _) = sorted(
            (getattr(run, direction), run.mb_per_s) for run in (host, device)
        )
        if heavy:
            total = min(total, rate + max(0.0, limits.link - light * rate) / heavy)
    return total


def judge(runs: Mapping[str, _core.OffloadRun], cached: str, limits: Limits) -> dict[str, Any]:
    auto, host, device = runs["auto"], runs["host"], runs["device"]
    of_best = auto.mb_per_s / max(run.mb_per_s for name, run in runs.items() if name != "auto")
    slower, faster = sorted((host.mb_per_s, device.mb_per_s))
    of_sum = (
        auto.mb_per_s / together(host, device, cached, limits) if faster <= 2 * slower else None
    )
    missed = {
        "of_best": of_best < OF_BEST,
        "of_sum": of_sum is not None and of_sum < OF_SUM,
        "median_error": auto.median_error >= MEDIAN_ERROR,
    }
    return {
        "mb_per_s": {name: round(run.mb_per_s, 1) for name, run in runs.items()},
        "device_share": {name: round(run.device_share, 4) for name, run in runs.items()},
        "of_best": round(of_best, 4),
        "of_sum": of_sum and round(of_sum, 4),
        "median_error": round(auto.median_error, 4),
        "median_terms_error": round(auto.median_terms_error, 4),
        "misses": [name for name, is_missed in missed.items() if is_missed],
    }


def run_cell(
    bench: _core.OffloadBench, op: str, cached: str, threads: int, sizes: Sizes
) -> dict[str, _core.OffloadRun]:
    def load(placement: str) -> _core.OffloadLoad:
        learns = placement in ("dynamic", "auto")
        return _core.OffloadLoad(
            _core.OffloadOp[op],
            _core.Cached[cached],
            placement,
            threads,
            sizes.request_bytes,
            sizes.knn_queries,
            warm_up_requests=WARM_UP_REQUESTS if learns else 0,
            requests=max(sizes.requests, threads),
            least_ns=LEAST_RUN_NS,
        )

    return {name: bench.run(load(name)) for name in PLACEMENTS}


def run_upsets(bench: _core.OffloadBench, op: str, knn_queries: int) -> list[dict[str, Any]]:
    """Change the machine under `auto`, and count the operations until it has followed.

    It has followed from the phase after which it stays within 5% of a placer that has only ever
    known the new machine.
    """
    load = _core.OffloadLoad(
        _core.OffloadOp[op],
        _core.Cached.half,
        "auto",
        UPSET_THREADS,
        UPSET_REQUEST_BYTES,
        knn_queries,
        warm_up_requests=PHASE_OPERATIONS,
        requests=PHASE_OPERATIONS,
    )
    rows = []
    for pair in UPSETS:
        runs = [bench.run_upset(load, _core.Upset[name], PHASES) for name in pair]
        for name, (before, *after), (settled, *_) in zip(pair, runs, runs[::-1], strict=True):
            good = [phase.mb_per_s >= OF_BEST * settled.mb_per_s for phase in after]
            first = next((index for index in range(PHASES) if all(good[index:])), None)
            rows.append(
                {
                    "op": op,
                    "change": name,
                    "before": _rate(before),
                    "after": [_rate(phase) for phase in after],
                    "settled": _rate(settled),
                    "followed_within": None if first is None else (first + 1) * PHASE_OPERATIONS,
                }
            )
    return rows


def _rate(run: _core.OffloadRun) -> dict[str, float]:
    return {"mb_per_s": round(run.mb_per_s, 1), "device_share": round(run.device_share, 4)}

"""Replays a trace on an array, adding TeaFA's techniques one at a time."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from omniflash import InputError
from omniflash.replaying.replay import replay
from omniflash.traces import READ, Trace

ENOUGH_READS = 100_000
TAIL = ("p99", "p99.9", "p99.99")
# Below this slowdown of the plain array, there is too little tail to share out.
LEAST_SLOWDOWN = 1.1
PLAIN, IDEAL = "plain", "no_gc"
STEPS: dict[str, dict[str, Any]] = {
    PLAIN: {"gc_windows": "off", "fast_fail": False},
    "fast_fail": {"gc_windows": "off", "shortest_wait": False},
    "shortest_wait": {"gc_windows": "off"},
    "static_windows": {"gc_windows": "static"},
    "dynamic_windows": {"gc_windows": "dynamic"},
    IDEAL: {"gc_windows": "off", "fast_fail": False, "policy": "pb-nogc"},
}
ADDS_TO = {
    "fast_fail": PLAIN,
    "shortest_wait": "fast_fail",
    "static_windows": "shortest_wait",
    "dynamic_windows": "shortest_wait",
}


def repeat_for(trace: Trace) -> int:
    reads = int(np.count_nonzero(trace.op == READ))
    if reads == 0:
        raise InputError(f"{trace.name}: has no reads, so it has no tail to measure")
    return -(-ENOUGH_READS // reads)


def tail_share(runs: dict[str, dict[str, Any]], step: str, percentile: str) -> float | None:
    """How much of the gap between the plain array and one with no GC this step closes."""
    us: dict[str, float] = {name: run["read_us"][percentile] for name, run in runs.items()}
    if step not in ADDS_TO or us[PLAIN] < LEAST_SLOWDOWN * us[IDEAL]:
        return None
    return (us[ADDS_TO[step]] - us[step]) / (us[PLAIN] - us[IDEAL])


def growth(value: int, before: int) -> float:
    return value / before - 1 if before else 0.0


def compare(runs: dict[str, dict[str, Any]], step: str) -> dict[str, Any]:
    run, plain, ideal = runs[step], runs[PLAIN], runs[IDEAL]
    return {
        "slowdown": {name: run["read_us"][name] / ideal["read_us"][name] for name in TAIL},
        "tail_share": {name: tail_share(runs, step, name) for name in TAIL},
        "extra_read_share": growth(run["read_pages"], plain["read_pages"]),
        "extra_erase_share": growth(run["erases"], plain["erases"]),
    }


def measure(
    trace: Trace, repeat: int, progress: Callable[[float], None], **settings: Any
) -> dict[str, Any]:
    """`settings` are those of `replay`."""
    runs: dict[str, dict[str, Any]] = {}
    warnings: dict[str, None] = {}

    def report(done: int, share: float) -> None:
        progress((done + share) / len(STEPS))

    for step, techniques in STEPS.items():
        options = {"policy": "pb", **settings, **techniques}
        result = replay(trace, repeat=repeat, progress=partial(report, len(runs)), **options)
        runs[step] = result[options["policy"]].summary()
        warnings |= dict.fromkeys(result.warnings)
    return {
        "trace": trace.name,
        "trace_sha256": trace.sha256,
        "repeat": repeat,
        "warnings": list(warnings),
        "runs": {step: compare(runs, step) | run for step, run in runs.items()},
    }

"""A window of a replay as events of Chrome's trace format, which ui.perfetto.dev opens."""

import math
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

from omniflash import _core
from omniflash._core import InputError, Keep
from omniflash.base.profiles import flash_shape
from omniflash.replaying.run import CAUSES, Run, Window
from omniflash.replaying.runs import Replay
from omniflash.traces import OP_NAMES, READ

Event: TypeAlias = dict[str, Any]

KINDS = ("sense", "program", "copyback", "erase", "unload", "load")
FIRST_TRANSFER = KINDS.index("unload")
MARGIN_NS = 5_000_000
LONGEST_DEFAULT_NS = 100_000_000
LATEST_S = 1e9


def window_ns(window: tuple[float, float]) -> Window:
    start, end = window
    if not 0 <= start < end <= LATEST_S:
        raise InputError(f"--window is {start:g},{end:g}; give a start from 0 and a later end")
    return math.floor(start * 1e9), math.ceil(end * 1e9)


def around_slowest_read(run: Run) -> Window:
    """Of a very slow one, the end."""
    arrival, latency = run.native.slowest_read_arrival_ns, run.native.all.reads.max_ns
    end = arrival + latency + MARGIN_NS
    return max(0, arrival - MARGIN_NS, end - LONGEST_DEFAULT_NS), end


def flash_events(run: Run, native: _core.ReplayResult, process: int) -> Iterator[Event]:
    """Each channel's track is followed by those of its planes."""
    channels, depth = int(run.profile["channels"]), flash_shape(run.profile)[0]

    def channel_track(plane: int) -> int:
        drive, within = divmod(plane, channels * depth)
        return 1 + (drive * channels + within % channels) * (depth + 1)

    def plane_track(plane: int) -> int:
        return channel_track(plane) + 1 + plane // channels % depth

    for plane in range(run.planes):
        drive, within = divmod(plane, channels * depth)
        prefix = f"drive {drive} " * (run.drives > 1)
        names = {plane_track(plane): f"{prefix}die {within % channels}.{within // channels}"}
        if within < channels:
            names[channel_track(plane)] = f"{prefix}channel {within}"
        for track, name in names.items():
            place = {"ph": "M", "pid": process, "tid": process * 100_000 + track}
            yield place | {"name": "thread_name", "args": {"name": name}}
            yield place | {"name": "thread_sort_index", "args": {"sort_index": track}}
    columns = (native.flash_start_ns, native.flash_end_ns, native.flash_plane, native.flash_kind)
    for start, end, plane, kind in zip(*(column.tolist() for column in columns), strict=True):
        track = channel_track(plane) if kind >= FIRST_TRANSFER else plane_track(plane)
        place = {"ph": "X", "pid": process, "tid": process * 100_000 + track, "name": KINDS[kind]}
        yield place | {"ts": start / 1e3, "dur": (end - start) / 1e3, "args": {"plane": plane}}


def request_events(native: _core.ReplayResult, window: Window, process: int) -> Iterator[Event]:
    arrivals, ends = native.arrival_ns, native.arrival_ns + native.latency_ns
    ops, offsets, sizes, causes = native.op, native.offset, native.size, native.causes_ns
    for row in np.flatnonzero((arrivals < window[1]) & (ends > window[0])).tolist():
        facts = {"request": row, "offset": int(offsets[row]), "size": int(sizes[row])}
        if ops[row] == READ:
            facts |= {
                f"{k}_us": ns / 1e3 for k, ns in zip(CAUSES, causes[row].tolist(), strict=True)
            }
        place = {"pid": process, "cat": "host", "id2": {"local": row}, "name": OP_NAMES[ops[row]]}
        yield place | {"ph": "b", "ts": int(arrivals[row]) / 1e3, "args": facts}
        yield place | {"ph": "e", "ts": int(ends[row]) / 1e3}


def trace_events(result: Replay, window: tuple[float, float] | None) -> Iterator[Event]:
    """Each policy is a process."""
    for process, (policy, run) in enumerate(result.items(), 1):
        times = around_slowest_read(run) if window is None else window_ns(window)
        native = run.rerun(Keep.everything, times)
        yield {"ph": "M", "pid": process, "name": "process_name", "args": {"name": policy}}
        yield from flash_events(run, native, process)
        yield from request_events(native, times, process)

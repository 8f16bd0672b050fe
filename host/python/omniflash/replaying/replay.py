"""Replays a block trace under several flash policies."""

import math
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any

import numpy as np

from omniflash import InputError, _core
from omniflash.base.arguments import deadline_ns, integer, utf8
from omniflash.base.profiles import Overrides, describe_profile, load_profile
from omniflash.replaying.runs import Replay, Run
from omniflash.traces import Trace, named_trace

__all__ = ["Replay", "Run", "replay"]

DEFAULT_POLICIES = ("base", "ttflash", "omni", "nogc")
MAX_REQUESTS = 2**31
MIN_DRIVES, MAX_DRIVES = 3, 32
# Policies run side by side only while their drives fit in this together.
PARALLEL_MEMORY_BYTES = 768 << 20
TABLE_BYTES_PER_PAGE = 12
# What each policy keeps of a request: its arrival, its latency and two flags.
RESULT_BYTES_PER_REQUEST = 18


def resolve_policies(policy: str | Sequence[str], profile: _core.Profile) -> list[str]:
    """Split `base,omni` or expand `all`, and refuse a policy before any run has been spent."""
    given = utf8(policy if isinstance(policy, str) else ",".join(policy), "--policy").split(",")
    names: list[str] = []
    for name in filter(None, (name.strip().lower() for name in given)):
        names += _core.policy_names() if name == "all" else [name]
    if not names:
        raise InputError(f"--policy names no policy; use {', '.join(_core.policy_names())} or all")
    for name in names:
        _core.check_policy(profile, name)
    return list(dict.fromkeys(names))


def check_options(age: str, fill: float | None, speed: float, repeat: int, seed: int) -> None:
    if age not in _core.Age.__members__:
        raise InputError(f"--age is {age!r}; use paper, steady or none")
    if fill is not None and age != "steady":
        raise InputError("--fill applies only to --age steady")
    if fill is not None and not 0 < fill <= 1:
        raise InputError(f"--fill is {fill}; it is a share of the capacity, above 0 and up to 1")
    if not (math.isfinite(speed) and speed > 0):
        raise InputError(f"--speed is {speed}; it must be above 0, and 2 is twice as fast")
    if integer(repeat, "--repeat") < 1:
        raise InputError(f"--repeat is {repeat}; it must be at least 1")
    if not 0 <= integer(seed, "--seed") < 2**64:
        raise InputError(f"--seed is {seed}; it must be from 0 to 2^64 - 1")


def check_array(drives: int, gc_windows: str | None, deadline: float | str | None) -> None:
    if integer(drives, "--drives") != 1 and not MIN_DRIVES <= drives <= MAX_DRIVES:
        raise InputError(f"--drives is {drives}; use 1, or {MIN_DRIVES} to {MAX_DRIVES} for RAID-5")
    if drives == 1 and gc_windows is not None:
        raise InputError("--gc-windows is for an array; add --drives")
    if drives != 1 and deadline is not None:
        raise InputError("--deadline is for one drive; an array sets its own")
    parse_deadline(deadline)


def parse_deadline(deadline: float | str | None) -> tuple[int, float | None]:
    """Nanoseconds, or else a percentile."""
    if deadline is None:
        return 0, None
    text = str(deadline).strip().lower()
    try:
        number = float(text.removeprefix("p"))
    except ValueError:
        number = None
    if number is None or (text.startswith("p") and not 0 < number <= 100):
        raise InputError(f"--deadline is {deadline!r}; give microseconds, or a percentile like p95")
    return (0, number) if text.startswith("p") else (deadline_ns(number, "--deadline"), None)


def percentile_deadline_ns(run: Run, percentile: float) -> int:
    """Rounded up to a microsecond, which is the grain of the drive's answers."""
    if len(run) == 0:
        raise InputError(f"--deadline p{percentile:g}: the trace has no reads")
    return 1000 * math.ceil(np.percentile(run.read_us, percentile))


def machine_memory() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def check_length(requests: int, repeat: int, policies: int) -> None:
    """Refuse at once what would otherwise end with the kernel killing the process."""
    if requests * repeat > MAX_REQUESTS:
        raise InputError(f"--repeat {repeat} makes more than {MAX_REQUESTS:,} requests")
    needed = requests * repeat * policies * RESULT_BYTES_PER_REQUEST
    memory = machine_memory()
    if needed > memory:
        raise InputError(
            f"the latencies of {requests * repeat:,} requests need {needed / 2**30:.1f} GiB, and "
            f"this machine has {memory / 2**30:.1f}; lower --repeat or run fewer policies"
        )


def worker_count(profile: dict[str, Any], whole_pages: bool, drives: int = 1) -> int:
    fields = ("channels", "planes_per_channel", "blocks_per_plane", "pages_per_block")
    pages: int = max(1, math.prod(profile[name] for name in fields))
    tables = drives * pages * TABLE_BYTES_PER_PAGE
    if drives > 1 and tables > machine_memory():
        raise InputError(
            f"the tables of {drives} drives need {tables / 2**30:.1f} GiB, and this machine has "
            f"{machine_memory() / 2**30:.1f}; lower --drives or use a smaller profile"
        )
    drive_bytes = drives * pages * (4096 if whole_pages else TABLE_BYTES_PER_PAGE)
    return max(1, min(len(os.sched_getaffinity(0)), PARALLEL_MEMORY_BYTES // drive_bytes))


def waves_file(waves: str | os.PathLike[str] | None, policy: str, several: bool) -> str:
    if waves is None:
        return ""
    path = Path(utf8(waves, "--waves"))
    if path.is_dir():
        raise InputError("--waves needs the name of a file")
    return str(path.with_stem(f"{path.stem}-{policy}") if several else path)


def replay(
    trace: str | os.PathLike[str] | Trace,
    policy: str | Sequence[str] = DEFAULT_POLICIES,
    *,
    profile: str | os.PathLike[str] = "ttflash",
    overrides: Overrides = (),
    age: str = "paper",
    fill: float | None = None,
    speed: float = 1.0,
    repeat: int = 1,
    verify: bool = False,
    seed: int = 0,
    deadline: float | str | None = None,
    drives: int = 1,
    gc_windows: str | None = None,
    fast_fail: bool = True,
    shortest_wait: bool = True,
    backend: str = "model",
    waves: str | os.PathLike[str] | None = None,
    progress: Callable[[float], None] | None = None,
    format: str | None = None,
    time_unit: str | None = None,
    address_unit: str | None = None,
    columns: str | Sequence[str] | None = None,
) -> Replay:
    """Replay a trace on a new drive for each policy, in simulated time or a card's wall time.

    The arguments are those of `omniflash replay`, with `overrides` for `--set`. The result maps
    each policy to a Run, whose `read_us` and `write_us` are NumPy arrays. Look at its `warnings`.
    `fast_fail` and `shortest_wait` turn off an array's ways around a busy drive, to measure them.
    """
    drive = load_profile(profile, overrides)
    policies = resolve_policies(policy, drive)
    check_options(age, fill, speed, repeat, seed)
    check_array(drives, gc_windows, deadline)
    fixed_ns, percentile = parse_deadline(deadline)
    windows = utf8(gc_windows or "static", "--gc-windows")
    if not isinstance(trace, Trace):
        trace = named_trace(
            trace,
            int(seed),
            format=format,
            columns=columns,
            time_unit=time_unit,
            address_unit=address_unit,
        )
    repeat, seed, drives = int(repeat), int(seed), int(drives)  # JSON cannot hold NumPy's integers
    check_length(len(trace), repeat, len(policies))
    fields = describe_profile(drive)
    requests, filled = trace.native, fill or 1.0
    shares = dict.fromkeys(policies, 0.0)
    stopping = threading.Event()

    def run(name: str) -> Run:
        if percentile is None:
            return run_once(name, fixed_ns, 0.0, 1.0)
        within_ns = percentile_deadline_ns(run_once(name, 0, 0.0, 0.5), percentile)
        return run_once(name, within_ns, 0.5, 1.0)

    def run_once(name: str, within_ns: int, from_share: float, to_share: float) -> Run:
        def report(share: float) -> None:
            if stopping.is_set():
                raise CancelledError
            shares[name] = from_share + share * (to_share - from_share)
            if progress is not None:
                progress(sum(shares.values()) / len(shares))

        native = _core.replay(
            trace=requests,
            profile=drive,
            policy=name,
            backend=backend,
            waves=waves_file(waves, name, len(policies) > 1),
            age=_core.Age[age],
            fill=filled,
            speed=speed,
            repeat=repeat,
            verify=bool(verify),
            seed=seed,
            progress=report,
            deadline_ns=within_ns,
            drives=drives,
            fast_fail=bool(fast_fail),
            shortest_wait=bool(shortest_wait),
            gc_windows=windows,
        )
        report(1.0)
        return Run(name, native, fields, drives, within_ns)

    workers = 1 if backend == "xrt" else worker_count(fields, verify or backend == "rtl", drives)
    with ThreadPoolExecutor(workers) as pool:
        futures = {name: pool.submit(run, name) for name in policies}
        try:
            for future in as_completed(futures.values()):
                future.result()
        finally:
            stopping.set()
            pool.shutdown(cancel_futures=True)
    runs = {name: future.result() for name, future in futures.items()}
    return Replay(
        runs, trace, fields, backend, age, filled, speed, repeat, seed, None, drives, windows
    )

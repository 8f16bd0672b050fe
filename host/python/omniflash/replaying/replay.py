"""Replays a block trace, or runs a job file, under several flash policies."""

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from omniflash import InputError, _core
from omniflash._core import Keep
from omniflash.base.arguments import utf8
from omniflash.base.profiles import Overrides, describe_profile
from omniflash.replaying.parallel import Progress, machine_memory, run_in_threads, worker_count
from omniflash.replaying.run import Run, Window
from omniflash.replaying.runs import Replay
from omniflash.replaying.settings import (
    DEFAULT_POLICIES,
    Settings,
    drive_for,
    parse_deadline,
    policy_list,
    presumed_layout,
    split_overrides,
    with_job_options,
)
from omniflash.replaying.workloads import Source, Workload, files_among, open_workload
from omniflash.traces import Trace

__all__ = ["Replay", "Run", "replay"]

MAX_REQUESTS = 2**31
# What each policy keeps of a request.
BYTES_PER_REQUEST = {Keep.latencies: 18, Keep.everything: 66}


def percentile_deadline_ns(run: Run, percentile: float) -> int:
    """Rounded up to a microsecond, which is the grain of the drive's answers."""
    if len(run) == 0:
        raise InputError(f"--deadline p{percentile:g}: the trace has no reads")
    return 1000 * math.ceil(np.percentile(run.read_us, percentile))


def check_length(requests: int, repeat: int, policies: int, keep: Keep) -> None:
    """Refuse at once what would otherwise end with the kernel killing the process."""
    if requests * repeat > MAX_REQUESTS:
        raise InputError(f"--repeat {repeat} makes more than {MAX_REQUESTS:,} requests")
    needed = requests * repeat * policies * BYTES_PER_REQUEST[keep]
    memory = machine_memory()
    if needed > memory:
        raise InputError(
            f"the latencies of {requests * repeat:,} requests need {needed / 2**30:.1f} GiB, and "
            f"this machine has {memory / 2**30:.1f}; lower --repeat or run fewer policies"
        )


def waves_file(waves: str | os.PathLike[str] | None, policy: str, several: bool) -> str:
    if waves is None:
        return ""
    path = Path(utf8(waves, "--waves"))
    if path.is_dir():
        raise InputError("--waves needs the name of a file")
    return str(path.with_stem(f"{path.stem}-{policy}") if several else path)


def what_to_keep(workload: Workload, settings: Settings, latencies: bool) -> Keep:
    """The summary of a trace, a deadline or an array is made from single records."""
    if latencies:
        return Keep.everything
    singly = isinstance(workload, Trace) or settings.deadline is not None or settings.drives > 1
    return Keep.latencies if singly else Keep.totals


def run_policy(
    workload: Workload,
    drive: _core.Profile,
    policy: str,
    settings: Settings,
    progress: Progress,
    latencies: bool = False,
    waves: str = "",
) -> Run:
    """One run, on the caller's thread."""
    keep = what_to_keep(workload, settings, latencies)

    def run(deadline_ns: int, first: float, last: float) -> Run:
        options = settings.cached(drive, policy)
        options.deadline_ns, options.waves = deadline_ns, waves
        # Only the first run has anybody waiting for it.
        reports = [lambda share: progress(first + share * (last - first))]

        def again(wanted: Keep, window: Window) -> _core.ReplayResult:
            options.keep, options.window = wanted, window
            report = reports.pop() if reports else lambda _: None
            if isinstance(workload, Trace):
                return _core.replay(workload.native, options, report)
            return _core.replay_jobs(workload.jobs(options), options, report)

        return Run(options, describe_profile(drive), again, keep)

    fixed_ns, percentile = parse_deadline(settings.deadline)
    if percentile is None:
        return run(fixed_ns, 0, 1)
    return run(percentile_deadline_ns(run(0, 0, 0.5), percentile), 0.5, 1)


def check_workload(
    workload: Workload, drive: _core.Profile, policies: list[str], settings: Settings, keep: Keep
) -> None:
    if isinstance(workload, Trace):
        if settings.isolation is not None:
            raise InputError("--isolation is for a job file, whose filenames are the tenants")
        return check_length(len(workload), settings.repeat, len(policies), keep)
    if (settings.speed, settings.repeat) != (1, 1):
        raise InputError("--speed and --repeat are for a trace; a job has rate_iops and runtime")
    for policy in policies:
        workload.jobs(settings.native(drive, policy))


def replay(
    trace: Source,
    policy: str | Sequence[str] = DEFAULT_POLICIES,
    *,
    profile: str | os.PathLike[str] = "ttflash",
    overrides: Overrides = (),
    age: str = "paper",
    fill: float | None = None,
    equal: str = "capacity",
    speed: float = 1.0,
    repeat: int = 1,
    verify: bool = False,
    seed: int = 0,
    seeds: int = 1,
    deadline: float | str | None = None,
    drives: int = 1,
    gc_windows: str | None = None,
    fast_fail: bool = True,
    shortest_wait: bool = True,
    isolation: str | None = None,
    latencies: bool = False,
    backend: str = "model",
    waves: str | os.PathLike[str] | None = None,
    progress: Callable[[float], None] | None = None,
    **reading: Any,
) -> Replay:
    """Run a trace or a job file on a new drive for each policy, in simulated time or on a card.

    The arguments are those of `omniflash replay`, with `overrides` for `--set`; `reading` has
    `format` and the other options of `traces.read_trace`. The result maps each policy to a Run,
    whose `read_us` and `write_us` are NumPy arrays. Look at its `warnings`. With `latencies`, all
    that is known of each request is kept at once. `fast_fail` and `shortest_wait` turn off an
    array's ways around a busy drive, to measure them.
    """
    settings = Settings(
        *(age, fill, equal, speed, repeat, verify, seed, deadline),
        *(drives, gc_windows, fast_fail, shortest_wait, backend, isolation),
    )
    fields, job_options = split_overrides(overrides)
    all_seeds, policies = (
        settings.seeds(seeds),
        policy_list(policy, presumed_layout(profile, fields)),
    )
    drive = drive_for(profile, fields, policies, settings)
    files = {name: waves_file(waves, name, len(policies) > 1) for name in policies}
    workload = with_job_options(open_workload(trace, settings.seed, **reading), job_options)
    check_workload(workload, drive, policies, settings, what_to_keep(workload, settings, latencies))

    def first_seed(name: str, report: Progress) -> Run:
        return run_policy(workload, drive, name, settings, report, latencies, files[name])

    def later_seed(name: str, later: int, report: Progress) -> dict[str, Any]:
        again = open_workload(trace, later) if workload.synthetic else workload
        return run_policy(again, drive, name, replace(settings, seed=later), report).summary()

    tasks: list[Callable[[Progress], Any]] = [partial(first_seed, name) for name in policies]
    tasks += [partial(later_seed, name, later) for later in all_seeds[1:] for name in policies]
    described = describe_profile(drive)
    done = iter(run_in_threads(tasks, worker_count(described, settings), progress))
    runs, *others = ({name: next(done) for name in policies} for _ in all_seeds)
    return Replay(
        runs, workload, described, settings, later_seeds=others, sources=files_among(trace, profile)
    )

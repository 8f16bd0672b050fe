"""Replays every combination of traces, profiles and policies, one task each."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from omniflash._core import InputError
from omniflash.base.profiles import Overrides, load_profile
from omniflash.cluster.connecting import Scheduler, connect_for
from omniflash.cluster.dispatch import Task, check_wait, run_all
from omniflash.cluster.on_worker import hash_trace, replay_once
from omniflash.drive.files import Name, Progress
from omniflash.replaying.replay import (
    DEFAULT_POLICIES,
    check_array,
    check_options,
    resolve_policies,
)


def sweep(
    traces: Name | Iterable[Name],
    policy: str | Sequence[str] = DEFAULT_POLICIES,
    profiles: Name | Iterable[Name] = "ttflash",
    *,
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
    format: str | None = None,
    time_unit: str | None = None,
    address_unit: str | None = None,
    columns: str | Sequence[str] | None = None,
    scheduler: Scheduler = None,
    workers: int | None = None,
    wait: float = 60,
    progress: Progress | None = None,
) -> list[dict[str, Any]]:
    """Return a row for each trace, profile and policy, in that order.

    A row has `trace`, `profile`, `policy`, `trace_sha256` and `warnings`, and the keys of a run in
    `omniflash replay --json`. Workers read the traces by their paths; profiles are sent to them.
    The other keywords are those of `omniflash.replay` and of `knn`.
    """
    paths = {name: trace_path(name) for name in names_of(traces, "trace")}
    if not isinstance(overrides, Mapping | str):
        overrides = list(overrides)
    loaded = {name: load_profile(name, overrides) for name in names_of(profiles, "profile")}
    policies = {name: resolve_policies(policy, drive) for name, drive in loaded.items()}
    check_options(age, fill, speed, repeat, seed)
    check_array(drives, gc_windows, deadline)
    check_wait(wait)
    how = {"format": format, "time_unit": time_unit, "address_unit": address_unit}
    reading: dict[str, Any] = {**how, "columns": columns}
    keywords = {"age": age, "fill": fill, "speed": speed, "repeat": repeat, "verify": verify}
    keywords |= {
        "seed": seed,
        "deadline": deadline,
        "drives": drives,
        "gc_windows": gc_windows,
        **reading,
    }
    cells = [(trace, name, it) for trace in paths for name in loaded for it in policies[name]]

    with connect_for(len(cells), scheduler, workers) as client:
        # A bad trace is found before hours go into the others.
        checks = [Task(name, partial(hash_trace, it, seed, reading)) for name, it in paths.items()]
        hashes = dict(zip(paths, run_all(client, checks, wait), strict=True))

        def task(trace: str, profile: str, policy: str) -> Task[dict[str, Any]]:
            given = (paths[trace], hashes[trace], loaded[profile].to_toml(), policy, keywords)
            return Task(f"{trace} on {profile} under {policy}", partial(replay_once, *given))

        documents = run_all(client, [task(*cell) for cell in cells], wait, progress)
    return [
        {
            **dict(zip(("trace", "profile", "policy"), cell, strict=True)),
            **{key: document[key] for key in ("trace_sha256", "warnings")},
            **document["runs"][cell[-1]],
        }
        for cell, document in zip(cells, documents, strict=True)
    ]


def names_of(given: Name | Iterable[Name], what: str) -> list[str]:
    names = [given] if isinstance(given, str | os.PathLike) else list(given)
    if not names:
        raise InputError(f"a sweep needs at least one {what}")
    for name in names:
        if not isinstance(name, str | os.PathLike):
            raise InputError(f"a sweep takes each {what} by its name, not as {type(name).__name__}")
    return [os.fspath(name) for name in names]


def trace_path(name: str) -> str:
    if name == "-":
        raise InputError("workers cannot read standard input; save the trace to a file")
    return name if name == "synthetic" and not os.path.isfile(name) else os.path.abspath(name)

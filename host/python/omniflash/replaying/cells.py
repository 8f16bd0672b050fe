"""One run of a sweep, as a value that can be sent to a worker or looked up in the cache."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeAlias

from omniflash import _core
from omniflash._core import InputError
from omniflash.base.profiles import describe_profile
from omniflash.replaying.doubts import Doubts
from omniflash.replaying.fio import JobFile
from omniflash.replaying.parallel import Progress
from omniflash.replaying.replay import run_policy
from omniflash.replaying.settings import Settings, drive_for, names_job_option, with_job_options
from omniflash.replaying.workloads import Source, Workload, open_workload
from omniflash.traces import Trace

Point: TypeAlias = dict[str, Any]
"""A value for each name that varies."""

SETTINGS = {it.name for it in fields(Settings)}
NUMERIC_SETTINGS = {"fill", "speed", "repeat", "drives"}
SWITCHES = {"verify", "fast_fail", "shortest_wait"}
# What to use for a name that --vary does not take.
VARIED_OTHERWISE = {
    "policy": "--policy A,B",
    "seed": "--seeds N",
    "seeds": "--seeds N",
    "backend": "replay",
}


@dataclass(frozen=True)
class WorkloadSource:
    """Where a workload comes from. A file is read by whoever runs it."""

    given: Source
    seed: int
    reading: tuple[tuple[str, Any], ...]

    @property
    def name(self) -> str:
        given = self.given
        return given.name if isinstance(given, Trace | JobFile) else os.fspath(given)

    def open(self) -> Workload:
        return open_workload(self.given, self.seed, **dict(self.reading))


@dataclass(frozen=True)
class Cell:
    source: WorkloadSource
    point: Point
    profile_name: str
    profile_toml: str
    job_options: dict[str, Any]
    policy: str
    settings: Settings
    sha256: str = ""
    """Of the workload, once it has been read."""

    @property
    def label(self) -> str:
        where = "".join(f", {name}={value}" for name, value in self.point.items())
        return f"{self.source.name} on {self.profile_name} under {self.policy}{where}"

    def drive(self) -> _core.Profile:
        return _core.parse_profile(self.profile_toml, self.profile_name)

    def changed(self, workload: Workload) -> Workload:
        return with_job_options(workload, self.job_options, "--vary")

    def key(self, jobs: str) -> str:
        """Equal only for runs with equal results. `jobs` has what a job file's includes added."""
        parts = (self.sha256, self.source.reading, jobs, self.job_options, self.profile_toml)
        described = repr((self.source.name, *parts, self.policy, self.settings))
        return hashlib.sha256(described.encode()).hexdigest()[:32]

    def run(self, workload: Workload, progress: Progress) -> dict[str, Any]:
        if workload.sha256 != self.sha256:
            raise InputError(f"{workload.name}: differs between workers, or changed in the sweep")
        workload = self.changed(workload)
        run = run_policy(workload, self.drive(), self.policy, self.settings, progress)
        return {
            "warnings": list(Doubts({self.policy: run}, workload, self.settings))
        } | run.summary()

    def row(self, result: Mapping[str, Any]) -> dict[str, Any]:
        return {
            "point": self.point,
            "trace": self.source.name,
            "profile": self.profile_name,
            "policy": self.policy,
            "seed": self.settings.seed,
            "trace_sha256": self.sha256,
            **result,
        }


@dataclass(frozen=True)
class Ground:
    """What every point of a sweep starts from."""

    workload: Source
    profile: str | os.PathLike[str]
    changes: list[str]
    job_options: dict[str, Any]
    policies: list[str]
    options: dict[str, Any]
    seeds: int
    reading: tuple[tuple[str, Any], ...] = field(default=())

    def cells_at(self, point: Point) -> list[Cell]:
        """One for each policy and seed."""
        changes, job_options = list(self.changes), dict(self.job_options)
        options, workload, profile = dict(self.options), self.workload, self.profile
        for name, value in point.items():
            if name == "trace":
                workload = value
            elif name == "profile":
                profile = value
            elif name in SETTINGS:
                if name in NUMERIC_SETTINGS and isinstance(value, str):
                    raise InputError(f"--vary {name}: {value!r} is not a number")
                if name in SWITCHES and value not in (False, True):
                    raise InputError(f"--vary {name}: {value!r} is neither true nor false")
                options[name] = value
            elif names_job_option(name):
                job_options[name] = value
            else:
                changes.append(f"{name}={value}")
        first = Settings(**options)
        try:
            drive = drive_for(profile, changes, self.policies, first)
        except InputError as error:
            if str(error).startswith(tuple(f"--set {it}:" for it in changes[len(self.changes) :])):
                raise InputError("--vary" + str(error).removeprefix("--set")) from None
            raise
        # Only the synthetic workload depends on the seed, so a file is read once for all.
        generated = isinstance(workload, str) and workload == "synthetic"
        return [
            Cell(
                WorkloadSource(workload, seed if generated else 0, self.reading),
                *(point, os.fspath(profile), drive.to_toml(), job_options, policy),
                replace(first, seed=seed),
            )
            for policy in self.policies
            for seed in first.seeds(self.seeds)
        ]


def largest_drive(cells: Sequence[Cell]) -> tuple[dict[str, Any], Settings]:
    described = {cell.profile_toml: describe_profile(cell.drive()) for cell in cells}
    cell = max(
        cells, key=lambda it: described[it.profile_toml]["capacity_bytes"] * it.settings.drives
    )
    return described[cell.profile_toml], cell.settings

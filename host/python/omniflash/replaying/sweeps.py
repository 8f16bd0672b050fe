"""Replays every combination of some values, under each policy and seed."""

import itertools
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

import omniflash
from omniflash._core import InputError
from omniflash.base.atomic import Place
from omniflash.base.profiles import Overrides
from omniflash.replaying.cells import SETTINGS, VARIED_OTHERWISE, Ground, Point
from omniflash.replaying.parallel import Progress
from omniflash.replaying.runners import OnThreads, Runner, run_cells
from omniflash.replaying.settings import (
    DEFAULT_POLICIES,
    policy_list,
    presumed_layout,
    split_overrides,
)
from omniflash.replaying.statistics import Interval, intervals
from omniflash.replaying.workloads import Source, files_among

Vary: TypeAlias = Mapping[str, Iterable[Any]] | Iterable[str]
"""Values for each name, or NAME=A,B,... strings."""
Row: TypeAlias = dict[str, Any]

MOST_RUNS = 100_000


@dataclass(frozen=True)
class Group:
    """The runs of one point under one policy."""

    point: Point
    policy: str
    rows: list[Row]

    @property
    def figures(self) -> dict[str, Interval]:
        """Over the seeds, by keys such as `read_us.p99.9`."""
        return intervals(self.rows)


@dataclass(frozen=True)
class Sweep:
    varied: dict[str, list[Any]]
    rows: list[Row]
    """One for each point, policy and seed: `point`, `policy`, `seed` and the keys of a run."""
    resumed: int
    """How many of them an earlier sweep had finished."""

    @property
    def sources(self) -> list[Place]:
        """The files that were read. An output is no more readable than they are."""
        return files_among(*{row[key] for row in self.rows for key in ("trace", "profile")})

    def groups(self) -> list[Group]:
        runs = itertools.groupby(self.rows, lambda row: (row["point"], row["policy"]))
        return [Group(point, policy, list(rows)) for (point, policy), rows in runs]

    def document(self) -> dict[str, Any]:
        """What `omniflash sweep --json` prints."""
        return {
            "clock": "simulated",
            "version": omniflash.__version__,
            "seed": self.rows[0]["seed"],
            "varied": self.varied,
            "resumed": self.resumed,
            "rows": self.rows,
        }


def plain_value(name: str, value: Any) -> Any:
    """A number or a truth if it reads as one, so that rows can be sorted and plotted."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if not isinstance(value, str) or name in ("trace", "profile"):
        return value.item() if isinstance(value, np.generic) else value
    text = value.strip()
    for kind in (int, float):
        try:
            if math.isfinite(kind(text)):
                return kind(text)
        except (ValueError, OverflowError):
            continue
    return {"true": True, "false": False}.get(text.lower(), text)


def axes_of(vary: Vary) -> dict[str, list[Any]]:
    """A name that is given twice gets all its values."""
    pairs: list[tuple[str, Iterable[Any]]] = []
    if isinstance(vary, Mapping):
        pairs += vary.items()
    for text in () if isinstance(vary, Mapping) else [vary] if isinstance(vary, str) else vary:
        name, equals, listed = text.partition("=")
        if not equals:
            raise InputError(f"--vary {text}: write NAME=A,B,...")
        pairs.append((name, listed))
    axes: dict[str, list[Any]] = {}
    for given, values in pairs:
        name = given.strip() if "." in given else given.strip().lstrip("-").replace("-", "_")
        if name in VARIED_OTHERWISE:
            raise InputError(f"--vary {name}: use {VARIED_OTHERWISE[name]}")
        each = filter(str.strip, values.split(",")) if isinstance(values, str) else values
        axis = axes.setdefault(name, [])
        for value in (plain_value(name, it) for it in each):
            if value not in axis:
                axis.append(value)
        if not axis:
            raise InputError(f"--vary {name}: has no values")
    return axes


def ground_of(
    workload: Source,
    policy: str | Sequence[str],
    seeds: int,
    profile: str | os.PathLike[str] = "ttflash",
    overrides: Overrides = (),
    **options: Any,
) -> Ground:
    if options.get("backend", "model") != "model":
        raise InputError("a sweep runs on the model; use replay for another backend")
    reading = {
        name: value if isinstance(value, str) or name != "columns" else ",".join(value)
        for name, value in options.items()
        if name not in SETTINGS and value is not None
    }
    settings = {name: value for name, value in options.items() if name in SETTINGS}
    changes, job_options = split_overrides(overrides)
    policies = policy_list(policy, presumed_layout(profile, changes))
    return Ground(
        *(workload, profile, changes, job_options, policies, settings, seeds),
        tuple(reading.items()),
    )


def check_size(points: int, ground: Ground) -> None:
    if points * len(ground.policies) * ground.seeds > MOST_RUNS:
        raise InputError(f"that makes over {MOST_RUNS:,} runs; vary less, or sample with probe")


def runner_for(scheduler: Any, workers: int | None, wait: float = 60) -> Runner:
    if scheduler is None:
        return OnThreads(workers)
    from omniflash.cluster.sweeps import OnDask

    return OnDask(scheduler, workers, wait)


def run_grid(
    ground: Ground, axes: dict[str, list[Any]], runner: Runner, progress: Progress | None
) -> Sweep:
    check_size(math.prod(map(len, axes.values())), ground)
    points = (dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values()))
    cells = [cell for point in points for cell in ground.cells_at(point)]
    return Sweep(axes, *run_cells(cells, runner, progress))


def sweep(
    workload: Source,
    vary: Vary = (),
    policy: str | Sequence[str] = DEFAULT_POLICIES,
    *,
    seeds: int = 1,
    scheduler: Any = None,
    workers: int | None = None,
    wait: float = 60,
    progress: Progress | None = None,
    **options: Any,
) -> Sweep:
    """Replay a trace or a job file at every combination of the values in `vary`.

    A name is a field of the profile, an option of `replay`, or a job's as JOB.OPTION. The other
    keywords are those of `replay`. It runs on this machine's cores, or on the Dask cluster at
    `scheduler`. Runs that an earlier sweep has finished are not repeated.
    """
    ground = ground_of(workload, policy, seeds, **options)
    return run_grid(ground, axes_of(vary), runner_for(scheduler, workers, wait), progress)

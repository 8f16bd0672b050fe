"""Searches a space of workloads and settings for the worst tail, after Chopper (J. He, 2019).

A Latin hypercube samples the space, and each factor is ranked by how much of the variance its
levels' means explain.
"""

import math
import random
import shlex
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from omniflash._core import InputError
from omniflash.base.arguments import integer
from omniflash.replaying.cells import Cell, Point
from omniflash.replaying.fio import JobFile, parse_job_file
from omniflash.replaying.parallel import Progress
from omniflash.replaying.runners import run_cells
from omniflash.replaying.settings import Settings, names_job_option
from omniflash.replaying.statistics import flattened
from omniflash.replaying.sweeps import Row, Sweep, Vary, axes_of, check_size, ground_of, runner_for
from omniflash.replaying.workloads import Source, open_workload
from omniflash.traces import printable

DEFAULT_RUNS = 48
DEFAULT_FIGURE = "read_us.p99.9"
DEFAULT_JOBS = """\
[job]
ioengine=libaio
direct=1
rw=randrw
rwmixread=70
iodepth=8
norandommap
io_size=1p
number_ios=20000
"""
DEFAULT_SPACE = (
    "job.bs=4k,16k,64k",
    "job.iodepth=1,4,16,64",
    "job.rwmixread=50,70,90,99",
    "job.rw=rw,randrw",
    "job.random_distribution=random,zipf:1.2",
    "job.thinktime=0,500",
)


@dataclass(frozen=True)
class Probe:
    sweep: Sweep
    figure: str
    factors: list[dict[str, Any]]
    """Largest first: a `name`, its `share` of the variance, and each level's geometric mean."""
    worst: Row
    job: str
    """The worst case as a job file, with the command that replays it in a comment."""

    def document(self) -> dict[str, Any]:
        """What `omniflash probe --json` prints."""
        found = {"figure": self.figure, "factors": self.factors}
        return self.sweep.document() | found | {"worst": self.worst | {"job": self.job}}


def latin_hypercube(axes: dict[str, list[Any]], runs: int, seed: int) -> list[Point]:
    """Each level of a factor comes equally often, to within one, and factors pair at random."""
    dice = random.Random(seed)
    columns = [
        dice.sample([levels[run * len(levels) // runs] for run in range(runs)], runs)
        for levels in axes.values()
    ]
    return [dict(zip(axes, values, strict=True)) for values in zip(*columns, strict=True)]


def rank_factor(name: str, levels: Sequence[Any], values: Sequence[float]) -> dict[str, Any]:
    """Tails span decades, so logarithms are compared.

    Levels' means differ by chance too, and more so for more levels. That much is taken off.
    """
    logs = [math.log(value) for value in values]
    by_level = defaultdict(list)
    for level, log in zip(levels, logs, strict=True):
        by_level[level].append(log)
    mean = fmean(logs)
    total = sum((log - mean) ** 2 for log in logs)
    between = sum(len(group) * (fmean(group) - mean) ** 2 for group in by_level.values())
    chance = (total - between) * (len(by_level) - 1) / max(1, len(logs) - len(by_level))
    means = [{"value": level, "mean": math.exp(fmean(it))} for level, it in by_level.items()]
    return {
        "name": name,
        "share": max(0.0, between - chance) / total if total > 1e-18 else 0.0,
        "levels": sorted(means, key=lambda level: -level["mean"]),
    }


def worst_job(cell: Cell, jobs: JobFile, changes: list[str], headline: str) -> str:
    flags = ["--policy", cell.policy, "--profile", cell.profile_name]
    for name, value in vars(cell.settings).items():
        if value != getattr(Settings(), name):
            flags += ["--" + name.replace("_", "-"), str(value)][: 1 if value is True else 2]
    known = {"profile", *vars(cell.settings)}
    varied = [
        f"{k}={v}" for k, v in cell.point.items() if k not in known and not names_job_option(k)
    ]
    flags += [word for change in (*changes, *varied) for word in ("--set", change)]
    comments = (headline, f"omniflash replay THIS_FILE {shlex.join(flags)}")
    text = jobs.changed(cell.job_options).text()
    return "".join(f"; {printable(comment)}\n" for comment in comments) + text


def probe(
    vary: Vary = (),
    runs: int = DEFAULT_RUNS,
    policy: str | Sequence[str] = "omni",
    *,
    jobs: Source | None = None,
    figure: str = DEFAULT_FIGURE,
    seeds: int = 1,
    scheduler: Any = None,
    workers: int | None = None,
    wait: float = 60,
    progress: Progress | None = None,
    **options: Any,
) -> Probe:
    """Sample `runs` points of the space in `vary`, and find where `figure` is highest.

    `jobs` is a job file. By default it is one mixed job called `job`, with a space of its own, on
    a drive aged `steady`. The other keywords are those of `sweep`.
    """
    axes = axes_of(vary) or axes_of(DEFAULT_SPACE if jobs is None else ())
    if not axes or "trace" in axes:
        raise InputError("probe needs --vary NAME=A,B,..., of fields, options or job options")
    if integer(runs, "--runs") < (most := max(2, *map(len, axes.values()))):
        raise InputError(f"--runs is {runs}; it needs {most} to try every value, and more to rank")
    workload = parse_job_file(DEFAULT_JOBS) if jobs is None else open_workload(jobs, format="job")
    if not isinstance(workload, JobFile):
        raise InputError("probe takes a job file; use sweep for a trace")
    ground = ground_of(workload, policy, seeds, **{"age": "steady"} | options)
    check_size(runs, ground)
    points = latin_hypercube(axes, runs, options.get("seed", 0))
    cells = [cell for point in points for cell in ground.cells_at(point)]
    sweep = Sweep(axes, *run_cells(cells, runner_for(scheduler, workers, wait), progress))

    values = [flattened(row).get(figure) for row in sweep.rows]
    scored = {at: it for at, it in enumerate(values) if isinstance(it, int | float) and it > 0}
    if not scored:
        raise InputError(f"no run has {figure} above 0; name a figure such as {DEFAULT_FIGURE}")
    levels = [cells[at].point | {"policy": cells[at].policy} for at in scored]
    names = [*axes, *["policy"] * (len(ground.policies) > 1)]
    factors = [rank_factor(it, [at[it] for at in levels], list(scored.values())) for it in names]
    worst = max(scored, key=scored.__getitem__)
    headline = f"The highest {figure} of {len(cells)} runs: {scored[worst]:,.1f}"
    return Probe(
        *(sweep, figure, sorted(factors, key=lambda factor: -factor["share"]), sweep.rows[worst]),
        worst_job(cells[worst], workload, ground.changes, headline),
    )

"""The results of a replay under several policies."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import omniflash
from omniflash import _core
from omniflash.base.atomic import Place
from omniflash.replaying.doubts import Doubts
from omniflash.replaying.fio import JobFile
from omniflash.replaying.run import Run
from omniflash.replaying.settings import Settings
from omniflash.replaying.statistics import intervals
from omniflash.replaying.workloads import Workload
from omniflash.traces import printable

__all__ = ["Replay", "Run"]

IDEAL = "nogc"


def without_gc(policy: str) -> str:
    """The policy that is this one with collections that take no time."""
    return IDEAL if policy == "ttflash" else f"{policy}-{IDEAL}"


@dataclass(eq=False)
class Replay(Mapping[str, Run]):
    """A Run for each policy, in the order asked for, and what they were run with."""

    runs: dict[str, Run]
    trace: Workload = field(repr=False)
    """The trace or the job file."""
    profile: dict[str, Any] = field(repr=False)
    settings: Settings = field(repr=False)
    command: str | None = None
    later_seeds: list[dict[str, dict[str, Any]]] = field(default_factory=list, repr=False)
    """With `seeds`, each policy's summary for each seed after the first."""
    sources: list[Place] = field(default_factory=list, repr=False)
    """The files that were read. An output is no more readable than they are."""

    def __getitem__(self, policy: str) -> Run:
        return self.runs[policy]

    def __iter__(self) -> Iterator[str]:
        return iter(self.runs)

    def __len__(self) -> int:
        return len(self.runs)

    @property
    def clock(self) -> str:
        return "wall" if self.settings.backend == "xrt" else "simulated"

    @cached_property
    def warnings(self) -> list[str]:
        """The workload's own, and every reason to doubt these figures."""
        return list(Doubts(self.runs, self.trace, self.settings))

    def summaries(self) -> list[dict[str, dict[str, Any]]]:
        """For each seed, each policy's. `tail_over` has its p99.99 over each fair yardstick's."""
        seeds = [{name: run.summary() for name, run in self.items()}, *self.later_seeds]
        for runs in seeds:
            tails = {name: run["read_us"]["p99.99"] for name, run in runs.items()}
            for name, run in runs.items():
                others = {IDEAL: IDEAL, "itself_with_no_gc": without_gc(name)}
                run["tail_over"] = {
                    key: tails[name] / tails[other]
                    for key, other in others.items()
                    if tails[name] and tails.get(other)
                }
        return seeds

    def tenants(self) -> list[dict[str, Any]]:
        """The namespace of each of a job file's filenames, under the first policy."""
        if not isinstance(self.trace, JobFile):
            return []
        found = _core.replay_namespaces(next(iter(self.values())).options)
        return [
            {
                "filename": printable(name),
                "bytes": it.bytes,
                "isolation": it.isolation,
                "handles": it.handles,
            }
            for name, it in zip(self.trace.files, found, strict=True)
        ]

    def document(self) -> dict[str, Any]:
        """What `omniflash replay --json` prints."""
        settings, seeds = self.settings, self.summaries()
        document = {
            "clock": self.clock,
            "backend": settings.backend,
            "version": omniflash.__version__,
            "seed": settings.seed,
            "seeds": len(seeds),
            "profile": self.profile,
            "trace_sha256": self.trace.sha256,
            "synthetic": self.trace.synthetic,
            "age": settings.age,
            "fill": (settings.fill or 1.0) if settings.age == "steady" else None,
            "equal": settings.equal,
            "speed": settings.speed,
            "repeat": settings.repeat,
            "drives": settings.drives,
            "gc_windows": (settings.gc_windows or "static") if settings.drives > 1 else None,
            "tenants": self.tenants(),
            "notes": self.trace.notes,
            "warnings": self.warnings,
            "runs": seeds[0],
        }
        if self.later_seeds:
            document["rows"] = [
                {"policy": name, "seed": settings.seed + index, **runs[name]}
                for name in self
                for index, runs in enumerate(seeds)
            ]
            document["intervals"] = {
                name: {key: it._asdict() for key, it in intervals(s[name] for s in seeds).items()}
                for name in self
            }
        return document

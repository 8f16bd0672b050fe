"""Every reason to doubt the figures of a replay, as warnings."""

import math
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from omniflash.replaying.fio import JobFile
from omniflash.replaying.run import PAGE_BYTES, PERCENTILES, Run, share
from omniflash.replaying.settings import Settings
from omniflash.replaying.workloads import Workload
from omniflash.traces import READ, WRITE, Trace

# A percentile is flagged unless at least this many reads lie beyond it.
READS_BEYOND_A_PERCENTILE = 10
FILL_TOLERANCE = 0.01
RATE_TOLERANCE = 0.05
FORCED_TOLERANCE = 0.1


class Doubts:
    def __init__(self, runs: Mapping[str, Run], workload: Workload, settings: Settings) -> None:
        self.runs, self.workload, self.settings = runs, workload, settings
        self.first = next(iter(runs.values()))
        self.target = "drive" if settings.drives == 1 else "array"
        is_trace = isinstance(workload, Trace)
        self.source = "trace" if is_trace else "job file"
        self.length = "--repeat" if is_trace else "runtime"

    def __iter__(self) -> Iterator[str]:
        yield from self.workload.warnings
        if isinstance(self.workload, Trace):
            yield from self.folding(self.workload)
            yield from self.overload()
        else:
            yield from self.missed_rates(self.workload)
        yield from self.fullness()
        yield from self.steadiness()
        yield from self.forcing()
        yield from self.thin_tail()

    def under(self, holds: Callable[[Run], object]) -> str:
        return ", ".join(name for name, run in self.runs.items() if holds(run))

    def folding(self, trace: Trace) -> Iterator[str]:
        capacity = min(run.native.capacity_pages for run in self.runs.values()) * PAGE_BYTES
        if folded := int(np.count_nonzero(trace.offset + trace.size > capacity)):
            yield (
                f"{folded:,} of {len(trace):,} requests reach past the {self.target}'s "
                f"{capacity / 2**30:.4g} GiB, so their addresses were folded into it"
            )

    def overload(self) -> Iterator[str]:
        """By Little's law, the mean number of requests waiting or in the drive is this ratio."""
        depth = self.first.profile["queue_depth"] * self.settings.drives
        if names := self.under(
            lambda run: (
                run.native.latency_ns.sum(dtype=np.float64) > depth * run.native.all.duration_ns
            )
        ):
            yield (
                f"the trace overloads the {self.target} under {names}: on average more than the "
                f"queue's {depth} requests are waiting; --speed below 1 slows it down"
            )

    def missed_rates(self, jobs: JobFile) -> Iterator[str]:
        for index, job in enumerate(jobs.translations):
            totals = {name: run.native.jobs[index] for name, run in self.runs.items()}
            if idle := [name for name, it in totals.items() if not it.duration_ns]:
                yield f"job {job.job.name} ended within its ramp_time under {', '.join(idle)}"
            for op in {READ, WRITE} & set(job.ops) if not job.job.think_ns else ():
                slow = []
                for name, it in totals.items():
                    moved = it.read_bytes if op == READ else it.written_bytes
                    count = (it.reads if op == READ else it.writes).count
                    asked = job.bytes_per_s[op] * job.copies * it.duration_ns / 1e9
                    if count and moved < asked * (1 - RATE_TOLERANCE - 4 / math.sqrt(count)):
                        slow.append(f"{share(moved, asked):.0%} under {name}")
                if slow:
                    kind = "reads" if op == READ else "writes"
                    yield f"job {job.job.name} fell short of its rate of {kind}: {', '.join(slow)}"

    def fullness(self) -> Iterator[str]:
        touched = max(run.native.touched_share for run in self.runs.values())
        fill = self.settings.fill or 1.0
        if self.settings.age == "steady" and touched > fill + FILL_TOLERANCE:
            yield (
                f"the drive started up to {touched:.0%} full, not {fill:.0%}, since every stripe "
                f"that the {self.source} touches holds data; raise --fill or use a larger profile"
            )

    def steadiness(self) -> Iterator[str]:
        age = self.settings.age
        if idle := self.under(lambda run: not run.native.counters.erased_blocks):
            aged = "steady" if self.settings.backend == "xrt" else "paper"
            cure = f"use --age {aged}" if age == "none" else f"write more with {self.length}"
            if not self.first.native.host_written_bytes:
                cure = f"the {self.source} has no writes"
            yield f"GC never ran under {idle}, so the tail says nothing of it; {cure}"
        spent: dict[str, list[str]] = {}
        for name, run in self.runs.items():
            for reason in run.spent_savings():
                spent.setdefault(reason, []).append(name)
        cure = "raise --repeat" if self.source == "trace" else "give a longer ramp_time"
        for reason, names in spent.items():
            yield f"{reason} under {', '.join(names)}, so these latencies may not last; {cure}"
        if age == "settled" and (moving := self.under(lambda it: not it.native.settling.converged)):
            yield f"write amplification was still moving when ageing gave up under {moving}"

    def forcing(self) -> Iterator[str]:
        counted = {name: run.native.counters for name, run in self.runs.items()}
        if forced := [
            f"{min(1, it.forced_collections / it.erased_blocks):.0%} under {name}"
            for name, it in counted.items()
            if it.forced_collections > FORCED_TOLERANCE * it.erased_blocks > 0
        ]:
            is_log = self.first.profile.get("layout") == "log"
            effect = "took the emptiest victims" if is_log else "gave way to no read"
            yield (
                f"collections were forced, and so {effect}: {', '.join(forced)}; "
                "write more slowly, or put gc_start_share some blocks above gc_force_share"
            )

    def thin_tail(self) -> Iterator[str]:
        reads = min(map(len, self.runs.values()))
        needed = {
            name: round(READS_BEYOND_A_PERCENTILE * 100 / (100 - percent))
            for name, percent in PERCENTILES.items()
        }
        thin = [name for name, count in needed.items() if reads < count]
        if reads == 0:
            yield f"the {self.source} has no reads, so there are no read latencies"
        elif thin:
            times = -(-max(needed.values()) * self.settings.repeat // reads)
            cure = f"use --repeat {times}" if self.source == "trace" else f"run {times}× as long"
            yield (
                f"too few reads ({reads:,}) for {', '.join(thin)}: fewer than "
                f"{READS_BEYOND_A_PERCENTILE} lie beyond; {cure}"
            )

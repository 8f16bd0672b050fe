"""One policy's replay: its totals, and its requests if they were kept."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from omniflash import _core
from omniflash._core import Keep
from omniflash.base.profiles import flash_shape
from omniflash.traces import READ, WRITE

PAGE_BYTES = 4096
PERCENTILES = {"p50": 50, "p99": 99, "p99.9": 99.9, "p99.99": 99.99}
STATISTICS = ("mean", *PERCENTILES, "max")
CAUSES = (
    *("queue", "link", "controller", "flash"),
    *("behind_read", "behind_program", "behind_gc", "regeneration"),
)
# Free space and the buffer may each move by this share of their traffic, or by their grain.
STEADY_WITHIN = 0.02
BUFFER_GRAIN = 1 / 16

Window: TypeAlias = tuple[int, int]
Again: TypeAlias = Callable[[Keep, Window], _core.ReplayResult]


def latency_statistics(latency_us: NDArray[np.float64]) -> dict[str, float | None]:
    if latency_us.size == 0:
        return dict.fromkeys(STATISTICS)
    percentiles = np.percentile(latency_us, list(PERCENTILES.values()))
    values = (latency_us.mean(), *percentiles, latency_us.max())
    return {name: round(float(us), 3) for name, us in zip(STATISTICS, values, strict=True)}


def counted_statistics(summary: _core.LatencySummary) -> dict[str, float | None]:
    if summary.count == 0:
        return dict.fromkeys(STATISTICS)
    values = (summary.mean_ns, *summary.percentiles_ns, summary.max_ns)
    return {name: round(ns / 1e3, 3) for name, ns in zip(STATISTICS, values, strict=True)}


def share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def request_figures(totals: _core.RequestTotals) -> dict[str, Any]:
    seconds = totals.duration_ns / 1e9
    return {
        "reads": totals.reads.count,
        "writes": totals.writes.count,
        "trims": totals.trims,
        "seconds": seconds,
        "read_us": counted_statistics(totals.reads),
        "write_us": counted_statistics(totals.writes),
        "read_iops": share(totals.reads.count, seconds),
        "write_iops": share(totals.writes.count, seconds),
        "read_mb_per_s": share(totals.read_bytes / 1e6, seconds),
        "write_mb_per_s": share(totals.written_bytes / 1e6, seconds),
    }


class Run:
    """One policy's replay. As an array, it is the read latencies in µs.

    A job keeps no request, and a trace only its time and its latency, unless `replay` is given
    `latencies=True`. What was not kept is found by running the same replay again.
    """

    def __init__(
        self, options: _core.ReplayOptions, profile: dict[str, Any], again: Again, keep: Keep
    ) -> None:
        self.options, self.profile, self._again, self._keep = options, profile, again, keep
        self.policy, self.drives = options.policy, options.drives
        self.deadline_ns = options.deadline_ns
        depth, self.pages_per_block = flash_shape(profile)
        #: An array's are numbered one drive after another. In the log layout they are dies.
        self.planes: int = self.drives * profile["channels"] * depth
        self.blocks_per_plane: int = profile["blocks_per_plane"]
        self.native = again(keep, (0, 0))
        self.written_pages = self.native.counters.written_pages

    def _kept(self, keep: Keep = Keep.latencies) -> _core.ReplayResult:
        if self._keep.value < keep.value:
            self.native, self._keep = self.rerun(keep), keep
        return self.native

    def everything(self) -> _core.ReplayResult:
        """With every column of the requests filled."""
        return self._kept(Keep.everything)

    def rerun(self, keep: Keep, window: Window = (0, 0)) -> _core.ReplayResult:
        if self.options.backend == "xrt":
            raise _core.InputError("a card never runs the same way twice; give latencies=True")
        return self._again(keep, window)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.read_us, dtype=dtype)

    def __len__(self) -> int:
        return self.native.all.reads.count

    def __getitem__(self, index: Any) -> Any:
        return self.read_us[index]

    def __iter__(self) -> Iterator[np.float64]:
        return iter(self.read_us)

    def __repr__(self) -> str:
        return f"<Run {self.policy}: {len(self)} reads, µs {self.summary()['read_us']}>"

    @property
    def op(self) -> NDArray[np.uint8]:
        """For each request in order of arrival: 0 for a read, 1 for a write, 2 for a trim."""
        return self._kept().op

    @property
    def met_gc(self) -> NDArray[np.bool_]:
        """Whether the request waited on a plane or channel for a collection."""
        return self._kept().met_gc.view(np.bool_)

    @property
    def arrival_s(self) -> NDArray[np.float64]:
        return np.divide(self._kept().arrival_ns, 1e9, dtype=np.float64)

    @property
    def latency_us(self) -> NDArray[np.float64]:
        return np.divide(self._kept().latency_ns, 1e3, dtype=np.float64)

    @property
    def read_us(self) -> NDArray[np.float64]:
        return self.latency_us.compress(self.op == READ)

    @property
    def write_us(self) -> NDArray[np.float64]:
        return self.latency_us.compress(self.op == WRITE)

    @property
    def offset(self) -> NDArray[np.uint64]:
        """In bytes, as the workload gave it: before a repeat's shift, and any folding."""
        return self.everything().offset

    @property
    def size(self) -> NDArray[np.uint32]:
        """In bytes."""
        return self.everything().size

    @property
    def job(self) -> NDArray[np.uint32]:
        """An index into `job_names`."""
        return self.everything().job

    @property
    def job_names(self) -> list[str]:
        return [job.name for job in self.native.jobs]

    @property
    def why_us(self) -> dict[str, NDArray[np.float64]]:
        """For each cause, its part of each request's latency; 0 but for a read."""
        causes = self.everything().causes_ns
        return {
            name: np.divide(causes[:, at], 1e3, dtype=np.float64) for at, name in enumerate(CAUSES)
        }

    @property
    def gc_plane(self) -> NDArray[np.int64]:
        """This and the next three have an entry for each collection. A card reports none."""
        return self._kept().gc_plane.astype(np.int64)

    @property
    def gc_block(self) -> NDArray[np.int64]:
        return self._kept().gc_block.astype(np.int64)

    @property
    def gc_start_s(self) -> NDArray[np.float64]:
        return np.divide(self._kept().gc_start_ns, 1e9, dtype=np.float64)

    @property
    def gc_end_s(self) -> NDArray[np.float64]:
        return np.divide(self._kept().gc_end_ns, 1e9, dtype=np.float64)

    @property
    def predicted_us(self) -> NDArray[np.float64]:
        """With a deadline, the latency that the drive expected of each read."""
        predicted = np.divide(self._kept().predicted_ns, 1e3, dtype=np.float64)
        return predicted.compress(self.op == READ) if self.deadline_ns else predicted

    def deadline_summary(self) -> dict[str, Any]:
        """A false accept is a late read that the drive would have let through."""
        reads = self.op == READ
        late = self._kept().latency_ns[reads] > self.deadline_ns
        busy = self._kept().predicted_late[reads].view(np.bool_)

        def errors(refused: NDArray[np.bool_]) -> dict[str, Any]:
            accepts, rejects = int((late & ~refused).sum()), int((~late & refused).sum())
            wrong = share(accepts + rejects, len(late))
            return {"false_accepts": accepts, "false_rejects": rejects, "wrong_share": wrong}

        return {
            "deadline_us": self.deadline_ns / 1e3,
            "late_reads": int(late.sum()),
            **errors(busy),
            "never_busy": errors(np.zeros_like(busy)),
        }

    def collections_out_of_turn(self) -> int:
        """How many began while another drive of the array was collecting."""
        drive = self.gc_plane // (self.planes // self.drives)
        order = np.argsort(self.gc_start_s, kind="stable")
        drive, start, end = drive[order], self.gc_start_s[order], self.gc_end_s[order]
        overlaps = np.zeros(len(drive), dtype=np.bool_)
        for other in range(self.drives):
            busy_until = np.maximum.accumulate(np.where(drive == other, end, 0))
            overlaps |= (drive != other) & (busy_until > start) & (end > start)
        return int(overlaps.sum())

    def array_summary(self) -> dict[str, Any]:
        native = self.native
        return {
            "bands_read": native.array.bands_read,
            "busy_reads": native.array.busy_reads,
            "twice_busy_reads": native.array.twice_busy_reads,
            "gc_window_us": native.array.window_us,
            "collections_out_of_turn": self.collections_out_of_turn(),
            "asked_read_pages": native.asked_read_pages,
            "asked_written_pages": native.asked_written_pages,
        }

    @cached_property
    def erase_counts(self) -> NDArray[np.int64]:
        """Erases during the run, as planes × blocks."""
        counts = np.zeros((self.planes, self.blocks_per_plane), dtype=np.int64)
        np.add.at(counts, (self.gc_plane, self.gc_block), 1)
        return counts

    def spent_savings(self) -> list[str]:
        """How free space and the write buffer ended away from where they began, if they did."""
        native, counters, found = self.native, self.native.counters, []
        freed = counters.free_blocks - native.free_blocks_at_start
        if abs(freed) > max(self.planes, STEADY_WITHIN * counters.erased_blocks):
            found.append(f"free space was {'rising' if freed > 0 else 'still falling'}")
        filled = counters.buffered_pages - native.buffered_pages_at_start
        grain = BUFFER_GRAIN * self.drives * self.profile["buffer_bytes"] / PAGE_BYTES
        if abs(filled) > max(grain, STEADY_WITHIN * counters.written_pages):
            found.append(f"the write buffer was {'filling' if filled > 0 else 'draining'}")
        return found

    def _why(self) -> dict[str, dict[str, float]] | None:
        if self.options.backend == "xrt" or not len(self):
            return None
        parts = {"mean": self.native.why_mean_ns, "tail": self.native.why_tail_ns}
        return {
            name: {cause: round(ns / 1e3, 4) for cause, ns in zip(CAUSES, times, strict=True)}
            for name, times in parts.items()
        }

    def _drive_figures(self) -> dict[str, Any]:
        native, counters = self.native, self.native.counters
        blocks = self.planes * self.blocks_per_plane
        programs = {
            "host": counters.host_programs,
            "gc": counters.gc_programs,
            "parity": counters.parity_programs,
            "metadata": counters.metadata_programs,
        }
        programmed, written = sum(programs.values()), native.host_written_bytes
        flushed = counters.host_programs if written else 0
        return {
            "waf": programmed * PAGE_BYTES / written if written else None,
            "write_amplification": programmed / flushed if flushed else None,
            "spare_share": 1 - native.filled_share * self.options.fill,
            "capacity_bytes": native.capacity_pages * PAGE_BYTES,
            "steady": not self.spent_savings(),
            "gc_blocked_reads": native.gc_blocked_reads,
            "regenerated_pages": counters.regenerated_pages,
            "buffer_hit_share": share(counters.buffer_hits, counters.read_pages),
            "verified_pages": native.verified_pages,
            "mismatches": native.mismatches,
            "programs": programs,
            "erases": counters.erased_blocks,
            "victim_valid_share": share(
                counters.victim_valid_pages, counters.erased_blocks * self.pages_per_block
            ),
            "free_share": {
                "start": native.free_blocks_at_start / blocks,
                "end": counters.free_blocks / blocks,
            },
            "stripe_width": native.stripe_width,
            "read_pages": counters.read_pages,
            "written_pages": counters.written_pages,
            "forced_collections": counters.forced_collections,
            "overlapped_collections": counters.overlapped_collections,
            "wear_moves": counters.wear_moves,
            "suspensions": counters.suspensions,
        }

    def summary(self) -> dict[str, Any]:
        """A run in `omniflash replay --json`."""
        native = self.native
        figures = request_figures(native.all)
        if not native.jobs:  # a trace's latencies are all at hand, so these are exact
            figures["read_us"] = latency_statistics(self.read_us)
            figures["write_us"] = latency_statistics(self.write_us)
        figures["jobs"] = {job.name: request_figures(job) for job in native.jobs}
        figures["why"] = self._why()
        figures |= self._drive_figures()
        if self.options.age == _core.Age.settled:
            settling = native.settling
            figures["settled"] = {"passes": settling.passes, "converged": settling.converged}
        if self.deadline_ns:
            figures["deadline"] = self.deadline_summary()
        if self.drives > 1:
            figures["array"] = self.array_summary()
        return figures

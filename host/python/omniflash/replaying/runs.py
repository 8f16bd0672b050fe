"""The results of a replay: latencies and counters for each policy, and what to doubt in them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

import omniflash
from omniflash import _core
from omniflash.traces import Trace

READ, WRITE = 0, 1
PAGE_BYTES = 4096
PERCENTILES = {"p50": 50, "p99": 99, "p99.9": 99.9, "p99.99": 99.99}
# A percentile is flagged unless at least this many reads lie beyond it.
READS_BEYOND_A_PERCENTILE = 10
FILL_TOLERANCE = 0.01


def latency_statistics(latency_us: NDArray[np.float64]) -> dict[str, float | None]:
    if latency_us.size == 0:
        return dict.fromkeys(("mean", *PERCENTILES, "max"))
    values = (
        latency_us.mean(),
        *np.percentile(latency_us, list(PERCENTILES.values())),
        latency_us.max(),
    )
    names = ("mean", *PERCENTILES, "max")
    return {name: round(float(value), 3) for name, value in zip(names, values, strict=True)}


def share(part: int, whole: int) -> float:
    return part / whole if whole else 0.0


class Run:
    """One policy's replay. As an array, it is the read latencies in µs."""

    def __init__(
        self,
        policy: str,
        native: _core.ReplayResult,
        profile: dict[str, Any],
        drives: int = 1,
        deadline_ns: int = 0,
    ) -> None:
        self.policy = policy
        self.native = native
        self.drives = drives
        self.deadline_ns = deadline_ns
        #: An array's are numbered one drive after another.
        self.planes: int = drives * profile["channels"] * profile["planes_per_channel"]
        self.blocks_per_plane: int = profile["blocks_per_plane"]
        self.pages_per_block: int = profile["pages_per_block"]
        self.written_pages = native.counters.written_pages
        collections = native.collections
        #: One entry for each collection. A card does not report them.
        self.gc_plane = np.array([gc.plane for gc in collections], dtype=np.int64)
        self.gc_block = np.array([gc.block for gc in collections], dtype=np.int64)
        self.gc_start_s = np.array([gc.start_ns for gc in collections], dtype=np.float64) / 1e9
        self.gc_end_s = np.array([gc.end_ns for gc in collections], dtype=np.float64) / 1e9

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.read_us, dtype=dtype)

    def __len__(self) -> int:
        return int(np.count_nonzero(self.op == READ))

    def __getitem__(self, index: Any) -> Any:
        return self.read_us[index]

    def __iter__(self) -> Iterator[np.float64]:
        return iter(self.read_us)

    def __repr__(self) -> str:
        return f"<Run {self.policy}: {len(self)} reads, µs {latency_statistics(self.read_us)}>"

    @property
    def op(self) -> NDArray[np.uint8]:
        """For each request in order of arrival: 0 for a read, 1 for a write, 2 for a trim."""
        return self.native.op

    @property
    def met_gc(self) -> NDArray[np.bool_]:
        """Whether the request waited on a plane or channel for a collection."""
        return self.native.met_gc.view(np.bool_)

    @property
    def arrival_s(self) -> NDArray[np.float64]:
        return np.divide(self.native.arrival_ns, 1e9, dtype=np.float64)

    @property
    def latency_us(self) -> NDArray[np.float64]:
        return np.divide(self.native.latency_ns, 1e3, dtype=np.float64)

    @property
    def read_us(self) -> NDArray[np.float64]:
        return self.latency_us.compress(self.op == READ)

    @property
    def write_us(self) -> NDArray[np.float64]:
        return self.latency_us.compress(self.op == WRITE)

    @property
    def predicted_us(self) -> NDArray[np.float64]:
        """With a deadline, the latency that the drive expected of each read."""
        predicted = np.divide(self.native.predicted_ns, 1e3, dtype=np.float64)
        return predicted.compress(self.op == READ) if self.deadline_ns else predicted

    def deadline_summary(self) -> dict[str, Any]:
        """A false accept is a late read that the drive would have let through."""
        reads = self.op == READ
        late = self.native.latency_ns[reads] > self.deadline_ns
        busy = self.native.predicted_late[reads].view(np.bool_)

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
            "gc_window_us": native.window_us,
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

    def free_space_is_falling(self) -> bool:
        """Whether it fell by over a block a plane, and was still falling in the last quarter."""
        end = self.native.counters.free_blocks
        return (
            self.native.free_blocks_at_start - end > self.planes
            and self.native.free_blocks_at_three_quarters - end > self.planes / 4
        )

    def summary(self) -> dict[str, Any]:
        native, counters = self.native, self.native.counters
        blocks = self.planes * self.blocks_per_plane
        programs = {
            "host": counters.host_programs,
            "gc": counters.gc_programs,
            "parity": counters.parity_programs,
            "metadata": counters.metadata_programs,
        }
        return {
            "reads": len(self),
            "writes": int(np.count_nonzero(self.op == WRITE)),
            "read_us": latency_statistics(self.read_us),
            "write_us": latency_statistics(self.write_us),
            "gc_blocked_reads": int(np.count_nonzero(self.met_gc)),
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
            "write_amplification": share(sum(programs.values()), counters.host_programs),
            "forced_collections": counters.forced_collections,
            "overlapped_collections": counters.overlapped_collections,
            "wear_moves": counters.wear_moves,
            "suspensions": counters.suspensions,
            **({"deadline": self.deadline_summary()} if self.deadline_ns else {}),
            **({"array": self.array_summary()} if self.drives > 1 else {}),
        }


@dataclass(eq=False)
class Replay(Mapping[str, Run]):
    """A Run for each policy, in the order asked for, and what they were run with."""

    runs: dict[str, Run]
    trace: Trace = field(repr=False)
    profile: dict[str, Any] = field(repr=False)
    backend: str
    age: str
    fill: float
    speed: float
    repeat: int
    seed: int
    command: str | None = None
    drives: int = 1
    gc_windows: str = "static"

    def __getitem__(self, policy: str) -> Run:
        return self.runs[policy]

    def __iter__(self) -> Iterator[str]:
        return iter(self.runs)

    def __len__(self) -> int:
        return len(self.runs)

    @property
    def clock(self) -> str:
        return "wall" if self.backend == "xrt" else "simulated"

    @cached_property
    def warnings(self) -> list[str]:
        """The trace's own, and every reason to doubt these figures."""
        return [
            *self.trace.warnings,
            *self._folding(),
            *self._fullness(),
            *self._steadiness(),
            *self._overload(),
            *self._thin_tail(),
        ]

    @property
    def kind(self) -> str:
        return "drive" if self.drives == 1 else "array"

    def _folding(self) -> Iterator[str]:
        capacity = next(iter(self.values())).native.capacity_pages * PAGE_BYTES
        folded = int(np.count_nonzero(self.trace.offset + self.trace.size > capacity))
        if folded:
            yield (
                f"{folded:,} of {len(self.trace):,} requests reach past the {self.kind}'s "
                f"{capacity / 2**30:.4g} GiB, so their addresses were folded into it"
            )

    def _fullness(self) -> Iterator[str]:
        touched = max(run.native.touched_share for run in self.values())
        if self.age == "steady" and touched > self.fill + FILL_TOLERANCE:
            yield (
                f"the drive started up to {touched:.0%} full, not {self.fill:.0%}, since every "
                "stripe that the trace touches holds data; raise --fill or use a larger profile"
            )

    def _steadiness(self) -> Iterator[str]:
        if idle := [name for name, run in self.items() if not run.native.counters.erased_blocks]:
            aged = "steady" if self.backend == "xrt" else "paper"
            cure = f"use --age {aged}" if self.age == "none" else "write more with --repeat"
            if not np.any(self.trace.op == WRITE):
                cure = "the trace has no writes"
            yield f"GC never ran under {', '.join(idle)}, so the tail says nothing of it; {cure}"
        if falling := [name for name, run in self.items() if run.free_space_is_falling()]:
            yield (
                f"free space was still falling at the end under {', '.join(falling)}, so these "
                "latencies may not last; raise --repeat"
            )

    def _overload(self) -> Iterator[str]:
        """By Little's law, the mean number of requests waiting or in the drive is this ratio."""
        depth = self.profile["queue_depth"] * self.drives
        overloaded = [
            name
            for name, run in self.items()
            if run.native.latency_ns.sum(dtype=np.float64)
            > depth * float((run.native.arrival_ns + run.native.latency_ns).max())
        ]
        if overloaded:
            yield (
                f"the trace overloads the {self.kind} under {', '.join(overloaded)}: on average "
                f"more than the queue's {depth} requests are waiting; --speed below 1 slows it down"
            )

    def _thin_tail(self) -> Iterator[str]:
        reads = len(next(iter(self.values())))
        needed = {
            name: round(READS_BEYOND_A_PERCENTILE * 100 / (100 - percent))
            for name, percent in PERCENTILES.items()
        }
        thin = [name for name, count in needed.items() if reads < count]
        if reads == 0:
            yield "the trace has no reads, so there are no read latencies"
        elif thin:
            repeat = -(-max(needed.values()) * self.repeat // reads)
            yield (
                f"too few reads ({reads:,}) for {', '.join(thin)}: fewer than "
                f"{READS_BEYOND_A_PERCENTILE} lie beyond; use --repeat {repeat}"
            )

    def document(self) -> dict[str, Any]:
        """What `omniflash replay --json` prints."""
        return {
            "clock": self.clock,
            "backend": self.backend,
            "version": omniflash.__version__,
            "seed": self.seed,
            "profile": self.profile,
            "trace_sha256": self.trace.sha256,
            "synthetic": self.trace.synthetic,
            "age": self.age,
            "fill": self.fill if self.age == "steady" else None,
            "speed": self.speed,
            "repeat": self.repeat,
            "drives": self.drives,
            "gc_windows": self.gc_windows if self.drives > 1 else None,
            "notes": self.trace.notes,
            "warnings": self.warnings,
            "runs": {name: run.summary() for name, run in self.items()},
        }

"""Turns one section into the jobs that a replay runs: one for each of its `numjobs`."""

import re
from typing import TypeAlias

from omniflash import _core
from omniflash._core import InputError
from omniflash.replaying.fio.handles import Handles
from omniflash.replaying.fio.options import SYNCHRONOUS_ENGINES
from omniflash.replaying.fio.syntax import MOST_JOBS, Section
from omniflash.replaying.fio.values import Values
from omniflash.traces import READ, TRIM, WRITE

DEFAULT_BLOCK_BYTES = 4096
MOST_BLOCK_BYTES = 256 << 20
MOST_DEPTH = 65536
MOST_COUNT = 2**31
MOST_SKEW = 100
DIRECTIONS = {
    "read": (READ,),
    "write": (WRITE,),
    "trim": (TRIM,),
    "rw": (READ, WRITE),
    "readwrite": (READ, WRITE),
    "trimwrite": (TRIM, WRITE),
}

Sizes: TypeAlias = list[tuple[int, int, float]]
"""The least, the most and the weight of each range."""


class Translation:
    def __init__(self, section: Section, warnings: list[str]) -> None:
        self.section = section
        self.values = values = Values(section, warnings)
        self.job = _core.Job()
        self.copies = values.number("numjobs", 1, 1, MOST_JOBS)
        self.set_pattern()
        self.sizes = [self.sizes_of(op) for op in (READ, WRITE, TRIM)]
        self.smallest = min(least for op in self.ops for least, _, _ in self.sizes[op])
        #: For each direction, or 0 for no limit.
        self.bytes_per_s = [self.rate_of(op) for op in (READ, WRITE, TRIM)]
        self.set_directions()
        self.set_pace()
        self.set_times()
        self.handles = Handles(values)
        self.job.handles_at_random = self.handles.at_random

    def set_pattern(self) -> None:
        values, job = self.values, self.job
        pattern, _, modifier = values.text("rw", "read").partition(":")
        self.random = pattern.startswith("rand")
        if pattern.removeprefix("rand") not in DIRECTIONS:
            values["rw"].refuse(
                "must be read, write, trim, rw or trimwrite, or one of those after rand"
            )
        self.ops = DIRECTIONS[pattern.removeprefix("rand")]
        reads = values.number("rwmixread", 100 - values.number("rwmixwrite", 50, 0, 100), 0, 100)
        job.read_share = reads / 100 if self.ops == (READ, WRITE) else float(READ in self.ops)
        if TRIM in self.ops:
            job.mix = _core.JobMix.trim_then_write if WRITE in self.ops else _core.JobMix.trims
        elif job.read_share in (0, 1):
            self.ops = (READ,) if job.read_share else (WRITE,)
        job.run_stays = values.choice("rw_sequencer", ("sequential", "identical")) == "identical"
        if modifier and self.random:
            job.run_length = values.number_in("rw", modifier, 1, MOST_COUNT)
        elif modifier and job.run_stays:
            values["rw_sequencer"].refuse("is supported only for a random pattern")
        elif modifier:
            job.skip_bytes = values.number_in("rw", modifier)
        job.seed = values.number("randseed", 0, 0, 2**64 - 1)

    def block(self, option: str, text: str) -> int:
        return self.values.number_in(option, text, 1, MOST_BLOCK_BYTES)

    def sizes_of(self, op: int) -> Sizes:
        values = self.values
        if split := values.by_direction("bssplit")[op]:
            entries = [entry.partition("/") for entry in split.split(":")]
            sizes = [self.block("bssplit", size) for size, _, _ in entries]
            shares = values.percentages("bssplit", [percent for _, _, percent in entries])
            return [(size, size, it) for size, it in zip(sizes, shares, strict=True) if it]
        if ends := values.by_direction("bsrange")[op]:
            if len(bounds := re.split("[-:]", ends)) != 2:
                values["bsrange"].refuse("must be a range, such as 4k-16k")
            least, most = sorted(self.block("bsrange", bound) for bound in bounds)
            return [(least, most, 1)]
        text = values.by_direction("bs")[op]
        size = self.block("bs", text) if text else DEFAULT_BLOCK_BYTES
        return [(size, size, 1)]

    def rate_of(self, op: int) -> int:
        """As in fio, `rate_iops` counts requests of the smallest size."""
        values = self.values
        rate, iops = (
            values.number_in(option, values.by_direction(option)[op] or "0")
            for option in ("rate", "rate_iops")
        )
        if rate and iops:
            values["rate_iops"].refuse("cannot go with rate; remove one")
        return rate or iops * min(self.sizes[op])[0]

    def set_directions(self) -> None:
        values, directions = self.values, []
        self.each_once = not values.switch("norandommap") and self.job.run_length == 1
        for op, sizes in enumerate(self.sizes):
            least, most = min(sizes)[0], max(high for _, high, _ in sizes)
            alignment = self.block("ba", values.by_direction("ba")[op] or str(least))
            percent = values.by_direction("percentage_random")[op] or "100"
            share = values.number_in("percentage_random", percent, 0, 100) / 100 * self.random
            if op in self.ops and not least == most == alignment:
                self.each_once = False
            ranges = [_core.JobSizes(*it) for it in sizes]
            directions.append(_core.JobDirection(ranges, alignment, share, self.bytes_per_s[op]))
        self.job.directions = directions

    def set_pace(self) -> None:
        values, job = self.values, self.job
        job.depth = values.number("iodepth", 1, 1, MOST_DEPTH)
        job.poisson = values.choice("rate_process", ("linear", "poisson")) == "poisson"
        job.think_ns = values.time_ns("thinktime", "us")
        job.think_requests = values.number("thinktime_blocks", 1, 1, MOST_COUNT)
        if job.depth > 1 and values.text("ioengine") in SYNCHRONOUS_ENGINES:
            warning = f"would keep fio to one request at a time; here iodepth={job.depth} holds"
            values.warnings.append(values["ioengine"].message(warning))

    def set_times(self) -> None:
        values, job = self.values, self.job
        job.delay_ns = values.time_ns("startdelay", "s")
        job.ramp_ns = values.time_ns("ramp_time", "s")
        job.runtime_ns = values.time_ns("runtime", "s")
        self.endless = values.switch("time_based") and job.runtime_ns != 0
        if values.switch("time_based") and not self.endless:
            values.warnings.append(values["time_based"].message("does nothing without runtime"))

    def set_spread(self, job: _core.Job) -> None:
        values, option = self.values, "random_distribution"
        kind, *arguments = values.text(option, "random").split(":")
        if kind == "random":
            job.spread = _core.JobSpread.each_once if self.each_once else _core.JobSpread.uniform
        elif kind in ("zipf", "pareto") and len(arguments) == 1:
            job.spread = _core.JobSpread[kind]
            job.skew = values.fraction_in(option, arguments[0], MOST_SKEW if kind == "zipf" else 1)
        elif kind in ("zoned", "zoned_abs") and arguments:
            zones = [argument.partition("/") for argument in arguments]
            shares = values.percentages(option, [share for share, _, _ in zones])
            if kind == "zoned":
                widths = values.percentages(option, [width for _, _, width in zones])
            else:
                widths = [values.number_in(option, it, 1) / job.span_bytes for _, _, it in zones]
            if sum(widths) > 1 + 1e-9:
                values[option].refuse(f"has zones that pass the job's {job.span_bytes:,} bytes")
            job.spread, job.zones = _core.JobSpread.zoned, list(zip(shares, widths, strict=True))
        else:
            values[option].refuse(
                "is not supported; use random, zipf:THETA, pareto:POWER, zoned or zoned_abs"
            )

    def offset(self, option: str, room: int) -> int:
        offset = self.values.extent(option, room, 0)
        grain = self.values.number("offset_align", 0) or self.smallest
        return -(-offset // grain) * grain if self.values.is_share(option) else offset

    def region(self, copy: int, room: int) -> tuple[int, int]:
        """Its first byte and its length, in a file that has `room` bytes."""
        values = self.values
        too_far = f"reaches past the {room:,} bytes that it has of the drive"
        cure = "; lower it, give a percentage, or use a larger --profile"
        if values.number("filesize", 0) > room:
            values["filesize"].refuse(too_far + cure)
        room = values.number("filesize", 0) or room
        first = self.offset("offset", room) + copy * self.offset("offset_increment", room)
        if first >= room:
            values["offset_increment" if copy else "offset"].refuse(too_far + cure)
        span = 0 if "filesize" in values else values.extent("size", room, 0)
        if first + span > room and not values.is_share("size"):
            values["size"].refuse(too_far + cure)
        span = min(span or room, room - first)
        if span < max(min(self.sizes[op])[0] for op in self.ops):
            raise InputError(f"{self.section.place}: the job's {span:,} bytes hold no whole block")
        return first, span

    def set_length(self, job: _core.Job, room: int) -> None:
        values = self.values
        loops = values.number("loops", 1, 1, MOST_COUNT)
        size = min(values.extent("size", room, 0), job.span_bytes)
        if job.skip_bytes:  # it ends at the end of its region, holes and all
            blocks = (job.span_bytes - self.smallest) // (self.smallest + job.skip_bytes) + 1
            size = blocks * self.smallest
        each_loop = values.extent("io_size", job.span_bytes, 0) or size or job.span_bytes
        requests = values.number("number_ios", 0)
        if not self.endless:
            job.most_bytes = min(max(each_loop // self.smallest, 1) * self.smallest * loops, 2**63)
            job.most_requests = min(requests * loops, 2**63)

    def jobs(self, file: _core.ReplayNamespace) -> list[_core.Job]:
        room = file.bytes
        handles = self.handles.among(file.handles) if WRITE in self.ops else []
        jobs = [_core.Job(self.job) for _ in range(self.copies)]
        for copy, job in enumerate(jobs):
            first, job.span_bytes = self.region(copy, room)
            job.first_byte, job.handles = file.first_byte + first, handles
            self.set_spread(job)
            self.set_length(job, room)
        return jobs

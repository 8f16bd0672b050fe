"""Block traces: read from a file, made from arrays, or generated from a seed."""

import hashlib
import os
import stat
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from omniflash import _core
from omniflash._core import InputError
from omniflash.traces.arrays import request_columns
from omniflash.traces.pieces import text_pieces

READ, WRITE, TRIM = 0, 1, 2
OP_NAMES = ("read", "write", "trim")


@dataclass(frozen=True, eq=False)
class Trace:
    """Requests sorted by time, from time 0. The columns are read-only views, not copies."""

    native: _core.Trace
    name: str
    sha256: str
    """Of the file as it is stored, or else of the trace's columns."""

    def __len__(self) -> int:
        return len(self.op)

    @property
    def time_ns(self) -> NDArray[np.uint64]:
        return self.native.time_ns

    @property
    def offset(self) -> NDArray[np.uint64]:
        """In bytes."""
        return self.native.offset

    @property
    def size(self) -> NDArray[np.uint32]:
        """In bytes."""
        return self.native.size

    @property
    def op(self) -> NDArray[np.uint8]:
        """READ, WRITE or TRIM."""
        return self.native.op

    @property
    def synthetic(self) -> bool:
        return self.native.format == "synthetic"

    @property
    def notes(self) -> list[str]:
        """What was assumed."""
        return self.native.notes

    @property
    def warnings(self) -> list[str]:
        """What was changed, and what looks wrong. Each starts with the trace's name."""
        return [f"{self.name}: {warning}" for warning in self.native.warnings]

    def summary(self) -> dict[str, Any]:
        """What `omniflash trace --json` prints."""
        kinds = {name: self.op == op for op, name in enumerate(OP_NAMES)}
        return {
            "format": self.native.format,
            "requests": len(self),
            **{f"{name}s": int(np.count_nonzero(chosen)) for name, chosen in kinds.items()},
            **{
                f"{name}_bytes": int(self.size.sum(where=chosen, dtype=np.uint64))
                for name, chosen in kinds.items()
            },
            "duration_s": self.native.recorded_duration_ns / 1e9,
            "span_bytes": int((self.offset + self.size).max()),
            "devices": self.native.devices,
            "skipped": self.native.skipped,
            "left_out": dict(self.native.left_out),
            "time_unit": self.native.time_unit,
            "offset_unit": self.native.offset_unit,
            "size_unit": self.native.size_unit,
            "synthetic": self.synthetic,
            "sha256": self.sha256,
            "notes": self.notes,
            "warnings": self.warnings,
        }


def printable(text: str) -> str:
    """Replace what a terminal would obey, and bytes of a file name that are not text."""
    return "".join(c if c.isprintable() else "?" for c in text)


def read_trace(
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    time_unit: str | None = None,
    address_unit: str | None = None,
    columns: str | Sequence[str] | None = None,
    progress: Callable[[float], None] | None = None,
) -> Trace:
    """Read a trace, which may be compressed; "-" is standard input.

    What is not given must be settled by the content. `progress` is told the share read.
    Raises InputError with the file, the line and the cause, or with the option that is needed.
    """
    piped = path == "-"
    name = "standard input" if piped else printable(os.fspath(path))
    if columns is not None and not isinstance(columns, str):
        columns = ",".join(columns)
    options = (format, time_unit, address_unit, columns)
    parser = _core.TraceParser(name, *(printable(option or "") for option in options))
    digest = hashlib.sha256()
    with nullcontext(sys.stdin.buffer) if piped else open(path, "rb") as source:
        status = None if piped else os.fstat(source.fileno())
        size = status.st_size if status and stat.S_ISREG(status.st_mode) else 0
        for piece in text_pieces(source, name, digest.update):
            parser.feed(piece)
            if progress and size:
                progress(source.tell() / size)
    return Trace(parser.finish(), name, digest.hexdigest())


def synthetic_trace(
    seed: int = 0,
    *,
    requests: int | None = None,
    rate: float | None = None,
    read_share: float | None = None,
    sizes: Mapping[int, float] | Sequence[int] | None = None,
    span_bytes: int | None = None,
) -> Trace:
    """Generate a bursty, server-like workload. The same arguments give the same trace.

    By default it has 150,000 requests at 2,000 a second, 75% of them reads, of 4 to 128 KiB, over
    100 GiB. `sizes` maps bytes to weights, or lists sizes that are equally likely.
    """
    weighted = None
    if sizes is not None:
        weighted = list(sizes.items()) if isinstance(sizes, Mapping) else [(s, 1.0) for s in sizes]
    given = {
        "seed": seed,
        "requests": requests,
        "rate": rate,
        "read_share": read_share,
        "sizes": weighted,
        "span_bytes": span_bytes,
    }
    workload = _core.Workload()
    for field, value in given.items():
        try:
            if value is not None:
                setattr(workload, field, value)
        except TypeError:
            raise InputError(f"synthetic workload: {field} cannot be {value!r}") from None
    return _made(_core.synthetic_trace(workload), "synthetic")


def trace_from_arrays(
    time_ns: ArrayLike, offset: ArrayLike, size: ArrayLike, op: ArrayLike, *, name: str = "arrays"
) -> Trace:
    """Make a trace from columns, in nanoseconds and bytes. One value stands for a whole column.

    `op` holds READ, WRITE and TRIM, or their names. The requests are copied, sorted by time and
    moved to start at time 0.
    """
    name = printable(name)
    columns = request_columns(name, time_ns, offset, size, op, OP_NAMES)
    return _made(_core.trace_from_arrays(*columns, name), name)


def _made(native: _core.Trace, name: str) -> Trace:
    digest = hashlib.sha256()
    for column in (native.time_ns, native.offset, native.size, native.op):
        digest.update(column.tobytes())
    return Trace(native, name, digest.hexdigest())


def named_trace(
    name: str | os.PathLike[str],
    seed: int = 0,
    progress: Callable[[float], None] | None = None,
    **options: Any,
) -> Trace:
    """`read_trace`, except that "synthetic" is the seeded workload unless a file has that name."""
    given = {option: value for option, value in options.items() if value}
    if name != "synthetic" or os.path.isfile(name):
        return read_trace(name, progress=progress, **given)
    if given:
        flag = next(iter(given)).replace("_", "-")
        raise InputError(f"--{flag} describes a file, and the synthetic workload has none")
    return synthetic_trace(seed)

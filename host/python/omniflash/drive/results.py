"""What the compound operations return. Each answer has a `report` of where it was computed."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self, TypeAlias

from omniflash import _core

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from omniflash.vectors.labels import Label

Place: TypeAlias = Literal["host", "device", "ratio", "dynamic", "auto"]


@dataclass(frozen=True)
class Prediction:
    """T_h or T_d and its terms, in microseconds."""

    link_us: float
    storage_us: float
    queue_us: float
    execute_us: float
    total_us: float
    measured: bool  # if not, some term has had no sample yet and counts as zero

    @classmethod
    def of(cls, terms: _core.Terms) -> Self:
        nanoseconds = (terms.link, terms.storage, terms.queue, terms.execute)
        link, storage, queue, execute = (term / 1e3 for term in nanoseconds)
        return cls(link, storage, queue, execute, sum(nanoseconds) / 1e3, terms.measured)


@dataclass(frozen=True)
class Explanation:
    """One placement decision, and what came of it."""

    offset: int
    bytes: int
    cached: dict[str, int]  # bytes under "host", "device" and "storage"
    host: Prediction
    device: Prediction
    choice: str
    reason: str
    expected_us: float  # the chosen side's total, and for `auto` how late such parts have been
    taken_us: float
    fell_back: bool  # the device failed, and the host finished the work

    @classmethod
    def of(cls, core: _core.Explanation) -> Self:
        return cls(
            core.offset,
            core.bytes,
            dict(zip(("host", "device", "storage"), core.cached, strict=True)),
            Prediction.of(core.host),
            Prediction.of(core.device),
            core.choice,
            core.reason,
            core.expected_ns / 1e3,
            core.taken_ns / 1e3,
            core.fell_back,
        )


@dataclass(frozen=True)
class Report:
    host_bytes: int  # of input, by the side that computed their result
    device_bytes: int
    seconds: float
    clock: str  # "wall" or "simulated"
    notes: tuple[str, ...]  # why the host did work that was not meant for it
    explanations: tuple[Explanation, ...]  # with `explain=True`
    host_cpu_s: float  # on that clock, over all the threads that worked for the operation
    link_bytes: int  # of input, queries and output, between the host's memory and the drive

    @classmethod
    def of(cls, core: _core.Report, clock: str) -> Self:
        report = object.__new__(cls)  # a frozen class's __init__ is slow beside a short search
        vars(report).update(
            host_bytes=core.host_bytes,
            device_bytes=core.device_bytes,
            seconds=core.elapsed_ns / 1e9,
            clock=clock,
            notes=tuple(core.notes),
            explanations=tuple(map(Explanation.of, core.explanations)),
            host_cpu_s=core.host_cpu_ns / 1e9,
            link_bytes=core.link_bytes,
        )
        return report

    @classmethod
    def of_all(cls, reports: Sequence["Report"]) -> Self:
        """Of operations that ran one after another."""
        return cls(
            sum(report.host_bytes for report in reports),
            sum(report.device_bytes for report in reports),
            sum(report.seconds for report in reports),
            reports[0].clock,
            tuple(dict.fromkeys(note for report in reports for note in report.notes)),
            tuple(each for report in reports for each in report.explanations),
            sum(report.host_cpu_s for report in reports),
            sum(report.link_bytes for report in reports),
        )

    @property
    def placed(self) -> dict[str, int]:
        return {"host_bytes": self.host_bytes, "device_bytes": self.device_bytes}


class Crc(int):
    """A CRC32C: an ordinary integer that also says what it covers."""

    offset: int
    length: int
    report: Report

    @classmethod
    def of(cls, core: _core.CrcResult, report: Report) -> Self:
        crc = cls(core.crc32c)
        crc.offset, crc.length, crc.report = core.offset, core.bytes, report
        return crc


@dataclass(frozen=True)
class Transfer:
    """The outcome of compressing or decompressing."""

    bytes_in: int
    bytes_out: int
    report: Report


@dataclass(frozen=True)
class Indexed:
    """The outcome of building an index, which the host does, in wall time."""

    rows: int
    dimension: int
    type: str
    metric: str
    lists: int
    longest_list: int
    bytes: int
    report: Report


class _Pair(NamedTuple):
    ids: "NDArray[np.int64]"
    distances: "NDArray[Any]"


class Neighbours(_Pair):
    """`ids, distances`, each with a row for every query, nearest first.

    Through an index, a query may find fewer rows than others do. Its last ids are then -1, at NaN.
    """

    rows: int  # in the base
    metric: str
    report: Report
    probed: bool = False  # only some lists of an index were searched
    first_rows: Sequence[tuple[str, int]] = ()  # each shard's name, and the id of its first row
    # With labels, or a base of word vectors: those of the neighbours, and each query's commonest.
    labels: "list[list[Label]] | None" = None
    predictions: "list[Label | None] | None" = None
    # For merging answers: the exact ranks, which compare only if both or neither are of floats.
    _keys: "NDArray[np.int64]"
    _floats: bool

    @classmethod
    def merged(cls, parts: Sequence["Neighbours"], k: int) -> Self:
        """The answer for a base that is these parts' bases, one after another.

        It ranks by the kernels' own keys, since unequal ones can round to the same distance.
        """
        import numpy as np

        *firsts, rows = accumulate((part.rows for part in parts), initial=0)
        keys = np.hstack([part._keys for part in parts])
        shifted = zip((part.ids for part in parts), firsts, strict=True)
        ids = np.hstack([np.where(own < 0, own, own + first) for own, first in shifted])
        nearest = np.lexsort((ids, keys))[:, : min(k, (ids >= 0).sum(axis=1).max())]
        distances = np.hstack([part.distances for part in parts])
        whole = cls(*(np.take_along_axis(it, nearest, 1) for it in (ids, distances)))
        whole._keys, whole._floats = np.take_along_axis(keys, nearest, 1), parts[0]._floats
        whole.rows, whole.metric = rows, parts[0].metric
        whole.probed = any(part.probed for part in parts)
        return whole

    def answer(self) -> dict[str, Any]:
        """The real `ids` and their `distances` as lists, and any `labels` and `predictions`."""
        found = list(zip(self.ids, self.distances, self.ids >= 0, strict=True))
        answer = {
            "ids": [ids[real].tolist() for ids, _, real in found],
            "distances": [distances[real].tolist() for _, distances, real in found],
        }
        named = {"labels": self.labels, "predictions": self.predictions}
        return answer if self.labels is None else answer | named


@dataclass(frozen=True)
class KernelOutput:
    data: bytes | None  # None if it went to `out`
    values: tuple[int, ...]  # each message's status value
    report: Report

"""Nearest neighbours in a drive's files."""

import io
import operator
import os
import posixpath
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial, reduce
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, Unpack, cast

from omniflash import _core
from omniflash._core import InputError, Readers
from omniflash.base.atomic import Place, check_outputs, place_of, same_file
from omniflash.drive import calibration
from omniflash.drive.drive_file import DriveFile
from omniflash.drive.file_sources import is_array
from omniflash.drive.files import Name, Progress
from omniflash.drive.operations import (
    Operations,
    Options,
    Request,
    Source,
    printable,
    request,
    whole,
)
from omniflash.drive.results import Neighbours, Report
from omniflash.drive.scanning import MAX_K, refuse_vanished, scan, search_index

if TYPE_CHECKING:
    from omniflash.vectors import Job, Reading
    from omniflash.vectors.files import File, Queries, Table
    from omniflash.vectors.rows import Columns

Metric: TypeAlias = Literal["l2", "ip", "cosine"]

METRICS = ("l2", "ip", "cosine")
MOST_PROBES = 2**31
PLAIN_OPTIONS = frozenset(("probe", "place", "explain"))


class SearchOptions(Options, total=False):
    """The keywords of `knn`, which docs/guides/knn.md explains. Columns count from 0."""

    filter: "Queries | None"
    labels: "File | None"
    out: Name | None
    probe: int | None
    query_columns: "Columns"
    label_column: int | None
    array: str | None
    query_array: str | None
    label_array: str | None
    format: str | None
    query_format: str | None
    label_format: str | None
    delimiter: str | None
    decimal: str | None
    header: bool | None
    encoding: str | None


@dataclass(frozen=True)
class Search:
    queries: "Table"
    k: int
    metric: str | None
    reading: "Reading"
    options: Options
    mask: "Table | None" = None
    floats: bool = False  # search in float32, even where integers would do
    probe: int | None = None


@dataclass(frozen=True)
class Searched:
    """One shard's answer, whose ids count from its own first row."""

    name: str
    first_row: int
    found: Neighbours
    words: list[str] | None
    readers: Readers
    headings: Sequence[str]


@cache
def plain_request(place: str, explain: bool) -> Request:
    return Request(place, explain, None, None)


def check_search(k: int, metric: str | None) -> int:
    if metric not in (*METRICS, None):
        raise InputError(f"there is no metric {metric!r}: use l2, ip or cosine")
    return whole(k, "k", MAX_K, 1)


def readings(columns: "Columns", options: SearchOptions) -> tuple["Reading", "Reading", "Reading"]:
    """How to read the base, the queries and the labels."""
    from omniflash.vectors import Reading
    from omniflash.vectors.labels import as_columns

    get = cast(dict[str, Any], options).get
    text: dict[str, Any] = {key: get(key) for key in ("delimiter", "decimal", "header", "encoding")}
    label_columns = as_columns(get("label_column"))
    return (
        Reading("base", columns, get("array"), get("format"), **text),
        Reading("queries", get("query_columns"), get("query_array"), get("query_format"), **text),
        Reading("labels", label_columns, get("label_array"), get("label_format"), **text),
    )


class Searching(Operations):
    def knn(
        self,
        base: Source,
        queries: "Queries",
        k: int = 10,
        metric: Metric | None = None,
        columns: "Columns" = None,
        **options: Unpack[SearchOptions],
    ) -> Neighbours:
        """Return `ids, distances` of each query's k nearest rows of `base`, exactly.

        `base` is a source, and as an array it has a vector in each row. It may also be a folder or
        a list of names, whose rows count on from one to the next. `queries` is an array, or an
        ordinary file. `columns` picks some of the base's. Distances are squared for "l2", the
        product itself for "ip", and 1 - cosine for "cosine". The metric is "l2" unless the base's
        file names another. If `base` is an index, only each query's `probe` nearest lists are
        searched.
        """
        if columns is None and (found := self._ask_index(base, queries, k, metric, options)):
            return found
        from omniflash import vectors
        from omniflash.vectors import answers, files, labels

        if unknown := options.keys() - SearchOptions.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        k, (reading, of_queries, of_labels) = check_search(k, metric), readings(columns, options)
        common = cast(
            Options,
            {key: options.get(key) for key in options.keys() & Options.__annotations__.keys()},
        )
        request(common)
        if (probe := options.get("probe")) is not None:
            probe = whole(probe, "probe", MOST_PROBES, 1)
        label_file, mask, out = options.get("labels"), options.get("filter"), options.get("out")
        if label_file is None and (of_labels.columns or of_labels.array or of_labels.format):
            raise InputError("the options for labels need --labels FILE")
        others, of_asked = [*place_of(label_file), *place_of(mask)], place_of(queries)
        shards = self._shards(base, others, reading, queries=of_asked)
        sources = of_asked + others + [it for shard in shards for it in self._places_of(shard)]
        if out is not None:
            answers.answer_format(out)
            check_outputs({"--out": os.fspath(out)}, {f"the input {it}": it for it in sources})

        with ExitStack() as stack:
            # Before the scan, so that a wrong name fails at once.
            held = None if label_file is None else stack.enter_context(files.opened(label_file))
            asked = vectors.load_queries(queries, of_queries)
            masked = None if mask is None else vectors.read_mask(mask)
            search = Search(asked, k, metric, reading, common, masked, probe=probe)
            searched = self._search_all(shards, search)
            found = Neighbours.merged([each.found for each in searched], k)
            names = labels.labels_in(*held, found.rows, of_labels) if held else words_of(searched)
        found.report = Report.of_all([each.found.report for each in searched])
        found.first_rows = [(each.name, each.first_row) for each in searched]
        if names is not None:
            ids = found.answer()["ids"]
            found.labels = [[names[row] for row in rows] for rows in ids]
            found.predictions = vectors.vote(names, ids)
        if out is not None:
            readers = reduce(operator.and_, (each.readers for each in searched))
            with self._output(out, sources, readers) as draft:
                answers.write_answer(draft, answers.answer_format(out), found.answer())
        return found

    def _ask_index(
        self, base: Source, queries: Any, k: int, metric: str | None, options: SearchOptions
    ) -> Neighbours | None:
        """A short way for an array of queries to one index, which may have only microseconds' work.

        None leaves all else to the long way, which also says best what is wrong.
        """
        probe = options.get("probe")
        if not (
            options.keys() <= PLAIN_OPTIONS
            and type(k) is int
            and (probe is None or (type(probe) is int and 0 < probe <= MOST_PROBES))
            and 0 < k <= MAX_K
            and (metric is None or metric in METRICS)
            and is_array(queries)
            and queries.size
            and queries.flags.c_contiguous
        ):
            return None
        if queries.ndim != 2:
            return (
                self._ask_index(base, queries[None], k, metric, options)
                if queries.ndim == 1
                else None
            )
        if isinstance(base, str | os.PathLike):
            if not self.exists(base) or self.stat(base).kind != "file":
                return None
            with self._source(base) as file:
                return self._ask_index(file, queries, k, metric, options)
        if type(base) is not DriveFile or base not in self._opened or not base.readable():
            return None
        asked = plain_request(str(options.get("place", "auto")), bool(options.get("explain")))
        name = base.name if base.name.isascii() else printable(base.name)
        call = partial(self._call_knn, base, name, asked)
        try:
            found = search_index(call, base.core, queries, k, metric, probe)
        except InputError:
            return None
        if found is None:
            return None
        refuse_vanished(found, queries)
        if found.ids[0, -1] < 0:  # perhaps every query found fewer than k
            report, found = found.report, Neighbours.merged([found], k)
            found.report = report
        found.first_rows = [(name, 0)]
        return found

    def _shards(
        self,
        base: Source,
        others: list[Place],
        reading: "Reading",
        skip: Name = "",
        queries: Sequence[Place] = (),
    ) -> list[Source]:
        """`others` and the name `skip` are other files of the work, which may be in its folder."""
        from omniflash.vectors.shards import holds_a_shard, shards_in

        if isinstance(base, list | tuple) and base and isinstance(base[0], str | os.PathLike):
            return [
                shard
                for each in base
                for shard in self._shards(each, others, reading, skip, queries)
            ]
        if not isinstance(base, str | os.PathLike) or not self.exists(base):
            return [base]
        if self.stat(base).kind != "directory":
            return [base]

        def is_among(name: str, files: Sequence[Place]) -> bool:
            places = self._places(posixpath.join(base, name))
            return any(same_file(place, file) for place in places for file in files)

        folder, any_suffix = os.fspath(base), reading.format is not None
        names = [
            name
            for name in self.listdir(base)
            if posixpath.normpath(posixpath.join(base, name)) != posixpath.normpath(skip)
            and not is_among(name, others)
        ]
        asking = [name for name in names if is_among(name, queries)]
        names = [name for name in names if name not in asking]
        names += [name for name in asking if holds_a_shard(folder, name, names, any_suffix)]
        return [posixpath.join(base, name) for name in shards_in(folder, names, any_suffix)]

    def _places_of(self, source: Source) -> list[Place]:
        name = source.name if isinstance(source, DriveFile) else source
        return self._places(name) if isinstance(name, str | os.PathLike) else place_of(source)

    def _search_all(self, shards: Sequence[Source], search: Search) -> list[Searched]:
        searched: list[Searched] = []

        def search_shard(index: int, first_row: int, floats: bool) -> Searched:
            options = search.options.copy()
            options["progress"] = share_of(search.options.get("progress"), index, len(shards))
            asked = replace(search, options=options, floats=floats)
            return self._search_one(shards[index], asked, first_row)

        rows, floats, named = 0, False, False
        for index in range(len(shards)):
            searched.append(search_shard(index, rows, floats))
            rows, floats = rows + searched[-1].found.rows, searched[-1].found._floats
            # The first shard with headings names the queries' columns, if their own do not.
            headings = searched[-1].headings
            if headings and not named:
                named = True
                if set(headings) != set(search.queries.names):
                    search = replace(search, queries=search.queries._replace(names=headings))
        if search.mask is not None and len(search.mask.values) != rows:
            raise InputError(
                f"{search.mask.name}: has {len(search.mask.values)} entries, but the base has "
                f"{rows} rows; give one for each"
            )
        if len({each.found.metric for each in searched}) > 1:
            raise InputError("the shards were made for different metrics; choose with --metric")
        # One file would be searched in one type, which is float32 if any of its rows need that.
        return [
            each if each.found._floats == floats else search_shard(index, each.first_row, True)
            for index, each in enumerate(searched)
        ]

    def _search_one(self, base: Source, search: Search, first_row: int = 0) -> Searched:
        from omniflash import vectors

        mask = None if search.mask is None else search.mask.values[first_row:]
        with self._source(base, shaped=True) as file:
            name = printable(file.name)
            began = time.perf_counter(), time.thread_time()
            # Both use the one open file, so that a rename cannot come between them.
            with (
                io.BufferedReader(DriveFile(file.core, name, "rb")) as stream,
                vectors.prepare(
                    name, stream, search.queries, search.reading, search.floats, mask
                ) as job,
            ):
                if job.converted is None:
                    found = self._scan(file, name, job, search)
                else:
                    moved = file.core.size() + job.converted.stat().st_size
                    conversion = self._conversion(moved, *began)
                    with self._ordinary_files() as local, local.open(job.converted) as copy:
                        found = local._scan(copy, name, job, search)
                    found.report = Report.of_all([conversion, found.report])
            if mask is not None and job.converted is not None:
                found.ids[:] = mask[: job.rows].nonzero()[0][found.ids]
            return Searched(name, first_row, found, job.words, self._readers(file), job.headings)

    def _conversion(self, moved: int, wall_began: float, cpu_began: float) -> Report:
        """What it cost to read a base and write its copy. Simulated time charges a plain copy."""
        if self.clock == "simulated":
            seconds = cpu_s = moved / calibration.load()["copy_gb_per_s"] / 1e9
        else:
            seconds, cpu_s = time.perf_counter() - wall_began, time.thread_time() - cpu_began
        return Report(0, 0, seconds, self.clock, (), (), cpu_s, moved)

    def _scan(self, file: DriveFile, name: str, job: "Job", search: Search) -> Neighbours:
        metric = search.metric or job.metric or "l2"
        if metric not in METRICS:
            raise InputError(f"{name}: was made for the {metric} distance; choose with --metric")
        call = partial(self._call_knn, file, name, request(search.options))
        found = scan(call, name, job, search.k, metric, search.probe)
        refuse_vanished(found, job.queries)
        return found

    def _call_knn(
        self, file: DriveFile, name: str, asked: _core.Request, arguments: tuple[Any, ...]
    ) -> tuple[Any, Report]:
        with self._holding_card:
            done = self._compute.knn(file.core, name, *arguments, asked)  # type: ignore[call-arg]
        return done, self._report(done)

    @contextmanager
    def _ordinary_files(self) -> Iterator["Searching"]:
        """Yield something that computes as this does, on the process's own files."""
        yield self


def words_of(searched: Sequence[Searched]) -> list[str] | None:
    words = [word for each in searched for word in each.words or ()]
    return words if all(each.words is not None for each in searched) else None


def share_of(progress: Progress | None, index: int, count: int) -> Progress | None:
    return progress and (lambda share: progress((index + share) / count))

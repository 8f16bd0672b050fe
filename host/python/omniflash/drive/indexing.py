"""Indexes of a drive's vectors, and more rows for a base or an index."""

import fcntl
import io
import operator
import os
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import asdict
from functools import reduce
from typing import TYPE_CHECKING, Any, TypedDict, Unpack, cast

from omniflash._core import InputError
from omniflash.base.atomic import place_of, readers_of, refuse_sources
from omniflash.drive.drive_file import DriveFile
from omniflash.drive.files import Name, Progress
from omniflash.drive.operations import Source, printable, whole
from omniflash.drive.results import Indexed, Report
from omniflash.drive.searching import Metric, Searching, check_search

if TYPE_CHECKING:
    from omniflash.vectors.files import Queries, Table
    from omniflash.vectors.layout import Layout
    from omniflash.vectors.rows import Columns, Reading, Rows

_APPENDING = threading.Lock()


class ReadingOptions(TypedDict, total=False):
    """For a file that does not settle its own meaning: see docs/reference/vectors.md."""

    array: str | None
    format: str | None
    delimiter: str | None
    decimal: str | None
    header: bool | None
    encoding: str | None


class Indexing(Searching):
    def index(
        self,
        base: Source,
        index: Name,
        lists: int | None = None,
        metric: Metric | None = None,
        columns: "Columns" = None,
        progress: Progress | None = None,
        **options: Unpack[ReadingOptions],
    ) -> Indexed:
        """Write an inverted-file index of `base`, which `knn` takes in the base's place.

        `base` is whatever `knn` takes. There are by default about as many lists as each has rows.
        """
        from omniflash.vectors import Reading
        from omniflash.vectors import index as indexes
        from omniflash.vectors.formats.ivf import MOST_LISTS

        check_search(1, metric)
        lists = None if lists is None else whole(lists, "lists", MOST_LISTS, 1)
        reading = Reading("base", columns, **options)
        wall_began, cpu_began = time.perf_counter(), time.process_time()
        # An earlier index in the base's folder is no shard. Any other file of that name is.
        if self._is_index(index):
            shards = self._shards(base, self._places(index), reading, skip=index)
        else:
            shards = self._shards(base, [], reading)
        with ExitStack() as stack:
            # A pipe can be read only once.
            piped = {
                at: stack.enter_context(self._source(shard, shaped=True))
                for at, shard in enumerate(shards)
                if len(shards) == 1 or not isinstance(shard, str | os.PathLike)
            }
            sources = [piped.get(at, shard) for at, shard in enumerate(shards)]
            kinds, metrics, readers, dimensions = set(), set(), [], []
            base_bytes = cached_bytes = 0
            for source in sources:
                with self._rows(source, reading) as (file, rows):
                    self._refuse_source(index, file)
                    kinds.add(rows.layout.kind if rows.layout else "")
                    metrics.add(metric or rows.metric or "l2")
                    readers.append(self._readers(file))
                    dimensions.append(rows.dimension)
                    base_bytes += file.size()
                    cached_bytes += file.residency().host_bytes
            self._refuse_data(index)
            if len(metrics) > 1 or not metrics <= {"l2", "ip", "cosine"}:
                made_for = " and ".join(sorted(metrics))
                raise InputError(f"the base was made for {made_for}; choose with --metric")
            kind = (kinds.pop() if len(kinds) == 1 else "") or "float32"
            out = stack.enter_context(self.replace(index, reduce(operator.and_, readers)))
            new = stack.enter_context(indexes.spool(kind, dimensions[0]))
            for source in sources:
                with self._rows(source, reading) as (file, rows):
                    new.add(printable(file.name), rows)
            made = indexes.build(new, lists, metrics.pop(), out.write, progress or (lambda _: None))
        seconds, cpu_s = time.perf_counter() - wall_began, time.process_time() - cpu_began
        moved = base_bytes - cached_bytes + made.bytes
        report = Report(base_bytes, 0, seconds, "wall", (), (), cpu_s, moved)
        return Indexed(**asdict(made), report=report)

    def append_rows(
        self,
        base: Name,
        rows: "Queries",
        columns: "Columns" = None,
        **options: Unpack[ReadingOptions],
    ) -> range:
        """Add rows to a base or an index, durably, and return their ids.

        `rows` is an array or an ordinary file, which the other arguments describe.
        """
        from omniflash.vectors import Reading, files, growing

        for place in self._places(base):
            refuse_sources(place, place_of(rows), os.fspath(base))
        new = files.load(rows, Reading("rows", columns, **options))
        with (
            self._one_writer(base),
            self._source(base, "r+b") as file,
            self._rows(file, Reading()) as (_, old),
        ):
            name, found = printable(file.name), old.layout
            if found is None:
                raise growing.cannot_grow(name)
            if new.values.shape[1] != found.dimension:
                raise InputError(
                    f"{new.name}: has {new.values.shape[1]} dimensions, but {name} has "
                    f"{found.dimension}"
                )
            present = self._readers(file)
            allowed = present & readers_of(*place_of(rows))
            if (allowed.everyone, allowed.group) != (present.everyone, present.group):
                raise InputError(
                    f"{name}: others can read this and not {new.name}; make it as private, or let "
                    "them read the rows"
                )
            self._admit(rows)
            if old.lists is None:
                append_in_place(file, found, new)
            else:
                self._extend_index(base, file, old, new)
        return range(found.rows, found.rows + len(new.values))

    def _is_index(self, name: Name) -> bool:
        from omniflash.vectors.formats.ivf import SIGNATURE

        if not self.exists(name) or self.stat(name).kind == "directory":
            return False
        with self.open(name) as file:
            return file.pread(len(SIGNATURE), 0) == SIGNATURE

    def _refuse_data(self, index: Name) -> None:
        """When INDEX is forgotten after a list of shards, the last of them stands in its place."""
        found = self.stat(index) if self.exists(index) else None
        if found and found.kind == "file" and found.size and not self._is_index(index):
            raise InputError(
                f"{printable(os.fspath(index))}: exists and is not an index, so it is not "
                "replaced; give a name for INDEX after BASE, or remove this file"
            )

    def _extend_index(self, index: Name, file: DriveFile, old: "Rows", new: "Table") -> None:
        from omniflash.vectors import index as indexes
        from omniflash.vectors.rows import Rows

        with (
            indexes.spool(cast("Layout", old.layout).kind, old.dimension) as spool,
            self.replace(index, self._readers(file)) as out,
            io.BufferedReader(DriveFile(file.core, file.name, "rb")) as stream,
        ):
            spool.add(new.name, Rows(old.dimension, lambda: iter([new.values])))
            indexes.extend(printable(file.name), stream, old, spool, out.write)

    @contextmanager
    def _rows(self, source: Source, reading: "Reading") -> Iterator[tuple[DriveFile, "Rows"]]:
        from omniflash.vectors.formats import open_rows

        with (
            nullcontext(source) if isinstance(source, DriveFile) else self._source(source) as file,
            io.BufferedReader(DriveFile(file.core, file.name, "rb")) as stream,
            open_rows(printable(file.name), stream, reading) as rows,
        ):
            yield file, rows

    @contextmanager
    def _one_writer(self, name: Name) -> Iterator[None]:
        """Appends take turns by a lock on a folder, since a new index replaces the old file."""
        places: list[Any] = self._places(name) or [self._image]
        if places[0] is None:  # a scratch or remote drive, which one process has to itself
            with _APPENDING:
                yield
            return
        folder = os.open(os.path.dirname(os.path.realpath(places[0])), os.O_DIRECTORY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            yield
        finally:
            os.close(folder)


def append_in_place(file: DriveFile, found: "Layout", new: "Table") -> None:
    """The rows are durable before the header counts them."""
    from omniflash.vectors import growing

    head = file.pread(min(found.offset, 1 << 16), 0)
    header = growing.header_for(printable(file.name), head, found, found.rows + len(new.values))
    data = growing.as_they_lie(found, found.stored(new.name, new.values))
    try:
        file.pwrite(data, found.end)
        file.fsync()
        file.pwrite(header, 0)
        file.fsync()
    except BaseException:
        file.pwrite(head, 0)
        file.truncate(found.end)
        raise

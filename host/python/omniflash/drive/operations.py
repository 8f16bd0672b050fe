"""The compound operations on a drive's files. The GIL is released while they run."""

import io
import numbers
import operator
import os
import secrets
import threading
import warnings
import weakref
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from typing import Any, BinaryIO, TypeAlias, TypedDict, Unpack

from omniflash import _core
from omniflash._core import InputError
from omniflash.base.atomic import place_of, refuse_sources
from omniflash.base.streams import flush_all, write_all
from omniflash.drive.drive_file import DriveFile, byte_view
from omniflash.drive.file_sources import content_of
from omniflash.drive.files import Files, Name, Progress
from omniflash.drive.results import Crc, KernelOutput, Place, Report, Transfer

# A name, an open file of the drive, or the data itself: a buffer, an array or a binary file.
Source: TypeAlias = Name | DriveFile | Any
Target: TypeAlias = Name | BinaryIO
HostKernel: TypeAlias = Callable[[bytes], tuple[Any, int]]
Stage: TypeAlias = int | tuple[int, Sequence[int]]
Write: TypeAlias = Callable[[bytes], object]

TO_END = 2**64 - 1


class Options(TypedDict, total=False):
    """The keywords that every operation takes."""

    place: Place  # the default is "auto"
    explain: bool  # fill in report.explanations
    progress: Progress | None  # is given the share that is done, and may raise to stop the work


def whole(value: Any, what: str, most: int, least: int = 0) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise InputError(f"{what} must be a whole number, not {value!r}") from None
    if not least <= number <= most:
        raise InputError(f"{what} is {number}; choose {least} to {most}")
    return number


def byte_range(offset: int, size: int | None) -> tuple[int, int]:
    most = TO_END // 2
    return whole(offset, "offset", most), TO_END if size is None else whole(size, "size", most)


class Request(_core.Request):
    """Keeps what it was given, for an operation that runs in the process that owns the drive."""

    def __init__(
        self, place: str, explain: bool, progress: Progress | None, write: Write | None
    ) -> None:
        super().__init__(place, explain, progress, write)
        self.place, self.explain, self.progress, self.write = place, explain, progress, write


def request(options: Options, write: Write | None = None) -> _core.Request:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    place, explain = options.get("place", "auto"), options.get("explain", False)
    return Request(str(place), bool(explain), options.get("progress"), write)


def stage_of(stage: Stage) -> tuple[int, list[int]]:
    kernel, params = stage if isinstance(stage, tuple | list) and len(stage) == 2 else (stage, ())
    if not hasattr(params, "__len__"):
        raise InputError(f"a kernel's parameters are a sequence of words, not {params!r}")
    if len(params) > 4:
        raise InputError(f"a kernel takes at most 4 parameter words, not {len(params)}")
    words = [whole(word, "a parameter", 2**32 - 1) for word in (*params, 0, 0, 0, 0)][:4]
    return whole(kernel, "the kernel id", 31), words


def run_on_host(host: HostKernel, message: bytes) -> tuple[bytes, int]:
    answer = host(message)
    if not (isinstance(answer, tuple) and len(answer) == 2):
        raise InputError("a kernel's host version must return its output and its status value")
    return bytes(byte_view(answer[0])), whole(answer[1], "the status value", 2**32 - 1)


def printable(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")


class Holding(threading.local):
    """Around an operation that keeps card memory between its parts, for which closing waits."""

    depth = 0

    def __enter__(self) -> None:
        self.depth += 1

    def __exit__(self, *_: object) -> None:
        self.depth -= 1


class Operations(Files):
    """A `source` is a name or an open file of this drive, or data to read: bytes, an array or any
    binary file. A `target` is a name, which is replaced whole or not at all, or any binary file.
    """

    def __init__(self, core: _core.Drive, path: str, clock: str) -> None:
        super().__init__(core.files, path)
        self._compute = core.compute
        self._opened: weakref.WeakSet[DriveFile] = weakref.WeakSet()
        self._holding_card = Holding()
        self._placed: Counter[str] = Counter()  # bytes so far, for `omniflash top`
        self.clock = clock

    def open(self, name: Name, mode: str = "rb") -> DriveFile:
        """Open a file with one of Python's modes. It is binary with or without the "b"."""
        file = super().open(name, mode)
        self._opened.add(file)  # another drive's card addresses would mean nothing to this card
        return file

    def crc(
        self, source: Source, offset: int = 0, size: int | None = None, **options: Unpack[Options]
    ) -> Crc:
        """Return the CRC32C of a file, or of a range of it."""
        with self._source(source) as file:
            done = self._compute.crc(file.core, *byte_range(offset, size), request(options))
        return Crc.of(done, self._report(done))

    def crc_write(
        self, source: Source, offset: int = 0, size: int | None = None, **options: Unpack[Options]
    ) -> Crc:
        """Atomically store a range's CRC32C in the four bytes after it, little-endian."""
        with self._source(source, "r+b") as file:
            done = self._compute.crc_write(file.core, *byte_range(offset, size), request(options))
        return Crc.of(done, self._report(done))

    def append_crc(self, source: Source, data: Any, **options: Unpack[Options]) -> Crc:
        """Atomically append `data` and then its CRC32C. The result's `offset` is where it went."""
        view, asked = byte_view(data), request(options)
        with self._source(source, "ab") as file:
            done = self._compute.append_crc(file.core, view, asked)
        return Crc.of(done, self._report(done))

    def compress(
        self,
        source: Source,
        target: Target,
        offset: int = 0,
        size: int | None = None,
        *,
        checksums: bool = True,
        verify: bool = True,
        **options: Unpack[Options],
    ) -> Transfer:
        """Write a file, or a range of it, as one standard LZ4 frame.

        Without `checksums` damage to the frame can go unnoticed, but the host need not see it.
        With `verify` the card decompresses each block that it makes, and compares the CRC.
        """
        with self._source(source) as file, self._target(target, file) as (out, write):
            wanted, asked = byte_range(offset, size), request(options, write)
            checks = (bool(checksums), bool(verify))
            done = self._compute.compress(file.core, *wanted, *checks, out, asked)
        return Transfer(done.bytes_in, done.bytes_out, self._report(done))

    def decompress(
        self, source: Source, target: Target, dictionary: Any = b"", **options: Unpack[Options]
    ) -> Transfer:
        """Restore a file of LZ4 frames. `dictionary` holds what `lz4 -D` was given, if anything."""
        with self._source(source) as file, self._target(target, file) as (out, write):
            name, asked = printable(file.name), request(options, write)
            done = self._compute.decompress(file.core, name, byte_view(dictionary), out, asked)
        return Transfer(done.bytes_in, done.bytes_out, self._report(done))

    def run_kernel(
        self,
        kernel: int,
        source: Source,
        target: Target | None = None,
        params: Sequence[int] = (),
        offset: int = 0,
        size: int | None = None,
        message_bytes: int = 65536,
        output_bytes: int | None = None,
        host: HostKernel | None = None,
        host_gb_per_s: float = 1.0,
        *,
        whole_lines: bool = False,
        then: Sequence[Stage] = (),
        **options: Unpack[Options],
    ) -> KernelOutput:
        """Run a kernel over a file, cut into messages, and join their outputs.

        `params` are up to four 32-bit words. `output_bytes` is the most that one message gives: by
        default, its own size. `host` does the kernel's work on one message, and returns the output
        and the status value. With it the work is placed as any other is, and simulated time charges
        it at `host_gb_per_s`. Without it, the kernel runs on the device.

        With `whole_lines`, each message ends at a newline. `then` names further kernels, each as an
        id or as `(id, params)`, which take the output of the one before as it lies on the card.
        `output_bytes` is then each kernel's limit, and `host` stands for the whole chain.
        """
        if not isinstance(then, Iterable):
            raise InputError(f"then is a list of kernels, not {then!r}")
        if host is not None and not callable(host):
            raise InputError(f"host is a function of one message, not {host!r}")
        if not isinstance(host_gb_per_s, numbers.Real):
            raise InputError(f"host_gb_per_s is a number, not {host_gb_per_s!r}")
        first, later = stage_of((kernel, params)), [stage_of(stage) for stage in then]
        message = whole(message_bytes, "message_bytes", 1 << 20, 1)
        room = message if output_bytes is None else whole(output_bytes, "output_bytes", 2 << 20)
        call = (*byte_range(offset, size), *first, message, room)
        if host is not None and not isinstance(self.core_files, _core.FileSystem):
            raise InputError("another process has this drive, and cannot call host=; leave it out")
        on_host = (host and partial(run_on_host, host), host_gb_per_s, self.clock == "simulated")
        kept = io.BytesIO()
        with (
            self._holding_card if later else nullcontext(),
            self._source(source) as file,
            self._target(kept if target is None else target, file) as (out, write),
        ):
            done = self._compute.run_kernel(
                file.core, *call, *on_host, bool(whole_lines), later, out, request(options, write)
            )
        data = kept.getvalue() if target is None else None
        return KernelOutput(data, tuple(done.values), self._report(done))

    def _report(self, done: _core.Report) -> Report:
        report = Report.of(done, getattr(done, "clock", self.clock))  # an owner has its own
        for note in report.notes:
            warnings.warn(note, RuntimeWarning, stacklevel=3)
        self._placed["host_bytes"] += report.host_bytes
        self._placed["device_bytes"] += report.device_bytes
        return report

    @contextmanager
    def _source(
        self, source: Source, mode: str = "rb", shaped: bool = False
    ) -> Iterator[DriveFile]:
        if not isinstance(source, DriveFile):
            with self._open_source(source, mode, shaped) as file:
                yield file
            return
        if source not in self._opened:
            raise InputError(f"{source.name}: pass a name, or a file from this drive's open()")
        if not (source.readable() if mode == "rb" else source.writable()):
            raise io.UnsupportedOperation(f"{source.name}: opened with mode {source.mode!r}")
        yield source

    def _open_source(self, source: Source, mode: str, shaped: bool) -> DriveFile:
        if isinstance(source, str | os.PathLike):
            return self.open(source, mode)
        if mode != "rb":
            kind = type(source).__name__
            raise InputError(f"this writes to its source, so it needs a name or a file, not {kind}")
        label = getattr(source, "name", None) if isinstance(source, io.IOBase) else None
        if not isinstance(label, str):
            label = "the array" if shaped else "the data"
        return self._spool(source, label, shaped)

    def _spool(self, source: Any, label: str, shaped: bool = False) -> DriveFile:
        """Parts are read out of order, so data is first saved. A draft has no name to clean up."""
        self._admit(source)
        place = os.path.join(self._spool_folder(), f"omniflash-spool-{secrets.token_hex(8)}")
        core = self._files.open(place, _core.OpenMode.draft)
        for piece in content_of(source, label, shaped):
            core.append(byte_view(piece))
        spool = DriveFile(core, label, "rb")
        spool.origin = place_of(source)
        return spool

    def _spool_folder(self) -> str:
        return ""

    @contextmanager
    def _target(
        self, target: Target, source: DriveFile
    ) -> Iterator[tuple[_core.File | None, Write | None]]:
        if isinstance(target, str | os.PathLike):
            self._refuse_source(target, source)
            with self._holding_card, self.replace(target, self._readers(source)) as file:
                yield file.core, None
        elif isinstance(target, io.TextIOBase) or not hasattr(target, "write"):
            raise InputError(f"a target is a name or a binary file, not {type(target).__name__}")
        else:
            self._check_stream(target, source)
            yield None, partial(write_all, target)
            flush_all(target)

    def _refuse_source(self, target: Name, source: DriveFile) -> None:
        for place in self._places(target):
            refuse_sources(place, source.origin or (), os.fspath(target))
        with suppress(OSError):
            if self.stat(target).id == source.core.info().id:
                raise InputError(
                    f"{os.fspath(target)}: this output is the input itself; choose another name"
                )

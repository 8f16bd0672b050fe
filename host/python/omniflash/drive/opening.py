"""Opening a drive."""

import builtins
import math
import os
import stat
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, Literal, ParamSpec, Self, TypedDict, TypeVar, Unpack, cast

from omniflash import _core
from omniflash._core import InputError
from omniflash.base.atomic import atomic_output, descriptor_of
from omniflash.base.profiles import DIRECTORY_PROFILE, SCRATCH_PROFILE, Overrides, load_profile
from omniflash.drive import calibration, joining
from omniflash.drive.drive_file import DriveFile
from omniflash.drive.files import Name
from omniflash.drive.grepping import Grepping
from omniflash.drive.images import describe_drive
from omniflash.drive.indexing import Indexing
from omniflash.drive.learning import Learning
from omniflash.drive.one_thread import OneThread
from omniflash.drive.operations import (
    Source,
    Target,
    Write,
    printable,
    whole,
)
from omniflash.drive.searching import Searching
from omniflash.serving.nvme import is_remote
from omniflash.serving.sharing import addresses
from omniflash.serving.sharing.client import Computing, SharedDrive
from omniflash.serving.sharing.link import Link
from omniflash.serving.sharing.owner import Owner

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

# Small parts share work out finely. A real thread's handoff, and a SmartSSD's transfers from its
# own drive, both cost less by the byte in large ones.
SMALL_PART_BYTES = 256 << 10
LARGE_PART_BYTES = 1 << 20
MOST_CACHE_BYTES = 1 << 43
MOST_CORES = 1024
SUBMIT_THREADS = 32


class Settings(TypedDict, total=False):
    """The keywords of `omniflash.open`."""

    backend: str | None  # "model" (the default), "rtl" or "xrt"; None for a directory with no card
    host_cache: int | str  # bytes, or a size such as "64MiB", which is the default
    device_cache: int | str  # the default is 16 MiB
    clock: Literal["wall", "simulated"]  # simulated time is for one thread at a time
    host_cores: int  # of the simulated host; the default is 4
    direct: bool  # a directory bypasses the page cache; the default, but for a model in wall time
    share: bool  # serve an image to other processes, or use it through its owner; the default
    cold: bool  # `auto` neither recalls what it learned on this drive nor keeps what it learns
    read_only: bool  # an image refuses writes, and other processes may read it too
    timeout: float  # seconds until the host gives up on a command; the default is 30
    policy: str  # the flash controller's; the default is "omni"
    cxl: bool  # card memory takes loads and stores; only on the model
    waves: Name | None  # with "rtl", the FST file to write
    device: int | str | None  # with "xrt", a card's index or PCIe address
    xclbin: Name | None  # with "xrt", what `make bitstream` built
    scratch: bool  # in place of a path, a new drive that is lost when it is closed
    # Of a scratch drive, "card" by default; or of the card before other files, "smartssd".
    profile: Name | None
    overrides: Overrides  # changes to that profile


def cache_bytes(size: int | str, what: str) -> int:
    return whole(_core.parse_size(size) if isinstance(size, str) else size, what, MOST_CACHE_BYTES)


def check_settings(settings: Settings) -> None:
    if unknown := settings.keys() - Settings.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")


def source_of(path: str, settings: Settings) -> str | _core.Profile:
    profile, overrides = settings.get("profile"), settings.get("overrides", ())
    if settings.get("scratch"):
        return load_profile(SCRATCH_PROFILE if profile is None else profile, overrides)
    return path


def card_profile(settings: Settings) -> _core.Profile | None:
    """What was asked for of the card before a directory or ordinary files."""
    profile, overrides = settings.get("profile"), settings.get("overrides", ())
    if settings.get("scratch") or (profile is None and not overrides):
        return None
    return load_profile(DIRECTORY_PROFILE if profile is None else profile, overrides)


def open_core(path: str, settings: Settings) -> _core.Drive:
    check_settings(settings)
    backend, clock = settings.get("backend", "model"), settings.get("clock", "wall")
    if clock not in ("wall", "simulated"):
        raise InputError(f"there is no clock {clock!r}: use wall or simulated")
    timeout = settings.get("timeout", 30.0)
    if not timeout > 0:
        raise InputError(f"timeout is {timeout}; give a number of seconds above zero")
    waves = os.fspath(settings.get("waves") or "")
    if printable(waves) != waves:
        raise InputError(f"{printable(waves)}: the name of the waves file must be UTF-8")
    simulated = clock == "simulated"
    is_image = bool(path) and not is_remote(path) and not stat.S_ISDIR(os.stat(path).st_mode)
    if settings.get("read_only") and not is_image:
        raise InputError("only an image can be opened read-only")
    return _core.Drive(
        source_of(path, settings),
        card_profile(settings),
        backend,
        waves=waves,
        device="" if settings.get("device") is None else str(settings["device"]),
        xclbin=os.fspath(settings.get("xclbin") or ""),
        policy=settings.get("policy", "omni"),
        cxl=bool(settings.get("cxl")),
        simulated=simulated,
        host_cores=whole(settings.get("host_cores", 4), "the number of host cores", MOST_CORES, 1),
        direct=bool(settings.get("direct", simulated or backend == "xrt")),
        read_only=bool(settings.get("read_only")),
        host_cache=cache_bytes(settings.get("host_cache", 64 << 20), "host_cache"),
        device_cache=cache_bytes(settings.get("device_cache", 16 << 20), "device_cache"),
        part_bytes=SMALL_PART_BYTES
        if simulated and (is_image or settings.get("scratch"))
        else LARGE_PART_BYTES,
        timeout_ns=math.ceil(min(timeout * 1e9, 2.0**63)),
        calibration=calibration.load() if simulated else _core.shipped_calibration(),
    )


class Drive(Indexing, Grepping):
    """Files and compound operations. In wall time, any number of threads may share it.

    So may other processes, if it is an image: they open it too, inherit this, or unpickle it.
    """

    def __init__(
        self, path: str, shared: SharedDrive | None = None, /, **settings: Unpack[Settings]
    ) -> None:
        check_settings(settings)
        self.path = path
        self._settings = settings
        self._owner: Owner | None = None
        self._learning: Learning | None = None
        self._route: tuple[addresses.Address, str] | None = None  # by which others reach it
        self._process = os.getpid()
        self._lock = threading.Lock()
        self._executor: ThreadPoolExecutor | None = None
        clock = settings.get("clock", "wall")
        if shared is None and path and clock == "wall":
            shared = joining.join(path, settings)
        if shared is not None:
            self._drive, self._route = cast(_core.Drive, shared), (shared.link.address, shared.root)
            super().__init__(self._drive, "", clock)
            # A path here means nothing to the owner's files. Another user cannot open the image.
            self._folder, image = None, shared.link.facts["image"]
            self._image = image if image and os.access(image, os.R_OK) else None
            _shared.add(self)
            return
        self._drive = open_core(path, settings)
        if clock == "simulated":
            self._drive = cast(_core.Drive, OneThread(self._drive))
        super().__init__(self._drive, path, clock)
        has_card = settings.get("backend", "model") is not None
        if path and has_card and not is_remote(path) and not settings.get("cold"):
            self._learning = Learning(path, settings)
            self._learning.recall(self._compute)
        serves = clock == "wall" and settings.get("share", True) and not settings.get("read_only")
        if serves and (address := addresses.of_image(path)):
            self._sharing().listen(address)
            self._route = (address, "")
            _shared.add(self)

    def __reduce__(self) -> tuple[Any, ...]:
        if self._route is None:
            raise TypeError("only an image that is shared, in wall time, can go to another process")
        return _rejoin, (self.path, *self._route, self._settings)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Wait for what was submitted, make everything durable, and let go of the image."""
        if self._holding_card.depth:  # it would wait for its own caller
            raise _core.Error("an operation's callback cannot close the drive; raise to stop it")
        if self._executor and self._process == os.getpid():
            self._executor.shutdown()
        _shared.discard(self)
        if self._owner:
            self._owner.close()
        self._drive.close()
        learning, self._learning = self._learning, None
        if learning and self._process == os.getpid() and not self._settings.get("read_only"):
            learning.keep(self._compute)

    def now(self) -> float:
        """Seconds on this drive's clock."""
        return self._drive.now_ns() / 1e9

    def submit(
        self,
        operation: Callable[Parameters, Result],
        *arguments: Parameters.args,
        **keywords: Parameters.kwargs,
    ) -> Future[Result]:
        """Start any method without waiting for it: `drive.submit(drive.crc, "a.bin")`."""
        if self.clock == "simulated":
            raise InputError("submit needs wall time: simulated time is for one thread at a time")
        if self._process != os.getpid():  # its threads were not copied
            raise _core.Error("this drive was opened by the parent process; open it in the child")
        with self._lock:
            self._executor = self._executor or ThreadPoolExecutor(SUBMIT_THREADS, "omniflash")
        return self._executor.submit(operation, *arguments, **keywords)

    def _sharing(self) -> Owner:
        """What serves this drive to other processes."""
        if self._owner is None:
            facts = {"image": self._image, "backend": self._settings.get("backend", "model")}
            describe = partial(describe_drive, self._drive, self._image)
            self._owner = Owner(self._drive, facts, self._placed, describe)
            weakref.finalize(self, self._owner.close)
        return self._owner

    def _enter_child(self) -> None:
        """A forked child becomes a client. The parent's compiled objects are never touched."""
        assert self._route is not None
        self._inherited = self._drive
        address, root = self._route
        shared = SharedDrive(Link(address, self.path, bool(self._settings.get("read_only"))), root)
        self._drive = cast(_core.Drive, shared)
        self._files, self._compute = self._drive.files, self._drive.compute
        self._owner, self._executor, self._lock = None, None, threading.Lock()
        self._learning = None
        self._process = os.getpid()

    @contextmanager
    def _ordinary_files(self) -> Iterator[Searching]:
        settings = self._settings | {"scratch": False}
        settings["waves"] = None
        settings["read_only"] = False
        with OrdinaryFiles("", **settings) as local:
            yield local


_shared: "weakref.WeakSet[Drive]" = weakref.WeakSet()


def _enter_child() -> None:
    for drive in list(_shared):
        drive._enter_child()


os.register_at_fork(after_in_child=_enter_child)


def _rejoin(path: str, address: addresses.Address, root: str, settings: Settings) -> Drive:
    link = Link(address, path, bool(settings.get("read_only")))
    link.session()
    return Drive(path, SharedDrive(link, root), **settings)


class OrdinaryFiles(Drive):
    """The process's own files, by their own paths. Pipes and devices work too.

    An operation on a file inside a mounted drive runs on that drive.
    """

    def __init__(self, path: str, **settings: Unpack[Settings]) -> None:
        super().__init__(path, **settings)
        self._compute = cast(_core.Compute, Computing(self._compute))

    @contextmanager
    def _ordinary_files(self) -> Iterator[Searching]:
        yield self

    def _open_source(self, source: Source, mode: str, shaped: bool) -> DriveFile:
        if isinstance(source, str | os.PathLike) and (
            mounted := joining.open_in_mount(os.fspath(source), mode, self._settings)
        ):
            return DriveFile(cast(_core.File, mounted), os.fspath(source), mode)
        if mode == "rb" and isinstance(source, str | os.PathLike) and is_stream(source, True):
            return self._spool(source, os.fspath(source))
        return super()._open_source(source, mode, shaped)

    def _spool_folder(self) -> str:
        return tempfile.gettempdir()

    @contextmanager
    def _target(
        self, target: Target, source: DriveFile
    ) -> Iterator[tuple[_core.File | None, Write | None]]:
        with ExitStack() as stack:
            if isinstance(target, str | os.PathLike) and is_stream(target, reading=False):
                self._refuse_source(target, source)
                path = stack.enter_context(atomic_output(target))
                target = stack.enter_context(builtins.open(path, "wb"))
            yield stack.enter_context(super()._target(target, source))


class ScratchDrive(Drive):
    """A new drive, in this process's memory or on a card. No name on it is an ordinary file's."""

    def __init__(self, **settings: Unpack[Settings]) -> None:
        if settings.get("backend", "model") is None:
            raise InputError("a scratch drive needs a backend; only a directory can do without")
        super().__init__("", **settings)
        self._folder = None


def is_stream(path: Name, reading: bool) -> bool:
    try:
        status = os.stat(path)
    except OSError:
        return False  # opening it will say what is wrong
    if stat.S_ISREG(status.st_mode):
        if not reading:
            return descriptor_of(path) is not None
        return status.st_blocks == 0 and status.st_size <= 4096  # as in /proc and /sys
    return not stat.S_ISDIR(status.st_mode)


def open(path: Name | None = None, **settings: Unpack[Settings]) -> Drive:
    """Open an image, a directory, or an address such as nvme-tcp://HOST:PORT.

    With no path, names are those of ordinary files. If another process has the image open, or the
    directory is inside a mounted drive, that process does the work with its own caches and card.
    With `scratch=True` in place of a path, the drive is new, and is lost when it is closed.
    """
    if settings.get("scratch"):
        if path is not None:
            raise InputError("scratch=True makes a new, empty drive; give either that or a path")
        return ScratchDrive(**settings)
    if path is None:
        return OrdinaryFiles("", **settings)
    if not os.fspath(path):
        raise InputError("the path is empty; name an image or a directory")
    return Drive(os.fspath(path), **settings)

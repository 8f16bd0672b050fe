"""The nbdkit command line that serves an image, the checks before it, and a server as a child."""

import errno
import os
import shutil
import socket
import stat
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from omniflash import Error, InputError

PLUGIN = Path(__file__).parents[1] / "_nbdkit_plugin.so"
MAX_SOCKET_BYTES = 107
# A request holds one of nbdkit's threads until it completes. In real time that is mostly sleep, so
# a connection gets a thread for each of the device's command slots.
THREADS = 16
# Otherwise an image's requests take turns at the model, and more threads only fight over its lock.
IMAGE_THREADS = 4
REALTIME_THREADS = 64


def find_program(name: str, needed_by: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise Error(f"{needed_by} needs {name}, which is not on PATH; `apt install {name}`")
    return path


def nbdkit_command(address: str, threads: int, plugin: str, **parameters: str | None) -> list[str]:
    """nbdkit in the foreground, on one unix socket and nothing else."""
    options = ["--foreground", "--log=stderr", f"--threads={threads}", f"--unix={address}"]
    pairs = (f"{key}={value}" for key, value in parameters.items() if value is not None)
    return [find_program("nbdkit", "serving NBD"), *options, plugin, *pairs]


def find_plugin() -> str:
    if not PLUGIN.is_file():
        raise Error(
            "this omniflash was built without its nbdkit plugin; "
            "`apt install nbdkit-plugin-dev` and build it again"
        )
    return str(PLUGIN)


def socket_address(path: str, flag: str = "--nbd") -> str:
    """An absolute name for `path`, as nbdkit wants, that fits in a socket address."""
    if not path:
        raise InputError(f"{flag} needs the path of a socket")
    for folder in (os.getcwd(), "/proc/self/cwd"):
        address = os.path.join(folder, path)
        if len(os.fsencode(address)) <= MAX_SOCKET_BYTES:
            return address
    raise InputError(
        f"{flag} {path}: too long for a unix socket, which has {MAX_SOCKET_BYTES} bytes; "
        "use a shorter path"
    )


def clear_socket(path: str, flag: str = "--nbd") -> None:
    """Leave `path` free to bind. Only a socket that nobody has open is removed."""
    folder = os.path.dirname(path) or "."
    if not os.path.isdir(folder):
        raise InputError(f"{flag} {path}: there is no directory {folder}")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(
            f"{flag} {path}: cannot create a socket in {folder}; use another directory"
        )
    if not os.path.lexists(path):
        return
    if not stat.S_ISSOCK(os.lstat(path).st_mode):
        raise InputError(f"{flag} {path}: exists and is not a socket; name another path")
    # A live stream socket turns a datagram socket away for its type, and its server sees nothing.
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as probe:
        code = probe.connect_ex(path)
    if code in (0, errno.EPROTOTYPE):
        raise Error(f"{flag} {path}: in use by a running server; stop it, or name another path")
    if code not in (errno.ECONNREFUSED, errno.ENOENT):
        raise InputError(f"{flag} {path}: {os.strerror(code)}; name another path")
    Path(path).unlink(missing_ok=True)


def uri(path: str | os.PathLike[str]) -> str:
    """What fio, qemu and libnbd's tools take."""
    name = os.fsencode(os.path.abspath(path))
    if len(name) > MAX_SOCKET_BYTES:
        name = os.fsencode(path)
    return f"nbd+unix:///?socket={quote(name)}"


@contextmanager
def child(command: list[str]) -> Iterator["subprocess.Popen[bytes]"]:
    """Run a server for the length of the block."""
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def serving(
    image: str | os.PathLike[str] | list[str], path: str | os.PathLike[str], *options: str
) -> Iterator["subprocess.Popen[bytes]"]:
    """Run `omniflash serve` with `options`, and yield once clients can connect at `path`."""
    command = [sys.executable, "-m", "omniflash", "serve", f"--nbd={os.fspath(path)}", *options]
    images = image if isinstance(image, list) else [os.fspath(image)]
    with child([*command, "--", *images]) as process:
        assert process.stdout is not None
        if not process.stdout.readline():
            raise Error(f"the server for {images[0]} ended with status {process.wait()}")
        yield process

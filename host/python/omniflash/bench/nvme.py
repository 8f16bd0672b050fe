"""4 KiB random reads on loopback, in wall time: NVMe/TCP beside nbdkit's file plugin over TCP."""

import os
import socket
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from omniflash import InputError, _core
from omniflash.base.profiles import Overrides
from omniflash.bench.nbd import PAGE_BYTES, Progress, cpu_seconds, take_turns, until_ready
from omniflash.drive.images import describe_image, format_image
from omniflash.serving import nbd, nvme


def write_numbered_pages(path: Path, pages: int) -> None:
    with path.open("wb", buffering=0) as file:
        for page in range(pages):
            file.write(page.to_bytes(8, "little").ljust(PAGE_BYTES, b"\xa5"))
        os.fsync(file.fileno())


@contextmanager
def serving_file(file: Path) -> Iterator[tuple["subprocess.Popen[bytes]", str]]:
    """Yield nbdkit, with its own defaults, and its place on loopback."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    ready = file.with_suffix(".pid")
    command = [nbd.find_program("nbdkit", "this benchmark"), "--foreground", f"--pidfile={ready}"]
    command += ["--ipaddr=127.0.0.1", f"--port={port}", "file", f"file={file}"]
    with nbd.child(command) as process:
        until_ready(process, ready)
        yield process, f"127.0.0.1:{port}"


def measure_reads(
    profile: str,
    overrides: Overrides,
    *,
    policy: str,
    span_bytes: int,
    requests: int,
    depths: Sequence[int],
    repeats: int,
    progress: Progress,
) -> list[dict[str, Any]]:
    """One cell for each depth."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="omniflash-")))
        image, plain, pages = folder / "drive.img", folder / "plain", span_bytes // PAGE_BYTES
        format_image(image, profile, overrides, raw=True)
        if not 1 << 20 <= span_bytes <= (capacity := describe_image(image)["capacity_bytes"]):
            raise InputError(f"--span must be from 1 MiB to the drive's {capacity} bytes")
        write_numbered_pages(plain, pages)
        nbdkit, place = stack.enter_context(serving_file(plain))
        target = stack.enter_context(nvme.serving("--nvme-tcp=0", f"--policy={policy}", image))
        address = f"{target.address}?digests=off"  # as Linux's default, and NBD has none
        _core.fill_over_nvme(address, pages)
        servers = {
            "omniflash": (_core.read_over_nvme, address, target.process.pid),
            "file": (_core.read_over_nbd, place, nbdkit.pid),
        }

        def sample(name: str, _pattern: str, depth: int, seed: int) -> tuple[float, float]:
            read, server, pid = servers[name]
            before = cpu_seconds(pid)
            iops = read(server, pages, requests, depth, seed)
            return iops, 1e6 * (cpu_seconds(pid) - before) / requests

        return take_turns(sample, [("randread", depth) for depth in depths], repeats, progress)

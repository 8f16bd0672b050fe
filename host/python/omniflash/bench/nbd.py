"""fio over NBD, in wall time: IOPS beside nbdkit's file plugin, and the GC tail of each policy."""

import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from omniflash import Error, InputError
from omniflash.base.profiles import Overrides
from omniflash.drive.images import describe_image, format_image
from omniflash.serving import nbd

PAGE_BYTES = 4096
PATTERNS = ("randread", "randwrite")
PERCENTILES = ("50", "90", "99", "99.9")
# A lone reader would send nothing while one read waits for GC, and so hide how long GC lasts.
READERS = 10

Progress = Callable[[float], None]


def fio(socket: Path, **jobs: dict[str, object]) -> dict[str, Any]:
    """Run the named jobs side by side, and return fio's report of each."""
    command = [nbd.find_program("fio", "this benchmark"), "--output-format=json", "--thread"]
    command += ["--ioengine=nbd", f"--uri={nbd.uri(socket)}"]
    for name, settings in jobs.items():
        command += [f"--name={name}", *(f"--{key}={value}" for key, value in settings.items())]
    done = subprocess.run(command, capture_output=True, text=True, cwd=socket.parent)
    if done.returncode != 0:
        raise Error(f"fio failed: {done.stderr.strip() or done.stdout.strip()}")
    report = json.loads(done.stdout[done.stdout.index("{") :])
    return {job["jobname"]: job for job in report["jobs"]}


def cpu_seconds(pid: int) -> float:
    """What all the threads of a process have used, the ended ones too."""
    return time.clock_gettime(~pid << 3 | 2)  # the id that clock_getcpuclockid(3) gives


@contextmanager
def new_drive(profile: str, overrides: Overrides) -> Iterator[tuple[Path, int]]:
    """Yield an image in a temporary folder of its own, and its capacity."""
    nbd.find_plugin()
    for program in ("nbdkit", "fio"):
        nbd.find_program(program, "this benchmark")
    with tempfile.TemporaryDirectory(prefix="omniflash-") as folder:
        image = Path(folder, "drive.img")
        format_image(image, profile, overrides, raw=True)
        yield image, describe_image(image)["capacity_bytes"]


def until_ready(nbdkit: "subprocess.Popen[bytes]", pid_file: Path) -> None:
    """nbdkit writes the file once it listens."""
    while not pid_file.exists():
        if nbdkit.poll() is not None:
            raise Error(f"nbdkit's file plugin ended with status {nbdkit.returncode}")
        time.sleep(0.01)


@contextmanager
def serving_file(file: Path, socket: Path) -> Iterator["subprocess.Popen[bytes]"]:
    ready = socket.with_suffix(".pid")
    command = nbd.nbdkit_command(
        nbd.socket_address(str(socket)), nbd.THREADS, "file", file=str(file)
    )
    with nbd.child([command[0], f"--pidfile={ready}", *command[1:]]) as process:
        until_ready(process, ready)
        yield process


def measure_iops(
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
    """One cell for each pattern and depth."""
    with new_drive(profile, overrides) as (image, capacity), ExitStack() as stack:
        if not 1 << 20 <= span_bytes <= capacity:
            raise InputError(f"--span must be from 1 MiB to the drive's {capacity} bytes")
        span_bytes -= span_bytes % (1 << 20)
        plain = image.with_name("plain")
        # Large writes would leave large folios in the page cache, which slow the file plugin's
        # small writes and so flatter us.
        with plain.open("wb", buffering=0) as file:
            page = os.urandom(PAGE_BYTES)
            for _ in range(span_bytes // PAGE_BYTES):
                file.write(page)
            os.fsync(file.fileno())
        sockets = {name: image.with_name(f"{name}.sock") for name in ("omniflash", "file")}
        servers = {
            "omniflash": stack.enter_context(
                nbd.serving(image, sockets["omniflash"], f"--policy={policy}")
            ),
            "file": stack.enter_context(serving_file(plain, sockets["file"])),
        }
        fill = {"rw": "write", "bs": "1M", "size": span_bytes, "end_fsync": 1}
        fio(sockets["omniflash"], fill=fill)

        def sample(name: str, pattern: str, depth: int, seed: int) -> tuple[float, float]:
            job = {"rw": pattern, "bs": PAGE_BYTES, "iodepth": depth, "size": span_bytes}
            job |= {"io_size": requests * PAGE_BYTES, "norandommap": 1, "randseed": seed + 1}
            before = cpu_seconds(servers[name].pid)
            report = fio(sockets[name], job=job)["job"][pattern.removeprefix("rand")]
            used = cpu_seconds(servers[name].pid) - before
            return report["iops"], 1e6 * used / report["total_ios"]

        plan = [(pattern, depth) for pattern in PATTERNS for depth in depths]
        return take_turns(sample, plan, repeats, progress)


def take_turns(
    sample: Callable[[str, str, int, int], tuple[float, float]],
    plan: Sequence[tuple[str, int]],
    repeats: int,
    progress: Progress,
) -> list[dict[str, Any]]:
    """One cell for each pattern and depth. The servers take turns, and swap places each time.

    `sample` takes a server's name, the pattern, the depth and a seed, and gives IOPS and CPU µs.
    """
    cells: list[dict[str, Any]] = []
    for pattern, depth in plan:
        samples: dict[str, list[tuple[float, float]]] = {"omniflash": [], "file": []}
        for repeat in range(repeats):
            for name in sorted(samples, reverse=repeat % 2 == 1):
                samples[name].append(sample(name, pattern, depth, len(cells) * repeats + repeat))
            progress((len(cells) + (repeat + 1) / repeats) / len(plan))
        cells.append({"pattern": pattern, "depth": depth, **summarise(samples)})
    return cells


def summarise(samples: dict[str, list[tuple[float, float]]]) -> dict[str, Any]:
    def medians(field: int) -> dict[str, float]:
        return {
            name: statistics.median(run[field] for run in runs) for name, runs in samples.items()
        }

    pairs = zip(samples["omniflash"], samples["file"], strict=True)
    ratios = [ours[0] / theirs[0] for ours, theirs in pairs]
    return {
        "iops": medians(0),
        "server_cpu_us": medians(1),
        "ratio": statistics.median(ratios),
        "ratios": ratios,
    }


def measure_tails(
    profile: str,
    overrides: Overrides,
    *,
    policies: Sequence[str],
    seconds: int,
    read_iops: int,
    write_iops: int,
    progress: Progress,
) -> dict[str, dict[str, Any]]:
    """Age one drive until it collects, then serve a copy of it in real time under each policy."""
    with new_drive(profile, overrides) as (aged, capacity):
        socket, image = aged.with_name("drive.sock"), aged.with_name("copy.img")
        pages = {"bs": PAGE_BYTES, "size": capacity, "norandommap": 1}
        with nbd.serving(aged, socket, "--policy=ttflash"):
            fio(socket, fill={"rw": "write", "bs": "256k", "size": capacity})
            fio(socket, age={**pages, "rw": "randwrite", "iodepth": 16})
        paced = {**pages, "time_based": 1, "runtime": seconds, "rate_process": "poisson"}
        readers = {"numjobs": READERS, "rate_iops": read_iops // READERS, "randseed": 1}
        readers |= {"new_group": 1, "group_reporting": 1}
        runs: dict[str, dict[str, Any]] = {}
        for policy in policies:
            shutil.copyfile(aged, image)
            with image.open("rb") as copy:
                os.fsync(copy.fileno())  # or its write-back would be in the measurement
            # Each job is a connection with one request in flight, so it needs only one thread.
            with nbd.serving(image, socket, f"--policy={policy}", "--realtime", "--threads=1"):
                jobs = fio(
                    socket,
                    writer={**paced, "rw": "randwrite", "rate_iops": write_iops},
                    reader={**paced, **readers, "rw": "randread"},
                )
            reads = jobs["reader"]["read"]
            found = reads["clat_ns"]["percentile"]
            runs[policy] = {
                "reads": reads["total_ios"],
                "writes": jobs["writer"]["write"]["total_ios"],
                "read_us": {
                    "mean": reads["clat_ns"]["mean"] / 1e3,
                    **{f"p{rank}": found[f"{float(rank):f}"] / 1e3 for rank in PERCENTILES},
                    "max": reads["clat_ns"]["max"] / 1e3,
                },
            }
            progress(len(runs) / len(policies))
        return runs

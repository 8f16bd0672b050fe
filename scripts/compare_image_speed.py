"""Time `put` and NBD writes to an image with two builds of omniflash, in turns, in wall time."""

import argparse
import os
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

MIB = 1 << 20
Workload = Callable[[str, Path], tuple[float, float]]


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def put(source: Path, omniflash: str, image: Path) -> tuple[float, float]:
    run(omniflash, "format", image)
    began, cpu_s = time.perf_counter(), children_cpu_s()
    run(omniflash, "put", image, source, "file")
    return time.perf_counter() - began, children_cpu_s() - cpu_s


def nbd(
    profile: str, job: list[str], omniflash: str, image: Path, drives: int = 1
) -> tuple[float, float]:
    """The wall time is fio's, with its last flush. The CPU time is fio's and the server's."""
    images = [image.with_stem(f"member{number}") for number in range(drives)]
    for each in images:
        run(omniflash, "format", each, "--raw", "--profile", profile)
    socket, cpu_s = image.with_suffix(".sock"), children_cpu_s()
    serve = [omniflash, "serve", *map(str, images), "--nbd", str(socket)]
    with subprocess.Popen(serve, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout and server.stdout.readline(), "the server did not start"
            began = time.perf_counter()
            target = ["--ioengine=nbd", f"--uri=nbd+unix:///?socket={socket}"]
            run("fio", "--name=writes", *target, "--iodepth=16", "--end_fsync=1", *job)
            wall_s = time.perf_counter() - began
        finally:
            server.terminate()
    return wall_s, children_cpu_s() - cpu_s


def workloads(folder: Path, mib: int) -> dict[str, Workload]:
    for name, size in (("large", mib), ("small", 1)):
        (folder / name).write_bytes(os.urandom(MIB) * size)
    scattered = ["--rw=randwrite", "--bs=4k", "--norandommap"]
    return {
        f"put, {mib} MiB": partial(put, folder / "large"),
        "put, 1 MiB": partial(put, folder / "small"),
        "NBD, 1 MiB in order": partial(nbd, "fast", ["--rw=write", "--bs=1m", f"--size={mib}m"]),
        "NBD, 4 KiB at random": partial(nbd, "fast", [*scattered, f"--io_size={mib // 4}m"]),
        "the same, flushed every 32": partial(
            nbd, "fast", [*scattered, "--fsync=32", f"--io_size={mib // 32}m"]
        ),
        "NBD, 64 KiB under GC": partial(
            nbd, "small", ["--rw=randwrite", "--bs=64k", "--norandommap", f"--io_size={mib // 2}m"]
        ),
        "an array of four, 1 MiB in order": partial(
            nbd, "small", ["--rw=write", "--bs=1m", f"--size={min(mib // 4, 256)}m"], drives=4
        ),
        "an array of four, 4 KiB at random": partial(
            nbd, "small", [*scattered, f"--io_size={mib // 32}m"], drives=4
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", help="the `omniflash` to compare with")
    parser.add_argument("new", help="the `omniflash` to measure")
    parser.add_argument("--mib", type=int, default=1024, help="the size of the largest workload")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--only", default="", help="the workloads whose names contain this")
    parser.add_argument("--directory", help="where the images go; default: the temporary folder")
    options = parser.parse_args()
    print("| Workload | Old, s | New, s | Speed | Old, CPU s | New, CPU s | Speed by CPU time |")
    print("| --- " * 7 + "|")
    with tempfile.TemporaryDirectory(dir=options.directory) as name:
        image = Path(name, "drive.img")
        for title, workload in workloads(Path(name), options.mib).items():
            if options.only not in title:
                continue
            times = []
            for omniflash in [options.old, options.new] * options.runs:
                times.append(workload(omniflash, image))
                for each in Path(name).glob("*.img"):
                    each.unlink()
            cells = [title]
            for clock in zip(*times, strict=True):
                old, new = statistics.median(clock[::2]), statistics.median(clock[1::2])
                cells += [f"{old:.2f}", f"{new:.2f}", f"{old / new:.2f}×"]
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()

"""Times the reading of text traces, here and perhaps in another installation of omniflash."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from omniflash import Error
from omniflash.traces import synthetic_trace

GROWTH = 10
# Each format's opening, and its lines for a request: microseconds, offset, bytes, and 1 if a write.
FORMATS: dict[str, tuple[str, Callable[[int, int, int, int], str]]] = {
    "ssdsim": ("", lambda t, at, size, w: f"{t}000 0 {at >> 9} {size >> 9} {1 - w}\n"),
    "msr": (
        "",
        lambda t, at, size, w: f"128166{t:011}0,web,2,{('Read', 'Write')[w]},{at},{size},1337\n",
    ),
    "csv": (
        "time_s,op,offset_bytes,size_bytes\n",
        lambda t, at, size, w: f"{t / 1e6:.6f},{'RW'[w]},{at},{size}\n",
    ),
    "fio3": (
        "fio version 3 iolog\n",
        lambda t, at, size, w: f"{t} /dev/nvme0n1 {('read', 'write')[w]} {at} {size}\n",
    ),
    "blkparse": (
        "",
        lambda t, at, size, w: "".join(
            f"  8,16   1 {t % 99991:8} {t / 1e6:15.9f}  3645  {stage}  {'RW'[w]}S {at >> 9} + "
            f"{size >> 9} [java]\n"
            for stage in "QDC"
        ),
    ),
}
# Run by each installation's own Python, so that starting it is left out.
MEASURE = """
import sys, time
from omniflash.traces import read_trace
began = time.process_time()
requests = len(read_trace(sys.argv[1]))
print(requests, time.process_time() - began)
"""


def write(path: Path, format: str, requests: int) -> None:
    trace = synthetic_trace(requests=requests)
    opening, lines = FORMATS[format]
    columns = (trace.time_ns // 1000, trace.offset, trace.size, trace.op)
    with path.open("w") as file:
        file.write(opening)
        file.writelines(map(lines, *(column.tolist() for column in columns)))


def cpu_seconds(python: str, path: Path, requests: int) -> float:
    done = subprocess.run([python, "-c", MEASURE, path], capture_output=True, text=True)
    if done.returncode != 0 or int(done.stdout.split()[0]) != requests:
        raise Error(f"{python} did not read {requests} requests: {done.stderr[-300:]}")
    return float(done.stdout.split()[1])


def measure(requests: int, runs: int, against: str | None) -> Iterator[dict[str, Any]]:
    """Yield a row for each format. Each time is the least of `runs`, which take turns."""
    with tempfile.TemporaryDirectory(prefix="omniflash-") as folder:
        small, large = Path(folder, "small"), Path(folder, "large")
        trials = {
            "tenth_cpu_s": (sys.executable, small, requests // GROWTH),
            "cpu_s": (sys.executable, large, requests),
            **({"other_cpu_s": (against, large, requests)} if against else {}),
        }
        for format in FORMATS:
            write(small, format, requests // GROWTH)
            write(large, format, requests)
            rounds = [[cpu_seconds(*trial) for trial in trials.values()] for _ in range(runs)]
            best = dict(zip(trials, map(min, zip(*rounds, strict=True)), strict=True))
            yield {"format": format, "requests": requests, "bytes": large.stat().st_size, **best}

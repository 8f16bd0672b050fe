"""Small traces for tests, written in every format from one list of requests."""

import random
from pathlib import Path

from omniflash.traces import READ, WRITE, read_trace

MICROSECOND = 1000


def sample_requests(count=40, seed=1):
    """(nanoseconds, offset, bytes, op), in whole microseconds and whole sectors."""
    dice = random.Random(seed)
    requests, time_ns = [], 0
    for index in range(count):
        offset, size = dice.randrange(1 << 24) * 512, dice.choice([512, 4096, 8192, 65536])
        requests.append((time_ns, offset, size, WRITE if index % 3 == 1 else READ))
        time_ns += dice.randrange(20, 3000) * MICROSECOND
    return requests


def read_text(folder: Path, text, **options):
    path = folder / "input"
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return read_trace(path, **options)


def requests_of(trace):
    columns = (trace.time_ns, trace.offset, trace.size, trace.op)
    return list(zip(*(column.tolist() for column in columns), strict=True))


def ssdsim_text(requests):
    return "".join(f"{t} 0 {at // 512} {size // 512} {1 - op}\n" for t, at, size, op in requests)


# Each format's opening, and a row from time in ns, offset and size in bytes, and 1 if a write.
FORMATS = {
    "ssdsim": ("", lambda t, at, size, w: f"{t + 77} 0 {at // 512} {size // 512} {1 - w}"),
    "disksim": ("", lambda t, at, size, w: f"{t / 1e6:.6f} 0 {at // 512} {size // 512} {1 - w}"),
    "heimdall": ("", lambda t, at, size, w: f"{t / 1e6:.3f} 0 {at} {size} {1 - w}"),
    "msr": (
        "",
        lambda t, at, size, w: (
            f"{128166372000000000 + t // 100},web,2,{['Read', 'Write'][w]},{at},{size},{size // 3}"
        ),
    ),
    "spc": ("", lambda t, at, size, w: f"0,{at // 512},{size},{'rw'[w]},{t / 1e9:.6f}"),
    "alibaba": (
        "",
        lambda t, at, size, w: f"7,{'RW'[w]},{at},{size},{1577808000000000 + t // 1000}",
    ),
    "flashnet": ("", lambda t, at, size, w: f"{t / 1e6:.3f},104,{1 - w},{size},{at},0.1,{size}"),
    "vscsi": (
        "version,time,op,size,lbn\n",
        lambda t, at, size, w: (
            f"1,{5600000000000 + t // 1000},{['28', '2a'][w]},{size},{at // 512}"
        ),
    ),
    "fiu": (
        "",
        lambda t, at, size, w: (
            f"{89900000000000 + t} 42 nfsd {at // 512} {size // 512} {'RW'[w]} 6 0 {'5e' * 16}"
        ),
    ),
    "blkparse": (
        "",
        lambda t, at, size, w: "\n".join(
            f"  8,16   1   9 {t / 1e9:15.9f}  77  {event} {['RA', 'WS'][w]:>3} {at // 512} + "
            f"{size // 512} [a b]"
            for event in "QDC"
        ),
    ),
    "fio3": (
        "fio version 3 iolog\n3 /dev/x add\n9 /dev/x open\n",
        lambda t, at, size, w: f"{t // 1000 + 10} /dev/x {['read', 'write'][w]} {at} {size}",
    ),
    "csv": (
        "Length,Kind of thing,Op,Byte Offset,Time (us)\n",
        lambda t, at, size, w: f"{size},x,{['read', 'write'][w]},{at},{t // 1000}",
    ),
}


def text_in(format, requests):
    opening, row = FORMATS[format]
    return opening + "".join(f"{row(*request)}\n" for request in requests)


# The public traces of docs/results/tails.md, each with the repeats that give it 100,000 reads.
REAL_TRACES = {
    "ms-dtrs.ssdsim-us.txt": 1,
    "cloudphysics-vm.vscsi.csv": 3,
    "umass-financial1-10k.ssdsim-ns.txt": 25,
    "msr-cut105.heimdall.txt": 50,
    "tencent-cut211.flashnet.csv": 4,
}


def write_mixed(path, requests, span_pages, gap_us, trims=False):
    """Reads and writes of 32 KiB in turn, at random pages. With `trims`, a tenth of the writes."""
    dice = random.Random(1)
    ops = ["read", "write"] * 9 + ["read", "trim" if trims else "write"]
    rows = (
        f"{i * gap_us},{ops[i % len(ops)]},{dice.randrange(span_pages) * 4096},32768\n"
        for i in range(requests)
    )
    path.write_text("time_us,op,offset_bytes,size_bytes\n" + "".join(rows))
    return path

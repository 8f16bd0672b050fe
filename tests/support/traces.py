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
    "ftrace": (
        "# tracer: nop\n#\n",
        lambda t, at, size, w: "\n".join(
            f" Web Content-77 [001] d..1. {(t + 4410 * 10**9) / 1e9:.6f}: block_rq_{event}: 259,0 "
            f"{['RA', 'WS'][w]} {size} () {at // 512} + {size // 512} be,0,4 [Web Content]"
            for event in ("insert", "issue")
        ),
    ),
    "perf": (
        "",
        lambda t, at, size, w: (
            f"   jbd2/sda1-8   391 [002] {(t + 77 * 10**9) / 1e9:.9f}: block:block_rq_issue: 8,0 "
            f"{['RM', 'FWFS'][w]} {size} () {at // 512} + {size // 512} [jbd2/sda1-8]"
        ),
    ),
    "biosnoop": (
        "TIME(s)     COMM           PID     DISK      T SECTOR     BYTES  LAT(ms)\n",
        lambda t, at, size, w: (
            f"{t / 1e9 + size % 7 / 1e3:<11.6f} mysqld         1880    sda       {'RW'[w]} "
            f"{at // 512:<10} {size:<7} {size % 7:7.2f}"
        ),
    ),
    "iotrace": (
        "device.id,header.sid,header.timestamp,io.flush,io.latency,io.lba,io.len,io.operation\n",
        lambda t, at, size, w: (
            f"8388624,1,{t + 311},false,179000,{at // 512},{size // 512},{['Read', 'Write'][w]}"
        ),
    ),
    "etw": (
        "BeginHeader\nDiskRead, TimeStamp, Process Name ( PID), CPU, ByteOffset, IOSize, "
        "ElapsedTime, DiskNum, FileName\nP-Start, TimeStamp, Process Name ( PID)\nEndHeader\n",
        lambda t, at, size, w: (
            f"  Disk{['Read', 'Write'][w]}, {t // 1000 + size // 9}, a.exe (14), 1, {at:#018x}, "
            f"{size:#010x}, {size // 9}, 0, C:"
        ),
    ),
    "wpa": (
        "IO Type,Process,Init Time (s),Complete Time (s),Size (B),Min Offset,Disk,Count\n",
        lambda t, at, size, w: (
            f"{['Read', 'Write'][w]},a.exe,{t / 1e9 + 2:.9f},{t / 1e9 + 3:.9f},{size},"
            f"0x{at:016X},0,1"
        ),
    ),
    "vscsistats": (
        "#Vscsi Cmd Trace. (Trace Format Version 1)\n#Serial Number,IO Data Length,Num SG Entries,"
        "Command Type,LBN,Time Stamp (microseconds)\n",
        lambda t, at, size, w: (
            f"2147483741,{size},2,{['read', 'write'][w]},{at // 512},{912004055000 + t // 1000}"
        ),
    ),
    "systor": (
        "Timestamp,Response,IOType,LUN,Offset,Size\n",
        lambda t, at, size, w: (
            f"{1456300800 + t // 10**9}.{t % 10**9:09},0.000297000,{'RW'[w]},2,{at},{size}"
        ),
    ),
    "tectonic": (
        "# block_id io_offset io_size op_time op_name user_namespace user_name rs_shard_id "
        "op_count host_name\n",
        lambda t, at, size, w: (
            f"4012 {at} {size} {1679100000 + t // 10**9}.{t % 10**9 // 1000:06} "
            f"{[2, 4][w]} 6 4 10 1 5"
        ),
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

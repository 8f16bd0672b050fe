"""Input past a limit is refused at once, in little memory."""

import gzip
import io
import subprocess
import sys

import pyarrow
import pyarrow.parquet
import pytest

from tests.support.packing import PACKINGS

MOST_BYTES = 250 << 20
HEADER = b"time_ns,op,offset_bytes,size_bytes\n"
ROWS = b"0,r,0,512\n" * 200_000
TECTONIC = b"7 0 512 1679100000.25 2 0 0 3 99999999999 20\n"


def many_parquet_rows():
    table = pyarrow.table(
        {name: pyarrow.repeat(512, 1 << 20) for name in ("time_ns", "offset_bytes", "size_bytes")}
    )
    table = table.append_column("op", pyarrow.repeat("r", 1 << 20))
    output = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.concat_tables([table] * 4), output, compression="zstd")
    return output.getvalue()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"1," * (20 << 20), "limit of 64 KiB"),
        (lambda: gzip.compress(b"1," * (1 << 20)) * 5000, "limit of 64 KiB"),
        (lambda: gzip.compress(HEADER) + gzip.compress(ROWS) * 5000, "250 times its size"),
        (lambda: PACKINGS["zstd"](b"\n" * (1 << 22)) * 5000, "250 times its size"),
        (lambda: HEADER + b"0,trim,0,%d\n" % (16 << 40) * 500, "over a million requests"),
        (lambda: TECTONIC, "over a million requests"),
        (many_parquet_rows, "250 times its size"),
    ],
    ids=["line", "packed line", "packed rows", "packed blanks", "trims", "repeats", "parquet"],
)
def test_a_small_file_cannot_take_much_memory(tmp_path, make, cause):
    (tmp_path / "t").write_bytes(make())
    # A fresh process starts the command, since a child's peak begins at its parent's size.
    measure = (
        "import resource, subprocess, sys; status = subprocess.call(sys.argv[1:]);"
        "print(status, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)"
    )
    command = [sys.executable, "-c", measure, sys.executable, "-m", "omniflash", "trace", "t"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    status, peak_bytes = map(int, done.stdout.split())
    assert (status, cause in done.stderr) == (2, True), done.stderr
    assert peak_bytes < MOST_BYTES

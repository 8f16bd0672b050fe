"""Record examples/traces/ext4-rocksdb.csv.xz: ext4 on a served drive, under RocksDB's db_bench.

Run it as root, with the packages of tests/host/serve/nbd/real_clients.apt. Each recording differs.
"""

import lzma
import subprocess
import sys
import tempfile
from pathlib import Path

from omniflash.base.atomic import atomic_output
from omniflash.drive.images import format_image
from omniflash.serving.nbd import serving
from scripts.nbd_mounts import attached, mounted

TARGET = Path(__file__).resolve().parents[1] / "examples/traces/ext4-rocksdb.csv.xz"
DATABASE = [
    "--num=100000",
    "--value_size=1000",
    "--compression_type=none",
    "--write_buffer_size=4194304",
    "--target_file_size_base=4194304",
    "--max_bytes_for_level_base=16777216",
    "--bloom_bits=10",
    "--seed=1",
]
# Direct reads stand for a database that is much larger than the host's memory.
WORKLOAD = [
    "--benchmarks=readwhilewriting",
    "--use_existing_db",
    "--use_direct_reads",
    "--threads=4",
    "--duration=20",
    "--benchmark_write_rate_limit=1000000",
    "--benchmark_read_rate_limit=2560",
]


def record(folder: Path) -> bytes:
    image, socket, trace = folder / "drive.img", folder / "socket", folder / "trace.csv"
    format_image(image, "card", raw=True)

    def db_bench(disk: Path, *options: str) -> None:
        with mounted(disk, folder / "ext4") as root:
            subprocess.run(["db_bench", f"--db={root}/db", *DATABASE, *options], check=True)

    with serving(image, socket), attached(socket, folder / "fuse") as disk:
        subprocess.run(["mkfs.ext4", "-q", "-E", "lazy_itable_init=0", disk], check=True)
        db_bench(disk, "--benchmarks=fillseq")
    with serving(image, socket, f"--record={trace}"), attached(socket, folder / "fuse") as disk:
        db_bench(disk, *WORKLOAD)
    return trace.read_bytes()


def main(target: Path) -> None:
    with tempfile.TemporaryDirectory(prefix="omniflash-") as folder:
        text = record(Path(folder)).replace(b" ", b"")
    with atomic_output(target) as draft:
        draft.write_bytes(lzma.compress(text))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else TARGET)

"""Unmodified programs on the mount. `make test-mount` installs them and names this file."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from omniflash.drive.images import format_image

# Far less than the programs write, so that both caches evict all the time.
CACHES = ("--host-cache", "8MiB", "--device-cache", "2MiB")
PROJECT = Path(__file__).resolve().parents[4]


def run(*command, cwd=None):
    result = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr[-2000:]
    return result.stdout


@pytest.fixture
def image(tmp_path):
    format_image(tmp_path / "drive.img")
    return tmp_path / "drive.img"


def test_fio_verifies_now_and_after_a_remount(image, mounted, tmp_path):
    def fio(root, *extra):
        report = run(
            *("fio", "--output-format=json", f"--directory={root}", "--verify=crc32c", *extra),
            *("--name=small", "--rw=randwrite", "--bs=1k", "--size=8m", "--numjobs=2"),
            *("--name=mixed", "--rw=randwrite", "--bsrange=512-64k", "--size=32m", "--direct=1"),
            *("--name=synced", "--rw=randwrite", "--bs=5k", "--size=5m", "--fsync=64"),
            *("--name=large", "--rw=write", "--bs=1m", "--size=64m"),
            *("--name=mapped", "--rw=randwrite", "--bs=4k", "--size=8m", "--ioengine=mmap"),
            cwd=tmp_path,
        )
        jobs = json.loads(report[report.index("{") :])["jobs"]
        assert [job["error"] for job in jobs] == [0] * 6
        assert sum(job["read"]["io_bytes"] for job in jobs) >= 120 << 20

    with mounted(image, *CACHES) as root:
        fio(root)
    with mounted(image, *CACHES) as root:
        fio(root, "--verify_only")


def test_git_clones_and_checks_now_and_after_a_remount(image, mounted):
    if not (PROJECT / ".git").exists():
        pytest.skip("this copy of the project is not a git repository")
    head = run("git", "rev-parse", "HEAD", cwd=PROJECT)

    def check(clone):
        run("git", "fsck", "--full", "--strict", cwd=clone)
        assert run("git", "rev-parse", "HEAD", cwd=clone) == head
        assert run("git", "status", "--porcelain", cwd=clone) == ""

    with mounted(image, *CACHES) as root:
        run("git", "clone", PROJECT, root / "copied")
        run("git", "clone", (root / "copied").as_uri(), root / "packed")
        run("git", "gc", cwd=root / "copied")
        check(root / "copied")
        check(root / "packed")
    with mounted(image, *CACHES) as root:
        check(root / "copied")
        check(root / "packed")


def test_db_bench_finds_every_key_now_and_after_a_remount(image, mounted):
    def db_bench(root, benchmarks, *extra):
        report = run(
            *("db_bench", f"--db={root / 'db'}", f"--benchmarks={benchmarks},readseq,readrandom"),
            *("--num=100000", "--value_size=400", "--write_buffer_size=4194304", *extra),
            *("--compression_type=none", "--verify_checksum=1"),
        )
        assert re.search(r"readrandom .*\(100000 of 100000 found\)", report), report

    with mounted(image, *CACHES) as root:
        db_bench(root, "fillseq,overwrite,compact")
    with mounted(image, *CACHES) as root:
        db_bench(root, "verifychecksum", "--use_existing_db=1")

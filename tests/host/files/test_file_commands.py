import os
import random
import resource
import signal
import subprocess
import sys

import pytest

import omniflash

DATA = random.Random(1).randbytes(5_000_003)


def test_put_ls_get_rm_and_info_agree(cli, tmp_path):
    image, source = tmp_path / "drive.img", tmp_path / "source"
    source.write_bytes(DATA)
    empty = cli.json("format", image, "--profile", "small")
    assert cli.json("put", image, source, "a/b/data")["bytes"] == len(DATA)
    cli("put", image, "-", "[red]\x1b[2J é", input="text")

    listed = [(f["name"], f["kind"], f["bytes"]) for f in cli.json("ls", image)["files"]]
    assert listed == [
        ("[red]\x1b[2J é", "file", 4),
        ("a", "directory", 0),
        ("a/b", "directory", 0),
        ("a/b/data", "file", len(DATA)),
    ]
    assert r"[red]\x1b[2J é" in cli("ls", image).stdout
    cli("get", image, "a/b/data", tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == DATA

    assert "add -r" in cli("rm", image, "a", status=2).stderr
    cli("rm", image, "a", "-r")
    info = cli.json("info", image)
    assert (info["files"], info["directories"], info["used_bytes"]) == (1, 0, 4096)
    assert info["free_bytes"] == empty["free_bytes"] - 4096


def test_bad_input_is_refused_and_changes_nothing(cli, image, tmp_path):
    with omniflash.open(image) as drive:
        drive.put("kept", b"kept")
    foreign = tmp_path / "foreign"
    foreign.write_bytes(DATA[:100_000])
    for arguments, words in [
        (("format", image), "--force"),
        (("format", image, "--force", "--profile", "smartssd"), "smartssd"),
        (("get", image, "missing", foreign), "missing: No such file"),
        (("get", image, "kept", image), "the image itself"),
        (("put", image, tmp_path, "kept"), "File exists"),
        (("put", image, foreign, "../out"), "leaves the drive"),
        (("ls", foreign), "not an omniflash image"),
    ]:
        assert words in cli(*arguments, status=2).stderr
    assert foreign.read_bytes() == DATA[:100_000]
    with omniflash.open(image) as drive:
        assert drive.listdir() == ["kept"]
        assert f"process {os.getpid()}" in cli("check", image, status=1).stderr


def test_ls_takes_about_as_long_as_its_json(cli, image):
    with omniflash.open(image) as drive:
        for number in range(5000):
            drive.open(f"file{number}", "wb").close()

    def cpu_seconds(*options):
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        assert "file4999" in cli("ls", image, *options).stdout
        return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before

    assert cpu_seconds() < 3 * cpu_seconds("--json")


def described(top):
    return {
        path.relative_to(top): os.readlink(path)
        if path.is_symlink()
        else (path.stat().st_mode, path.stat().st_mtime_ns, path.is_file() and path.read_bytes())
        for path in top.rglob("*")
    }


@pytest.mark.parametrize("on_image", [True, False])
def test_a_folder_makes_the_round_trip(cli, image, tmp_path, on_image):
    source, drive = tmp_path / "source", image if on_image else tmp_path / "directory"
    (source / "a/empty").mkdir(parents=True)
    (source / "private").mkdir(0o700)
    (tmp_path / "directory").mkdir()
    (source / "a/data").write_bytes(DATA[:70_000])
    (source / os.fsdecode(b"odd \xff")).write_bytes(b"")
    (source / "private/run").write_text("#!/bin/sh")
    (source / "private/run").chmod(0o700)
    (source / "link").symlink_to("a/data")
    for path in (source / "a/data", source / os.fsdecode(b"odd \xff")):
        path.chmod(0o600 if on_image else 0o640)  # no copy is more readable than a private image
    wanted = described(source)
    os.mkfifo(source / "pipe")
    assert "pipe: left out" in cli("put", drive, source, "in/here/").stderr
    assert cli.json("get", drive, "in/here", tmp_path / "back")["bytes"] == 70_009
    assert described(tmp_path / "back") == wanted


def test_a_folder_is_copied_with_progress_and_not_through_links_or_into_itself(image, tmp_path):
    (tmp_path / "a").mkdir()
    for name in ("a/one", "a/two"):
        (tmp_path / name).write_bytes(DATA[:1000])
    shares = []
    with omniflash.open(image) as drive:
        with pytest.warns(RuntimeWarning) as warned:
            drive.put("", tmp_path)
        assert "the image itself" in str(warned[-1].message)
        (tmp_path / "elsewhere").mkdir()
        (tmp_path / "back").mkdir()
        (tmp_path / "back/a").symlink_to("../elsewhere")
        drive.get("", tmp_path / "back", shares.append)
    assert shares == [0.5, 1.0]
    assert os.listdir(tmp_path / "elsewhere") == []
    assert sorted(os.listdir(tmp_path / "back/a")) == ["one", "two"]


def test_what_stat_and_cache_stats_return_prints_its_values(image):
    with omniflash.open(image) as drive:
        drive.put("a", b"12345")
        assert repr(drive.stat("a")).startswith(
            "FileInfo(kind='file', size=5, stored_bytes=4096, mode=0o644, "
        )
        assert "host_bytes=4096" in repr(drive.cache_stats())
        assert "free_bytes=" in repr(drive.space())


def test_a_block_device_holds_no_files(cli, tmp_path):
    image = tmp_path / "raw.img"
    assert cli.json("format", image, "--raw", "--profile", "small")["kind"] == "raw"
    assert "--raw" in cli("ls", image, status=2).stderr


def test_a_put_that_is_killed_leaves_the_old_file_and_no_lost_space(image):
    with omniflash.open(image) as drive:
        drive.put("name", b"old")
        free = drive.space().free_bytes
    command = [sys.executable, "-m", "omniflash", "put", image, "-", "name"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as put:
        put.stdin.write(DATA * 2)  # which returns once most of it has been read
        put.stdin.flush()
        put.send_signal(signal.SIGKILL)
    with omniflash.open(image) as drive:
        assert drive.read("name") == b"old"
        assert drive.space().free_bytes == free


def test_bench_io_repeats_exactly_and_moves_less_with_both_caches(cli):
    arguments = ("bench", "io", "--cache", "1MiB", "--threads", "4", "--sizes", "1KiB")
    arguments += ("--profile", "small", "--patterns", "random-read", "random-write")
    document = cli.json(*arguments)
    assert document == cli.json(*arguments)
    assert document["clock"] == "simulated"
    for cell in document["cells"]:
        link = cell["link_bytes_per_request"]
        assert max(link["both"], link["cxl"]) < link["host"] / 2 < link["none"] / 2


def test_bench_ycsb_runs_each_workloads_mix(cli):
    runs = cli.json(
        *("bench", "ycsb", "--records", "500", "--operations", "1000", "--cache", "128KiB"),
        *("--profile", "small", "--envs", "both"),
    )["runs"]["both"]
    assert runs["load"]["inserts"] == 500
    for name, usual, other, share in [
        ("A", "reads", "updates", 0.5),
        ("B", "reads", "updates", 0.05),
        ("C", "reads", "updates", 0),
        ("D", "reads", "inserts", 0.05),
        ("E", "scans", "inserts", 0.05),
        ("F", "reads", "read_modify_writes", 0.5),
    ]:
        assert runs[name][usual] + runs[name][other] == 1000
        assert abs(runs[name][other] - 1000 * share) <= 4 * (1000 * share) ** 0.5

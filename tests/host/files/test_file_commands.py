import os
import random
import signal
import subprocess
import sys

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
        (("put", image, tmp_path, "new/name"), "Is a directory"),
        (("put", image, foreign, "../out"), "leaves the drive"),
        (("ls", foreign), "not an omniflash image"),
    ]:
        assert words in cli(*arguments, status=2).stderr
    assert foreign.read_bytes() == DATA[:100_000]
    with omniflash.open(image) as drive:
        assert drive.listdir() == ["kept"]
        assert f"process {os.getpid()}" in cli("info", image, status=1).stderr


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

"""`--backend rtl` from the command line, held against the model."""

import os
import random
import subprocess

import numpy as np
import pytest

FST_HEADER = bytes(1) + (329).to_bytes(8, "big")


def write_trace(path, requests, seed=1):
    """4 KiB requests all over the small profile's drive, half of them writes, 2,000 a second."""
    dice, time_ns, rows = random.Random(seed), 0, []
    for _ in range(requests):
        time_ns += 1 + int(dice.expovariate(1 / 500_000))
        rows.append(f"{time_ns} 0 {dice.randrange(36_000) * 8} 8 {dice.randrange(2)}\n")
    path.write_text("".join(rows))
    return [path, "--format", "ssdsim", "--time-unit", "ns", "--profile", "small"]


def check_against_the_model(cli, trace, policies):
    options = [*trace, "--verify", "--seed", 3, "--policy", ",".join(policies)]
    model, rtl = (cli.json("replay", *options, "--backend", name) for name in ("model", "rtl"))
    assert rtl["backend"] == "rtl"
    for policy in policies:
        got, expected = rtl["runs"][policy], model["runs"][policy]
        assert got["mismatches"] == expected["mismatches"] == 0
        assert got["verified_pages"] == expected["verified_pages"] == got["reads"]
        assert got["erases"] > 0
        assert got["read_us"]["mean"] == pytest.approx(expected["read_us"]["mean"], rel=0.05)
        assert got["read_us"]["p99"] == pytest.approx(expected["read_us"]["p99"], rel=0.10)
    assert rtl["runs"]["ttflash"]["regenerated_pages"] > 0


def test_replay_returns_the_models_data_at_the_models_latency(cli, tmp_path):
    check_against_the_model(cli, write_trace(tmp_path / "trace", 20_000), ["ttflash"])


def test_deadlines_and_an_array_work_as_on_the_model(cli, tmp_path):
    options = [*write_trace(tmp_path / "trace", 1500), "--policy", "pb", "--backend", "rtl"]
    found = cli.json("replay", *options, "--deadline", 400)["runs"]["pb"]["deadline"]
    assert found["wrong_share"] < 0.01 < 0.05 < found["never_busy"]["wrong_share"]
    run = cli.json("replay", *options, "--drives", 3, "--speed", 0.2, "--verify")["runs"]["pb"]
    assert run["array"]["busy_reads"] > 0 == run["mismatches"]
    assert run["erases"] > 0 == run["array"]["collections_out_of_turn"]


@pytest.mark.slow
def test_every_policy_agrees_with_the_model(cli, tmp_path):
    policies = ["base", "preempt", "pb", "gtr", "rgc", "ttflash", "omni", "nogc"]
    # At full speed `pb` is overloaded, and its queue magnifies any difference without bound.
    trace = [*write_trace(tmp_path / "trace", 20_000), "--speed", 0.25]
    check_against_the_model(cli, trace, policies)


def test_waves_writes_an_fst_file_that_grows_with_the_run(cli, tmp_path):
    sizes = []
    for requests in (2, 20):
        trace, waves = write_trace(tmp_path / "trace", requests), tmp_path / f"{requests}.fst"
        cli("replay", *trace, "--policy", "omni", "--backend", "rtl", "--waves", waves)
        assert waves.read_bytes().startswith(FST_HEADER)
        sizes.append(waves.stat().st_size)
    assert sizes[1] > sizes[0]


def test_waves_in_a_missing_folder_is_bad_usage(cli, tmp_path):
    trace, waves = write_trace(tmp_path / "trace", 2), tmp_path / "missing/run.fst"
    result = cli(
        "replay", *trace, "--policy", "omni", "--backend", "rtl", "--waves", waves, status=2
    )
    assert str(waves) in result.stderr


def test_waves_replaces_a_trace_and_no_other_file(cli, tmp_path):
    image, waves = tmp_path / "drive.img", tmp_path / "waves"
    tiny = ("--set", "blocks_per_plane=32", "--set", "pages_per_block=16")
    cli("format", image, "--profile", "small", *tiny, "--set", "buffer_bytes=256KiB")
    waves.write_bytes(FST_HEADER)
    (tmp_path / "link").symlink_to(image)
    os.mkfifo(tmp_path / "pipe")
    on_rtl = ("ls", image, "--backend", "rtl", "--waves")
    assert "would overwrite" in cli(*on_rtl, tmp_path / "link", status=2).stderr
    assert "not a regular file" in cli(*on_rtl, tmp_path / "pipe", status=2).stderr
    cli(*on_rtl, waves)
    assert waves.stat().st_size > len(FST_HEADER)


def test_the_shell_is_not_the_bottleneck(cli):
    """These are cycle counts, which no load on the machine can change."""
    for options in ([], ["--memory-latency", 128]):
        figures = cli.json("bench", "shell", *options)
        assert all(
            row["bytes_per_clock"] >= 55 for row in figures["crc"] if row["bytes"] >= 1 << 20
        )
        assert figures["queue_engine"][-1]["cycles_per_command"] <= 64
        packing, unpacking = figures["lz4_compress"], figures["lz4_decompress"]
        assert min(packing["bytes_per_clock"], unpacking["bytes_per_clock"]) >= 28
        for run in (packing, packing["verified"], unpacking):
            assert run["model_bytes_per_clock"] == pytest.approx(run["bytes_per_clock"], rel=0.1)


def on_both(cli, *arguments):
    model, rtl = (
        cli.json(
            *(str(word).format(name) for word in arguments), "--place", "device", "--backend", name
        )
        for name in ("model", "rtl")
    )
    assert rtl["placed"]["host_bytes"] == 0 < rtl["placed"]["device_bytes"]
    return model, rtl


@pytest.fixture
def text(tmp_path):
    dice = random.Random(4)
    words = [dice.randbytes(dice.randint(2, 9)) for _ in range(500)]
    path = tmp_path / "text"
    path.write_bytes(b" ".join(dice.choices(words, k=25_000)) + dice.randbytes(70_001))
    return path


def test_crc_gives_the_models_answer(cli, text):
    model, rtl = on_both(cli, "crc", text)
    assert rtl["crc32c"] == model["crc32c"] == cli.json("crc", text, "--place", "host")["crc32c"]


def test_compress_and_decompress_give_the_models_bytes(cli, text, tmp_path):
    on_both(cli, "compress", text, tmp_path / "{}.lz4")
    assert (tmp_path / "rtl.lz4").read_bytes() == (tmp_path / "model.lz4").read_bytes()
    stock = subprocess.run(["lz4", "-dc", tmp_path / "rtl.lz4"], capture_output=True, check=True)
    on_both(cli, "decompress", tmp_path / "rtl.lz4", tmp_path / "{}.out")
    for restored in (
        stock.stdout,
        *((tmp_path / f"{b}.out").read_bytes() for b in ("model", "rtl")),
    ):
        assert restored == text.read_bytes()


@pytest.mark.parametrize(
    ("dtype", "metric"),
    [(np.uint8, "l2"), (np.float32, "l2"), (np.float32, "ip"), (np.float16, "cosine")],
)
def test_knn_gives_the_models_neighbours(cli, tmp_path, dtype, metric):
    dice = np.random.default_rng(5)
    for name, rows in (("base", 700), ("queries", 3)):
        np.save(tmp_path / name, (dice.random((rows, 100)) * 255).astype(dtype))
    files = tmp_path / "base.npy", tmp_path / "queries.npy"
    model, rtl = on_both(cli, "knn", *files, "-k", 7, "--metric", metric)
    assert (rtl["ids"], rtl["distances"]) == (model["ids"], model["distances"])

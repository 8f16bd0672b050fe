"""`sweep` and `probe`, on this machine's threads."""

import csv
import random
import shlex
from collections import Counter

import pytest

import omniflash
from omniflash.replaying.probing import latin_hypercube, rank_factor
from omniflash.replaying.statistics import interval, student_t

SMALL = ("--profile", "small")


@pytest.fixture
def jobs(tmp_path):
    (tmp_path / "j.fio").write_text("[mix]\nrw=randrw\nnumber_ios=400\n")
    return tmp_path / "j.fio"


def test_each_row_is_what_a_replay_gives(jobs):
    vary = {"mix.iodepth": [1, 4], "read_us": "30,50", "age": ["steady"]}
    rows = omniflash.sweep(jobs, vary, "base,omni", profile="small", seeds=2, seed=5).rows
    assert len(rows) == 16
    assert [(row["policy"], row["seed"]) for row in rows[:3]] == [
        ("base", 5),
        ("base", 6),
        ("omni", 5),
    ]
    assert rows[-1]["point"] == {"mix.iodepth": 4, "read_us": 50, "age": "steady"}
    changes = {"mix.iodepth": 4, "read_us": 50}
    alone = omniflash.replay(jobs, "omni", profile="small", overrides=changes, age="steady", seed=6)
    assert rows[-1].items() >= alone["omni"].summary().items()
    assert len({row["read_us"]["mean"] for row in rows}) == 16


def test_an_interrupted_sweep_resumes_and_a_changed_input_does_not(jobs):
    def sweep(progress=None):
        options = {"profile": "small", "workers": 1, "progress": progress}
        return omniflash.sweep(jobs, "iodepth=1,2,3,4", "base", **options)

    def interrupt(share):
        if share >= 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sweep(interrupt)
    resumed = sweep()
    assert 2 <= resumed.resumed < 4
    assert sweep().rows == resumed.rows
    jobs.write_text(jobs.read_text() + "bs=8k\n")
    assert sweep().resumed == 0


def test_repeated_options_are_swept_into_rows_and_a_plot(cli, jobs, tmp_path):
    repeated = ("--set", "read_us=30", "--set", "read_us=60", "--age", "none", "--age", "paper")
    outputs = ("--csv", "a.csv", "--plot", "a.svg", "--y", "read_us.mean", "--y", "why.tail")
    arguments = (jobs, *SMALL, "--policy", "pb", "--seeds", 2, *repeated, *outputs)
    assert "±" in cli("sweep", *arguments, cwd=tmp_path).stdout
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    points = Counter((row["read_us"], row["age"]) for row in rows)
    assert points == {(us, age): 2 for us in ("30", "60") for age in ("none", "paper")}
    assert float(rows[-1]["read_us.p50"]) > 160
    assert "LineCollection" in (tmp_path / "a.svg").read_text()


@pytest.mark.parametrize(
    ("vary", "cause"),
    [
        ("read_us", "NAME=A,B"),
        ("read_us=", "no values"),
        ("chanels=1,2", "--vary chanels=1: no field is called"),
        ("verify=yes,no", "neither true nor false"),
        ("seeds=1,2", "--seeds N"),
        ("other.bs=4k", "no such job"),
        ("mix.bs=4k,big", "bs=big"),
        ("mix.size=1m,1t", "reaches past"),
        ("mix.ioengine=psync,libaio", "only the host"),
        ("speed=1,2", "for a trace"),
        ("fill=half", "not a number"),
        ("policy=base,omni", "--policy"),
    ],
)
def test_a_bad_point_is_refused_before_any_run(jobs, vary, cause):
    shares = []
    with pytest.raises(omniflash.InputError, match=cause):
        omniflash.sweep(jobs, vary, profile="small", progress=shares.append)
    assert not shares


def test_what_to_plot_is_refused_with_no_plot(cli, jobs):
    assert "add --plot" in cli("sweep", jobs, *SMALL, "--y", "waf", status=2).stderr


def test_a_sweep_of_timing_and_reads_settles_once(jobs, cache):
    vary = {"read_us": [30, 50], "mix.iodepth": [1, 4], "mix.rwmixread": [10, 90]}
    changes = {"blocks_per_plane": 24, "pages_per_block": 16}
    found = omniflash.sweep(jobs, vary, "omni", profile="small", overrides=changes, age="settled")
    assert (len(found.rows), len(list(cache.glob("*/*.drive")))) == (8, 1)


def test_a_run_of_large_requests_reports_progress_between_them(jobs):
    shares = []
    jobs.write_text("[r]\nbs=16m\nloops=2\n")
    omniflash.replay(jobs, "base", profile="small", age="none", progress=shares.append)
    assert len(set(shares)) >= 4


def test_intervals_are_students():
    published = {1: 12.706, 6: 2.447, 9: 2.262, 30: 2.042}
    assert [student_t(it) for it in published] == pytest.approx(list(published.values()), rel=1e-3)
    assert interval([1, 2, 3, None]) == pytest.approx((2, 4.303 / 3**0.5))


def test_a_hypercube_uses_each_level_equally_and_ranks_a_planted_factor():
    points = latin_hypercube({"a": [1, 2, 3], "b": [0, 1], "noise": list(range(20))}, 120, 1)
    assert Counter(point["a"] for point in points) == {1: 40, 2: 40, 3: 40}
    dice = random.Random(2)
    values = [10 ** (it["a"] + it["b"] + dice.gauss(0, 0.05)) for it in points]
    shares = [rank_factor(k, [it[k] for it in points], values)["share"] for k in points[0]]
    assert shares == pytest.approx([8 / 11, 3 / 11, 0], abs=0.1)


def test_probe_writes_a_worst_case_that_replays(cli, jobs, tmp_path):
    space = ("--vary", "mix.iodepth=1,32", "--vary", "wear_spread=16,32", "--runs", 8)
    found = cli.json("probe", jobs, *SMALL, *space, "--out", tmp_path / "worst.fio")
    assert [factor["name"] for factor in found["factors"]] == ["mix.iodepth", "wear_spread"]
    assert found["worst"]["read_us"]["p99.9"] == max(it["read_us"]["p99.9"] for it in found["rows"])
    command = shlex.split((tmp_path / "worst.fio").read_text().splitlines()[1])
    again = cli.json("replay", tmp_path / "worst.fio", *command[4:])
    assert again["runs"]["omni"]["read_us"] == found["worst"]["read_us"]

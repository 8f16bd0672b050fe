"""The log layout through the commands. Its figures are simulated, so they never vary."""

import math
import random

import pytest

import omniflash
from omniflash.base.profiles import describe_profile, load_profile
from omniflash.bench.log_layout import bench_tlc, bench_waf
from omniflash.replaying.fio import parse_job_file

# The dies of `tlc-small` with 4 KiB pages, so that a capacity is written four times as soon.
QUICK = ["page_bytes=4KiB", "pages_per_block=12", "buffer_bytes=1MiB"]
QUICK_OPTIONS = [word for change in QUICK for word in ("--set", change)]


def test_the_large_profiles_export_what_a_real_drive_does():
    for name in ("datacenter", "tlc"):
        assert describe_profile(load_profile(name))["capacity_bytes"] == 1_920_383_410_176


def test_uniform_writes_amplify_as_the_closed_form_says():
    # The superblocks that hold data are all but GC's eight and half of the four that are open.
    # Greedy gains half a page on each of 96, as in Desnoyers's solution.
    grain = 1 + 1 / (2 * 96)
    fullness, valid = 0.875 * 1024 / 1014 / grain, 0.5
    for _ in range(200):
        valid = math.exp((valid - 1) / fullness)
    waf = bench_waf("tlc-small", "conventional", QUICK, skew=0)["waf"]
    assert waf == pytest.approx(5 / 4 / (1 - valid) / grain, rel=0.06)


def test_midas_beats_its_fall_back_which_beats_greedy_on_skewed_writes(cli):
    runs = cli.json("bench", "waf", *QUICK_OPTIONS, "--skews", 0.99, "--capacities", 0.5)["runs"]
    waf = {run["policy"]: run["waf"] for run in runs}
    assert waf["omni"] < waf["omni-mida"] < 0.8 * waf["conventional"]


def test_a_plan_made_for_other_writes_does_not_starve_the_last_group():
    jobs = "[w]\nrw=randwrite\nnorandommap\niodepth=64\nrandom_distribution=zipf:0.99\nio_size=250m"
    runs = omniflash.replay(
        parse_job_file(jobs), profile="tlc-small", overrides=QUICK, age="steady"
    )
    assert runs["omni"].summary()["waf"] < 1.2 * runs["conventional"].summary()["waf"]


@pytest.mark.parametrize(
    ("job", "age"),
    [("rw=randwrite\nnorandommap\nbs=1m", "settled"), ("rw=write\nbs=128k", "steady")],
)
def test_midas_falls_back_when_pages_die_together(job, age):
    jobs = parse_job_file(f"[w]\n{job}\niodepth=8\nio_size=336m")
    runs = omniflash.replay(jobs, "omni,omni-mida", profile="tlc-small", overrides=QUICK, age=age)
    assert runs["omni"].summary()["waf"] < 1.1 * runs["omni-mida"].summary()["waf"]


def test_the_firmwares_wait_is_the_controllers_even_when_the_dies_are_busy():
    jobs = parse_job_file("[j]\nrw=randrw\nnorandommap\niodepth=32\nio_size=16m")
    changes = [*QUICK, "blocks_per_plane=40", "export_share=0.5", "firmware_us=200"]
    run = omniflash.replay(jobs, "conventional", profile="tlc-small", overrides=changes)
    causes = run["conventional"].summary()["why"]["mean"]
    assert causes["controller"] >= 200 and causes["behind_program"] > 0


@pytest.mark.parametrize("benchmark", ["array", "rotation"])
def test_benchmarks_of_the_fixed_layout_say_so(cli, benchmark):
    assert "fixed layout" in cli("bench", benchmark, "--profile", "tlc-small", status=2).stderr


def test_turns_halve_the_tail_under_light_writes():
    changes = ["blocks_per_plane=128", "pages_per_block=192", "export_share=0.55"]
    tails = {
        policy: bench_tlc("tlc", policy, changes, rates=[30_000], seconds=0.5)["rates"][0][
            "read_us"
        ]
        for policy in ("conventional", "omni")
    }
    assert tails["omni"]["p99"] < tails["conventional"]["p99"] / 2


def test_narrower_stripes_take_more_flash_for_the_same_capacity(cli, tmp_path):
    drive = ("--profile", "tlc-small", *QUICK_OPTIONS, "--plot", tmp_path / "trade.svg")
    run = ("--widths", 2, "--rates", 1000, "--seconds", 0.02)
    wide, narrow = cli.json("bench", "trade", *drive, *run)["drives"]
    assert narrow["capacity_bytes"] == wide["capacity_bytes"]
    assert narrow["raw_bytes"] / wide["raw_bytes"] == pytest.approx(2 / 1.25, rel=0.01)
    assert "<svg" in (tmp_path / "trade.svg").read_text()


def test_an_image_keeps_its_files_and_checks_clean(cli, tmp_path):
    image, data = tmp_path / "drive.img", random.Random(0).randbytes(3 << 20)
    (tmp_path / "in").write_bytes(data)
    cli("format", image, "--profile", "tlc-small", *QUICK_OPTIONS)
    cli("put", image, tmp_path / "in", "file")
    cli("get", image, "file", tmp_path / "out")
    assert (tmp_path / "out").read_bytes() == data
    assert cli.json("check", image)["health"]["write_amplification"] > 1


@pytest.mark.parametrize("past", [{"age": "settled"}, {"age": "steady", "fill": 0.5}])
def test_an_aged_drive_holds_what_its_tables_say(past):
    jobs = parse_job_file("[j]\nrw=randrw\nnorandommap\niodepth=8\nsize=4m\nio_size=12m")
    changes = [*QUICK, "blocks_per_plane=40", "export_share=0.5"]
    options = {"profile": "tlc-small", "overrides": changes, "verify": True, **past}
    summary = omniflash.replay(jobs, "omni", **options)["omni"].summary()
    assert summary["verified_pages"] > 1000 and summary["regenerated_pages"] > 0
    assert summary["mismatches"] == 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"policy": "base"}, "has no policy 'base'"),
        ({"profile": "small", "policy": "conventional"}, 'layout = "log"'),
        (
            {"profile": "small", "overrides": ["page_bytes=16KiB"]},
            'page_bytes needs layout = "log"',
        ),
        ({"overrides": ["layout=lsm"]}, "layout must be"),
        ({"overrides": ["stripe_width=0"]}, "stripe_width is 0"),
        ({"overrides": ["planes_per_die=0"]}, "planes_per_die"),
        ({"overrides": ["pages_per_block=25"]}, "multiple of pages_per_program"),
        ({"overrides": ["buffer_bytes=1MiB"]}, "from 1920KiB"),
        ({"overrides": ["export_share=0.8"]}, "leave 0.78"),
    ],
)
def test_what_cannot_run_is_refused_with_its_cause(options, cause):
    with pytest.raises(omniflash.InputError, match=cause):
        omniflash.replay("synthetic", **{"profile": "tlc-small", **options})


def test_handles_keep_a_log_from_being_copied(cli):
    runs = cli.json("bench", "fdp", *QUICK_OPTIONS, "--small-percent", 4, 40, "--laps", 0.5)["runs"]
    # With the log never copied, the small objects have all the room that GC does not keep.
    room, valid = 1008 / 1024 - 0.875 * 0.6, 0.5
    for _ in range(200):
        valid = math.exp((valid - 1) * room / (0.875 * 0.4))
    least = {4: 1, 40: 0.5 + 0.5 / (1 - valid)}
    for run in runs:
        over = run["waf_before_parity"] / least[run["small_percent"]]
        assert 0.97 < over < 1.1 if run["handles"] else over > 1.3, run

"""`replay --drives` and `bench array`."""

import numpy as np
import pytest

import omniflash
from tests.support.traces import REAL_TRACES, write_mixed

SMALL = ("--profile", "small")


@pytest.fixture
def mixed(tmp_path):
    return write_mixed(tmp_path / "mixed.csv", 2000, 100_000, 12_000, trims=True)


@pytest.mark.parametrize(("drives", "policy"), [(3, "base"), (4, "omni")])
def test_every_page_reads_back_right_though_busy_ones_are_rebuilt(mixed, drives, policy):
    checked, plain = (
        omniflash.replay(mixed, policy, profile="small", drives=drives, verify=verify)[policy]
        for verify in (True, False)
    )
    found = checked.summary()
    assert found["array"]["busy_reads"] > 0
    assert found["verified_pages"] == found["array"]["asked_read_pages"] > 7000
    assert found["mismatches"] == 0
    assert np.median(abs(checked.latency_us - plain.latency_us)) < 2


def test_each_technique_cuts_the_tail_and_windows_keep_collections_apart(cli, mixed):
    runs = cli.json("bench", "array", mixed, *SMALL, "--repeat", 2)["traces"][0]["runs"]
    plain, fast, shortest, static, dynamic, ideal = runs.values()
    assert plain["slowdown"]["p99"] > 5
    assert plain["gc_blocked_reads"] > fast["gc_blocked_reads"] > 0 == plain["array"]["busy_reads"]
    assert plain["read_us"]["mean"] > fast["read_us"]["mean"] > shortest["read_us"]["mean"]
    assert shortest["array"]["collections_out_of_turn"] > 0 < shortest["array"]["twice_busy_reads"]
    for run in (static, dynamic):
        assert run["array"]["collections_out_of_turn"] == run["gc_blocked_reads"] == 0
        assert run["slowdown"]["p99"] < 1.5
        assert run["extra_read_share"] > 0 == ideal["extra_read_share"]
        assert run["erases"] == pytest.approx(plain["erases"], rel=0.1)
    assert dynamic["array"]["gc_window_us"] > static["array"]["gc_window_us"]
    shares = sum(run["tail_share"]["p99"] for run in (fast, shortest, static))
    assert shares == pytest.approx(1, abs=0.05)


def test_the_table_and_the_report_show_the_array(cli, mixed, tmp_path):
    options = ("--drives", 4, "--policy", "pb", "--report", tmp_path / "out.html")
    assert "on 4 drives of profile small" in cli("replay", mixed, *SMALL, *options).stdout
    assert "collections out of turn" in (tmp_path / "out.html").read_text()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"drives": 2}, "3 to 32"),
        ({"drives": 0}, "3 to 32"),
        ({"gc_windows": "off"}, "add --drives"),
        ({"drives": 3, "gc_windows": "wide"}, "static, dynamic or off"),
        ({"drives": 3, "deadline": 100}, "for one drive"),
        ({"drives": 32, "overrides": ["blocks_per_plane=32", "pages_per_block=16"]}, "too small"),
    ],
)
def test_bad_usage_names_its_cause(mixed, options, cause):
    with pytest.raises(omniflash.InputError, match=cause):
        omniflash.replay(mixed, "pb", profile="small", **options)


@pytest.mark.slow
@pytest.mark.parametrize("name", REAL_TRACES)
def test_the_tail_on_real_traces_is_near_that_of_an_array_with_no_gc(cli, data, name):
    runs = cli.json("bench", "array", data / "traces" / name)["traces"][0]["runs"]
    for run in (runs["static_windows"], runs["dynamic_windows"]):
        assert run["erases"] >= 100
        assert max(run["slowdown"]["p99"], run["slowdown"]["p99.9"]) <= 1.5

"""The causes of a read's latency, and the timeline of a window."""

import json

import numpy as np
import pytest

import omniflash
from omniflash.report import write_perfetto
from tests.support.traces import read_text, write_mixed

HEADER = "time_us,op,offset_bytes,size_bytes\n"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    trace = write_mixed(tmp_path_factory.mktemp("why") / "mixed.csv", 3000, 35_000, 12_000)
    return omniflash.replay(trace, "base,pb,ttflash,nogc", profile="small", latencies=True)


def causes_of(tmp_path, lines, policy="base", **changes):
    trace = read_text(tmp_path, HEADER + "\n".join(lines))
    run = omniflash.replay(trace, policy, profile="small", overrides=changes)[policy]
    return {name: us[-1] for name, us in run.why_us.items() if name != "controller" and us[-1]}


def test_an_idle_read_is_flash_and_link(tmp_path):
    found = causes_of(tmp_path, ["0,R,0,4096"], link_latency_us=10, link_gb_per_s=1)
    assert found == pytest.approx({"flash": 140, "link": 30 + (64 + 16 + 4096) / 1e3})


def test_a_read_waits_behind_another_or_for_a_slot(tmp_path):
    lines = ["0,R,0,4096", "0,R,0,4096"]
    assert causes_of(tmp_path, lines) == pytest.approx({"flash": 140, "behind_read": 140}, rel=0.02)
    found = causes_of(tmp_path, lines, queue_depth=1)
    assert found == pytest.approx({"flash": 140, "queue": 140}, rel=0.02)


def test_a_read_waits_out_a_program(tmp_path):
    """With no buffer to keep it, a write of page 16 goes at once to the plane of page 0."""
    lines = ["0,W,65536,4096", "300,R,0,4096"]
    found = causes_of(tmp_path, lines, "pb-nogc", stripe_width=0, flush_share=0)
    assert found == pytest.approx({"flash": 140, "behind_program": 600}, rel=0.02)


def test_causes_add_up_for_each_read_the_mean_and_the_tail(runs):
    for run in runs.values():
        summary, reads = run.summary(), run.op == 0
        assert sum(run.why_us.values())[reads] == pytest.approx(run.read_us, rel=1e-5)
        assert sum(summary["why"]["mean"].values()) == pytest.approx(run.read_us.mean(), abs=0.01)
        assert sum(summary["why"]["tail"].values()) == pytest.approx(
            np.sort(run.read_us)[-2:].mean(), rel=0.004
        )


def test_each_policy_has_its_own_causes(runs):
    base, pb, ttflash, nogc = (run.summary()["why"] for run in runs.values())
    assert (
        min(base["mean"]["behind_gc"], pb["mean"]["behind_gc"]) > 3 * ttflash["mean"]["behind_gc"]
    )
    assert base["mean"]["regeneration"] == pb["mean"]["regeneration"] == 0
    assert ttflash["mean"]["regeneration"] > 0 == nogc["mean"]["behind_gc"]
    assert max(why["mean"]["controller"] for why in (base, pb, ttflash, nogc)) < 15


def test_a_long_wait_for_gc_is_one_that_the_controller_reported(runs):
    for run in (runs["base"], runs["pb"]):
        waited = run.why_us["behind_gc"] > 1000
        assert waited.sum() > 10
        assert run.met_gc[waited].mean() > 0.95


def test_the_timeline_has_a_track_for_each_die_and_channel(runs, tmp_path):
    write_perfetto(tmp_path / "a.json", runs, (1.0, 1.5))
    events = json.loads((tmp_path / "a.json").read_text())["traceEvents"]
    ours = [event for event in events if event["pid"] == 2]
    tracks = {it["tid"]: it["args"]["name"] for it in ours if it["name"] == "thread_name"}
    assert sorted(name.split()[0] for name in tracks.values()) == ["channel"] * 8 + ["die"] * 16
    wanted = {"sense": 40, "program": 800, "copyback": 840, "erase": 2000, "load": 100}
    ends = dict.fromkeys(tracks, 0)
    for event in (it for it in ours if it["ph"] == "X"):
        assert event["dur"] == pytest.approx(wanted.get(event["name"], 100), abs=3)
        assert tracks[event["tid"]].startswith("channel" if "load" in event["name"] else "die")
        assert ends[event["tid"]] <= event["ts"] < 1.5e6 and event["ts"] + event["dur"] > 1e6
        ends[event["tid"]] = event["ts"] + event["dur"] - 1e-6
    assert {it["name"] for it in ours} >= {*wanted, "unload", "read", "write"}

"""Amplification, settling, `steady`, and what makes a comparison fair."""

import math

import pytest

import omniflash
from tests.support.traces import REAL_TRACES, read_text

UNIFORM = "[w]\nrw=randwrite\nnorandommap\nrate_iops=200\niodepth=4\n"
# One plane's worth of blocks is enough, and keeps a pass short.
NARROW = {"channels": 1, "planes_per_channel": 1, "blocks_per_plane": 400, "buffer_bytes": "64KiB"}


def greedy_amplification(valid_share, pages_per_block):
    """Desnoyers' formula for greedy GC under uniform writes, solved by iteration."""
    grain = 1 + 1 / (2 * pages_per_block)
    victim = 0.0
    for _ in range(2000):
        victim = math.exp(grain / valid_share * (victim - 1))
    return 1 / (1 - victim) / grain


@pytest.mark.parametrize("share", [0.7, 0.85])
def test_settled_uniform_amplification_is_the_analytic_one_and_stays(run_jobs, share):
    changes = NARROW | {"export_share": share, "gc_start_share": 0.01, "gc_force_share": 0}
    options = {"profile": "small", "overrides": changes, "age": "settled"}
    short, long = (run_jobs(f"{UNIFORM}loops={n}", **options).summary() for n in (1, 2))
    in_closed_blocks = share / (1 - short["free_share"]["end"] - 1 / 400)
    assert short["waf"] == pytest.approx(greedy_amplification(in_closed_blocks, 64), rel=0.05)
    assert long["waf"] == pytest.approx(short["waf"], rel=0.03)
    assert short["settled"]["converged"]


def test_settling_brings_a_skewed_load_to_where_a_long_run_ends(run_jobs):
    def waf(age, ramp):
        text = f"{UNIFORM}random_distribution=zoned:90/10:10/90\ntime_based\nruntime=60\n"
        text += f"ramp_time={ramp}"
        return run_jobs(text, profile="small", overrides=NARROW, age=age).summary()["waf"]

    in_the_end = waf("steady", 700)
    assert waf("settled", 0) == pytest.approx(in_the_end, rel=0.04)
    assert waf("steady", 0) != pytest.approx(in_the_end, rel=0.04)


def test_a_cached_drive_gives_the_same_run_and_a_damaged_one_is_made_again(run_jobs, cache):
    def run(more="", **changes):
        text = "[w]\nrw=randrw\nbs=28k\nnumber_ios=600\n" + more
        changes |= {"blocks_per_plane": 24, "pages_per_block": 32}
        return run_jobs(
            text, "omni", profile="small", overrides=changes, age="settled", verify=True
        )

    first, again = run(), run()
    assert (first.native.settling.cached, again.native.settling.cached) == (False, True)
    assert first.summary() == again.summary()
    assert first.summary()["regenerated_pages"] > 0 == first.summary()["mismatches"]
    assert run("iodepth=4\nrate_iops=900", read_us=70).native.settling.cached
    (entry,) = cache.glob("*/*.drive")
    content = bytearray(entry.read_bytes())
    content[len(content) // 2] ^= 1
    entry.write_bytes(content)
    assert run().summary() == first.summary()
    assert not run("size=50%").native.settling.cached


def test_a_settled_drive_owes_nothing_to_the_reads_of_the_run_that_made_it(run_jobs, cache):
    def run(read_from):
        text = f"[w]\nrw=randwrite\nsize=10%\nnumber_ios=900\n[r]\noffset={read_from}\nsize=10%"
        return run_jobs(text, profile="small", overrides=NARROW, age="settled")

    run("20%")
    cached = run("70%")
    for entry in cache.glob("*/*.drive"):
        entry.unlink()
    fresh = run("70%")
    assert (cached.native.settling.cached, fresh.native.settling.cached) == (True, False)
    assert cached.summary() == fresh.summary()


def test_a_run_that_lives_on_its_savings_is_not_steady(run_jobs):
    def steady(rate):
        text = f"[w]\nrw=randwrite\nnorandommap\niodepth=8\nrate_iops={rate}\nnumber_ios=4000"
        return run_jobs(text, "omni", profile="small", age="steady").summary()["steady"]

    assert (steady(100), steady(20000)) == (True, False)


def test_forced_collections_get_a_warning(tmp_path):
    def warned(**changes):
        (tmp_path / "w.fio").write_text(f"{UNIFORM}number_ios=1500")
        options = {"profile": "small", "overrides": changes, "age": "steady"}
        return " ".join(omniflash.replay(tmp_path / "w.fio", "omni", **options).warnings)

    assert "forced, and so gave way to no read: 100% under omni" in warned(gc_start_share=0.1)
    assert "forced" not in warned()


@pytest.mark.parametrize("age", ["paper", "steady", "settled"])
def test_with_no_writes_nothing_is_programmed_and_there_is_no_amplification(tmp_path, age):
    trace = read_text(tmp_path, "time_us,op,offset_bytes,size_bytes\n0,R,0,4096\n900000,R,0,4096")
    for run in omniflash.replay(trace, "all", profile="small", age=age).values():
        found = run.summary()
        assert (found["waf"], found["write_amplification"], found["steady"]) == (None, None, True)
        assert sum(found["programs"].values()) == 0


def test_waf_counts_the_bytes_that_the_host_wrote(run_jobs):
    text = "[w]\nrw=write:3k\nbs=1k\nnumber_ios=2000\nrate_iops=100"
    found = run_jobs(text, profile="small", overrides={"flush_share": 0}).summary()
    assert found["waf"] == pytest.approx(4, rel=0.01)


@pytest.mark.parametrize(("equal", "spare"), [("capacity", 0.45), ("fill", 1 - 0.55 * 8 / 7)])
def test_policies_have_equal_capacity_or_equal_fill(run_jobs, equal, spare):
    plain, ours = (
        run_jobs("[r]\nnumber_ios=1", policy, profile="small", equal=equal).summary()
        for policy in ("suspend", "omni")
    )
    assert plain["spare_share"] == pytest.approx(spare, abs=1e-3)
    assert ours["spare_share"] == pytest.approx(1 - 0.55 * 8 / 7, abs=1e-3)
    assert (plain["capacity_bytes"] == ours["capacity_bytes"]) == (equal == "capacity")


def test_only_a_policy_with_parity_needs_room_for_it(run_jobs):
    options = {"profile": "small", "overrides": {"export_share": 0.85}}
    assert len(run_jobs("[r]\nnumber_ios=1", "base", **options)) == 1
    with pytest.raises(omniflash.InputError, match="export_share"):
        run_jobs("[r]\nnumber_ios=1", "omni", **options)


def test_the_suspending_baseline_has_no_parity_and_no_long_wait_for_gc(run_jobs):
    text = "[j]\nrw=randrw\nnorandommap\nrate_iops=1000,300\niodepth=8\nruntime=5"
    options = {"profile": "small", "overrides": {"suspend": True}, "age": "steady"}
    plain, ours = (run_jobs(text, it, **options).summary() for it in ("preempt", "suspend"))
    assert ours["programs"]["parity"] == 0 < ours["suspensions"]
    assert ours["why"]["tail"]["behind_gc"] < 100 < plain["why"]["tail"]["behind_gc"]


@pytest.mark.slow
@pytest.mark.parametrize("name", REAL_TRACES)
def test_omni_amplifies_at_most_three_times_what_base_does(data, name):
    runs = omniflash.replay(
        data / "traces" / name, "base,omni", age="steady", repeat=REAL_TRACES[name]
    )
    base, ours = (run.summary() for run in runs.values())
    assert min(base["erases"], ours["erases"]) > 0
    assert ours["write_amplification"] <= 3 * base["write_amplification"]

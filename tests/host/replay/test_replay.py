import math

import numpy as np
import pytest

import omniflash
from omniflash.traces import synthetic_trace
from tests.support.traces import REAL_TRACES, write_mixed

RUN_KEYS = {
    *("reads", "writes", "read_us", "write_us", "gc_blocked_reads", "regenerated_pages"),
    *("buffer_hit_share", "verified_pages", "mismatches", "programs", "erases"),
    *("victim_valid_share", "free_share"),
}
TAIL = ("p99", "p99.9", "p99.99")
SMALL = ("--profile", "small")


@pytest.fixture
def mixed(tmp_path):
    return write_mixed(tmp_path / "mixed.csv", 3000, 35_000, 4000)


def test_the_function_knows_the_synthetic_workload_as_the_command_does():
    runs = omniflash.replay("synthetic", "base", profile="small", age="none", speed=0.05, seed=7)
    assert runs.trace.sha256 == synthetic_trace(7).sha256 != synthetic_trace(0).sha256
    with pytest.raises(omniflash.InputError, match="--time-unit describes a file"):
        omniflash.replay("synthetic", time_unit="us")


def test_json_has_the_promised_keys_and_the_default_policies(cli, mixed):
    document = cli.json("replay", mixed, *SMALL)
    assert {"clock", "backend", "version", "seed", "profile", "trace_sha256"} <= document.keys()
    assert (document["clock"], document["backend"]) == ("simulated", "model")
    assert list(document["runs"]) == ["base", "ttflash", "omni", "nogc", "omni-nogc"]
    tails = {name: run["read_us"]["p99.99"] for name, run in document["runs"].items()}
    assert document["runs"]["omni"]["tail_over"] == {
        "nogc": tails["omni"] / tails["nogc"],
        "itself_with_no_gc": tails["omni"] / tails["omni-nogc"],
    }
    for run in document["runs"].values():
        assert run.keys() >= RUN_KEYS
        assert list(run["read_us"]) == ["mean", "p50", *TAIL, "max"]
        assert (run["reads"], run["writes"]) == (1500, 1500)
    assert document["runs"]["base"]["programs"]["parity"] == 0


def test_overwriting_the_drive_several_times_regenerates_and_never_mismatches(cli, mixed):
    arguments = ("--verify", "--repeat", 10, "--policy", "ttflash,omni")
    document = cli.json("replay", mixed, *SMALL, *arguments)
    for run in document["runs"].values():
        assert run["written_pages"] * 4096 > 3 * document["profile"]["capacity_bytes"]
        assert run["regenerated_pages"] > 1000
        assert (run["verified_pages"], run["mismatches"]) == (120_000, 0)


def test_whole_pages_and_stand_ins_give_nearly_the_same_latencies(mixed):
    """Checking a spare costs the controller a few clocks."""
    plain, verified = (
        omniflash.replay(mixed, "omni", profile="small", verify=verify)["omni"]
        for verify in (False, True)
    )
    assert np.median(abs(plain.latency_us - verified.latency_us)) < 1
    assert plain.read_us.mean() == pytest.approx(verified.read_us.mean(), rel=0.02)


def test_a_seed_repeats_a_run_and_another_changes_it(mixed):
    first, again, other = (
        np.asarray(omniflash.replay(mixed, ["base"], profile="small", seed=seed)["base"])
        for seed in (7, 7, 8)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_overrides_take_python_values(mixed):
    changes = {"suspend": True, "buffer_bytes": "2MiB", "read_us": 25}
    runs = omniflash.replay(mixed, "omni", profile="small", overrides=changes)
    assert runs.profile["buffer_bytes"] == 2 << 20
    assert list(runs["omni"][:3]) == list(runs["omni"])[:3] == list(runs["omni"].read_us[:3])
    assert runs["omni"].summary()["suspensions"] > 0


def test_a_printed_profile_can_be_changed_and_used(cli, mixed, tmp_path):
    mine = tmp_path / "mine.toml"
    mine.write_text(cli("profile", "small").stdout.replace("read_us = 40", "read_us = 75"))
    profile = cli.json("replay", mixed, "--profile", mine, "--policy", "nogc")["profile"]
    assert (profile["read_us"], profile["blocks_per_plane"]) == (75, 64)


def test_warnings_name_each_reason_to_doubt_a_run(mixed):
    def warnings(trace, **options):
        return " ".join(omniflash.replay(trace, "ttflash", profile="small", **options).warnings)

    fresh = warnings(mixed, age="none")
    assert "GC never ran" in fresh
    assert "still falling" in fresh
    assert "too few reads (1,500) for p99.9, p99.99" in fresh
    assert "folded" not in fresh
    assert "folded" in warnings(synthetic_trace(requests=100))
    aged = warnings(mixed, speed=0.1)
    assert "GC never ran" not in aged
    assert "still falling" not in aged
    assert "overloads" not in aged
    assert "overloads" in warnings(mixed, speed=100)


def test_a_trace_without_reads_has_no_read_latencies(cli, tmp_path):
    path = tmp_path / "writes.csv"
    path.write_text("time_us,op,offset_bytes,size_bytes\n0,W,0,4096\n100,W,4096,4096\n")
    assert cli.json("replay", path, *SMALL)["runs"]["omni"]["read_us"]["p99"] is None
    assert "no reads" in cli("replay", path, *SMALL).stderr


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (("--policy", "fastest"), "fastest"),
        (("--policy", ","), "--policy"),
        (("--set", "stripe_width=0"), "stripe_width"),
        (("--set", "export_share=0.95"), "export_share"),
        (("--profile", "smartssd"), "no NAND"),
        (("--profile", "missing.toml"), "missing.toml"),
        (("--speed", "0"), "--speed"),
        (("--speed", "1e-30"), "--speed"),
        (("--repeat", "0"), "--repeat"),
        (("--repeat", "9999999999"), "--repeat"),
        (("--seed", "-1"), "--seed"),
        (("--fill", "0.5"), "--fill"),
        (("--waves", "out.fst"), "--backend rtl"),
    ],
)
def test_bad_usage_is_one_message_that_names_the_cause(cli, mixed, arguments, named):
    result = cli("replay", mixed, *SMALL, *arguments, status=2)
    assert named in result.stderr
    assert result.stdout == ""


def test_bench_reports_the_cost_of_each_length(cli, mixed):
    document = cli.json("bench", "replay", mixed, *SMALL, "--policy", "base")
    assert [run["pages"] for run in document["runs"]] == [24_000, 240_000]
    assert document["peak_memory_bytes"] > 0


def summaries(path, policies, repeat):
    runs = omniflash.replay(path, policies, repeat=repeat)
    return {name: run.summary() for name, run in runs.items()}


def slowdown(runs, policy, percentile):
    return runs[policy]["read_us"][percentile] / runs["nogc"]["read_us"][percentile]


def test_dtrs_at_full_size_is_inside_the_papers_bounds(data):
    runs = summaries(data / "traces/ms-dtrs.ssdsim-us.txt", "base,ttflash,omni,nogc", 1)
    assert runs["ttflash"]["erases"] > 100
    assert 0.25 <= runs["ttflash"]["victim_valid_share"] <= 0.30
    assert slowdown(runs, "base", "p99.99") >= 5
    assert slowdown(runs, "ttflash", "p99.99") <= 2.6
    assert slowdown(runs, "omni", "p99.99") <= 0.8


def test_omni_beats_the_papers_drive_without_gc_on_real_traces(data):
    tails = []
    for name, repeat in REAL_TRACES.items():
        runs = summaries(data / "traces" / name, "base,ttflash,omni,nogc", repeat)
        paper, ours = runs["ttflash"], runs["omni"]
        assert ours["reads"] >= 100_000
        assert min(run["erases"] for run in runs.values()) >= 100
        assert slowdown(runs, "base", "p99.99") >= 5
        for percentile, bound in zip(TAIL, (1.2, 1.2, 2.6), strict=True):
            assert slowdown(runs, "ttflash", percentile) <= bound
            assert slowdown(runs, "omni", percentile) <= 1.2
        assert 0.9 <= ours["erases"] / paper["erases"] <= 1.1
        assert ours["free_share"]["end"] >= paper["free_share"]["end"] - 2 / 4096
        assert ours["write_us"]["p99.9"] <= max(100, 1.2 * paper["write_us"]["p99.9"])
        tails.append(slowdown(runs, "omni", "p99.99"))
    assert math.prod(tails) ** (1 / len(tails)) <= 0.8


def test_rotation_holds_at_a_gentle_rate_and_breaks_at_a_high_one(cli):
    arguments = ("--rates", 2, 40, "--seconds", 5, "--set", "export_share=0.3")
    gentle, high = cli.json("bench", "rotation", *SMALL, *arguments)["rates"]
    assert gentle["overlapped_share"] == 0
    assert high["overlapped_share"] > 0.1
    assert high["blocked_share"] > gentle["blocked_share"]

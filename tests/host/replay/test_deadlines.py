"""`replay --deadline`, and deadlines on a raw drive."""

import numpy as np
import pytest

import omniflash
from tests.support.traces import REAL_TRACES, write_mixed

SMALL = ("--profile", "small")


@pytest.fixture
def mixed(tmp_path):
    return write_mixed(tmp_path / "mixed.csv", 3000, 35_000, 4000)


def test_predicting_changes_latency_little_and_the_errors_add_up(mixed):
    plain = omniflash.replay(mixed, "pb", profile="small")["pb"]
    run = omniflash.replay(mixed, "pb", profile="small", deadline=500)["pb"]
    assert np.median(abs(plain.latency_us - run.latency_us)) < 2
    late, busy = run.read_us > 500, run.predicted_us > 500
    found = run.summary()["deadline"]
    assert found["never_busy"]["false_accepts"] == found["late_reads"] == late.sum() > 100
    assert (found["false_accepts"], found["false_rejects"]) == (
        (late & ~busy).sum(),
        (~late & busy).sum(),
    )
    assert found["wrong_share"] < 0.02


def test_a_percentile_is_each_policys_own(cli, mixed):
    options = (mixed, *SMALL, "--policy", "base,omni", "--deadline", "p95")
    base, omni = (run["deadline"] for run in cli.json("replay", *options)["runs"].values())
    assert base["deadline_us"] > 10 * omni["deadline_us"]
    assert base["never_busy"]["wrong_share"] == pytest.approx(0.05, abs=0.001)
    assert "false rejects" in cli("replay", *options).stdout


@pytest.mark.parametrize("deadline", ["soon", "p0", "p101", "0", "-1", "nan", "inf", "5e6", ""])
def test_a_bad_deadline_is_refused(deadline):
    with pytest.raises(omniflash.InputError, match="--deadline is"):
        omniflash.replay("synthetic", deadline=deadline)


def test_a_raw_drive_refuses_a_read_with_the_time_that_it_needs(tmp_path):
    omniflash.format_image(tmp_path / "raw.img", "small", ["flush_share=0"], raw=True)
    with omniflash.open_raw(tmp_path / "raw.img", realtime=False) as drive:
        drive.write(0, np.arange(1 << 20, dtype=np.uint32))
        for _ in range(1000):  # the drive flushes only while it has commands to pass the time
            drive.read(0, 1)
        with pytest.raises(omniflash.Busy) as refusal:
            drive.read(8, 4, deadline_us=100)
        assert 140 < refusal.value.remaining_us <= 142
        assert drive.read(8, 4, deadline_us=refusal.value.remaining_us) == b"\2\0\0\0"
        assert drive.read(8, 4, deadline_us=1, only_gc=True) == b"\2\0\0\0"
        drive.trim(8, 1)
        assert drive.read(8, 4) == bytes(4)
        for offset, size in ((-1, 1), (0, -1), (drive.size, 1)):
            with pytest.raises(omniflash.InputError, match="not in the drive"):
                drive.read(offset, size)
    with pytest.raises(ValueError, match="closed"):
        drive.read(0, 1)
    omniflash.open_raw(tmp_path / "raw.img").close()


@pytest.mark.slow
@pytest.mark.parametrize("name", REAL_TRACES)
def test_predictions_on_real_traces_are_as_good_as_the_published_ones(data, name):
    runs = omniflash.replay(data / "traces" / name, repeat=REAL_TRACES[name], deadline="p95")
    for policy, run in runs.items():
        found = run.summary()["deadline"]
        assert found["wrong_share"] <= min(0.008, found["never_busy"]["wrong_share"] / 2), policy

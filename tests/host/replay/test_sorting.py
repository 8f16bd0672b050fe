"""Reads in order after random overwrites. The figures are simulated, so they never vary."""

from pathlib import Path

import pytest

import omniflash
from omniflash.replaying.fio import parse_job_file, read_job_file

EXAMPLE = Path(__file__).parents[3] / "examples/jobs/reads-after-overwrites.fio"


def run(jobs, policy, **options):
    options = {"profile": "tlc-small", "age": "none"} | options
    return omniflash.replay(jobs, policy, **options)[policy].summary()


def example(policy, **changes):
    """Each read's share of the first one's rate, and the pages rewritten over the file's."""
    jobs = read_job_file(EXAMPLE).changed({"size": "64m", "after-a-pause.startdelay": "300ms"})
    found = run(jobs.changed(changes), policy)
    rates = {name: job["read_mb_per_s"] for name, job in found["jobs"].items() if job["reads"]}
    shares = {name: rate / rates["fresh"] for name, rate in rates.items()}
    return shares, found["programs"]["gc"] / 16384


def test_omni_sorts_what_is_read_twice_and_conventional_does_not():
    shares, rewritten = example("omni")
    assert shares["second"] == pytest.approx(shares["overwritten"], rel=0.05)
    assert shares["after-a-pause"] > 0.85
    assert 0.9 < rewritten <= 1
    shares, rewritten = example("conventional")
    assert shares["after-a-pause"] < 0.25
    assert rewritten == 0


@pytest.mark.parametrize(
    "changes",
    [
        {"second.size": "128k", "second.offset": "1g", "after-a-pause.size": "128k"},
        {"second.rw": "randwrite", "second.bs": "4k"},
        {"overwrite.bs": "32k"},
    ],
    ids=["read once", "changed between the reads", "hardly scattered"],
)
def test_nothing_is_rewritten_that_would_gain_nothing(changes):
    assert example("omni", **changes)[1] < 0.15


def test_pages_that_change_while_they_are_sorted_read_back_right():
    jobs = parse_job_file(
        "[global]\nsize=16m\n[scatter]\nrw=randwrite\niodepth=32\nloops=2\n"
        "[scan]\nstonewall\nrw=read\nbs=128k\nloops=2\n"
        # Each burst comes just after the drive has taken the host for idle.
        "[bursts]\nstonewall\nrw=randrw\niodepth=32\nthinktime=10300\nthinktime_blocks=128\n"
        "[all]\nstonewall\nrw=read\nbs=32k\n"
    )
    small = ["blocks_per_plane=40", "export_share=0.4"]
    found = run(jobs, "omni", verify=True, overrides=small)
    assert found["programs"]["gc"] > 1500
    assert found["verified_pages"] > 3 * 4096
    assert found["mismatches"] == 0

"""Seeded damage to job files. `make fuzz` runs many more cases."""

import pytest

import omniflash
from omniflash.replaying.fio import parse_job_file
from tests.support.fuzzing import fuzz

JOBS = {
    "sizes.fio": "[global]\nsize=50%\noffset=4k\n[a]\nrw=randrw:2\nbssplit=4k/50:1k/:9k/,8k/100\n"
    "ba=512\npercentage_random=50,100\n[b]\nstonewall\nrw=trimwrite\nbsrange=1k-64k\nloops=2\n",
    "paces.fio": "[a]\nrw=randread\nrandom_distribution=zipf:1.2\nrate_iops=500\nnumjobs=2\n"
    "offset_increment=10%\nrate_process=poisson\n[b]\nrw=randwrite\nthinktime=5ms\niodepth=4\n"
    "random_distribution=zoned:60/10:40/\nruntime=1\ntime_based\nramp_time=1ms\nexitall\n",
}


def run_briefly(file):
    brief = {"time_based": 0, "loops": 1, "number_ios": 5}
    jobs = parse_job_file(file.read(), file.name).changed(brief)
    return omniflash.replay(jobs, "base", profile="small", age="none", latencies=True)["base"]


@pytest.mark.parametrize("name", JOBS)
def test_fuzzed_job_file_is_refused_or_runs_inside_the_drive(name):
    for run in fuzz(name, JOBS[name].encode(), run_briefly):
        assert (run.offset + run.size <= run.summary()["capacity_bytes"]).all()

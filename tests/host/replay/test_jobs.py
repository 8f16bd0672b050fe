"""Job files: their requests beside those of the real fio, and their results."""

import shutil
import subprocess
import sys

import numpy as np
import pytest

import omniflash
from omniflash.replaying.fio import parse_job_file, read_job_file
from omniflash.traces import OP_NAMES

needs_fio = pytest.mark.skipif(not shutil.which("fio"), reason="fio is not installed")


def section(options, name="j"):
    return f"[{name}]\n" + "\n".join(options.split()) + "\n"


@pytest.fixture
def both(tmp_path, run_jobs):
    """The op, offset and size of each request: fio's, and then ours."""

    def requests(options):
        (tmp_path / "j.fio").write_text(section(f"{options} ioengine=null write_iolog=log"))
        subprocess.run(["fio", "j.fio"], cwd=tmp_path, check=True, capture_output=True)
        lines = (line.split()[-3:] for line in (tmp_path / "log").read_text().splitlines())
        theirs = [(OP_NAMES.index(op), at, size) for op, at, size in lines if op in OP_NAMES]
        run = run_jobs((tmp_path / "j.fio").read_text(), latencies=True)
        ours = np.column_stack((run.op, run.offset, run.size)).astype(np.int64)
        return np.array(theirs, dtype=np.int64), ours

    return requests


@needs_fio
@pytest.mark.parametrize(
    "options",
    [
        "size=64k",
        "size=32k offset=16k rw=write",
        "size=30k bs=8k loops=2",
        "size=32k io_size=80k rw=write",
        "size=64k io_size=50%",
        "size=64k rw=read:8k",
        "size=32k rw=trimwrite",
        "size=64k rw=trim bs=4k,4k,16k",
        "size=32k loops=2 number_ios=3",
        "size=32k filesize=16k",
        "size=40KiB bs=4KiB",
        "size=40KiB bs=4KiB kb_base=1000",
        "size=0x8000 rw=rw rwmixread=30 rwmixwrite=100",
    ],
)
def test_sequential_requests_are_fios_own(both, options):
    theirs, ours = both(options)
    assert np.array_equal(ours, theirs)


@needs_fio
@pytest.mark.parametrize(
    "pattern", ["randread offset=1m loops=2", "randrw loops=2", "randtrimwrite"]
)
def test_a_random_job_visits_each_block_once_a_pass_as_fio_does(both, pattern):
    theirs, ours = both(f"rw={pattern} size=1200k")
    assert np.array_equal(np.sort(ours[:, 1]), np.sort(theirs[:, 1]))
    assert abs(np.corrcoef(np.arange(len(ours)), ours[:, 1])[0, 1]) < 0.2


def shares(values, edges):
    return np.histogram(values, edges)[0] / len(values)


def describe(requests):
    op, offset, size = requests.T
    follows = offset[1:] == offset[:-1] + size[:-1]
    return np.concatenate(
        (
            shares(op, range(4)),
            shares(offset, np.linspace(0, 40 << 20, 11)),
            shares(size, 2 ** np.arange(9, 19)),
            [follows.mean(), (offset[1:] == offset[:-1]).mean(), (offset % 4096 != 0).mean()],
        )
    )


@needs_fio
@pytest.mark.parametrize(
    "options",
    [
        "rw=randrw rwmixread=70 bs=4k,16k",
        "rw=randread bssplit=4k/50:16k/:64k/",
        "rw=randread bsrange=4k-32k",
        "rw=randread ba=512",
        "rw=randread:4",
        "rw=randread:4 rw_sequencer=identical",
        "rw=randread percentage_random=30",
        "rw=randread random_distribution=zoned:60/10:30/20:8/30:2/40",
        "rw=randread random_distribution=zoned_abs:70/4m:30/36m",
    ],
)
def test_random_requests_are_distributed_as_fios(both, options):
    theirs, ours = both(f"{options} size=40m io_size=1g number_ios=6000 norandommap")
    assert len(ours) == len(theirs)
    assert describe(ours) == pytest.approx(describe(theirs), abs=0.035)


def popularity(offsets):
    return np.sort(np.unique(offsets, return_counts=True)[1])[::-1] / len(offsets)


@needs_fio
@pytest.mark.parametrize("distribution", ["zipf:1.2", "pareto:0.2"])
def test_the_hottest_block_is_as_hot_as_fios(both, distribution):
    theirs, ours = both(f"rw=randread size=4000k io_size=80m random_distribution={distribution}")
    assert popularity(ours[:, 1])[0] == pytest.approx(popularity(theirs[:, 1])[0], abs=0.02)


@pytest.mark.parametrize("theta", [0.8, 1.0, 1.2])
def test_zipf_is_true_and_its_hot_pages_are_scattered(run_jobs, theta):
    run = run_jobs(section(f"rw=randread size=2000k io_size=160m random_distribution=zipf:{theta}"))
    wanted = np.arange(1, 501) ** -theta
    found = np.cumsum(popularity(run.offset))
    assert found == pytest.approx((np.cumsum(wanted) / wanted.sum())[: len(found)], abs=0.015)
    assert len(found) > 450
    pages, counts = np.unique(run.offset // 4096, return_counts=True)
    assert np.ptp(pages[np.argsort(counts)[-10:]]) > 250


def test_pareto_gives_a_fifth_of_the_blocks_four_fifths_of_the_requests(run_jobs):
    run = run_jobs(section("rw=randread size=2000k io_size=160m random_distribution=pareto:0.2"))
    assert popularity(run.offset)[:100].sum() == pytest.approx(0.8, abs=0.02)


@pytest.mark.parametrize("profile", ["fast", "card"])
def test_closed_loop_reads_fill_the_link_and_obey_littles_law(run_jobs, profile):
    jobs = section("rw=randread iodepth=64 numjobs=2 time_based ramp_time=2ms runtime=40ms")
    run = run_jobs(jobs, "omni", profile=profile, age="steady", overrides={"blocks_per_plane": 64})
    found = run.summary()
    assert 0.9 <= found["read_mb_per_s"] / 3300 <= 1
    assert found["read_iops"] * found["read_us"]["mean"] / 1e6 == pytest.approx(128, rel=0.02)


def test_each_direction_keeps_its_own_rate(run_jobs):
    found = run_jobs(section("rw=randrw rwmixread=10 rate_iops=1000,100 runtime=1")).summary()
    assert (found["read_iops"], found["write_iops"]) == (1000, 100)
    found = run_jobs(section("rate=1m bs=8k runtime=2")).summary()
    assert found["read_mb_per_s"] == pytest.approx(2**20 / 1e6)


def test_poisson_gaps_are_exponential(run_jobs):
    run = run_jobs(section("rate_iops=1000 rate_process=poisson iodepth=16 number_ios=5000"))
    gaps = np.diff(run.arrival_s)
    assert (gaps.mean(), gaps.std()) == pytest.approx((1e-3, 1e-3), rel=0.06)


def test_think_time_follows_the_end_of_each_batch(run_jobs):
    run = run_jobs(section("iodepth=8 thinktime=300 thinktime_blocks=4 number_ios=12"))
    arrival = run.arrival_s.reshape(3, 4) * 1e6
    end = arrival + run.latency_us.reshape(3, 4)
    assert np.all(arrival == arrival[:, :1])
    assert arrival[1:, 0] == pytest.approx(end[:-1].max(axis=1) + 300)


def test_ramp_stonewall_and_delay_place_each_job_in_time(run_jobs):
    text = section("rate_iops=1000 time_based", "global")
    text += section("ramp_time=1 runtime=2", "a") + section("runtime=1 startdelay=1500ms", "b")
    run = run_jobs(text + section("stonewall runtime=1 rw=write numjobs=2", "c"))
    times = [run.arrival_s[run.job == job] for job in range(3)]
    assert [(it[0], it[-1]) for it in times] == [(1, 2.999), (1.5, 2.499), (3, 3.999)]
    found = run.summary()
    rates = {name: (it["read_iops"], it["write_iops"]) for name, it in found["jobs"].items()}
    assert rates == {"a": (1000, 0), "b": (1000, 0), "c": (0, 2000)}
    assert (found["reads"], found["seconds"], found["read_pages"]) == (3000, 3, 3000)


def test_exitall_ends_a_group_with_its_first_job(run_jobs):
    text = section("rate_iops=100 exitall", "global") + section("runtime=1", "a") + section("", "b")
    assert run_jobs(text).summary()["jobs"]["b"]["reads"] == 100


def test_files_and_increments_keep_jobs_apart(run_jobs):
    text = section("filename=x size=8k numjobs=2 offset_increment=1m", "a")
    run = run_jobs(text + section("filename=y size=4k", "b"))
    half = run.summary()["capacity_bytes"] // 8192 * 4096
    assert sorted(run.offset) == [0, 4096, 1 << 20, (1 << 20) + 4096, half]


def test_counted_percentiles_are_near_the_exact_ones_and_keeping_changes_nothing(run_jobs):
    text = section("rw=randrw iodepth=4 bssplit=4k/90:3m/1:32k/ number_ios=3000")
    runs = [run_jobs(text, profile="small", age="paper", latencies=it) for it in (False, True)]
    assert runs[0].summary() == runs[1].summary()
    assert runs[0].native.op.size == 0
    exact = [runs[0].read_us.mean(), *np.percentile(runs[0].read_us, [50, 99, 99.9, 99.99, 100])]
    assert list(runs[0].summary()["read_us"].values()) == pytest.approx(exact, rel=0.004)


@pytest.mark.parametrize("drives", [1, 3])
def test_jobs_that_overlap_read_back_right_over_a_slow_link(run_jobs, drives):
    text = section("size=2m iodepth=8 bsrange=2k-16k norandommap io_size=12m", "global")
    text += section("rw=randrw", "a") + section("rw=randtrim rate_iops=20000", "b")
    slow = {"link_latency_us": 10, "link_gb_per_s": 1}
    options = {"profile": "small", "overrides": slow, "age": "paper", "drives": drives}
    found = run_jobs(text, "omni", verify=True, **options).summary()
    assert found["verified_pages"] > 1000
    assert found["mismatches"] == 0


def test_memory_does_not_grow_with_a_jobs_length(tmp_path):
    def peak_kib(requests):
        (tmp_path / "j.fio").write_text(section(f"rw=randread io_size=1t number_ios={requests}"))
        code = (
            "import omniflash, sys; omniflash.replay(sys.argv[1], 'base', profile='small', "
            "age='none').document(); print(open('/proc/self/status').read().split('VmHWM:')[1])"
        )
        output = subprocess.check_output([sys.executable, "-c", code, tmp_path / "j.fio"])
        return int(output.split()[0])

    assert peak_kib(600_000) - peak_kib(1000) < 3000


def test_a_file_as_people_save_it_is_the_same_job(tmp_path, monkeypatch):
    monkeypatch.setenv("DEPTH", "4")
    (tmp_path / "more.inc").write_text("iodepth=${DEPTH}\n")
    typed = "# note\r\n[global]\r\n include more.inc\r\n\r\n[ j ]\r\n\tBS = 8k ; size\r\nrw='write'"
    for encoding in ("utf-8-sig", "utf-16"):
        (tmp_path / "a.txt").write_bytes(typed.encode(encoding))
        assert read_job_file(tmp_path / "a.txt").text() == section("iodepth=4 bs=8k rw=write")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("iodepht=4", "did you mean iodepth"),
        ("fsync=1", "not supported"),
        ("verify=crc32c", "not supported"),
        ("rw=backwards", "must be read"),
        ("bs=1.5m", "whole number"),
        ("bs=0", "from 1 to"),
        ("bssplit=4k/60:8k/60", "add up to 120"),
        ("iodepth=0", "from 1 to"),
        ("runtime=1.5", "1500ms"),
        ("random_distribution=normal:10", "not supported"),
        ("random_distribution=pareto:2", "below 1"),
        ("size=100g", "reaches past"),
        ("offset=100%", "reaches past"),
        ("size=${NO_SUCH_VARIABLE}", "NO_SUCH_VARIABLE is not set"),
        ("include j.fio", "cannot hold a section"),
        ("[open", r"\[NAME\]"),
    ],
)
def test_a_refusal_names_the_line_and_the_cause(tmp_path, line, cause):
    (tmp_path / "j.fio").write_text(f"[j]\nfsync=0\n{line}\n")
    where = "j.fio:[13]: "
    with pytest.raises(omniflash.InputError, match=f"{where}.*{cause}"):
        omniflash.replay(tmp_path / "j.fio", "base", profile="small")


def test_what_fio_would_read_otherwise_gets_a_warning():
    warnings = parse_job_file(section("ioengine=psync iodepth=4 size=1MiB time_based")).warnings
    assert [it.split(": ")[1].split()[0] for it in warnings] == [
        *("ioengine=psync", "time_based", "size=1MiB")
    ]


def test_the_command_takes_a_job_file_and_writes_every_output(cli, tmp_path):
    text = section("rw=randread number_ios=300", "=SUM(1)") + section("rw=write size=2m", "w")
    (tmp_path / "j.txt").write_text(text)
    files = ("--report", "r.html", "--latencies", "l.csv", "--perfetto", "p.json")
    options = ("--profile", "small", "--policy", "omni", "--seeds", 2, "--set", "w.bs=8k")
    table = cli("replay", "j.txt", *options, *files, cwd=tmp_path).stdout
    assert "300 reads and 256 writes" in table
    assert all(text in table for text in ("±", "behind GC", "w: writes a second", "steady"))
    assert ",'=SUM(1)," in (tmp_path / "l.csv").read_text()
    assert "Why reads were slow" in (tmp_path / "r.html").read_text()

"""fio's iologs and latency logs, as the real fio writes and replays them."""

import json
import subprocess

import pytest

from omniflash import InputError
from omniflash.traces import READ, TRIM, WRITE, read_trace
from tests.support.traces import read_text, requests_of

JOB = ["--ioengine=null", "--size=64m", "--number_ios=60", "--rw=randrw", "--bsrange=4k-64k"]


def fio(folder, *options):
    command = ["fio", "--name=job", "--output-format=json", *options]
    return json.loads(subprocess.check_output(command, cwd=folder))["jobs"][0]


def without_times(trace):
    return [request[1:] for request in requests_of(trace)]


def test_an_iolog_and_a_latency_log_hold_what_fio_did(tmp_path):
    logs = ["--write_iolog=io", "--write_lat_log=a", "--write_bw_log=a", "--log_offset=1"]
    done = fio(tmp_path, *JOB, *logs, "--filename=my file")
    trace = read_trace(tmp_path / "io")
    for kind in ("read", "write"):
        assert trace.summary()[f"{kind}s"] == done[kind]["total_ios"]
        assert trace.summary()[f"{kind}_bytes"] == done[kind]["io_bytes"]
    for log in ("a_lat.1.log", "a_bw.1.log"):
        assert without_times(read_trace(tmp_path / log)) == without_times(trace)


def test_a_second_run_follows_the_first_in_the_same_iolog(tmp_path):
    fio(tmp_path, *JOB, "--write_iolog=io")
    once = without_times(read_trace(tmp_path / "io"))
    fio(tmp_path, *JOB, "--write_iolog=io")
    trace = read_trace(tmp_path / "io")
    assert without_times(trace) == once * 2
    assert "2 runs" in trace.notes[-1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "no offsets"),
        (["--log_prio=1"], "no offsets"),
        (["--log_offset=1", "--log_avg_msec=2", "--thinktime=500"], "averages"),
    ],
)
def test_a_log_that_is_no_trace_is_refused(tmp_path, options, cause):
    fio(tmp_path, *JOB, "--write_lat_log=a", *options)
    with pytest.raises(InputError, match=f"a fio log .*{cause}"):
        read_trace(tmp_path / "a_lat.1.log")


def test_five_whole_numbers_could_be_fios_or_flashnets(tmp_path):
    text = "2, 179961, 0, 4096, 8192\n5, 308101, 1, 4096, 4096\n"
    with pytest.raises(InputError, match="--format fiolog or --format flashnet"):
        read_text(tmp_path, text)
    assert read_text(tmp_path, text, format="fiolog").op.tolist() == [READ, WRITE]
    assert read_text(tmp_path, text, format="flashnet").op.tolist() == [WRITE, READ]


def version_2(*waits):
    actions = ["add", "open", "read 0 4096", f"wait {waits[0]} 0", "write 8192 1000", "sync 0 0"]
    actions += [f"wait {waits[1]} 0", "trim 4096 4096", "close"]
    return "fio version 2 iolog\n" + "".join(f"f {action}\n" for action in actions)


def test_a_wait_is_milliseconds_since_the_start(tmp_path):
    trace = read_text(tmp_path, version_2(500, 750))
    assert requests_of(trace) == [
        (0, 0, 4096, READ),
        (500 * 10**6, 8192, 1000, WRITE),
        (750 * 10**6, 4096, 4096, TRIM),
    ]
    assert "--format fio2-manual" in trace.warnings[0]
    assert read_text(tmp_path, version_2(500, 750), format="fio2").warnings == []


def test_waits_that_do_not_rise_need_a_format(tmp_path):
    with pytest.raises(InputError, match=r"line 8: the waits do not rise.*--format fio2-manual"):
        read_text(tmp_path, version_2(500, 250))
    for format, times_us in (("fio2-manual", [0, 500, 750]), ("fio2", [0, 500_000, 500_000])):
        trace = read_text(tmp_path, version_2(500, 250), format=format)
        assert (trace.time_ns // 1000).tolist() == times_us


def test_version_2_without_waits_warns_that_all_arrive_at_once(tmp_path):
    trace = read_text(tmp_path, "fio version 2 iolog\n/f read 0 4096\n/f read 4096 4096\n")
    assert "no waits" in trace.warnings[0]

"""Logs of events: each request counts once, and every other line is counted."""

import struct
import subprocess

import pytest

from omniflash import InputError
from omniflash.traces import READ, TRIM, WRITE
from tests.support.traces import read_text, requests_of, sample_requests, text_in

REQUESTS = sample_requests()


def test_blkparse_reads_discards_and_passes_over_flushes_and_statistics(tmp_path):
    text = """Input file sda.blktrace.0 added
  8,0    0    0   0.000000000     0  m   N cfq77 alloced
  8,0    0    1   0.000000000    77  P   N [dd]
  8,0    0    2   0.000000100    77  D  FN [kworker]
  8,0    0    3   0.000001000    77  D FWFS 8 + 8 [dd]
  8,0    0    4   0.000002000    77  D   R 36 (12 00 00 00 24 00 ..) [scsi_id]
  8,0    0    5   0.000003000    77  D  DS 2048 + 1048576 [fstrim]
CPU0 (sda):
 Reads Queued:           0,        0KiB\t Writes Queued:           0,        0KiB
Throughput (R/W): 0KiB/s / 0KiB/s
"""
    assert requests_of(read_text(tmp_path, text)) == [
        (0, 4096, 4096, WRITE),
        (2000, 1 << 20, 256 << 20, TRIM),
        (2000, 257 << 20, 256 << 20, TRIM),
    ]


def test_blkparse_falls_back_on_queue_events(tmp_path):
    lines = [line for line in text_in("blkparse", REQUESTS).splitlines() if " D " not in line]
    trace = read_text(tmp_path, "\n".join(lines))
    assert requests_of(trace) == REQUESTS
    assert "queue (Q) events" in trace.notes[0]


def blktrace_event(sequence, time_ns, sector, action, writes):
    """struct blk_io_trace, of 4 KiB on device 8,0."""
    codes = {"Q": (1, 4), "R": (6, 5), "D": (7, 6), "C": (8, 7)}
    number, category = codes[action]
    word = number | (1 << category | 1 << 8 | (2 if writes else 1)) << 16
    fields = (0x65617407, sequence, time_ns, sector, 4096, word, 77, 8 << 20, 0, 0, 0)
    return struct.pack("=IIQQIIIIIHH", *fields)


def test_what_blkparse_really_prints_with_a_requeue_and_an_appended_run(tmp_path):
    events = [(0, 8, "Q"), (10, 8, "D"), (20, 8, "R"), (30, 16, "Q"), (40, 16, "D"), (50, 8, "D")]
    events += [(60, 16, "C"), (70, 8, "C"), (80, 8, "Q"), (90, 8, "D")]
    (tmp_path / "sda.blktrace.0").write_bytes(
        b"".join(
            blktrace_event(index + 1, 5000 + time_us * 1000, sector, action, writes=sector == 8)
            for index, (time_us, sector, action) in enumerate(events)
        )
    )
    text = subprocess.check_output(["blkparse", "-i", "sda"], cwd=tmp_path, text=True)
    once = [(0, 8192, 4096, READ), (10_000, 4096, 4096, WRITE), (50_000, 4096, 4096, WRITE)]
    assert requests_of(read_text(tmp_path, text)) == once
    twice = read_text(tmp_path, text * 2)
    assert requests_of(twice) == once + [(t + 90_000, *rest) for t, *rest in once]
    left_out = twice.summary()["left_out"]
    assert (left_out["requeued"], left_out["other_events"]) == (2, 12)
    assert len(twice) + sum(left_out.values()) == len([*filter(str.strip, text.splitlines())]) * 2


@pytest.mark.parametrize("wrapped", ["1266874888.709551616", "18446744072.709551616"])
def test_blkparse_prints_a_time_before_its_first_as_a_huge_one(tmp_path, wrapped):
    text = f"8,0 0 1 0.000000000 7 D R 8 + 8 [a]\n8,0 1 1 {wrapped} 7 D W 16 + 8 [a]\n"
    assert read_text(tmp_path, text).time_ns.tolist() == [0, 10**9]


def test_tracepoints_in_their_several_dresses(tmp_path):
    text = """cpus=2
 dd-7 [000] 5.000001: sched_switch: prev_comm=dd prev_pid=7 ==> next_comm=a
 dd-7 [000] 5.000002: block_bio_queue: 8,0 R 8 + 8 [dd]
 dd-7 [000] 5.000003: block_io_start: 8,0 R 4096 () 8 + 8 [dd]
 a "b-7 (  7) [000] d..1. 5.000010: block_rq_issue:   8,0 R 0 () 8 + 8 [a "b]
 dd-7 [000] 5.000015: block_rq_requeue: 8,0 R () 8 + 8 [0]
 dd-7 [000] 5.000020: block_rq_issue: 8,0 R 4096 () 8 + 8 none,0,0 [dd]
CPU:1 [LOST 12 EVENTS]
 dd-7 [000] 5.000030: block_rq_issue: 8,0 FF 0 () 18446744073709551615 + 0 [dd]
 dd-7 [000] 5.000031: block_rq_issue: 8,0 N 36 (12 00 00 00 24 00) 0 + 0 [scsi_id]
 dd 7 [000] 5.000040:  1 block:block_rq_issue: 8,0 DS 8192 () 16 + 16 0x2,0,4 [dd]
\tffffffff813a blk_mq_start_request ([kernel.kallsyms])
"""
    trace = read_text(tmp_path, text)
    assert requests_of(trace) == [(0, 4096, 4096, READ), (20_000, 8192, 8192, TRIM)]
    assert len(trace) + sum(trace.summary()["left_out"].values()) == text.count("\n")
    assert "lost events" in trace.warnings[0]


def test_a_trace_clock_that_counts_needs_its_unit(tmp_path):
    text = "".join(f"dd-7 [000] {t}: block_rq_issue: 8,0 R 512 () 8 + 1 [dd]\n" for t in (5, 95))
    with pytest.raises(InputError, match=r"counts ticks.*--time-unit"):
        read_text(tmp_path, text)
    assert read_text(tmp_path, text, time_unit="ns").time_ns.tolist() == [0, 90]


def test_biosnoop_requests_come_when_they_were_issued(tmp_path):
    text = """TIME(s)     COMM           PID    DISK    T SECTOR     BYTES  QUE(ms) LAT(ms)
0.000000    Web Content    18     sda     R 8          4096      9.00    0.25
0.000100    ?              0              R -1         0         0.00    0.10
Possibly lost 3 samples
0.001000    dd             19     sda     W 16         8192      9.00    2.00
"""
    trace = read_text(tmp_path, text)
    assert requests_of(trace) == [(0, 8192, 8192, WRITE), (750_000, 4096, 4096, READ)]
    assert trace.summary()["left_out"] == {"text": 2, "no_data": 1}


@pytest.mark.parametrize(
    ("name", "stages"),
    [
        ("action", "QDC"),
        ("event", ("block_rq_insert", "block_rq_issue", "block_rq_complete")),
        ("phase", ("queued", "start", "end")),
        ("what", "QDC"),
    ],
)
def test_a_table_of_stages_counts_the_issues(tmp_path, name, stages):
    rows = (
        f"{t + lag},{stage},{'RW'[op]},{at},{size}\n"
        for t, at, size, op in REQUESTS
        for lag, stage in zip((-size // 9, 0, 900), stages, strict=True)
    )
    trace = read_text(tmp_path, f"time_ns,{name},op,offset,size\n" + "".join(rows))
    assert requests_of(trace) == REQUESTS
    assert trace.summary()["left_out"] == {"text": 1, "other_events": 2 * len(REQUESTS)}


def test_drive_letters_are_not_stages(tmp_path):
    rows = (f"{t},{'CD'[op]},{'RW'[op]},{at},{size}\n" for t, at, size, op in REQUESTS)
    trace = read_text(tmp_path, "time_ns,letter,op,offset,size\n" + "".join(rows))
    assert requests_of(trace) == REQUESTS


def test_rows_that_are_left_out_are_reported(tmp_path):
    text = text_in("systor", REQUESTS) + "1456300801.5,,,2,4096,4096\n#1456300802.5,1,R,2,0,512\n"
    trace = read_text(tmp_path, text)
    assert trace.summary()["left_out"] == {"text": 1, "commented_out": 1, "no_operation": 1}
    assert "1 of the requests have no operation" in trace.warnings[0]
    assert "comments that look like rows: 1" in trace.notes[-1]


def test_tectonic_lays_out_each_shard_of_a_block_and_repeats_rows(tmp_path):
    rows = ["7 0 512 1679100000.25 2 0 0 3 2 20", "7 0 512 1679100000.75 6 0 0 4 1 20"]
    trace = read_text(tmp_path, "\n".join(rows))
    assert requests_of(trace) == [(0, 0, 512, READ)] * 2 + [(500_000_000, 1 << 20, 512, WRITE)]


def test_a_grouped_row_of_the_performance_analyzer_is_refused(tmp_path):
    with pytest.raises(InputError, match="line 42: the row sums several"):
        read_text(tmp_path, text_in("wpa", REQUESTS) + "Read,a.exe,9.5,9.6,8192,0x0,0,2\n")

"""Times and devices that are arranged, and input that is refused."""

import gzip

import pytest

from omniflash import InputError
from omniflash.traces import READ
from tests.support.traces import (
    FORMATS,
    read_text,
    requests_of,
    sample_requests,
    ssdsim_text,
    text_in,
)

REQUESTS = sample_requests(300)
IN_MICROSECONDS = ssdsim_text([(t // 1000, *rest) for t, *rest in REQUESTS])
MIB = 1 << 20


def only_warning(trace):
    [warning] = trace.warnings
    return warning


def test_unsorted_times_are_sorted_and_ties_keep_their_order(tmp_path):
    trace = read_text(tmp_path, "30 0 1 8 1\n10 0 2 8 1\n30 0 3 8 1\n10 0 4 8 1\n", time_unit="ns")
    assert [(t, at // 512) for t, at, *_ in requests_of(trace)] == [
        (0, 2),
        (0, 4),
        (20, 1),
        (20, 3),
    ]
    assert "sorted by time: 2 of" in only_warning(trace)


@pytest.mark.parametrize("line", [1, 150, 301])
@pytest.mark.parametrize("time", [0, 10**18, 10**30])
def test_an_absurd_time_is_named_and_skipped(tmp_path, line, time):
    lines = ssdsim_text([(t + 10**15, *rest) for t, *rest in REQUESTS]).splitlines()
    lines.insert(line - 1, f"{time} 0 8 8 1")
    trace = read_text(tmp_path, "\n".join(lines))
    assert requests_of(trace) == REQUESTS
    assert f"line {line}: skipped" in only_warning(trace)


def test_a_long_pause_is_not_absurd(tmp_path):
    requests = REQUESTS + [(t + 86_400 * 10**9, *rest) for t, *rest in REQUESTS[:50]]
    assert requests_of(read_text(tmp_path, ssdsim_text(requests), time_unit="ns")) == requests


def test_whole_seconds_are_spread_over_their_second(tmp_path):
    text = "0.000 0 8 8 1\n" * 8 + "3000.000 0 8 8 1\n" * 2
    trace = read_text(tmp_path, text)
    assert (trace.time_ns / 1e9).tolist() == [n / 8 for n in range(8)] + [3.0, 3.5]
    assert trace.summary()["duration_s"] == 3.0
    assert "whole seconds" in only_warning(trace)


def test_devices_lie_side_by_side_on_mebibyte_boundaries(tmp_path):
    rows = [("a", 5 * MIB + 512), ("b", 512), ("a", 7 * MIB), ("c", 900 * MIB), ("b", MIB - 4096)]
    text = "".join(f"{n},{disk},r,{at},4096\n" for n, (disk, at) in enumerate(rows))
    trace = read_text(tmp_path, "time_ms,disk,op,offset,size\n" + text)
    assert trace.offset.tolist() == [512, 3 * MIB + 512, 2 * MIB, 4 * MIB, 4 * MIB - 4096]
    assert "3 devices" in trace.notes[-1]


def test_requests_that_move_nothing_are_left_out_and_counted(tmp_path):
    trace = read_text(tmp_path, "0 0 8 8 1\n5 0 8 0 1\n9 0 16 8 1\n")
    assert requests_of(trace) == [(0, 4096, 4096, READ), (9, 8192, 4096, READ)]
    assert trace.notes[-1] == "Left out, as requests that move no data: 1."


@pytest.mark.parametrize("line", [1, 2, 150, 301])
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("5 0 8", "3 fields where 5"),
        ("5 0 8 8 1 9", "6 fields where 5"),
        ("5x 0 8 8 1", 'the time "5x"'),
        ("nan 0 8 8 1", 'the time "nan"'),
        ("#N/A 0 8 8 1", 'the time "#N/A"'),
        ("5 NaN 8 8 1", 'the device "NaN"'),
        ("5 0 -8 8 1", 'the offset "-8"'),
        ("5 0 8 8.5 1", 'the size "8.5"'),
        ("5 0 8 8 7", 'the operation "7"'),
        ("5 0 3.17317E+09 8 1", "lost its last digits"),
        ("5 0 8 524289 1", "limit of 256 MiB"),
        ("5 0 99999999999999999999999 8 1", "limit of 1 EiB"),
        ("5 0 8 \0 1", "binary"),
        pytest.param("5" * 70_000, "limit of 64 KiB", id="long"),
    ],
)
def test_a_bad_row_gets_its_file_line_and_cause(tmp_path, line, row, cause):
    lines = ssdsim_text(REQUESTS).splitlines()
    lines.insert(line - 1, row)
    with pytest.raises(InputError, match=f"input: line {line}: .*{cause}"):
        read_text(tmp_path, "\n".join(lines))


# Half a line of ftrace or perf could be any event, and is counted as one.
@pytest.mark.parametrize("format", sorted(set(FORMATS) - {"ftrace", "perf"}))
def test_a_last_row_cut_short_is_refused(tmp_path, format):
    lines = text_in(format, REQUESTS).splitlines()
    lines[-1] = lines[-1][: len(lines[-1]) // 2]
    with pytest.raises(InputError, match=f"line {len(lines)}: "):
        read_text(tmp_path, "\n".join(lines))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "input: the file is empty"),
        ("\ufeff\r\n\r\n", "input: the file is empty"),
        ("# nothing\n", "only comments"),
        ("time,op,offset,size\n", "line 1: no requests"),
        ("Dear reader,\nthis is prose.\n", "line 1: no requests"),
        ("1 2 3\n4 5 6\n", "line 1: .* no known trace format.*--columns"),
        ("time,op,place,size\n1,r,0,512\n", "names no offset column"),
        ("0,R,4096,512\n9,W,0,512\n", "no known trace format"),
        ("".join(f"{n},R,0,512,{n % 2 * 50 + 9}\n" for n in range(40)), "no known trace format"),
        ("5 web R 4096 512\n9 web W 8192 512\n", "no known trace format"),
        ("when,dev,size,offset,op\n0,0,8,16,1\n", "names no time column"),
        ("time_s,op,offset,bytes\nx,r,4096\n2,r,0,512\n", "line 2: 3 fields"),
        (b"\x07taeBLK\0\0", "line 1: binary"),
        (b"PK\x03\x04", "cut short"),
        (b"\x28\xb5\x2f\xfd", "cut short"),
        (gzip.compress(IN_MICROSECONDS.encode(), mtime=0)[:-20], "cut short"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_a_file_that_is_no_trace_is_refused_with_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read_text(tmp_path, content)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"format": "tsv"}, '--format "tsv" .* ssdsim'),
        ({"format": "msr"}, "line 1: .*read as msr"),
        ({"time_unit": "h"}, "--time-unit"),
        ({"address_unit": "words"}, "--address-unit"),
        ({"columns": "time,op,size"}, "no offset column"),
        ({"columns": "time,time,offset,size,op"}, '"time" is unknown or repeated'),
        ({"columns": "time,_,_,_,offset,size,op"}, "line 1: 5 fields where 7"),
        ({"columns": "time,_,offset,size,op", "format": "msr"}, "only one"),
        ({"time_unit": "s"}, "ten years.*--time-unit"),
    ],
)
def test_wrong_options_are_refused_by_name(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        read_text(tmp_path, ssdsim_text(REQUESTS), **options)

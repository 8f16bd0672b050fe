import numpy as np
import pytest

import omniflash
from omniflash.traces import READ, TRIM, WRITE, trace_from_arrays
from tests.support.traces import read_text, requests_of, sample_requests, text_in

REQUESTS = sample_requests(200)


def test_arrays_replay_as_the_same_requests_in_a_file_do(tmp_path):
    made = trace_from_arrays(*np.array(REQUESTS).T)
    read = read_text(tmp_path, text_in("csv", REQUESTS))
    assert requests_of(made) == REQUESTS
    first, second = (omniflash.replay(t, "omni", profile="small")["omni"] for t in (made, read))
    assert first.summary()["read_us"] == second.summary()["read_us"]


def test_one_value_stands_for_a_column_and_times_are_sorted_from_0():
    times = np.array([7, 5, 5], "timedelta64[us]")
    trace = trace_from_arrays(times, [0.0, 4096.0, 8192.0], 512, ["Write", "r", "trim"])
    assert requests_of(trace) == [(0, 4096, 512, READ), (0, 8192, 512, TRIM), (2000, 0, 512, WRITE)]


def test_the_arrays_are_copied_and_a_long_trim_is_split():
    offsets = np.zeros(1, np.uint64)
    trace = trace_from_arrays(0.4, offsets, 300 << 20, TRIM)
    offsets[0] = 1
    assert requests_of(trace) == [(0, 0, 256 << 20, TRIM), (0, 256 << 20, 44 << 20, TRIM)]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"offset": [0, -1]}, "request 1: offset is -1"),
        ({"offset": [0, 0.5]}, "request 1: offset is 0.5"),
        ({"offset": [0, 1 << 61]}, "request 1: offset is over the limit"),
        ({"offset": [0]}, "2, 1, 2 and 2 values"),
        ({"offset": [[0, 0]]}, "one dimension"),
        ({"time_ns": [0, np.nan]}, "request 1: time_ns is nan"),
        ({"time_ns": [0, 10**18]}, "ten years"),
        ({"time_ns": []}, "at least one"),
        ({"size": [512, 0]}, "request 1: size must be"),
        ({"size": 1 << 30}, "request 0: size must be"),
        ({"op": [0, 3]}, "request 1: op must be"),
        ({"op": [True, False]}, "op must hold whole numbers, not bool"),
        ({"op": "flush"}, "op holds 'flush'"),
    ],
)
def test_a_wrong_value_is_named(change, cause):
    with pytest.raises(omniflash.InputError, match=cause):
        trace_from_arrays(**{"time_ns": [0, 1], "offset": 0, "size": 512, "op": READ, **change})

import io
import sys

import pyarrow
import pyarrow.parquet
import pytest

from omniflash import InputError
from tests.support.packing import PACKINGS
from tests.support.traces import read_text, requests_of, sample_requests

REQUESTS = sample_requests(300)
TIMES, OFFSETS, SIZES, OPS = map(list, zip(*REQUESTS, strict=True))
WORDS = [["read", "write"][op] for op in OPS]


def parquet(**columns):
    output = io.BytesIO()
    table = pyarrow.table({"offset": OFFSETS, "size": SIZES, **columns})
    pyarrow.parquet.write_table(table, output, row_group_size=70)
    return output.getvalue()


@pytest.mark.parametrize(
    "columns",
    [
        {"time_ns": TIMES, "op": WORDS},
        {"time_s": [t / 1e9 for t in TIMES], "is_write": [bool(op) for op in OPS]},
        {"time": pyarrow.array([t // 1000 for t in TIMES], pyarrow.duration("us")), "ddir": OPS},
        {
            "time": pyarrow.array([t + 17 * 10**17 for t in TIMES], pyarrow.timestamp("ns", "UTC")),
            "op": pyarrow.array(WORDS).dictionary_encode(),
        },
        {
            "note": ['# a,\n"b"'] * 300,
            "tags": [[1, 2]] * 300,
            "hash": [b"\0\xff"] * 300,
            "latency": [None, 1.5] * 150,
            "time_ns": TIMES,
            "op": WORDS,
        },
    ],
    ids=["plain", "floats", "durations", "dates", "other columns"],
)
def test_columns_are_named_as_in_a_header(tmp_path, columns):
    trace = read_text(tmp_path, parquet(**columns))
    assert (requests_of(trace), trace.warnings) == (REQUESTS, [])


def test_it_may_be_packed_and_takes_options(tmp_path):
    stored = PACKINGS["zip"](parquet(when=TIMES, op=OPS))
    trace = read_text(tmp_path, stored, columns="offset,size,time_ns,is_write")
    assert requests_of(trace) == REQUESTS


def test_a_missing_value_or_a_lost_end_is_refused(tmp_path):
    with pytest.raises(InputError, match='line 3: the time ""'):
        read_text(tmp_path, parquet(time_ns=[0, None, *TIMES[2:]], op=WORDS))
    with pytest.raises(InputError, match="input: the Parquet is damaged"):
        read_text(tmp_path, parquet(time_ns=TIMES, op=WORDS)[:-50])


def test_without_pyarrow_the_extra_is_named(tmp_path, monkeypatch):
    stored = parquet(time_ns=TIMES, op=WORDS)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match=r"omniflash\[parquet\]"):
        read_text(tmp_path, stored)

"""Seeded damage to packed, wide and Parquet traces. `make fuzz` runs many more cases."""

import io

import numpy as np
import pyarrow.csv
import pyarrow.parquet
import pytest

from omniflash.traces import read_trace
from tests.support.fuzzing import fuzz
from tests.support.packing import PACKINGS
from tests.support.traces import sample_requests, text_in

TEXT = text_in("csv", sample_requests())


def as_parquet(text):
    output = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.csv.read_csv(io.BytesIO(text)), output)
    return output.getvalue()


STORED = {**PACKINGS, "utf-16": lambda text: text.decode().encode("utf-16"), "parquet": as_parquet}


@pytest.mark.parametrize("name", STORED)
def test_fuzzed_file_is_refused_or_orderly(tmp_path, name):
    def read(file):
        (tmp_path / name).write_bytes(file.read())
        return read_trace(tmp_path / name)

    for trace in fuzz(name, STORED[name](TEXT.encode()), read):
        assert np.all(trace.time_ns[1:] >= trace.time_ns[:-1]) and trace.size.min() > 0

"""Seeded damage to the files that Python reads. `make fuzz` runs many more cases."""

import bz2
import gzip
import io
import lzma
import os
import random
import warnings

import numpy as np
import pytest

from omniflash import InputError, vectors
from omniflash.traces import read_trace
from tests.support.traces import sample_requests, text_in

FIRST = int(os.environ.get("FUZZ_SEED", 0))
SEEDS = range(FIRST, FIRST + int(os.environ.get("FUZZ_CASES", 150)))
TOKENS = [
    *(b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f", b"\0\0\0\0", b"\xff\xfe", b"\xef\xbb\xbf"),
    *(
        b"-1",
        b"99999999999999999999",
        b"1e999",
        b"nan",
        b"True",
        b"'O'",
        b"'>U9'",
        b"(",
        b"[",
        b"{",
    ),
    *(b'"', b",", b";", b"\t", b"\r", b"\n", b"#", b"sep="),
]
ROWS = np.arange(24, dtype="<f4").reshape(6, 4)


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def vecs(array):
    return b"".join(np.int32(len(row)).tobytes() + row.tobytes() for row in array)


CSV = "a,b,c,d\n" + "".join(",".join(map(str, row)) + "\n" for row in ROWS)
VECTORS = {
    "rows.npy": npy(ROWS),
    "columns.npy": npy(np.asfortranarray(ROWS.astype(">i2"))),
    "rows.fvecs": vecs(ROWS),
    "rows.bvecs": vecs(ROWS.astype("u1")),
    "rows.csv": CSV.encode(),
    "rows.tsv": CSV.replace(",", "\t").encode("utf-16"),
}
TRACE = text_in("msr", sample_requests()).encode()
TRACES = {
    "trace.gz": gzip.compress(TRACE, mtime=0),
    "trace.bz2": bz2.compress(TRACE),
    "trace.xz": lzma.compress(TRACE, preset=0),
    "trace.csv": TRACE.decode().encode("utf-16"),
}


def mutate(content, dice):
    for _ in range(dice.randint(1, 3)):
        at = dice.randrange(min(len(content), dice.choice([16, 128, 1 << 20])) + 1)
        new = dice.choice([dice.choice(TOKENS), dice.randbytes(1), b""])
        replaced = dice.choice([len(new)] * 4 + [0, dice.randrange(20), len(content)])
        content = content[:at] + new + content[at + replaced :]
    return content


def fuzz(path, sound, read):
    """Yield what `read` makes of each damaged copy that it does not refuse by name."""
    path.write_bytes(sound)
    read(path)
    for seed in SEEDS:
        path.write_bytes(mutate(sound, random.Random(seed)))
        try:
            with warnings.catch_warnings(action="ignore"):
                yield read(path)
        except InputError as error:
            assert path.name in str(error), seed
        except Exception as error:
            error.add_note(f"replay with FUZZ_CASES=1 FUZZ_SEED={seed}")
            raise


@pytest.mark.parametrize("name", VECTORS)
def test_fuzzed_vectors_are_refused_or_give_a_table_of_numbers(tmp_path, name):
    for array in fuzz(tmp_path / name, VECTORS[name], vectors.read):
        assert array.ndim == 2 and array.size > 0 and array.dtype.kind in "biuf"


@pytest.mark.parametrize("name", TRACES)
def test_fuzzed_packed_trace_is_refused_or_orderly(tmp_path, name):
    for trace in fuzz(tmp_path / name, TRACES[name], read_trace):
        assert np.all(trace.time_ns[1:] >= trace.time_ns[:-1])

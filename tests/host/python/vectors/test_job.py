from contextlib import contextmanager

import numpy as np
import pytest

from omniflash import InputError, vectors
from omniflash.vectors import layout
from tests.support.vectors import bigann, npy, tensors, vecs

ROWS = [[1.5, -2.0, 1300.0], [4.0, 5.25, 6.0], [0.0, 8.0, 9.0]]
ONES = np.ones((5, 3), np.float32)


@contextmanager
def prepare(path, queries):
    with path.open("rb") as file, vectors.prepare(str(path), file, queries) as job:
        yield job


@pytest.mark.parametrize(
    ("name", "content", "stride"),
    [
        ("v.npy", npy(ONES), 12),
        ("no-suffix", npy(ONES.astype(np.int8)), 3),
        ("v.FVECS", vecs(ONES), 16),
        ("v.bvecs", vecs(ONES, "u1"), 7),
        ("v.fbin", bigann(ONES), 12),
        ("v.u8bin", bigann(ONES, "u1"), 3),
        ("v.i8bin", bigann(ONES, "i1"), 3),
        ("v.safetensors", tensors(x=ONES), 12),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_base_of_a_kernels_type_is_scanned_in_place(saved, name, content, stride):
    with prepare(saved(name, content), [1.0, 2.0, 3.0]) as job:
        assert job.converted is None
        assert (job.layout.end, job.layout.rows, job.layout.stride) == (len(content), 5, stride)
        assert job.queries.dtype == job.layout.dtype
        assert job.queries.tolist() == [[1, 2, 3]]


@pytest.mark.parametrize(
    ("base", "query", "dtype"),
    [
        (np.array(ROWS), [1, 2, 3], np.float32),
        (np.array(ROWS, ">f4"), [1, 2, 3], np.float32),
        (np.asfortranarray(ROWS, np.float32), [1, 2, 3], np.float32),
        (np.array([[1, 2, 3], [4, 5, 255]]), [1, 2, 3], np.uint8),
        (np.array([[1, 2, 3], [4, 5, 256]]), [1, 2, 3], np.float32),
        (np.array([[1, 2, 3], [4, 5, 6]]), [1, 2, -3], np.int8),
        (np.array([[1, 2, 3], [4, 5, 200]]), [1, 2, -3], np.float32),
        (np.array([[1, 2, 3], [4, 5, 6]]), [1, 2, 3.5], np.float32),
    ],
)
def test_other_bases_become_the_narrowest_type_that_fits(saved, monkeypatch, base, query, dtype):
    monkeypatch.setattr(layout, "BLOCK_BYTES", 1)
    with prepare(saved("v.npy", npy(base)), query) as job:
        converted = np.fromfile(job.converted, job.layout.dtype).reshape(job.rows, -1)
        assert converted.dtype == job.queries.dtype == dtype
        assert (converted.tolist(), job.queries.tolist()) == (base.tolist(), [query])
    assert not job.converted.exists()


@pytest.mark.parametrize(
    ("base", "queries", "message"),
    [
        (ROWS, [[1, 2]], "row 0 of .*v.npy has 3 dimensions, but .* has 2; .*--columns 1-2"),
        (ROWS, [[1, 2, 3], [4, np.nan, 6]], "queries: row 1 .* NaN"),
        (ROWS, [[1, 2, 3], [4]], "same length"),
        ([*ROWS, [1e39, 0, 0]], ROWS, r"v.npy: row 3 .* 1e\+39"),
        (np.ones((1, 4097)), np.ones(4097), "at most 4096"),
    ],
)
def test_what_cannot_be_searched_is_refused(saved, base, queries, message):
    with (
        pytest.raises(InputError, match=message),
        prepare(saved("v.npy", npy(base)), queries),
    ):
        pass


def test_a_ragged_base_is_never_scanned_in_place(saved):
    path = saved("v.fvecs", vecs([*ROWS, [1, 2], *ROWS]))
    with pytest.raises(InputError, match="has 2 dimensions"), prepare(path, ROWS):
        pass

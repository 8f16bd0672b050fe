import io

import numpy as np
import pytest

from omniflash import InputError, vectors
from omniflash.vectors import binary

ROWS = [[1.5, -2.0, 1300.0], [4.0, 5.25, 6.0], [0.0, 8.0, 9.0]]
CSV = "1.5,-2,1300\n4,5.25,6\n0,8,9\n"


def vecs_bytes(rows, dtype="<f4"):
    return b"".join(np.int32(len(row)).tobytes() + np.array(row, dtype).tobytes() for row in rows)


def npy_bytes(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def prepare(path, queries, columns=None):
    return vectors.prepare(str(path), lambda: path.open("rb", buffering=0), queries, columns)


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        CSV.rstrip(),
        CSV.replace("\n", "\r\n").encode("utf-8-sig"),
        CSV.replace("\n", "\r"),
        CSV.replace(",", "\t").encode("utf-16"),
        CSV.encode("utf-16-le"),
        CSV.replace(",", "   "),
        CSV.replace(",", " , ").replace("\n", ",,\n,,,\n\n"),
        CSV.replace(",", ";").replace(".", ",").replace("1300", "1.300,0"),
        CSV.replace("1300", '"1,300"').replace("-", "\u2212"),
        "sep=|\n" + CSV.replace(",", "|"),
        "# made by hand, today\n" + CSV,
        ("Größen; run 7\nYear,2024\n\nx,y,z\n" + CSV).encode("cp1252"),
        "x,y,z\n1.5,-2,1300\nx,y,z\n4,5.25,6\n0,8,9\n",
        ",0,1,2\n0,1.5,-2,1300\n1,4,5.25,6\n2,0,8,9\n",
        '"","a","b","c"\n"r1",1.5,-2,1300\n"r2",4,5.25,6\n"r3",0,8,9\n',
    ],
)
def test_text_as_people_save_it_gives_the_same_rows(saved, content):
    assert vectors.read(saved("v.csv", content)).tolist() == ROWS


def test_a_first_line_that_counts_from_zero_is_never_taken_silently(saved):
    with pytest.warns(UserWarning, match="line 1 .* skipped"):
        assert vectors.read(saved("v.csv", "0,1,2\n1.0,2.0,3.5\n")).tolist() == [[1, 2, 3.5]]
    with pytest.warns(UserWarning, match="read as row 0"):
        assert vectors.read(saved("v.csv", "0,1,2\n3,4,5\n")).tolist() == [[0, 1, 2], [3, 4, 5]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("v.csv", "", "is empty"),
        ("v.csv", "\n \n", "holds no vectors"),
        ("v.csv", "x,y\n", "no line of numbers"),
        ("v.csv", "x,y\n1,2\n\n3\n4,5\n", "line 4: row 1 .* has 1 values, but line 2 has 2"),
        ("v.csv", "1,2\n3,4,5\n6,7,8\n", "line 2: row 1 .* has 3 values, but line 1 has 2"),
        ("v.csv", "nan,2\n3,4\n", "line 1: row 0 .* column 1, holds NaN"),
        ("v.csv", "1,2\n#N/A,4\n", "line 2: row 1 .* holds '#N/A'"),
        ("v.csv", "x,y\n#DIV/0!,2\n3,4\n", "line 2: row 0 .* holds '#DIV/0!'"),
        ("v.csv", "1,2,3\n4,,6\n", "line 2: row 1 .* column 2, is empty"),
        ("v.csv", "1,2o,3\n4,5,6\n", "line 1: row 0 .* column 2, holds '2o'"),
        ("v.csv", "1,2,setosa\n4,5,setosa\n", "column 3, holds 'setosa'.* --columns"),
        ("v.csv", "1,234;5\n2,500;6\n", "line 1: the comma in '1,234'"),
        ("v.bin", vecs_bytes(ROWS), "neither text nor .npy"),
        ("v.npy", CSV, "not a .npy"),
        ("v.npy", npy_bytes(ROWS)[:40], "header is damaged"),
        ("v.npy", npy_bytes(ROWS)[:-30], "cut short in row 1 "),
        ("v.npy", npy_bytes(ROWS) * 2, "bytes after its 3 rows"),
        ("v.npy", npy_bytes(np.zeros((0, 3))), "holds no vectors"),
        ("v.npy", npy_bytes(np.zeros((2, 2, 2))), "reshape"),
        ("v.npy", npy_bytes(np.array([[1, "a"]], object)), "real numbers"),
        ("v.fvecs", b"\x03", "row 0 claims"),
        ("v.fvecs", vecs_bytes(ROWS)[:-1], "cut short in row 2 "),
        ("v.fvecs", vecs_bytes(ROWS) + b"\x03", "cut short in row 3 "),
        ("v.fvecs", vecs_bytes([*ROWS, [1, 2], *ROWS]), "row 3 .* has 2 dimensions"),
    ],
)
def test_a_faulty_file_is_named_with_its_row(saved, name, content, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        vectors.read(saved(name, content))


@pytest.mark.parametrize(
    ("name", "content", "offset", "stride"),
    [
        ("v.npy", npy_bytes(np.ones((5, 3), np.float32)), 128, 12),
        ("no-suffix", npy_bytes(np.ones((5, 3), np.int8)), 128, 3),
        ("v.FVECS", vecs_bytes([[1, 1, 1]] * 5), 0, 16),
        ("v.bvecs", vecs_bytes([[1, 1, 1]] * 5, "u1"), 0, 7),
    ],
)
def test_a_base_of_a_kernels_type_is_scanned_in_place(saved, name, content, offset, stride):
    with prepare(saved(name, content), [1.0, 2.0, 3.0]) as job:
        assert job.converted is None
        assert (job.layout.offset, job.layout.rows, job.layout.stride) == (offset, 5, stride)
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
        (np.array([[1, 2, 3], [4, 5, 6]], np.uint8), [1, 2, -3], np.int8),
        (np.array([[1, 2, 3], [4, 5, 200]], np.uint8), [1, 2, -3], np.float32),
        (np.array([[1, 2, 3], [4, 5, 6]], np.uint8), [1, 2, 3.5], np.float32),
    ],
)
def test_other_bases_become_the_narrowest_type_that_fits(saved, monkeypatch, base, query, dtype):
    monkeypatch.setattr(binary, "BLOCK_BYTES", 1)
    with prepare(saved("v.npy", npy_bytes(base)), query) as job:
        converted = np.load(job.converted)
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
        prepare(saved("v.npy", npy_bytes(base)), queries),
    ):
        pass


@pytest.mark.parametrize(
    ("content", "column", "labels"),
    [
        ("3\n10\n3\n", None, [3, 10, 3]),
        ("digit\r\n3\r\n10\r\n3\r\n", None, [3, 10, 3]),
        ("3.000000000000000000e+00\n1.000000000000000000e+01\n3.0\n", None, [3, 10, 3]),
        ("007\n7\n007\n", None, ["007", "7", "007"]),
        ('sea lion\n"a, b"\nsea lion\n', None, ["sea lion", "a, b", "sea lion"]),
        ("1.5,cat\n2.5,dog\n3.5,cat\n", 1, ["cat", "dog", "cat"]),
        (npy_bytes(["cat", "dog", "cat"]), None, ["cat", "dog", "cat"]),
        (npy_bytes([[0, 3], [1, 10], [2, 3]]), 1, [3, 10, 3]),
    ],
)
def test_labels_keep_their_values(saved, content, column, labels):
    assert vectors.read_labels(saved("labels", content), 3, column) == labels


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\nb\n", "has 2 labels, but the base has 3"),
        ("a\nb\na\nb\n", "has 4 labels"),
        ("1\n2\n3\n4\n", "has 4 labels"),
        ("1,a\n2,b\n3,c\n", "--label-column"),
        (npy_bytes([1, np.nan, 2]), "row 1 "),
    ],
)
def test_faulty_labels_are_refused(saved, content, message):
    with pytest.raises(InputError, match=message):
        vectors.read_labels(saved("labels", content), 3)


def test_a_ragged_base_is_never_scanned_in_place(saved):
    path = saved("v.fvecs", vecs_bytes([*ROWS, [1, 2], *ROWS]))
    with pytest.raises(InputError, match="has 2 dimensions"), prepare(path, ROWS):
        pass


def test_headers_that_point_to_a_mistake_are_heeded(saved):
    base, queries = saved("b.csv", "x,y,z\n" + CSV), saved("q.csv", "Z,X,Y\n" + CSV)
    with pytest.raises(InputError, match="--query-columns 2,3,1"), prepare(base, queries):
        pass
    with pytest.warns(match="column 1, 'id'"), prepare(saved("b.csv", "ID,y,z\n" + CSV), ROWS):
        pass


def test_the_majority_wins_and_a_tie_goes_to_the_nearest():
    assert vectors.vote("abbca", [[0, 1, 2], [3, 1, 0], [1, 0, 4, 2]]) == ["b", "c", "b"]

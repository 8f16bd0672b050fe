"""Every format gives back the rows that were written, and names what is wrong with it."""

import gzip
import io
import json
import sys

import h5py
import numpy as np
import pytest

import omniflash
from omniflash import InputError, vectors
from omniflash.vectors import layout
from tests.support.packing import PACKINGS
from tests.support.vectors import FORMATS, bigann, hdf5, npy, npz, parquet, tensors, vecs, written

ROWS = np.array([[1.5, -2.0, 1300.0], [4.0, 5.25, 6.0], [0.0, 8.0, 9.0]], "f4")


def random_rows(seed):
    dice = np.random.default_rng(seed)
    return dice.integers(0, 128, (dice.integers(15, 300), dice.integers(2, 40))).astype("f4")


@pytest.mark.parametrize("name", FORMATS)
def test_random_rows_come_back_from_every_format_packed_or_not(saved, monkeypatch, name):
    monkeypatch.setattr(layout, "BLOCK_BYTES", 1000)
    packings = {"": bytes, ".gz": gzip.compress, ".ZST": PACKINGS["zstd"], ".zip": PACKINGS["zip"]}
    for seed, (suffix, pack) in enumerate(packings.items()):
        rows = random_rows(seed)
        if suffix and name.endswith(".npz"):  # it is an archive already
            return
        assert np.array_equal(vectors.read(saved(name + suffix, pack(FORMATS[name](rows)))), rows)


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_is_searched_as_an_array_is(saved, name):
    rows = random_rows(7)
    distances = np.square(rows[:3, None] + 0.5 - rows).sum(axis=2)
    found = omniflash.knn(saved(name, FORMATS[name](rows)), rows[:3] + 0.5, k=5, place="device")
    assert np.array_equal(found.ids, np.argsort(distances, kind="stable")[:, :5])


@pytest.mark.parametrize("name", ["v.npy", "v.npz", "v.safetensors", "lists.parquet", "v.hdf5"])
def test_a_format_with_a_mark_needs_no_name(name):
    assert np.array_equal(vectors.read(io.BytesIO(FORMATS[name](ROWS))), ROWS)


def test_a_format_with_no_mark_and_no_name_needs_the_option():
    with pytest.raises(InputError, match="--query-format"):
        vectors.read(io.BytesIO(bigann(ROWS)))
    assert np.array_equal(vectors.read(io.BytesIO(bigann(ROWS)), format="fbin"), ROWS)


def with_header(entry, data):
    header = json.dumps({"x": entry}).encode()
    return len(header).to_bytes(8, "little") + header + data


def test_bfloat16_is_the_upper_half_of_float32(saved):
    entry = {"dtype": "BF16", "shape": [1, 3], "data_offsets": [0, 6]}
    path = saved("v.safetensors", with_header(entry, bytes.fromhex("803f20c04940")))
    assert vectors.read(path).tolist() == [[1.0, -2.5, 3.140625]]


@pytest.mark.parametrize("write", [npz, tensors, hdf5], ids=lambda write: write.__name__)
def test_of_several_arrays_the_usual_or_the_named_one_is_taken(saved, write):
    path = saved("v", write(train=ROWS, test=ROWS[2:], labels=np.array([7, 8, 9]), other=-ROWS))
    found = omniflash.knn(path, path, k=1, labels=path)
    assert (found.ids.tolist(), found.predictions) == ([[2]], [9])
    assert omniflash.knn(path, -ROWS[1], k=1, array="other").ids.tolist() == [[1]]
    with pytest.raises(InputError, match=r"holds a \(3, 3\), b \(3, 3\); .* --array"):
        omniflash.knn(saved("two", write(a=ROWS, b=ROWS)), ROWS)
    with pytest.raises(InputError, match=r"has no array 'x'.* --query-array"):
        omniflash.knn(path, path, query_array="x")


def test_ann_benchmarks_files_name_their_metric(saved):
    base, query = np.array([[1, 0.2], [9, 9]]), np.array([[1.0, 1.0]])
    path = saved("a.hdf5", hdf5("angular", train=base, test=query, neighbors=[[1, 0]]))
    assert omniflash.knn(path, path).ids.tolist() == [[1, 0]]
    assert omniflash.knn(path, path, metric="l2").ids.tolist() == [[0, 1]]
    with pytest.raises(InputError, match="jaccard distance; choose with --metric"):
        omniflash.knn(saved("j.hdf5", hdf5("jaccard", train=base)), query)


def test_a_parquet_table_leaves_out_words_and_the_index_but_asks_about_ids(saved):
    values = {"x": [1.5, 4.0], "y": [2, 7]}
    path = saved("v.parquet", parquet(name=["a", "b"], **values, __index_level_0__=[5, 9]))
    with pytest.warns(match=r"left out .* column 1"):
        assert vectors.read(path).tolist() == [[1.5, 2], [4, 7]]
    assert (
        vectors.read_labels(path, 2, array="name") == vectors.read_labels(path, 2, 0) == ["a", "b"]
    )
    with pytest.raises(InputError, match=r"column 1 is headed 'doc_id'.*columns 2-3"):
        vectors.read(saved("v.parquet", parquet(doc_id=[5, 9], **values)))


@pytest.mark.parametrize(("name", "module"), [("lists.parquet", "pyarrow"), ("v.hdf5", "h5py")])
def test_a_missing_extra_is_named(saved, monkeypatch, name, module):
    path = saved(name, FORMATS[name](ROWS))
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=rf"needs {module}.*omniflash\[{name.split('.')[1]}\]"):
        vectors.read(path)


def unstored(**options):
    def write(stream):
        with h5py.File(stream, "w") as file:
            file.create_dataset("x", dtype="f4", **options)

    return written(write)


def flip(content, part):
    return content.replace(part, bytes([part[0] ^ 1]) + part[1:])


FAULTY = [
    ("v.bin", vecs(ROWS), "neither text nor a format"),
    ("v.npy", b"1,2\n", "not a .npy"),
    ("v.npy", npy(ROWS)[:40], "header is damaged"),
    ("v.npy", npy(ROWS)[:-15], "cut short in row 1 "),
    ("v.npy", npy(ROWS) * 2, "bytes after its 3 rows"),
    ("v.npy", npy(np.zeros((0, 3))), "holds no vectors"),
    ("v.npy", npy(np.zeros((2, 2, 2))), "reshape"),
    ("v.npy", npy(np.array([[1, "a"]], object)), "real numbers"),
    ("v.npy.gz", gzip.compress(npy(ROWS))[:-5], "damaged or cut short"),
    ("v.fvecs", b"\x03", "row 0 claims"),
    ("v.fvecs", vecs(ROWS)[:-1], "cut short in row 2 "),
    ("v.fvecs", vecs(ROWS) + b"\x03", "cut short in row 3 "),
    ("v.fvecs", vecs([*ROWS, [1, 2], *ROWS]), "row 3 .* has 2 dimensions"),
    ("v.fbin", b"\x03", "cut short in its header"),
    ("v.fbin", bigann(ROWS)[:-1], "cut short in row 2 "),
    ("v.u8bin", bigann(ROWS), "27 bytes after its 3 rows"),
    ("v.npz", npz(x=ROWS)[:-9], "not a .npz file"),
    ("v.npz", flip(npz(x=ROWS), ROWS.tobytes()), "CRC"),
    ("v.npz", npz(x=np.array([[1, "a"]], object)), "real numbers"),
    ("v.npz", npz(np.savez_compressed, x=np.zeros((1 << 15, 1024), "u1")), "over 250 times"),
    ("v.safetensors", tensors(x=ROWS)[:-1], "cut short in row 2 "),
    ("v.safetensors", b"\xff" * 20, "header claims"),
    ("v.safetensors", with_header({"dtype": "F32", "shape": [-1]}, b""), "not a list of counts"),
    ("v.safetensors", with_header({"dtype": "F8_E4M3", "shape": [1]}, b""), "save it as F32"),
    ("v.parquet", parquet(e=[[1.0, 2.0]])[:-1], "not a Parquet file"),
    ("v.parquet", parquet(e=[[1.0, 2.0]] * 9 + [None]), "row 9 .* is null"),
    ("v.parquet", parquet(e=[[1.0, 2.0], [None, 1.0]]), "row 1 .* holds a null"),
    ("v.parquet", parquet(e=[[1.0, 2.0], [1.0], [1.0] * 3]), "row 1 .* row 0's 2 values"),
    ("v.parquet", parquet(a=[[1.0]], b=[[2.0]]), "--query-array"),
    ("v.parquet", parquet(text=["a"]), "no column holds numbers"),
    ("v.hdf5", hdf5(x=ROWS)[:-40], "not an HDF5 file"),
    ("v.hdf5", unstored(shape=(1 << 40, 128), chunks=True), "over 250 times"),
    ("v.hdf5", unstored(shape=(2, 2), external=[("elsewhere", 0, 16)]), "in other files"),
]


@pytest.mark.parametrize(("name", "content", "message"), FAULTY, ids=[it[2] for it in FAULTY])
def test_a_faulty_file_is_named_with_its_row(saved, name, content, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        vectors.read(saved(name, content))

"""An array as each format of vectors holds it, written by the format's library if it has one."""

import io
import json

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import safetensors.numpy


def written(write):
    stream = io.BytesIO()
    write(stream)
    return stream.getvalue()


def npy(array):
    return written(lambda stream: np.save(stream, array))


def npz(save=np.savez, **arrays):
    return written(lambda stream: save(stream, **arrays))


def vecs(rows, dtype="<f4"):
    return b"".join(np.int32(len(row)).tobytes() + np.array(row, dtype).tobytes() for row in rows)


def bigann(rows, dtype="<f4"):
    return np.array(np.shape(rows), "<u4").tobytes() + np.array(rows, dtype).tobytes()


def tensors(**arrays):
    return safetensors.numpy.save(arrays, metadata={"made": "here"})


def parquet(**columns):
    return written(lambda stream: pq.write_table(pa.table(columns), stream, row_group_size=7))


def hdf5(distance=None, compression=None, **arrays):
    def write(stream):
        with h5py.File(stream, "w") as file:
            for name, array in arrays.items():
                file.create_dataset(name, data=array, compression=compression)
            if distance:
                file.attrs["distance"] = distance

    return written(write)


def lines(rows, line):
    return "".join(line(at, row) + "\n" for at, row in enumerate(np.asarray(rows).tolist()))


def joined(row, delimiter):
    return delimiter.join(map(str, row))


def glove(rows):
    words = ["the", "#", '"', ",", "7", "#tag", "a;b", "''", "\xa0", "nan", "|", "\x85"]
    words += [f"word{at}" for at in range(len(rows))]
    return lines(rows, lambda at, row: f"{words[at]} {joined(row, ' ')}").encode()


def csv(rows, delimiter=","):
    return lines(rows, lambda _, row: joined(row, delimiter)).encode()


def bracketed(rows, show=json.dumps):
    cells = lines(rows, lambda at, row: f'{at},"Said ""no"",\nand; left","{show(row)}"')
    return f"id,text,embedding\n{cells}".encode()


# Each takes float32 values that are whole numbers from 0 to 127.
FORMATS = {
    "v.npy": npy,
    "fortran.npy": lambda rows: npy(np.asfortranarray(rows, ">i2")),
    "v.npz": lambda rows: npz(embeddings=rows, ids=np.arange(len(rows))),
    "fortran.npz": lambda rows: npz(np.savez_compressed, x=np.asfortranarray(rows)),
    "v.fvecs": vecs,
    "v.bvecs": lambda rows: vecs(rows, "u1"),
    "v.ivecs": lambda rows: vecs(rows, "<i4"),
    "v.fbin": bigann,
    "v.u8bin": lambda rows: bigann(rows, "u1"),
    "v.i8bin": lambda rows: bigann(rows, "i1"),
    "v.f16bin": lambda rows: bigann(rows, "<f2"),
    "v.safetensors": lambda rows: tensors(a=np.arange(3), embeddings=rows, z=np.ones(3, "u1")),
    "half.safetensors": lambda rows: tensors(x=rows.astype("f2")),
    "lists.parquet": lambda rows: parquet(id=range(len(rows)), embedding=rows.tolist()),
    "fixed.parquet": lambda rows: parquet(
        e=pa.FixedSizeListArray.from_arrays(rows.ravel(), rows.shape[1])
    ),
    "flat.parquet": lambda rows: parquet(**{f"x{at}": it for at, it in enumerate(rows.T)}),
    "v.hdf5": lambda rows: hdf5(compression="gzip", vectors=rows),
    "v.csv": csv,
    "v.tsv": lambda rows: csv(rows, "\t").decode().encode("utf-16"),
    "german.csv": lambda rows: csv(rows, ";").replace(b".", b","),
    "glove.txt": glove,
    "word2vec.vec": lambda rows: b"%d %d\n" % rows.shape + glove(rows).replace(b"\n", b" \n"),
    "bracketed.csv": bracketed,
    "printed.csv": lambda rows: bracketed(rows, lambda row: np.array2string(np.array(row), 20)),
    "v.jsonl": lambda rows: lines(rows, lambda _, row: json.dumps(row)).encode(),
}

"""Seeded damage to files of vectors and labels. `make fuzz` runs many more cases."""

import numpy as np
import pytest

from omniflash import vectors
from tests.support.fuzzing import fuzz
from tests.support.vectors import FORMATS, npy, npz

ROWS = np.arange(24, dtype="<f4").reshape(6, 4)
# libhdf5 is not ours, and can crash on a damaged file.
VECTORS = {name: write(ROWS) for name, write in FORMATS.items() if name != "v.hdf5"}
VECTORS["headed.csv"] = b"Title\n,a,b,c,d,kind\n" + b"".join(
    b"%d,%s,cat\n" % each for each in enumerate(VECTORS["v.csv"].splitlines())
)
LABELS = {
    "labels.txt": (b'label\ncat\n# note\n"a, b"\n7\n', None),
    "labels.csv": (b"x;kind\n1,5;cat\n2,5;dog\n3,5;cat\n", 1),
    "words.txt": (b"3 2\nthe 1 2\n# 3 4\nof 5 6\n", 0),
    "labels.npy": (npy(["cat", "dog", "cat"]), None),
    "labels.npz": (npz(x=ROWS, y=[1.0, 2.0, 3.0]), None),
}


@pytest.mark.parametrize("name", VECTORS)
def test_fuzzed_vectors_are_refused_or_give_a_table_of_numbers(name):
    for array in fuzz(name, VECTORS[name], vectors.read):
        assert array.ndim == 2 and array.size > 0 and array.dtype.kind in "biuf"


@pytest.mark.parametrize("name", LABELS)
def test_fuzzed_labels_are_refused_or_give_one_for_each_row(name):
    sound, column = LABELS[name]
    for labels in fuzz(name, sound, lambda file: vectors.read_labels(file, 3, column)):
        assert len(labels) == 3 and all(isinstance(it, int | float | str) for it in labels)

"""Seeded damage to files of vectors and labels. `make fuzz` runs many more cases."""

import io
import os
import random
import warnings

import numpy as np
import pytest

from omniflash import InputError, vectors
from tests.support.vectors import FORMATS, npy, npz

FIRST = int(os.environ.get("FUZZ_SEED", 0))
SEEDS = range(FIRST, FIRST + int(os.environ.get("FUZZ_CASES", 60)))
TOKENS = [
    *(b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f", b"\0\0\0\0", b"\xff\xfe", b"\xef\xbb\xbf"),
    *b"-1 99999999999999999999 1e999 nan True null 'O' '>U9' ( [ ] { \" , ; # sep= id".split(),
    *(b" ", b"\t", b"\r", b"\n", b"1,500"),
]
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


def mutate(content, dice):
    for _ in range(dice.randint(1, 3)):
        at = dice.randrange(min(len(content), dice.choice([16, 128, 1 << 20])) + 1)
        new = dice.choice([dice.choice(TOKENS), dice.randbytes(1), b""])
        replaced = dice.choice([len(new)] * 4 + [0, dice.randrange(20), len(content)])
        content = content[:at] + new + content[at + replaced :]
    return content


def fuzz(name, sound, read):
    """Yield what `read` makes of each damaged copy that it does not refuse by name."""

    def attempt(content):
        file = io.BytesIO(content)
        file.name = name
        with warnings.catch_warnings(action="ignore"):
            return read(file)

    attempt(sound)
    for seed in SEEDS:
        try:
            yield attempt(mutate(sound, random.Random(seed)))
        except InputError as error:
            assert name in str(error), seed
        except Exception as error:
            error.add_note(f"replay with FUZZ_CASES=1 FUZZ_SEED={seed}")
            raise


@pytest.mark.parametrize("name", VECTORS)
def test_fuzzed_vectors_are_refused_or_give_a_table_of_numbers(name):
    for array in fuzz(name, VECTORS[name], vectors.read):
        assert array.ndim == 2 and array.size > 0 and array.dtype.kind in "biuf"


@pytest.mark.parametrize("name", LABELS)
def test_fuzzed_labels_are_refused_or_give_one_for_each_row(name):
    sound, column = LABELS[name]
    for labels in fuzz(name, sound, lambda file: vectors.read_labels(file, 3, column)):
        assert len(labels) == 3 and all(isinstance(it, int | float | str) for it in labels)

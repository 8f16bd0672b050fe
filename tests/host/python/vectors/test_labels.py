import numpy as np
import pytest

from omniflash import InputError, vectors
from tests.support.vectors import hdf5, npy, npz, parquet, vecs

PETS = ["cat", "dog", "cat"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("content", "column", "labels"),
    [
        ("3\n10\n3\n", None, [3, 10, 3]),
        ("digit\r\n3\r\n10\r\n3\r\n", None, [3, 10, 3]),
        ("3.000000000000000000e+00\n1.000000000000000000e+01\n3.0\n", None, [3, 10, 3]),
        ("007\n7\n007\n", None, ["007", "7", "007"]),
        ('sea lion\n"a, b"\nsea lion\n', None, ["sea lion", "a, b", "sea lion"]),
        ("cat\ndog\nlion; sea\n", None, ["cat", "dog", "lion; sea"]),
        ("#red\n#blue\n#red\n", None, ["#red", "#blue", "#red"]),
        ("Jose\u0301\nJos\xe9\nAnn\n".encode("utf-16"), None, ["José", "José", "Ann"]),
        ("# pets\ncat\ndog\n# more\ncat\n", None, PETS),
        ("0\ncat\ndog\ncat\n", None, PETS),
        ("1.5,cat\n2.5,dog\n3.5,cat\n", 1, PETS),
        ("Pets\n\nx;kind\n1,5;cat\n2,5;dog\n3,5;cat\n", 1, PETS),
        (npy(PETS), None, PETS),
        (npy([[0, 3], [1, 10], [2, 3]]), 1, [3, 10, 3]),
        (npz(x=np.ones((3, 2)), y=PETS), None, PETS),
        (hdf5(x=np.ones((3, 2)), y=PETS), None, PETS),
        (parquet(e=[[1.0]] * 3, kind=PETS), None, PETS),
    ],
    ids=lambda value: str(value)[:20],
)
def test_labels_keep_their_values(saved, content, column, labels):
    assert vectors.read_labels(saved("labels", content), 3, column) == labels


def test_labels_may_be_ivecs(saved):
    assert vectors.read_labels(saved("l.ivecs", vecs([[3], [10], [3]], "<i4")), 3) == [3, 10, 3]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\nb\n", "has 2 labels, but the base has 3"),
        ("a\nb\na\nb\n", "has 4 labels"),
        ("1\n2\n3\n4\n", "has 4 labels"),
        ("label\ncat\n\ndog\n", "has the heading 'label' and 2 labels"),
        ("digit\n1\n2\n", "has the heading 'digit' and 2 labels"),
        ("1,a\n2,b\n3,c\n", "--label-column"),
        (npy([1, np.nan, 2]), "row 1 "),
        (parquet(kind=["a", None, "b"]), "row 1 .* is null"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_faulty_labels_are_refused(saved, content, message):
    with pytest.raises(InputError, match=message):
        vectors.read_labels(saved("labels", content), 3)


def test_an_encoding_is_never_guessed_however_late_it_shows(saved):
    labels = ["plain"] * 20_000 + ["Möller", "Müller"]
    path = saved("labels", "\n".join(labels).encode("cp1252"))
    with pytest.raises(InputError, match=r"line 20001 is not UTF-8; .* --encoding cp1252"):
        vectors.read_labels(path, len(labels))
    assert vectors.read_labels(path, len(labels), encoding="cp1252") == labels


def test_the_majority_wins_and_a_tie_goes_to_the_nearest():
    assert vectors.vote("abbca", [[0, 1, 2], [3, 1, 0], [1, 0, 4, 2]]) == ["b", "c", "b"]

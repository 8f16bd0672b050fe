"""Shards, filters and saved answers."""

import csv
import stat

import numpy as np
import pytest

import omniflash
from omniflash import InputError
from tests.support.vectors import npy, parquet

DICE = np.random.default_rng(3)
BASE = DICE.integers(0, 6, (600, 5)).astype(np.uint8)  # with many ties
QUERIES = BASE[[5, 300, 599]]


def nearest(base, k, mask=True):
    distances = np.square(QUERIES[:, None] - base.astype(float)).sum(axis=2)
    return np.argsort(np.where(mask, distances, np.inf), kind="stable")[:, :k].tolist()


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "shards").mkdir()
    for number, part in enumerate(np.split(BASE, 12)):
        np.save(folder / f"part-{number}.npy", part)
    (folder / "_SUCCESS").touch()
    return folder


def test_a_folder_is_its_shards_in_the_order_of_their_numbers(folder):
    np.save(folder / "queries.npy", QUERIES)
    found = omniflash.knn(folder, folder / "queries.npy", 60)
    assert found.ids.tolist() == nearest(BASE, 60)
    assert found.first_rows[10] == (str(folder / "part-10.npy"), 500)
    assert sum(found.report.placed.values()) == BASE.nbytes


def test_a_shard_that_holds_the_queries_stays_in_the_base(folder):
    found, copied = (omniflash.knn(folder, it, 3) for it in (folder / "part-0.npy", BASE[:50]))
    assert found.rows == 600 and found.ids.tolist() == copied.ids.tolist()
    (folder / "part-0.npy").rename(folder / "conquer.npy")
    with pytest.raises(InputError, match=r"conquer\.npy has the queries, .* list the shards"):
        omniflash.knn(folder, folder / "conquer.npy")


def test_shards_with_the_same_headings_are_matched_by_name(saved, tmp_path):
    shards = [
        saved("1.csv", b"x,y\n0.5,10.5\n1.5,20.5\n"),
        saved("2.csv", b"y,x\n30.5,2.5\n40.5,3.5\n"),
    ]
    omniflash.index(shards, index := tmp_path / "index", 1)
    headed = saved("q.csv", b"y,x\n30.5,2.5\n")
    for base, queries in (shards, headed), (shards, [2.5, 30.5]), (index, [2.5, 30.5]):
        ids, distances = omniflash.knn(base, queries, 1)
        assert (ids.tolist(), distances.tolist()) == ([[2]], [[0]])


def test_a_list_may_mix_formats_and_types_also_on_a_drive(image):
    base = np.vstack([BASE[:200], BASE[200:400] + 0.25, BASE[400:]])
    with omniflash.open(image) as drive:
        drive.put("a.npy", BASE[:200])
        drive.put("b.parquet", parquet(e=base[200:400].tolist()))
        drive.put("more/c.npy", BASE[400:])
        found = drive.knn(["a.npy", "b.parquet", "more"], QUERIES, 128)
    assert found.ids.tolist() == nearest(base, 128)


def test_a_folder_with_other_things_in_it_is_not_taken_silently(folder):
    (folder / "README.md").touch()
    with pytest.warns(match=r"left out README.md"):
        omniflash.knn(folder, QUERIES)
    (folder / "metadata.csv").write_text("1,2,3,4,5\n")
    with pytest.raises(InputError, match=r"metadata.csv and part-11.npy .* list the shards"):
        omniflash.knn(folder, QUERIES)


@pytest.mark.parametrize("place", ["host", "device"])
def test_a_filter_searches_only_its_rows_and_keeps_their_ids(folder, place):
    mask = (DICE.random(600) < 0.3) & (np.arange(600) // 50 != 4)  # one shard has none
    for base in BASE, folder:
        found = omniflash.knn(base, QUERIES, 20, filter=mask, place=place)
        assert found.ids.tolist() == nearest(BASE, 20, mask)


def test_rows_that_are_filtered_out_may_hold_anything():
    base = np.array([[np.nan], [1], [np.inf]], "f4")
    assert omniflash.knn(base, [0], filter=[0, 1, 0]).ids.tolist() == [[1]]
    with pytest.raises(InputError, match=r"row 2 .* infinity"):
        omniflash.knn(base, [0], filter=[0, 1, 1])


@pytest.mark.parametrize(
    ("mask", "message"),
    [
        ([True] * 599, "has 599 entries, but the base has 600"),
        ([True] * 601, "has 601 entries"),
        ([False] * 600, "leaves no row"),
        ([3, 17], "one true or false"),
    ],
)
def test_a_faulty_filter_is_refused(mask, message):
    with pytest.raises(InputError, match=message):
        omniflash.knn(BASE, QUERIES, filter=mask)


def test_a_saved_answer_is_whole_and_private_and_its_labels_stay_text(saved, tmp_path):
    base, labels = saved("b.csv", "0.5,0\n1,3\n2,0\n"), saved("l.txt", '=1+1\n"a,b"\n-3\n')
    labels.chmod(0o600)
    for name in "out.npz", "out.csv":
        found = omniflash.knn(base, [0, 0], labels=labels, out=tmp_path / name)
        assert stat.S_IMODE((tmp_path / name).stat().st_mode) == 0o600
    assert {key: it.tolist() for key, it in np.load(tmp_path / "out.npz").items()} == found.answer()
    assert list(csv.reader((tmp_path / "out.csv").read_text().splitlines())) == [
        ["query", "rank", "row", "distance", "label", "prediction"],
        ["0", "1", "0", "0.25", "'=1+1", "'=1+1"],
        ["0", "2", "2", "4.0", "-3", "'=1+1"],
        ["0", "3", "1", "10.0", "a,b", "'=1+1"],
    ]


def test_the_answer_replaces_no_input(saved, tmp_path):
    base, queries = saved("b.csv", "1,2\n"), saved("q.csv", "3,4\n")
    for out in base, queries:
        with pytest.raises(InputError, match="would overwrite the input"):
            omniflash.knn(base, queries, out=out)
    with pytest.raises(InputError, match=r"\.npz or \.csv"):
        omniflash.knn(base, queries, out=tmp_path / "out.txt")


def test_the_command_takes_shards_a_filter_and_an_output(cli, saved, folder, tmp_path):
    shards, mask = [folder / "part-0.npy", folder / "part-1.npy"], np.arange(100) % 2 == 1
    files = [saved("q.npy", npy(QUERIES)), "--filter", saved("m.npy", npy(mask))]
    assert cli("knn", *shards, *files, "--out", tmp_path / "out.npz").stdout == ""
    assert np.load(tmp_path / "out.npz")["ids"].tolist() == nearest(BASE[:100], 10, mask)

"""`index`, `knn` through one, and `append_rows`."""

import io
import subprocess
import sys

import numpy as np
import pytest

import omniflash
from omniflash import InputError, vectors
from omniflash.vectors.formats import open_rows

DICE = np.random.default_rng(7)
CENTRES = DICE.standard_normal((40, 24))
POINTS = (CENTRES[DICE.integers(40, size=6020)] + DICE.standard_normal((6020, 24))).astype("f4")
BASE, QUERIES = POINTS[20:], POINTS[:20]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    path = tmp_path_factory.mktemp("index") / "base.ivf"
    omniflash.index(BASE, path, 64)
    return path


def lists_of(path):
    """The centroids, and the ids in each list."""
    with open(path, "rb") as file, open_rows("index", file, vectors.Reading()) as rows:
        where, found = rows.lists.centroids, rows.layout
    centroids = np.fromfile(path, "<f4", where.rows * where.dimension, offset=where.offset)
    ids = np.fromfile(path, "<u4", offset=found.offset)[:: found.stride // 4]
    return centroids.reshape(where.rows, -1), np.split(ids, rows.lists.rows.cumsum()[:-1])


def squared(rows, queries):
    return np.square(queries[:, None].astype(float) - rows).sum(axis=2)


@pytest.mark.parametrize("place", ["host", "device", "auto"])
@pytest.mark.parametrize("where", ["image", "directory"])
def test_a_search_is_exact_within_each_querys_own_lists(index, image, tmp_path, where, place):
    centroids, members = lists_of(index)
    mask = np.arange(len(BASE)) % 3 != 0
    with omniflash.open(image if where == "image" else tmp_path, clock="simulated") as drive:
        drive.put("i", index)
    with omniflash.open(drive.path, clock="simulated") as drive:
        found = drive.knn("i", QUERIES, 7, probe=3, place=place, filter=mask)
        one = drive.knn("i", QUERIES[0], 7, probe=3, place=place)
    for query, near in enumerate(np.argsort(squared(centroids, QUERIES))[:, :3]):
        ids = np.concatenate([members[each] for each in near])
        if query == 0:
            assert sum(one.report.placed.values()) == centroids.nbytes + len(ids) * (4 + 4 * 24)
        ids = ids[mask[ids]]
        assert (
            found.ids[query].tolist()
            == ids[squared(BASE[ids], QUERIES)[query].argsort()[:7]].tolist()
        )


@pytest.mark.parametrize("metric", ["l2", "ip", "cosine"])
@pytest.mark.parametrize("kind", ["float16", "int8"])
def test_probing_every_list_is_the_exact_search_with_its_ties(tmp_path, kind, metric):
    base = BASE[:1500].astype(kind)
    made = omniflash.index(base, tmp_path / "i", metric=metric)
    assert (made.type, made.lists, made.bytes) == (kind, 39, (tmp_path / "i").stat().st_size)
    exact = omniflash.knn(base, base[:9], 200, metric)
    for place in ("host", "device"):
        found = omniflash.knn(tmp_path / "i", base[:9], 200, probe=39, place=place)
        np.testing.assert_array_equal(found.ids, exact.ids)
        np.testing.assert_array_equal(found.distances, exact.distances)


def test_recall_is_near_that_of_faiss(index):
    faiss = pytest.importorskip("faiss")
    theirs = faiss.IndexIVFFlat(faiss.IndexFlatL2(24), 24, 64)
    theirs.train(BASE)
    theirs.add(BASE)
    theirs.nprobe, queries = 4, BASE[:300] + 0.3
    truth = omniflash.knn(BASE, queries).ids
    ours, reference = (
        (truth[:, :, None] == ids[:, None]).sum() / truth.size
        for ids in (omniflash.knn(index, queries, probe=4).ids, theirs.search(queries, 10)[1])
    )
    assert ours > reference - 0.02


def test_queries_whose_lists_are_short_get_what_there_is(cli, index, tmp_path):
    np.save(tmp_path / "q.npy", QUERIES)
    np.save(tmp_path / "labels.npy", np.arange(len(BASE)) % 2)
    arguments = ("knn", index, tmp_path / "q.npy", "-k", 100, "--probe", 1)
    arguments += ("--labels", tmp_path / "labels.npy", "--out", tmp_path / "out.npz")
    assert "raise --probe" in cli(*arguments).stderr
    found, saved = omniflash.knn(index, QUERIES, 100, probe=1), np.load(tmp_path / "out.npz")
    assert (found.ids < 0).any() and np.array_equal(np.isnan(found.distances), found.ids < 0)
    np.testing.assert_array_equal(saved["ids"], found.ids)
    assert cli.json(*arguments)["ids"] == [[it for it in ids if it >= 0] for ids in found.ids]


def test_the_commands_work_on_a_drive_that_another_process_owns(cli, image, tmp_path):
    np.save(tmp_path / "q.npy", QUERIES)
    np.save(tmp_path / "mask.npy", np.arange(len(BASE) + 20) % 2 == 0)
    with omniflash.open(image) as drive:
        drive.put("shards/0.npy", BASE[:1000].astype("f2"))
        drive.put("shards/1.npy", BASE[1000:])
        made = cli.json("index", "shards", "i", "--lists", 16, "--drive", image)
        assert (made["rows"], made["type"]) == (len(BASE), "float32")
        added = cli.json("append-rows", "i", tmp_path / "q.npy", "--drive", image)
        assert added == {"first_row": len(BASE), "rows": len(BASE) + 20}
        search = ("knn", "i", tmp_path / "q.npy", "-k", 1, "--probe", 2, "--drive", image)
        found = cli.json(*search, "--filter", tmp_path / "mask.npy", "--place", "device")
    assert found["clock"] == "wall" and found["ids"][::2] == [
        [len(BASE) + n] for n in range(0, 20, 2)
    ]


def test_mistakes_are_named_and_leave_nothing_behind(index, tmp_path):
    np.save(base := tmp_path / "base.npy", BASE[:50])
    bad = BASE[:50].copy()
    bad[7, 3] = np.nan
    for call, message in (
        (lambda: omniflash.knn(base, QUERIES, probe=2), "needs an index"),
        (lambda: omniflash.knn(index, QUERIES, metric="ip"), "is an index for l2"),
        (lambda: omniflash.knn(index, QUERIES, probe=0), "probe is 0"),
        (lambda: omniflash.knn(base, index), "can only be searched"),
        (lambda: omniflash.knn(index.read_bytes()[:-5], QUERIES), "cut short"),
        (lambda: omniflash.index(index, tmp_path / "i"), "can only be searched"),
        (lambda: omniflash.index(base, base), "the input itself|is the input"),
        (lambda: omniflash.index(base, tmp_path / "i", 51), "only 50 rows"),
        (lambda: omniflash.index(bad, tmp_path / "i"), "row 7 .* NaN"),
        (lambda: omniflash.append_rows(base, bad), "row 7 .* nan"),
        (lambda: omniflash.append_rows(base, BASE[:2, 1:]), "has 23 dimensions"),
    ):
        with pytest.raises(InputError, match=message):
            call()
    assert list(tmp_path.iterdir()) == [base] and np.array_equal(np.load(base), BASE[:50])


def test_rows_that_are_all_the_same_can_be_indexed(tmp_path):
    omniflash.index(np.zeros((30, 3), "f4"), tmp_path / "i", 5, "cosine")
    assert omniflash.knn(tmp_path / "i", [[1, 2, 3]], 2, probe=1).ids.tolist() == [[0, 1]]


@pytest.mark.parametrize("suffix", ["npy", "fbin", "fvecs"])
def test_appended_rows_make_the_file_that_all_of_them_would(tmp_path, suffix):
    def saved(rows):
        if suffix == "npy":
            np.save(stream := io.BytesIO(), rows)
            return stream.getvalue()
        if suffix == "fbin":
            return np.array(rows.shape, "<u4").tobytes() + rows.tobytes()
        return np.hstack([np.full((len(rows), 1), 24, "<i4").view("<f4"), rows]).tobytes()

    (path := tmp_path / f"base.{suffix}").write_bytes(saved(BASE[:9]))
    assert omniflash.append_rows(path, BASE[9:1100].astype(float)) == range(9, 1100)
    assert np.array_equal(vectors.read(path), BASE[:1100])
    assert path.stat().st_size == len(saved(BASE[:1100]))
    assert suffix != "npy" or np.array_equal(np.load(path), BASE[:1100])


def test_rows_that_the_base_cannot_hold_or_take_are_refused(tmp_path):
    np.save(tmp_path / "bytes.npy", np.ones((2, 2), np.int8))
    (tmp_path / "table.csv").write_text("1,2\n3,4\n")
    with pytest.raises(InputError, match=r"holds 0\.5, which is not a finite int8"):
        omniflash.append_rows(tmp_path / "bytes.npy", [[1, 0.5]])
    with pytest.raises(InputError, match="another shard"):
        omniflash.append_rows(tmp_path / "table.csv", [[5, 6]])


def test_processes_that_append_at_once_lose_no_row(tmp_path):
    np.save(path := tmp_path / "base.npy", np.zeros((1, 2), "f4"))
    code = "import omniflash, sys\nfor n in range(8): omniflash.append_rows(sys.argv[1], [[n, 1]])"
    children = [subprocess.Popen([sys.executable, "-c", code, path]) for _ in range(2)]
    assert [child.wait() for child in children] == [0, 0]
    assert np.load(path).sum(axis=0).tolist() == [56, 16]


@pytest.mark.parametrize("where", ["image", "directory", "ordinary"])
def test_an_index_in_its_bases_folder_replaces_an_index_but_never_a_shard(image, tmp_path, where):
    folder = str(tmp_path / "y") if where == "ordinary" else "y"
    with omniflash.open({"image": image, "directory": tmp_path}.get(where)) as drive:
        for number in range(3):
            drive.put(f"{folder}/p{number}.npy", BASE[:50])
        with pytest.raises(InputError, match="input"):
            drive.index(folder, f"{folder}/p0.npy")
        assert [drive.index(folder, f"{folder}/all.ivf").rows for _ in range(2)] == [150, 150]


def test_private_or_unrankable_rows_are_not_appended(tmp_path):
    np.save(base := tmp_path / "base.npy", BASE[:50])
    np.save(secret := tmp_path / "secret.npy", QUERIES)
    secret.chmod(0o600)
    omniflash.index(base, index := tmp_path / "index")
    for target in (base, index):
        target.chmod(0o644)
        with pytest.raises(InputError, match="others can read this"):
            omniflash.append_rows(target, secret)
        with pytest.raises(InputError, match=r"row 0 .* overflows"):
            omniflash.append_rows(target, QUERIES * 1e30)
        target.chmod(0o600)
        assert omniflash.append_rows(target, secret) == range(50, 70)


def same_answers(one, other):
    np.testing.assert_array_equal(one.ids, other.ids)
    np.testing.assert_array_equal(one.distances, other.distances)
    facts = ("rows", "metric", "probed", "first_rows")
    assert [getattr(one, it) for it in facts] == [getattr(other, it) for it in facts]
    assert one.report.placed == other.report.placed


@pytest.mark.parametrize("metric", ["l2", "cosine"])
@pytest.mark.parametrize("kind", ["float32", "float16", "int8"])
def test_an_array_of_queries_gets_what_a_list_of_them_does(tmp_path, kind, metric):
    base = (BASE[:600] * 9).astype(kind)
    queries = base[:3].astype(kind if kind == "int8" else "float32")
    with omniflash.open(tmp_path, backend=None) as drive:
        drive.index(base, "i", 20, metric)
        for asked, k, probe in [(queries, 5, None), (queries[1], 500, 1), (queries, 500, 20)]:
            listed = drive.knn("i", asked.tolist(), k, probe=probe)
            same_answers(drive.knn("i", asked, k, probe=probe), listed)


def test_no_search_sees_an_index_as_it_was_before(tmp_path):
    query = QUERIES[0]
    with omniflash.open(tmp_path, backend=None) as drive:
        drive.index(BASE[:500], "i", 8)
        assert drive.knn("i", query, 1).distances[0, 0] > 0
        drive.append_rows("i", query)
        assert drive.knn("i", query, 1).ids.tolist() == [[500]]
        omniflash.index(np.vstack([query, BASE[:500]]), tmp_path / "i", 8)  # by another drive
        assert drive.knn("i", query, 1).ids.tolist() == [[0]]
        with drive.open("i", "r+b") as file:
            assert drive.knn(file, query, 1).rows == 501
            drive.index(np.vstack([BASE[:7], query]), "other", 2)
            file.truncate(0)
            file.pwrite((tmp_path / "other").read_bytes(), 0)
            assert drive.knn(file, query, 1).ids.tolist() == [[7]]
            file.truncate(file.size() - 1)
            with pytest.raises(InputError, match="cut short in row 7"):
                drive.knn(file, query, 1)


def test_a_search_counts_only_its_own_lists_as_used(index):
    with omniflash.open(index.parent, backend=None) as drive, drive.open(index.name) as file:
        file.move_to("host")
        before = drive.cache_stats().host_hits
        read = drive.knn(file, QUERIES[0], probe=4).report.host_bytes
        assert 0 <= drive.cache_stats().host_hits - before - read // 4096 <= 12


def test_a_forgotten_name_for_the_index_costs_no_shard(cli, tmp_path):
    shards = [tmp_path / f"part-{number}.npy" for number in range(3)]
    for shard in shards:
        np.save(shard, BASE[:50])
    with pytest.raises(InputError, match=r"part-2\.npy: exists and is not an index"):
        omniflash.index(shards[:2], shards[2])
    assert np.array_equal(np.load(shards[2]), BASE[:50])
    (tmp_path / "empty").touch()
    made = cli.json("index", *shards, tmp_path / "empty")
    assert made["link_bytes"] == 3 * shards[0].stat().st_size + made["bytes"]
    assert made["clock"] == "wall" and made["host_cpu_s"] > 0


def test_a_damaged_id_is_never_given_as_an_answer(tmp_path):
    omniflash.index(BASE[:50], path := tmp_path / "index", 1)
    with path.open("r+b") as file:
        file.seek(-4 - BASE[0].nbytes, io.SEEK_END)
        file.write((50).to_bytes(4, "little"))
    with pytest.raises(InputError, match="id is damaged"):
        omniflash.knn(path, BASE[49], 1)


def test_an_index_of_more_lists_than_one_read_holds(tmp_path):
    omniflash.index(BASE[:2100], path := tmp_path / "index", 2100)
    assert omniflash.knn(path, BASE[2090:2100], 1, probe=1).ids.ravel().tolist() == [
        *range(2090, 2100)
    ]

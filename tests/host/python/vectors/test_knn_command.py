import os
import subprocess
import sys

import numpy as np
import pytest

import omniflash
from omniflash import vectors

PLACEMENTS = ("host", "device", "ratio", "dynamic", "auto")


def test_sift_gives_its_ground_truth_under_every_placement(data):
    folder = data / "vectors"
    truth = vectors.read(folder / "sift5k-groundtruth-computed.ivecs")
    for place in PLACEMENTS:
        found = omniflash.knn(
            folder / "sift5k-base.fvecs", folder / "siftsmall-query.fvecs", k=100, place=place
        )
        assert np.array_equal(found.ids, truth), place


@pytest.mark.parametrize("place", ["host", "device"])
def test_text_with_an_id_column_gives_the_published_neighbours(cli, data, place):
    folder = data / "vectors"
    files = [folder / "sift5k-base.tsv", folder / "sift5k-query3.tsv"]
    result = cli.json("knn", *files, "-k", 20, "--columns", "1-128", "--place", place)
    lines = (folder / "sift5k-query3-published.tsv").read_text().splitlines()
    published = np.loadtxt([line for line in lines if line[:1].isdigit()])
    assert np.array_equal(np.ravel(result["ids"]) + 1, published[:, -2])
    assert np.allclose(np.sqrt(np.ravel(result["distances"])), published[:, -1], rtol=1e-5)
    assert result["placed"][f"{place}_bytes"] == 5000 * 128


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.float32])
@pytest.mark.parametrize("metric", ["l2", "ip", "cosine"])
def test_every_placement_gives_the_same_bits_and_agrees_with_numpy(tmp_path, dtype, metric):
    random = np.random.default_rng(1)
    base, queries = np.split(random.uniform(-128, 128, (911, 75)), [900])
    if dtype != np.float32:
        base, queries = base.astype(np.int8), queries.astype(np.int8)
    base, queries = base.astype(dtype), queries.astype(dtype)
    np.save(tmp_path / "base.npy", base)
    x, q = base.astype(float), queries.astype(float)
    dots, norms = q @ x.T, np.outer(np.linalg.norm(q, axis=1), np.linalg.norm(x, axis=1))
    expected = {"l2": np.square(q[:, None] - x).sum(axis=2), "ip": dots, "cosine": 1 - dots / norms}
    ids = np.argsort(-dots if metric == "ip" else expected[metric], kind="stable")[:, :7]

    answers = [
        omniflash.knn(tmp_path / "base.npy", queries, 7, metric, place=p) for p in PLACEMENTS
    ]
    assert np.allclose(answers[0].distances, np.take_along_axis(expected[metric], ids, 1), 1e-5)
    for answer in answers:
        assert np.array_equal(answer.ids, ids)
        assert np.array_equal(answer.distances, answers[0].distances)


def test_labels_in_a_column_of_the_base_are_voted_on(cli, tmp_path):
    base, queries = tmp_path / "pets.csv", tmp_path / "new.csv"
    base.write_text("0,0,cat\n0,1,[b]dog\n1,0,[b]dog\n9,9,cat\n9,8,cat\n")
    queries.write_text("name,x,y\nRex,0.1,0\nTom,9,9\n")
    arguments = ["knn", base, queries, "-k", 3, "--columns", "1-2", "--query-columns", "2,3"]
    arguments += ["--labels", base, "--label-column", 3]
    result = cli.json(*arguments)
    assert result["ids"] == [[0, 2, 1], [3, 4, 1]]
    assert result["predictions"] == ["[b]dog", "cat"]
    assert ["0", "1", "0", "0.01", "cat", "[b]dog"] in map(
        str.split, cli(*arguments).stdout.splitlines()
    )


@pytest.mark.parametrize("place", ["host", "device"])
def test_a_nan_in_the_base_is_named_by_its_row(cli, tmp_path, place):
    base = np.ones((3000, 200), np.float32)
    base[2900, 7] = base[2950, 0] = np.nan
    np.save(tmp_path / "base.npy", base)
    np.save(tmp_path / "q.npy", base[0])
    result = cli("knn", "base.npy", "q.npy", "--place", place, cwd=tmp_path, status=2)
    assert "base.npy: row 2900 " in result.stderr
    assert result.stdout == ""


def test_a_base_with_fewer_than_k_rows_gives_them_all_and_says_so(cli, tmp_path):
    (tmp_path / "v.csv").write_text("1,1\n5,5\n")
    assert "only 2 rows" in cli("knn", "v.csv", "v.csv", cwd=tmp_path).stderr
    assert omniflash.knn(tmp_path / "v.csv", [4, 4]).ids.tolist() == [[1, 0]]


def test_redirected_output_is_the_table_and_nothing_else(cli, tmp_path):
    np.save(tmp_path / "v.npy", np.arange(128, dtype=np.uint8)[:, None])
    result = cli("knn", "v.npy", "v.npy", "-k", 128, "--explain", cwd=tmp_path)
    header, *rows = (line.split("\t") for line in result.stdout.splitlines())
    assert header == ["query", "rank", "row", "squared distance"]
    assert (len(rows), rows[-1]) == (128 * 128, ["127", "128", "0", "16129"])
    assert "Placed by auto" in result.stderr


def test_a_terminal_gets_a_title_and_the_placement(saved):
    path = saved("v.txt", "\x1b[2Jcat 1 1\ndog 5 5\n")
    controller, terminal = os.openpty()
    command = [sys.executable, "-m", "omniflash", "knn", path, path, "-k", "1"]
    subprocess.run(command, stdout=terminal, check=True, env=os.environ | {"TERM": "xterm"})
    os.close(terminal)
    with open(controller, "rb", buffering=0) as screen:
        shown = screen.read(1 << 16).decode()
    assert "\x1b[1mNearest rows" in shown and "Placed by auto" in shown
    assert r"\x1b[2Jcat" in shown and "\x1b[2J" not in shown


def test_any_one_file_may_be_standard_input(cli, saved):
    texts = {"base": "1,1\n5,5\n", "queries": "4,4\n", "labels": "cat\ndog\n"}
    for piped, text in texts.items():
        base, queries, labels = ("-" if it == piped else saved(it, texts[it]) for it in texts)
        result = cli.json("knn", base, queries, "-k", 1, "--labels", labels, input=text)
        assert (result["ids"], result["predictions"]) == ([[1]], ["dog"])
    assert "cannot share standard input" in cli("knn", "-", "-", input="", status=2).stderr

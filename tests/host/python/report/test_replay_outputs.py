"""The outputs through the command, from a real replay."""

import csv

import numpy as np
import pytest

from omniflash.cli import main
from omniflash.report.style import duration
from tests.support.traces import sample_requests, ssdsim_text

TEXT = ssdsim_text(sample_requests(600))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "t.txt").write_text(TEXT)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_the_three_outputs_agree_with_the_json(cli, folder):
    flags = ["--report", "r.html", "--plot", "p.pdf", "--latencies", "l.csv"]
    runs = cli.json("replay", "t.txt", "--profile", "small", "--policy", "base,nogc", *flags)[
        "runs"
    ]
    assert names(folder) == ["l.csv", "p.pdf", "r.html", "t.txt"]
    assert (folder / "p.pdf").read_bytes().startswith(b"%PDF")
    page = (folder / "r.html").read_text(encoding="utf-8")
    assert "omniflash replay t.txt --profile small" in page
    with open("l.csv", newline="") as source:
        rows = [row for row in csv.DictReader(source) if row["op"] == "read"]
    for policy, run in runs.items():
        reads = [float(row["latency_us"]) for row in rows if row["policy"] == policy]
        assert np.percentile(reads, 99) == pytest.approx(run["read_us"]["p99"], abs=0.002)
        assert f"<td>{duration(run['read_us']['p99'])}</td>" in page
        assert f"<td>{run['write_amplification']:.2f}×</td>" in page


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--report", "absent/r.html"], "absent/r.html: No such file"),
        (["--report", "."], "is a directory"),
        (["--report", ""], "needs the name of a file"),
        (["--report", "r.html", "--plot", "p.doc"], "must end in .pdf"),
        (["--latencies", "./t.txt"], "would overwrite the trace"),
        (["--report", "x", "--latencies", "./x"], "would overwrite the output of --report"),
        (["--latencies", "/dev/stdout", "--json"], "standard output to itself"),
    ],
)
def test_a_bad_output_is_refused_before_the_replay(folder, monkeypatch, capsys, flags, cause):
    monkeypatch.setattr("omniflash.replaying.replay.replay", lambda *_, **__: pytest.fail("it ran"))
    assert main(["replay", "t.txt", *flags]) == 2
    assert cause in capsys.readouterr().err
    assert (names(folder), (folder / "t.txt").read_text()) == (["t.txt"], TEXT)


def test_when_the_last_output_fails_the_first_is_not_left(folder, monkeypatch, capsys):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("omniflash.report.write_latencies", full)
    flags = ["--profile", "small", "--policy", "base", "--plot", "p.svg", "--latencies", "l.csv"]
    assert main(["replay", "t.txt", "--json", *flags]) == 1
    assert (names(folder), capsys.readouterr().out) == (["t.txt"], "")

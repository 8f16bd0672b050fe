import csv
import dataclasses
import re
from html.parser import HTMLParser

import pytest

import omniflash
from omniflash import InputError
from omniflash.replaying.run import CAUSES
from omniflash.report import write_latencies, write_plot, write_report
from omniflash.report.style import duration
from omniflash.traces import OP_NAMES, synthetic_trace
from tests.support.traces import read_text

MARKUP = '</title><script>alert("$x$")</script> & <b>'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.texts = [], [], []
        self.source = path.read_text(encoding="utf-8")
        self.feed(self.source)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes += attrs

    def handle_data(self, data):
        if data.strip():
            self.texts.append(data)

    def row_after(self, title, label, cells):
        start = self.texts.index(label, self.texts.index(title)) + 1
        return self.texts[start : start + cells]


@pytest.fixture(scope="module")
def replay():
    trace = dataclasses.replace(synthetic_trace(requests=3000), name=MARKUP)
    runs = omniflash.replay(trace, "base,nogc", profile="small", speed=0.1, latencies=True)
    runs.warnings, runs.command = [f"warned {MARKUP}"], f"run {MARKUP}"
    return runs


@pytest.fixture(scope="module")
def page(replay, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "page.html"
    write_report(path, replay, [(f"title {MARKUP}", "note", ["a", "b"], [[f"cell {MARKUP}", 7]])])
    return Page(path)


def test_the_page_needs_no_other_file(page):
    links = [value for name, value in page.attributes if name.endswith(("href", "src"))]
    links += re.findall(r"url\((.*?)\)", page.source)
    ids = [value for name, value in page.attributes if name == "id"]
    assert page.tags.count("svg") == 5
    assert len(ids) == len(set(ids))
    assert {link for link in links if not link.startswith("data:")} <= {f"#{name}" for name in ids}
    assert "://" not in page.source


def test_users_text_stays_text(page):
    assert not {"script", "b"} & set(page.tags)
    for start in ("", "warned ", "run ", "title ", "cell "):
        assert start + MARKUP in page.texts


def test_the_tables_hold_the_runs_figures(page, replay):
    base, nogc = (run.summary() for run in replay.values())
    assert page.row_after("Read latency", "base", 7) == [
        *map(duration, base["read_us"].values()),
        f"{base['read_us']['p99.99'] / nogc['read_us']['p99.99']:.2f}×",
    ]
    assert page.row_after("Why reads were slow", "tail", 8) == [
        *map(duration, base["why"]["tail"].values())
    ]
    assert page.row_after("Write amplification and wear", "base", 3) == [
        *(f"{base[key]:.2f}×" for key in ("write_amplification", "waf")),
        "45.0%",
    ]


def test_the_page_names_its_clock_its_workload_and_the_five_rules(page):
    assert "simulated time" in page.source
    assert "A synthetic workload" in page.source
    rules = ["Request scale", "Locality", "Aligned sequentiality", "Grouping by death time"]
    assert {*rules, "Uniform data lifetime"} <= set(page.texts)


@pytest.mark.parametrize("op", ["write", "trim"])
def test_one_request_and_no_reads_still_give_a_page_and_a_plot(tmp_path, op, recwarn):
    trace = read_text(tmp_path, f"time_s,op,offset,bytes\n0,{op},0,4096\n")
    replay = omniflash.replay(trace, "gtr", profile="small", age="none")
    write_report(tmp_path / "page.html", replay)
    write_plot(tmp_path / "plot.svg", replay)
    texts = Page(tmp_path / "page.html").texts
    assert {"no reads", "no collection", "not scored"} <= set(texts)
    assert not [text for text in texts if re.search(r"\b(nan|inf)\b", text)]
    assert [str(warning.message) for warning in recwarn] == []


@pytest.mark.parametrize(
    ("name", "start"), [("a.pdf", b"%PDF"), ("a.PNG", b"\x89PNG"), ("a.svg", b"<?xml")]
)
def test_the_suffix_chooses_the_plots_format(tmp_path, replay, name, start):
    write_plot(tmp_path / name, replay)
    content = (tmp_path / name).read_bytes()
    assert content.startswith(start)
    assert b"/Type3" not in content


def test_an_unknown_suffix_is_refused_and_leaves_nothing(tmp_path, replay):
    with pytest.raises(InputError, match=r"\.pdf, \.png or \.svg"):
        write_plot(tmp_path / "a.doc", replay)
    assert not list(tmp_path.iterdir())


def test_latencies_have_a_row_for_each_request_and_policy(tmp_path, replay, monkeypatch):
    monkeypatch.setattr("omniflash.report.ROWS_AT_ONCE", 700)
    write_latencies(tmp_path / "a.csv", replay)
    with open(tmp_path / "a.csv", newline="") as source:
        rows = list(csv.DictReader(source))
    assert [(row["policy"], int(row["request"])) for row in rows] == [
        (policy, index) for policy in replay for index in range(3000)
    ]
    for row in rows[::7]:
        run, index = replay[row["policy"]], int(row["request"])
        assert float(row["arrival_s"]) == run.arrival_s[index]
        assert abs(float(row["latency_us"]) - run.latency_us[index]) <= 0.0005
        assert (row["op"], int(row["met_gc"])) == (OP_NAMES[run.op[index]], run.met_gc[index])
        asked = (replay.trace.offset[index], replay.trace.size[index])
        assert (int(row["offset"]), int(row["size"])) == asked
        causes = sum(float(row[f"{cause}_us"]) for cause in CAUSES)
        assert causes == pytest.approx(float(row["latency_us"]) * (row["op"] == "read"), abs=0.02)


def test_a_failure_leaves_the_old_file(tmp_path, replay):
    (tmp_path / "a.csv").write_text("old")
    with pytest.raises(AttributeError):
        write_latencies(
            tmp_path / "a.csv", dataclasses.replace(replay, runs={**replay, "broken": None})
        )
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]

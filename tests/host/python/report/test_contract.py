"""Each rule's score, on workloads whose score can be worked out by hand."""

import random

import pytest

from omniflash.report import contract
from omniflash.traces import synthetic_trace
from tests.support.traces import read_text

BLOCK = 16
SCALE, LOCALITY, ALIGNED, DEATH, LIFETIME = range(5)


@pytest.fixture
def scores(tmp_path):
    def score(requests, gap_us=1000, speed=1.0):
        """Each request is (op, first page, pages)."""
        rows = (f"{n * gap_us},{op},{at},{size}\n" for n, (op, at, size) in enumerate(requests))
        trace = read_text(tmp_path, "time_us,op,offset_pages,size_pages\n" + "".join(rows))
        return [s.value for s in contract.score_workload(trace, 8, BLOCK, speed)[0]]

    return score


def writes(pages):
    return [("w", page, 1) for page in pages]


def test_request_scale_counts_size_and_company(scores):
    assert scores([("r", 0, 2)] * 50)[SCALE] == 2 / 8
    assert scores([("r", 0, 64)] * 50)[SCALE] == 1
    assert scores([("r", 0, 1)] * 50, gap_us=1)[SCALE] == 1
    assert scores([("r", 0, 1)] * 50, speed=1000)[SCALE] == 1


def test_locality_is_high_for_a_hot_spot_or_a_scan_and_the_cached_share_at_random(scores):
    dice = random.Random(0)
    assert scores([("r", 7, 1)] * 100)[LOCALITY] == 0.99
    assert scores([("r", 256 * n, 256) for n in range(100)])[LOCALITY] == 0.99
    scattered = [("r", dice.randrange(256 * 1000), 1) for _ in range(20_000)]
    assert scores(scattered)[LOCALITY] == pytest.approx(0.05, abs=0.01)


def test_aligned_sequentiality_needs_order_from_the_start_of_a_block(scores):
    assert scores(writes(range(4 * BLOCK)))[ALIGNED] == 1
    assert scores(writes(page for n in range(BLOCK) for page in (n, 5 * BLOCK + n)))[ALIGNED] == 1
    assert scores(writes(reversed(range(BLOCK))))[ALIGNED] == 1 / BLOCK
    assert scores(writes(range(BLOCK // 2, 2 * BLOCK)))[ALIGNED] == 2 / 3


def test_grouping_by_death_time_asks_whether_a_block_dies_together(scores):
    log = list(range(20 * BLOCK))
    assert scores(writes(log * 3))[DEATH] == 1
    assert scores([*writes(log), ("trim", 0, 60_000)])[DEATH] == 1
    assert scores(writes(log + log[::2]))[DEATH] == 0.5
    assert scores([("trim", 0, 60_000), *writes(log)])[DEATH] is None


def test_uniform_lifetime_is_one_less_the_gini_coefficient(scores):
    assert scores(writes([1, 2, 3] * 4))[LIFETIME] == 1
    counts = [1, 1, 2, 12]
    gini = sum(abs(a - b) for a in counts for b in counts) / (2 * len(counts) * sum(counts))
    skewed = writes(page for page, count in enumerate(counts) for _ in range(count))
    assert scores(skewed)[LIFETIME] == pytest.approx(1 - gini)


def test_a_rule_that_the_trace_cannot_show_is_not_scored(scores):
    assert scores([("r", 0, 1)] * 3)[ALIGNED:] == [None] * 3
    assert scores([("trim", 0, 1)] * 3) == [None] * 5


def test_a_long_trace_is_scored_on_its_start(monkeypatch):
    monkeypatch.setattr(contract, "MOST_PAGES", 100)
    trace = synthetic_trace(requests=500, read_share=0, sizes=[8192])
    assert contract.score_workload(trace, 8, BLOCK)[1] == 50

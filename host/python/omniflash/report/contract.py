"""Scores a workload on the five rules of the "unwritten contract" of SSDs (J. He, 2019).

The rules are theirs. The scores are ours, from the trace alone; docs/guides/report.md defines them.
"""

from collections import OrderedDict
from dataclasses import dataclass

import numpy as np

from omniflash.report.series import Array
from omniflash.traces import TRIM, WRITE, Trace

PAGE_BYTES = 4096
# Requests this close together are in the drive at once: it is about one page read.
TOGETHER_NS = 200_000
# One page of a demand-loaded map covers a region of 1 MiB.
REGION_PAGES = 256
CACHED_SHARE = 0.05
# Pages die together if no more than this many blocks are written between their deaths.
TOGETHER_BLOCKS = 2
# A long trace is scored on its start, so that the report stays quick.
MOST_REQUESTS = 500_000
MOST_PAGES = 2_000_000


@dataclass(frozen=True)
class Score:
    rule: str
    value: float | None
    """From 0 to 1, or None if the trace cannot show it."""
    sentence: str

    @property
    def verdict(self) -> str:
        if self.value is None:
            return "not scored"
        percent = round(self.value * 100)
        return "kept" if percent >= 80 else "partly kept" if percent >= 40 else "broken"


@dataclass(frozen=True)
class Requests:
    """The part of a trace that is scored, in pages."""

    time_ns: Array
    first: Array
    pages: Array
    op: Array

    @staticmethod
    def of(trace: Trace) -> "Requests":
        offset = trace.offset[:MOST_REQUESTS].astype(np.int64)
        end = offset + trace.size[:MOST_REQUESTS]
        op = trace.op[:MOST_REQUESTS]
        # A trim frees only the pages that it covers whole.
        trims = op == TRIM
        first = np.where(trims, -(-offset // PAGE_BYTES), offset // PAGE_BYTES)
        pages = np.where(trims, end // PAGE_BYTES, -(-end // PAGE_BYTES)) - first
        cost = np.where(op == WRITE, pages, np.where(trims, 0, pages // REGION_PAGES * 4))
        count = max(1, int(np.searchsorted(np.cumsum(cost), MOST_PAGES, side="right")))
        time_ns = trace.time_ns[:count].astype(np.int64)
        return Requests(time_ns, first[:count], np.maximum(pages[:count], 0), op[:count])

    def where(self, chosen: Array) -> "Requests":
        return Requests(
            self.time_ns[chosen], self.first[chosen], self.pages[chosen], self.op[chosen]
        )


def expand(first: Array, counts: Array) -> Array:
    """Join the ranges that start at `first` and are `counts` long."""
    joined: Array = np.repeat(first - (np.cumsum(counts) - counts), counts) + np.arange(
        counts.sum()
    )
    return joined


def request_scale(moves: Requests, channels: int, speed: float) -> Score:
    rule = "Request scale"
    if not len(moves.op):
        return Score(rule, None, "The trace has no reads or writes.")
    before = np.concatenate(([0], np.cumsum(moves.pages)))
    reach = TOGETHER_NS * speed / 2
    time_ns = moves.time_ns.astype(np.float64)
    together = (
        before[np.searchsorted(time_ns, time_ns + reach, side="right")]
        - before[np.searchsorted(time_ns, time_ns - reach, side="left")]
    )
    value = float(np.minimum(together, channels).mean() / channels)
    return Score(
        rule,
        value,
        f"The median request touches {np.median(moves.pages) * 4:,.0f} KiB; with those that arrive "
        f"beside it, a request has work for {value * channels:.1f} of the {channels} channels.",
    )


def locality(moves: Requests) -> Score:
    rule = "Locality"
    if not len(moves.op):
        return Score(rule, None, "The trace has no reads or writes.")
    first = moves.first // REGION_PAGES
    counts = (moves.first + moves.pages - 1) // REGION_PAGES - first + 1
    regions = expand(first, counts)
    at_start = regions * REGION_PAGES >= np.repeat(moves.first, counts)
    room = max(1, round(CACHED_SHARE * int(regions.max() - regions.min() + 1)))
    cache: OrderedDict[int, None] = OrderedDict()
    hits = 0
    for region, from_start in zip(regions.tolist(), at_start.tolist(), strict=True):
        if region in cache:
            hits += 1
            cache.move_to_end(region)
            continue
        hits += from_start and region - 1 in cache  # a sequential run, which a drive reads ahead of
        cache[region] = None
        if len(cache) > room:
            cache.popitem(last=False)
    value = hits / len(regions)
    return Score(
        rule,
        value,
        f"A drive that caches the map of {CACHED_SHARE:.0%} of the addresses ({room:,} MiB) would "
        f"miss on {1 - value:.0%} of its look-ups.",
    )


def aligned_sequentiality(written: Array, block_pages: int) -> Score:
    rule = "Aligned sequentiality"
    if not len(written):
        return Score(rule, None, "The trace has no writes.")
    pages = written[np.argsort(written // block_pages, kind="stable")]
    # Small appends write one page several times, so a step of 0 stays in order.
    step = np.diff(pages, prepend=-2)
    opens_block = pages % block_pages == 0
    starts_run = (
        opens_block | (step < 0) | (step > 1) | (np.diff(pages // block_pages, prepend=-1) != 0)
    )
    value = float(opens_block[starts_run][np.cumsum(starts_run) - 1].mean())
    return Score(
        rule,
        value,
        f"{value:.0%} of the written pages come in order from the start of a "
        f"{block_pages * 4:,} KiB block; a drive that maps whole blocks must move the rest.",
    )


def death_times(requests: Requests, written: Array) -> Array:
    """For each page written, the count of writes when it was overwritten or trimmed, or -1."""
    writes = np.where(requests.op == WRITE, requests.pages, 0)
    trims = requests.op == TRIM
    # Only a page that is written at some time can die, and that bounds what a large trim costs.
    known = np.unique(written) if trims.any() else written[:0]
    low = np.searchsorted(known, requests.first[trims])
    counts = np.searchsorted(known, (requests.first + requests.pages)[trims]) - low
    counts[np.cumsum(counts) > 2 * MOST_PAGES] = 0
    pages = np.concatenate((known[expand(low, counts)], written))
    clock = np.concatenate((np.repeat(np.cumsum(writes)[trims], counts), np.arange(len(written))))
    # On a tie the trim came first, and the sort is stable.
    order = np.lexsort((clock, pages))
    dies = pages[order[1:]] == pages[order[:-1]]
    deaths = np.full(len(pages), -1)
    deaths[order[:-1][dies]] = clock[order[1:][dies]]
    return deaths[len(pages) - len(written) :]


def grouping_by_death_time(requests: Requests, written: Array, block_pages: int) -> Score:
    rule = "Grouping by death time"
    deaths = death_times(requests, written)[: len(written) // block_pages * block_pages]
    dead = np.flatnonzero(deaths >= 0)
    if len(dead) < block_pages:
        return Score(rule, None, "Less than a block of what is written dies within the trace.")
    reach = TOGETHER_BLOCKS * block_pages
    keys = np.sort(dead // block_pages * (len(written) + 2 * reach + 1) + deaths[dead])
    together = np.searchsorted(keys, keys + reach, side="right") - np.searchsorted(
        keys, keys - reach
    )
    value = float(together.mean() / block_pages)
    return Score(
        rule,
        value,
        f"{len(dead) / len(deaths):.0%} of the written pages die within the trace; when one does, "
        f"{value:.0%} of its block dies at about the same time, and GC may have to move the rest.",
    )


def uniform_lifetime(written: Array) -> Score:
    rule = "Uniform data lifetime"
    if not len(written):
        return Score(rule, None, "The trace has no writes.")
    counts = np.sort(np.unique(written, return_counts=True)[1])
    # One less the Gini coefficient: twice the area under the Lorenz curve.
    value = float((2 * np.cumsum(counts).sum() / len(written) - 1) / len(counts))
    if counts[0] == counts[-1]:
        times = "once" if counts[0] == 1 else f"{counts[0]:,} times"
        return Score(rule, value, f"Every page that is written is written {times}.")
    hottest = counts[-max(1, len(counts) // 100) :].sum() / len(written)
    return Score(
        rule,
        value,
        f"The hottest 1% of the written pages take {hottest:.0%} of the writes: one is written "
        f"{counts[-1]:,} times, against a median of {np.median(counts):,.0f}.",
    )


def score_workload(
    trace: Trace, channels: int, block_pages: int, speed: float = 1.0
) -> tuple[list[Score], int]:
    """Return the five scores, and how many of the trace's first requests they rest on."""
    requests = Requests.of(trace)
    moves = requests.where(requests.op != TRIM)
    writes = requests.where(requests.op == WRITE)
    written = expand(writes.first, writes.pages)
    scores = [
        request_scale(moves, channels, speed),
        locality(moves),
        aligned_sequentiality(written, block_pages),
        grouping_by_death_time(requests, written, block_pages),
        uniform_lifetime(written),
    ]
    return scores, len(requests.op)

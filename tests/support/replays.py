"""A made-up replay whose every figure is known, for testing what is written from one."""

from types import SimpleNamespace

import numpy as np

PROFILE = {
    "name": "made up",
    "channels": 8,
    "planes_per_channel": 8,
    "blocks_per_plane": 32,
    "pages_per_block": 256,
}
PLANES = 64


def statistics(latencies):
    names = {"p50": 50, "p99": 99, "p99.9": 99.9, "p99.99": 99.99, "max": 100}
    values = latencies if len(latencies) else np.zeros(1)
    return {"mean": values.mean()} | {name: np.percentile(values, at) for name, at in names.items()}


def made_up_run(trace, seed, collections):
    dice = np.random.default_rng(seed)
    arrival_s, op = trace.time_ns / 1e9, np.array(trace.op)
    met_gc = dice.random(len(op)) < collections / 20_000
    latency_us = np.where(op == 0, 140 + dice.exponential(90, len(op)), 0.0)
    latency_us += met_gc * dice.uniform(0, 60_000 / (1 + 20 * seed), len(op))
    gc_plane = dice.integers(PLANES, size=collections)
    gc_start_s = dice.uniform(0, arrival_s[-1], collections)
    erase_counts = np.zeros((PLANES, PROFILE["blocks_per_plane"]), dtype=np.uint32)
    np.add.at(erase_counts, (gc_plane, dice.integers(32, size=collections)), 1)
    pages = int(trace.size[op == 1].sum()) // 4096
    summary = {
        "reads": int((op == 0).sum()),
        "writes": int((op == 1).sum()),
        "read_us": statistics(latency_us[op == 0]),
        "write_us": statistics(latency_us[op == 1]),
        "gc_blocked_reads": int(met_gc[op == 0].sum()),
        "regenerated_pages": 0,
        "verified_pages": 0,
        "mismatches": 0,
        "programs": {"host": pages, "gc": pages // 2, "parity": seed * pages // 4, "metadata": 0},
        "write_amplification": 1.5 + seed / 4,
        "erases": collections,
        "victim_valid_share": 0.27,
        "free_share": {"start": 0.3, "end": 0.3},
    }
    return SimpleNamespace(
        arrival_s=arrival_s,
        latency_us=latency_us,
        op=op,
        met_gc=met_gc,
        read_us=latency_us[op == 0],
        write_us=latency_us[op == 1],
        gc_plane=gc_plane,
        gc_start_s=gc_start_s,
        gc_end_s=gc_start_s + 0.06,
        erase_counts=erase_counts,
        summary=lambda: summary,
    )


class MadeUpReplay(dict):
    profile = PROFILE
    seed, age, speed, repeat, backend = 0, "paper", 1.0, 1, "model"
    drives, clock = 1, "simulated"

    def __init__(self, trace, collections, warnings=(), command=None):
        """`collections` has the number of collections for each policy."""
        for seed, (policy, count) in enumerate(collections.items()):
            self[policy] = made_up_run(trace, seed, count)
        self.trace, self.warnings, self.command = trace, warnings, command

    def document(self):
        runs = {policy: run.summary() for policy, run in self.items()}
        return {"clock": "simulated", "version": "0", "runs": runs}

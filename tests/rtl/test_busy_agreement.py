"""The model against the RTL with every command slot busy, whichever part is the bottleneck."""

import pytest

from omniflash.bench.controller import bench_controller

AGREED = ["read_iops", "write_iops", "steady_write_iops", "idle_read_clocks"]
# A drive and a buffer that a thousand requests bring to their steady rates.
QUICK = ["blocks_per_plane=32", "pages_per_block=32", "export_share=0.6", "buffer_bytes=2MiB"]
REAL_NAND = ["read_us=36", "transfer_us=5.12", "program_us=185", "erase_us=2000", "suspend_us=20"]


def on_both(changes, **options):
    model, rtl = (bench_controller("card", changes, backend=b, **options) for b in ("model", "rtl"))
    for key in AGREED:
        assert model[key] == pytest.approx(rtl[key], rel=0.10), key
    return rtl


def test_they_agree_when_the_controller_is_the_bottleneck():
    on_both(QUICK, requests=1000)


@pytest.mark.slow
@pytest.mark.parametrize(
    "changes", [["memory_gb_per_s=9.6"], ["memory_latency_clocks=256"], REAL_NAND], ids=str
)
def test_they_agree_when_the_memory_or_the_nand_is(changes):
    on_both([*QUICK, *changes], requests=3000)


@pytest.mark.slow
def test_they_agree_on_the_shipped_profile():
    on_both([])

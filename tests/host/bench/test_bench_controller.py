"""`omniflash bench controller` on the model. Its figures are simulated, so they never vary."""

import pytest

from omniflash.bench.controller import LATENCIES, bench_controller

# A drive and a buffer that a few hundred requests bring to their steady rates.
QUICK = ["blocks_per_plane=32", "pages_per_block=32", "export_share=0.6", "buffer_bytes=2MiB"]
QUICK_OPTIONS = ["--requests", 400, *(word for change in QUICK for word in ("--set", change))]
PAGE_AND_SPARE = 4096 + 192


def test_a_narrow_memory_allows_the_pages_that_its_bandwidth_carries():
    figures = bench_controller("card", [*QUICK, "memory_gb_per_s=2"], requests=2000)
    # A page crosses twice, into its register and out. A rebuilt one takes seven such and an XOR.
    direct, rebuilt = 2 * PAGE_AND_SPARE, 7 * 2 * PAGE_AND_SPARE + 8 * 4096
    read = direct + figures["regenerated_share"] * (rebuilt - direct)
    assert 0.88 < figures["read_iops"] * read / 2e9 < 1.02
    # A write is copied to the buffer; two pages are read, three XORed, and two programmed.
    write = 2 * 4096 + 2 * direct + 4 * 4096 + 2 * direct
    assert 0.88 < figures["write_iops"] * write / 2e9 < 1.08
    assert figures["steady_programs_per_write"] > 2.5
    assert figures["steady_write_iops"] < figures["write_iops"]


def test_the_plot_covers_each_latency_and_an_idle_read_pays_it_a_few_times(cli, tmp_path):
    rows = cli.json("bench", "controller", *QUICK_OPTIONS, "--plot", tmp_path / "rates.svg")["rows"]
    assert [row["memory_latency_clocks"] for row in rows] == list(LATENCIES)
    assert "<svg" in (tmp_path / "rates.svg").read_text()
    # The fetch, the sense, the unload and the completion, and the FTL's look at the map.
    slope = (rows[-1]["idle_read_clocks"] - rows[0]["idle_read_clocks"]) / (256 - 16)
    assert 3.9 < slope < 5.1


def test_the_table_names_its_clock(cli):
    output = cli("bench", "controller", *QUICK_OPTIONS).stdout
    assert "Simulated time" in output and "writes a second, in steady state" in output


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--profile", "smartssd"], "no NAND"),
        (["--requests", 5], "--requests"),
        (["--set", "memory_latency_clocks=1"], "memory_latency_clocks"),
        (["--plot", "rates.gif"], ".pdf, .png or .svg"),
        (["--plot", "missing/rates.pdf"], "missing/rates.pdf"),
        ([*QUICK_OPTIONS, "--requests", 20_000], "GC starts"),
    ],
)
def test_what_cannot_be_measured_is_refused_with_its_cause(cli, tmp_path, options, cause):
    assert cause in cli("bench", "controller", *options, status=2, cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == []

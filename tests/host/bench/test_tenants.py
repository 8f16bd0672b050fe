"""The tenants benchmark, on small drives. Its times are simulated, so every run gives the same."""

import pytest

import omniflash
from omniflash.bench.tenants import SHORT_LIFE, bench_tenant_life, bench_tenant_tails

# Two channels of five dies.
TWO_SETS = ("channels=2", "planes_per_channel=10", "blocks_per_plane=64")


def test_a_writer_lengthens_a_readers_tail_only_on_dies_that_they_share():
    def rise(isolation):
        run = bench_tenant_tails("tlc-small", "conventional", isolation, TWO_SETS, seconds=0.2)
        assert run["write_iops"] > 1000
        return run["beside_us"]["p99"] / run["alone_us"]["p99"]

    assert rise("channel") < 1.1
    assert rise("shared") > 2


def test_swaps_give_one_writer_the_life_of_every_set():
    shape = (*SHORT_LIFE, "channels=2", "planes_per_die=1", "planes_per_channel=5")
    shape += ("page_bytes=4KiB", "rated_erases=500")
    swapped, pinned = (
        bench_tenant_life("tlc-small", "conventional", "die", shape, tenants=2, swaps=swaps)
        for swaps in (True, False)
    )
    assert swapped["share_of_ideal"] > 0.85
    assert (pinned["swaps"], pinned["share_of_ideal"]) == (0, pytest.approx(0.5, abs=0.05))


def test_tenants_that_share_dies_level_their_wear_with_few_moves():
    run = bench_tenant_life("tlc", "conventional", "shared", (*SHORT_LIFE, "rated_erases=600"))
    worn = run["mean_erases"] / run["rated_erases"]
    assert worn > 0.7
    assert run["share_of_ideal"] / worn > 0.9, "more than a tenth of the erases went on moves"


def test_a_swap_is_shown_beside_the_papers(cli):
    options = ["--profile=tlc-small", *(f"--set={it}" for it in TWO_SETS), "--policy=omni"]
    found = cli.json("bench", "tenants", "swap", *options, "--isolation=die", "--seconds=0.2")
    (run,) = found["runs"]
    assert run["share_moved"] > 0
    assert run["during"]["read_us"]["p99"] > run["before"]["read_us"]["p99"]
    assert "migration_p99_rise" in found["flashblox"]


def test_the_fixed_layout_is_refused():
    with pytest.raises(omniflash.InputError, match="layout"):
        bench_tenant_tails("small")

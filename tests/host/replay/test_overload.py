import random

import pytest

import omniflash


@pytest.mark.parametrize("policy", ["base", "preempt"])
def test_gc_gets_the_channel_when_reads_queue_behind_it(policy, tmp_path):
    """Starved writers make a plane put GC before its reads, and the channel must agree."""
    rng = random.Random(1)
    rows = (
        f"{i * 100},{rng.choice('RW')},{rng.randrange(30000) * 4096},"
        f"{rng.choice([4096, 1 << 18, 1 << 20])}"
        for i in range(600)
    )
    path = tmp_path / "overload.csv"
    path.write_text("time_us,op,offset_bytes,size_bytes\n" + "\n".join(rows) + "\n")
    run = omniflash.replay(path, policy, profile="small", verify=True)[policy].summary()
    assert run["erases"] > 100
    assert (run["verified_pages"], run["mismatches"]) == (run["read_pages"], 0)

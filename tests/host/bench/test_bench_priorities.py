def test_reads_keep_their_latency_and_the_writer_keeps_its_floor(cli):
    runs = cli.json("bench", "priorities", "--seconds", 0.6)["runs"]
    paced, unpaced = runs["with_priorities"], runs["without_priorities"]
    assert paced["erases"] > 0 and paced["reads"] == runs["foreground_alone"]["reads"] > 4000
    assert paced["p99_over_alone"] <= 2 and paced["read_us"]["p99"] < unpaced["read_us"]["p99"]
    # The slow writer makes the drive start many flushes at once, about four times a second.
    assert paced["read_us"]["p99.9"] < unpaced["read_us"]["p99.9"]
    assert paced["background_over_alone"] >= 0.1


def test_settings_that_cannot_run_are_named(cli):
    assert "0.1 to 0.9" in cli("bench", "priorities", "--background-share", 0, status=2).stderr
    assert "no NAND" in cli("bench", "priorities", "--profile", "smartssd", status=2).stderr

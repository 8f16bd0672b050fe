"""`make run`, and the command behind it."""

import os
import subprocess
from pathlib import Path

from omniflash import kernel_bench
from omniflash.traces import read_trace
from tests.support.traces import sample_requests, ssdsim_text

ROOT = Path(__file__).resolve().parents[3]


def test_the_tour_replays_offloads_and_reports(cli, tmp_path):
    (tmp_path / "t.txt").write_text(ssdsim_text(sample_requests(200)))
    tour = cli.json("tour", "t.txt", "--profile", "small", "--report", "r.html", cwd=tmp_path)
    assert {"base", "ttflash", "nogc"} <= set(tour["replay"]["runs"])
    assert {cell["op"] for cell in tour["offload"]} == {"crc", "compress", "knn"}
    for cell in tour["offload"]:
        if cell["place"] != "auto":
            assert cell["placed"][f"{cell['place']}_bytes"] == sum(cell["placed"].values()) > 0
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert f"<td>{tour['offload'][0]['answer']}</td>" in page
    assert ("lz4_compress" in page) == (tour["kernels"] is not None) == kernel_bench.available()


def test_make_run_passes_on_any_trace_name_and_the_arguments(tmp_path):
    echo = tmp_path / "omniflash"
    echo.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    echo.chmod(0o755)

    def arguments(*variables):
        command = ["make", "-s", "-f", ROOT / "mk/run.mk", "-o", "build", "run", *variables]
        environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
        return subprocess.check_output(command, env=environment, text=True).splitlines()

    start, name = ["tour", "--report", "build/report.html"], '-my $HOME\'s "trace" $(x).csv'
    *options, shipped = arguments(f"TLC_MEMORY_KIB={2**50}")
    assert arguments("TLC_MEMORY_KIB=1")[len(options) + 1 :][:2] == ["bench", "tlc"]
    assert options[: len(start) + 1] == [*start, "--repeat"]
    trace = read_trace(ROOT / shipped)
    assert len(trace) > 20_000
    assert trace.warnings == []
    assert arguments("TRACE=synthetic") == [*start, "--", "synthetic"]
    assert arguments(f"TRACE={name}", "ARGS=--repeat 2") == [*start, "--repeat", "2", "--", name]

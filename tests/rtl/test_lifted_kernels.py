"""Each kernel works with nothing but the files in its list."""

import os
import shutil
import struct

import cocotb
import pytest

from scripts.synth.budgets import overruns
from scripts.synth.designs import ROOT, kernel_folders, load_design
from scripts.synth.measure import Synthesis
from tests.rtl.support.kernel import OK, KernelBench
from tests.rtl.support.runner import call, run_bench

# For each kernel: parameters, input, and how its output ends.
NEAREST_IS_ROW_1 = struct.pack("<II", 1, 0)
MESSAGES = {
    "crc32c": ([0], b"123456789", struct.pack("<I", 0xE3069283)),
    "rain": ([64, 2], b"\x0f" * 64 + b"\x3c" * 64, b"\x33" * 64),
    "lz4_compress": ([0], b"flash", b"\x50flash"),
    "lz4_decompress": ([5], b"\x50flash", b"flash"),
    "grep": ([0, 1], b"\xff" * 512 + b"a\nb\nc", b"a\nb\nc"),
    "xxh32": ([0], bytes(16) + b"tail", bytes(16) + b"tail"),
    "knn_u8": ([1, 1, 1], bytes([7, 1, 8, 20]), NEAREST_IS_ROW_1),
    "knn_f32": ([1, 1, 1], struct.pack("<4f", 7, 1, 8, 20), NEAREST_IS_ROW_1),
    "knn_screen": ([1, 134, 1], struct.pack("<q8xh62x3B", 256, 1, 3, 1, 2), b"\x05"),
}


@pytest.fixture(params=kernel_folders(), ids=lambda folder: folder.name)
def lifted(request, tmp_path):
    folder = request.param
    for path in {*load_design(folder).sources, *folder.glob("files.f"), *folder.glob("*.toml")}:
        copy = tmp_path / path.relative_to(ROOT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)
    return load_design(tmp_path / folder.relative_to(ROOT), tmp_path)


@cocotb.test()
async def answers_one_message(dut):
    words, data, ending = MESSAGES[os.environ["KERNEL"]]
    bench = await KernelBench.start(dut)
    [result] = await bench.run([(words, data)])
    assert result.code == OK
    assert result.output.endswith(ending)


def test_lints_alone(lifted, tmp_path):
    file_list = f"rtl/kernels/{lifted.name}/files.f"
    call("verilator", "--lint-only", "-Wall", "--top", lifted.top, "-f", file_list, cwd=tmp_path)


@pytest.mark.slow
def test_simulates_alone(lifted, tmp_path):
    assert lifted.name in MESSAGES, "give the new kernel a message above"
    run_bench(lifted.top, lifted.sources, __name__, env={"KERNEL": lifted.name}, builds=tmp_path)


@pytest.mark.slow
def test_synthesises_alone_within_its_budget(lifted):
    synthesis = Synthesis(lifted)
    figures = {**synthesis.area(), "logic_delay_ns": synthesis.timing().logic_delay_ns}
    assert figures["lut"] > 0
    assert overruns({lifted.name: figures}, [lifted.name]) == []

import ctypes
import ctypes.util
import random

import cocotb
from cocotb.triggers import ClockCycles

from tests.rtl.support.kernel import OK, PACINGS, KernelBench
from tests.rtl.support.runner import run_kernel_bench

WORDS = [b"flash ", b"page ", b"stripe ", b"parity ", b"regenerates ", b"of ", b"the ", b"plane\n"]


def liblz4_decompress(block, size):
    liblz4 = ctypes.CDLL(ctypes.util.find_library("lz4"))
    restored = ctypes.create_string_buffer(size + 1)
    assert liblz4.LZ4_decompress_safe(block, restored, len(block), size) == size
    return restored.raw[:size]


def text(size):
    return b"".join(random.choices(WORDS, k=size))[:size]


async def compress(bench, messages):
    results = await bench.run([([], message) for message in messages])
    for message, result in zip(messages, results, strict=True):
        assert (result.code, result.value) == (OK, len(result.output))
        assert liblz4_decompress(result.output, len(message)) == message
    return [result.output for result in results]


@cocotb.test()
@cocotb.parametrize(pacing=PACINGS)
async def liblz4_restores_every_message(dut, pacing):
    bench = await KernelBench.start(dut, *pacing)
    short = [text(size) for size in (0, 1, 12, 13, 47, 64, 65)]
    *_, words, zeros = await compress(bench, [*short, random.randbytes(700), text(900), bytes(900)])
    assert len(words) < 600
    assert len(zeros) < 32


@cocotb.test()
async def a_reset_in_the_middle_of_a_message_leaves_no_trace(dut):
    bench = await KernelBench.start(dut)
    message = text(1500)
    bench.send([], text(1500))
    await bench.params.wait()
    await ClockCycles(dut.clk_i, 120)
    dut.rst_ni.value = 0
    await ClockCycles(dut.clk_i, 1)
    dut.rst_ni.value = 1
    first, second = await compress(bench, [message, message])
    assert first == second


def test_lz4_compress_twin():
    run_kernel_bench("lz4_compress", __name__)

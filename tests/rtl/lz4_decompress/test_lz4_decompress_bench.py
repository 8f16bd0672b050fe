import ctypes
import random

import cocotb
from cocotb.triggers import ClockCycles

from tests.rtl.support.kernel import (
    BAD_PARAMS,
    CORRUPT_INPUT,
    OK,
    OUTPUT_TOO_LARGE,
    PACINGS,
    KernelBench,
)
from tests.rtl.support.runner import run_kernel_bench

LIMIT = [65536]


def liblz4_block(content):
    room = ctypes.create_string_buffer(2 * len(content) + 16)
    size = ctypes.CDLL("liblz4.so").LZ4_compress_default(content, room, len(content), len(room))
    return room.raw[:size]


def phrases(size):
    stock = [random.randbytes(random.randint(1, 20)) for _ in range(12)]
    return b"".join(random.choice(stock) * random.choice((1, 1, 9)) for _ in range(size))[:size]


@cocotb.test()
@cocotb.parametrize(pacing=PACINGS)
async def restores_what_liblz4_compressed(dut, pacing):
    bench = await KernelBench.start(dut, *pacing)
    contents = [*map(phrases, (0, 1, 12, 13, 47, 64, 1500)), random.randbytes(300)]
    results = await bench.run([([len(content)], liblz4_block(content)) for content in contents])
    assert results == [(OK, len(content), content) for content in contents]


@cocotb.test()
async def works_after_each_kind_of_error(dut):
    bench = await KernelBench.start(dut, 0.2, 0.2)
    content = phrases(400)
    block = liblz4_block(content)
    for [limit], data, code in [
        (LIMIT, block[:-1], CORRUPT_INPUT),
        (LIMIT, b"\x14a\x02\x00\x50tail.", CORRUPT_INPUT),
        ([399], block, OUTPUT_TOO_LARGE),
        ([(4 << 20) + 1], block, BAD_PARAMS),
    ]:
        failed, after = await bench.run([([limit], data), (LIMIT, block)])
        assert (failed.code, failed.value) == (code, 0)
        assert len(failed.output) <= limit
        assert after == (OK, len(content), content)


@cocotb.test()
async def holds_everything_while_the_output_is_blocked(dut):
    bench = await KernelBench.start(dut)
    content = phrases(4000)
    bench.output.pause = True
    bench.send(LIMIT, liblz4_block(content))
    await ClockCycles(dut.clk_i, 400)
    bench.output.pause = False
    assert await bench.receive() == (OK, len(content), content)


@cocotb.test()
async def a_reset_of_one_clock_forgets_a_block_half_done(dut):
    bench = await KernelBench.start(dut)
    content = phrases(3000)
    bench.send(LIMIT, liblz4_block(content))
    await ClockCycles(dut.clk_i, 60)
    dut.rst_ni.value = 0
    await ClockCycles(dut.clk_i, 1)
    dut.rst_ni.value = 1
    assert await bench.run([(LIMIT, liblz4_block(content))]) == [(OK, len(content), content)]


def test_lz4_decompress_twin():
    run_kernel_bench("lz4_decompress", __name__)

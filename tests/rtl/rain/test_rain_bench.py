import random

import cocotb
import numpy as np

from tests.rtl.support.kernel import BAD_PARAMS, CORRUPT_INPUT, OK, PACINGS, KernelBench
from tests.rtl.support.runner import run_kernel_bench


def stripe(page_bytes, pages):
    return [page_bytes, pages], random.randbytes(page_bytes * pages)


def parity(words, data):
    pages = np.frombuffer(data, np.uint8).reshape(words[1], words[0])
    return np.bitwise_xor.reduce(pages).tobytes()


@cocotb.test()
@cocotb.parametrize(pacing=PACINGS)
async def agrees_with_numpy(dut, pacing):
    bench = await KernelBench.start(dut, *pacing)
    shapes = [(64, 1), (64, 2), (64, 32), (4096, 2), (192, 7), (128, 8), (64, 3)]
    messages = [stripe(*shape) for shape in shapes]
    assert await bench.run(messages) == [(OK, 0, parity(*message)) for message in messages]


@cocotb.test()
async def works_again_after_bad_messages(dut):
    bench = await KernelBench.start(dut, 0.2, 0.2)
    good = stripe(128, 3)
    bad = [([100, 2], bytes(200)), ([64, 33], bytes(64)), ([64, 2], bytes(100))]
    results = await bench.run([*bad, good])
    assert [result.code for result in results] == [BAD_PARAMS, BAD_PARAMS, CORRUPT_INPUT, OK]
    assert results[-1].output == parity(*good)


def test_rain_twin():
    run_kernel_bench("rain", __name__)

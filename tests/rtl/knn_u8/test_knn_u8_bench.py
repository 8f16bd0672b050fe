import cocotb
import numpy as np

from tests.rtl.support import knn
from tests.rtl.support.kernel import PACINGS, KernelBench
from tests.rtl.support.runner import run_kernel_bench


@cocotb.test()
@cocotb.parametrize(pacing=PACINGS)
async def agrees_with_numpy(dut, pacing):
    bench = await KernelBench.start(dut, *pacing)
    await knn.scan_agrees_with_numpy(bench, np.uint8, 128, 8)
    await knn.scan_agrees_with_numpy(bench, np.int8, 37, 3)


@cocotb.test()
async def recovers_from_bad_messages_and_from_reset(dut):
    bench = await KernelBench.start(dut, 0.2, 0.2)
    await knn.works_again_after_bad_messages(bench, np.uint8)
    await knn.forgets_its_scan_at_reset(bench, dut, np.uint8)


def test_knn_u8_twin():
    run_kernel_bench("knn_u8", __name__)

"""The cells of rtl/vitis. The stimulus and the assertions are in card_bench.sv."""

import re

import cocotb
from cocotb.triggers import ClockCycles

from tests.rtl.support.kernel import start_and_reset
from tests.rtl.support.runner import file_list, run_bench
from tests.vitis.support import abi_constant


def test_vitis_cells():
    registers = ("Card", "NandPages", "Run")
    constants = {name: int(abi_constant(f"k{name}"), 16) for name in registers}
    constants["NandWindowBit"] = re.search(r"<< (\d+)", abi_constant("kNandWindow"))[1]
    sources = [*file_list("rtl/vitis/files.f"), "tests/rtl/vitis/card_bench.sv"]
    run_bench("card_bench", sources, __name__, constants)


@cocotb.test()
async def registers_time_windows_and_ticks_follow_the_abi(dut):
    await start_and_reset(dut)
    await ClockCycles(dut.clk_i, 400)
    assert int(dut.now.value) > 1300

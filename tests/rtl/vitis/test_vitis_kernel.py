"""omniflash_shell as a whole, started by the steps of driver/abi/xclbin.hpp."""

import random

import cocotb
import pytest
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles
from cocotbext.axi import AxiBus, AxiLiteBus, AxiLiteMaster, AxiRam, AxiStreamBus, AxiStreamSink

from scripts.vitis.shell import verilog
from tests.rtl.shell.design import INCLUDE, registers, sources
from tests.rtl.shell.top import CONTROL, DOORBELL, IDENTITY, QUEUE
from tests.rtl.support.runner import ROOT, file_list, run_bench
from tests.vitis.support import abi_constant

CARD = 0x40_FFFF_F000


@pytest.mark.slow
def test_vitis_kernel(tmp_path):
    # One small kernel keeps the build short.
    text = verilog(False, 300).replace("#(.HasFlash(", "#(.Kernels(2), .HasFlash(")
    (tmp_path / "omniflash_shell.v").write_text(text)
    files = [*registers(), *sources("rain"), *file_list("rtl/vitis/files.f")]
    files += [ROOT / "rtl/top/ports.svh", tmp_path / "omniflash_shell.v"]
    run_bench("omniflash_shell", files, __name__, options=[INCLUDE])


@cocotb.test(timeout_time=50, timeout_unit="us")
async def fetches_a_command_from_the_hosts_buffer(dut):
    clocked = {"clock": dut.ap_clk, "reset": dut.ap_rst_n, "reset_active_level": False}
    for port in dut:
        if port._name.startswith("s_axi") and port._name.endswith("valid"):
            port.value = 0
    dut.ap_rst_n.value = 0
    Clock(dut.ap_clk, 4, unit="ns").start(start_high=False)
    await ClockCycles(dut.ap_clk, 8)
    host = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axi_control"), **clocked)
    memory = AxiRam(AxiBus.from_prefix(dut, "m_axi_queue"), size=1 << 40, **clocked)
    fetched = AxiStreamSink(AxiStreamBus.from_prefix(dut, "m_axis_fetched"), **clocked)
    dut.m_axis_dispatch_ticks_tready.value = 1
    dut.ap_rst_n.value = 1

    async def tick():
        await ClockCycles(dut.ap_clk, 8)
        bits = int(dut.m_axis_dispatch_ticks_tdata.value)
        return bits % 2**64, bits >> 64 & 0xFF, bits >> 72

    assert await host.read_dword(IDENTITY) == int.from_bytes(b"OMFL", "little")
    assert (await tick())[1:] == (0, 1)
    await host.write_qword(int(abi_constant("kCard"), 16), CARD)
    await host.write_dword(int(abi_constant("kRun"), 16), 1)
    started, run, _ = await tick()
    assert run == 1

    command = random.randbytes(64)
    memory.write(CARD + 2 * 4096, command)
    await host.write_dwords(QUEUE + 16, [2, 3, 8])
    await host.write_dword(CONTROL, 1)
    await host.write_dword(DOORBELL + 8, 1)
    low, high = [bytes((await fetched.recv()).tdata) for _ in range(2)]
    assert low == command and high[8:] == b"\x01" + bytes(55)
    assert started < int.from_bytes(high[:8], "little") < (await tick())[0]

    await host.write_dword(int(abi_constant("kRun"), 16), 0)
    assert (await tick())[1:] == (0, 1)

"""omniflash_top on the bench: the test plays the host, dispatch and the FTL."""

import logging

import cocotb
from cocotb.triggers import ClockCycles, Timer
from cocotbext.axi import AxiBus, AxiLiteBus, AxiLiteMaster

from tests.rtl.shell.bench import Memory, Sink, Source, start
from tests.rtl.shell.records import Fetched, FlashDone, JobDone
from tests.rtl.support.kernel import CLOCK_NS

# driver/abi/registers.rdl
IDENTITY, CAPABILITIES, CONTROL, STATUS, PROGRESS, INTERRUPT = range(0, 0x18, 4)
QUEUE, EMULATOR, DOORBELL = 0x100, 0x200, 0x1000
IDLE, BAD_DOORBELL, RING_ERROR = 1, 2, 4

logging.getLogger("cocotb.omniflash_top").setLevel(logging.ERROR)


class Top:
    """`ports` names the AXI4 ports that get a memory: each costs simulation time."""

    @classmethod
    async def start(cls, dut, ports, pause=0.0):
        self = cls()
        for port in dut:
            if port._name.startswith("s_axi") and port._name.endswith("valid"):
                port.value = 0
        await start(dut, now_i=0)
        self.dut, self.pause, self.memory, self.now = dut, pause, Memory(), 0
        for port in ports:
            self.memory.attach(AxiBus.from_prefix(dut, f"m_axi_{port}"), dut, pause)
        bus = AxiLiteBus.from_prefix(dut, "s_axil")
        host = AxiLiteMaster(bus, dut.clk_i, dut.rst_ni, reset_active_level=False)
        self.read, self.write = host.read_dword, host.write_dword
        cocotb.start_soon(self.keep_time())
        return self

    async def keep_time(self):
        """A nanosecond of the design's time passes with each nanosecond of the bench's."""
        while True:
            await Timer(CLOCK_NS, "ns")
            self.now += CLOCK_NS
            self.dut.now_i.value = self.now

    def streams(self, into, out_of):
        record = {"fetched": Fetched, "flash_done": FlashDone}.get(out_of, JobDone)
        source = Source(self.dut, f"s_axis_{into}", pause=self.pause)
        return source, Sink(self.dut, f"m_axis_{out_of}", pause=self.pause, record=record)

    async def reset(self):
        self.dut.rst_ni.value = 0
        await ClockCycles(self.dut.clk_i, 3)
        self.dut.rst_ni.value = 1
        await ClockCycles(self.dut.clk_i, 3)

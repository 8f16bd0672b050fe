"""The channel controllers and the NAND emulator, through the top's pins."""

import random

import cocotb
from cocotb.triggers import ClockCycles

from tests.rtl.shell.bench import PAUSES, until
from tests.rtl.shell.design import run_top_benches
from tests.rtl.shell.records import PAGE, SPARE, Flash, FlashOp, Outcome, crc32c, spare_for
from tests.rtl.shell.top import EMULATOR, Top

# Two channels of two planes, each of two blocks of four pages.
DATA_PAGE, SPARE_PAGE = 32, 28
READ, WRITE, ERASE, TRANSFER, SUSPEND = 40_000, 800_000, 2_000_000, 100_000, 20_000
PARTIAL_READ, RESUME, WRITE_STRETCH = 30_000, 7000, 300_000
LATE_NS = 400
BUFFERS = dict(data=64, spare=2 * PAGE)


def test_top_nand():
    run_top_benches(__name__)


class Nand:
    DIE_REGISTERS = (0, 0, 0)

    @classmethod
    async def start(cls, dut, pause=0.0):
        self = cls()
        self.dut, self.top = dut, await Top.start(dut, ["nand"], pause)
        self.memory = self.top.memory
        self.ops, self.done = self.top.streams("flash", "flash_done")
        await self.power_on()
        return self

    async def power_on(self):
        await self.top.write(EMULATOR, 0)
        layout = [2 << 16 | 4 << 8 | 2, 8, DATA_PAGE, SPARE_PAGE, *self.DIE_REGISTERS]
        times = [READ, READ, WRITE, WRITE, ERASE, TRANSFER, SUSPEND]
        times += [PARTIAL_READ, RESUME, WRITE_STRETCH, 0]
        for index, value in enumerate([*layout, *times], start=1):
            await self.top.write(EMULATOR + 4 * index, value)
        await self.top.write(EMULATOR, 1)

    def send(self, kind, plane, **fields):
        self.ops.send(FlashOp(kind=kind, plane=plane, **BUFFERS, **fields))

    async def settle(self):
        await until(self.dut.clk_i, lambda: not self.ops.items)
        await ClockCycles(self.dut.clk_i, 5)
        await until(self.dut.clk_i, lambda: self.dut.idle_o.value)

    async def next(self):
        """The next report. Time jumps whenever the design says that it may."""
        await self.settle()
        while self.done.items.empty():
            assert self.dut.waking_o.value
            self.top.now = max(self.top.now, int(self.dut.wake_at_o.value))
            await self.settle()
        return await self.done.get()

    async def run(self, kind, plane, lasts, status=Outcome.OK, **fields):
        began = self.top.now
        self.send(kind, plane, **fields)
        done = await self.next()
        assert (done.kind, done.plane, done.status) == (kind, plane, status)
        assert lasts <= self.top.now - began < lasts + LATE_NS
        return done

    def buffers(self):
        return self.memory.at(BUFFERS["data"], PAGE), self.memory.at(BUFFERS["spare"], SPARE)

    async def program(self, plane, page):
        data = random.randbytes(PAGE)
        self.memory.put(BUFFERS["data"], data)
        self.memory.put(BUFFERS["spare"], spare_for(data))
        await self.run(Flash.LOAD, plane, TRANSFER)
        self.memory.put(0, bytes(3 * PAGE))
        await self.run(Flash.PROGRAM, plane, WRITE, page=page)
        return data, spare_for(data)


@cocotb.test
@cocotb.parametrize(pause=PAUSES)
async def a_register_keeps_its_page_after_the_block_is_erased(dut, pause):
    nand = await Nand.start(dut, pause)
    written = await nand.program(3, 1)
    await nand.run(Flash.COPYBACK, 3, READ + WRITE, page=1, target_page=6)
    await nand.run(Flash.SENSE, 3, READ, page=6, reg=1)
    await nand.run(Flash.ERASE, 3, ERASE, page=5)
    await nand.run(Flash.SENSE, 3, READ, page=6, reg=0)
    done = await nand.run(Flash.UNLOAD, 3, TRANSFER, reg=1)
    assert (done.spare_kind, done.spare_crc) == (1, crc32c(written[0]))
    assert nand.buffers() == written
    assert (await nand.run(Flash.UNLOAD_SPARE, 3, TRANSFER // 16, reg=0)).spare_kind == 0
    assert nand.buffers() == (written[0], bytes(SPARE))


@cocotb.test
async def a_flipped_bit_in_the_array_fails_the_crc(dut):
    nand = await Nand.start(dut)
    await nand.program(1, 2)
    nand.memory[(DATA_PAGE + 8 + 2) * PAGE + 77] ^= 4
    await nand.run(Flash.SENSE, 1, READ, page=2)
    await nand.run(Flash.UNLOAD, 1, TRANSFER, Outcome.BAD_CRC)
    await nand.run(Flash.SENSE, 4, 0, Outcome.FAILED)


@cocotb.test
async def other_planes_of_a_channel_are_served_during_a_copyback(dut):
    nand = await Nand.start(dut)
    written = await nand.program(2, 0)
    nand.send(Flash.COPYBACK, 0, page=0, target_page=4)
    nand.send(Flash.ERASE, 1)
    await nand.run(Flash.SENSE, 2, READ, page=0)
    await nand.run(Flash.UNLOAD, 2, TRANSFER)
    assert nand.buffers() == written
    assert [(await nand.next()).kind for _ in range(2)] == [Flash.COPYBACK, Flash.ERASE]


@cocotb.test
async def a_suspended_erase_lets_a_read_through_and_then_goes_on(dut):
    nand = await Nand.start(dut)
    began = nand.top.now
    nand.send(Flash.ERASE, 0)
    await nand.run(Flash.SUSPEND, 0, SUSPEND)
    await nand.run(Flash.SENSE, 0, READ, page=4)
    nand.send(Flash.RESUME, 0)
    assert (await nand.next()).kind == Flash.ERASE
    assert 0 <= nand.top.now - began - (ERASE + READ) < 3 * LATE_NS


@cocotb.test
async def a_reset_in_mid_transfer_frees_the_channel_and_keeps_the_array(dut):
    nand = await Nand.start(dut)
    written = await nand.program(0, 3)
    nand.send(Flash.ERASE, 0, page=4)
    nand.send(Flash.UNLOAD, 2)
    nand.send(Flash.SENSE, 1)
    await until(dut.clk_i, lambda: dut.m_axi_nand_rvalid.value and dut.m_axi_nand_wvalid.value)
    await nand.top.reset()
    await nand.power_on()
    await nand.run(Flash.SENSE, 0, READ, page=3)
    await nand.run(Flash.UNLOAD, 0, TRANSFER)
    assert nand.buffers() == written


class Dies(Nand):
    """Four dies of one plane, whose blocks are one program of two pages of two units."""

    DIE_REGISTERS = (2 << 16 | 2 << 12 | 1 << 8 | 1 << 4 | 1, 4, 1 << 16 | 1)

    async def load(self, die, row, units=4):
        written = []
        for unit in range(units):
            data = random.randbytes(PAGE)
            self.memory.put(BUFFERS["data"], data)
            self.memory.put(BUFFERS["spare"], spare_for(data))
            await self.run(Flash.LOAD, die, TRANSFER, page=unit, target_page=row)
            written.append((data, spare_for(data)))
        return written


@cocotb.test
@cocotb.parametrize(pause=PAUSES)
async def a_die_keeps_a_program_through_a_suspend_until_it_is_erased(dut, pause):
    nand = await Dies.start(dut, pause)
    written = await nand.load(3, 1)
    nand.send(Flash.PROGRAM, 3, page=1)
    await nand.run(Flash.SUSPEND, 3, WRITE_STRETCH + SUSPEND - LATE_NS // 4)
    nand.send(Flash.RESUME, 3)
    await nand.run(Flash.SUSPEND, 3, 0, Outcome.FAILED)
    assert (await nand.next()).kind == Flash.PROGRAM
    await nand.run(Flash.SENSE, 3, READ, page=3, target_page=0b11, reg=1)
    for unit in 1, 0:
        await nand.run(Flash.UNLOAD, 3, TRANSFER, page=unit, reg=1)
        assert nand.buffers() == written[2 + unit]
    await nand.run(Flash.ERASE, 3, ERASE, page=4)
    await nand.run(Flash.SENSE, 3, PARTIAL_READ, page=3, target_page=0b10)
    await nand.run(Flash.UNLOAD, 3, TRANSFER, Outcome.BAD_CRC, page=1)
    assert nand.buffers()[1] == bytes(SPARE)


@cocotb.test
async def switching_the_power_forgets_what_a_stopped_ftl_left_in_the_dies(dut):
    nand = await Dies.start(dut)
    await nand.load(0, 0, units=2)
    await nand.run(Flash.SENSE, 1, PARTIAL_READ, target_page=1)
    nand.send(Flash.ERASE, 2)
    await nand.run(Flash.SUSPEND, 2, SUSPEND)
    await nand.power_on()
    await nand.settle()
    await nand.load(0, 1, units=1)
    await nand.run(Flash.SENSE, 1, PARTIAL_READ, target_page=1)
    await nand.run(Flash.ERASE, 2, ERASE)

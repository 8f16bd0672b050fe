"""nand_router, nand_channel and nand_timers."""

import random

import cocotb
from cocotb.triggers import ClockCycles, RisingEdge

from tests.rtl.shell.bench import PAUSES, Sink, Source, start, until
from tests.rtl.shell.design import run_unit_benches
from tests.rtl.shell.records import (
    Command,
    Flash,
    FlashOp,
    Geometry,
    Label,
    Outcome,
    Report,
    Ticket,
)


def test_nand_control():
    run_unit_benches(__name__)


@cocotb.test
@cocotb.parametrize(shape=[(8, 64), (3, 15), (1, 2)])
async def router_places_planes_and_refuses_what_is_not_there(dut, shape):
    unit, (channels, planes) = dut.router, shape
    geometry = Geometry(on=1, channels=channels, planes=planes, plane_pages=1000)
    await start(unit, geometry_i=geometry, dies_i=0, now_i=123)
    ops = Source(unit, "op", pause=0.3)
    commands = Sink(unit, "command", pause=0.3, record=Command)
    refusals = Sink(unit, "refusal", pause=0.3, record=Report)
    for plane in range(planes):
        ops.send(FlashOp(kind=Flash.COPYBACK, plane=plane, page=999, target_page=5, data=640))
        got = await commands.get()
        assert (got.way, got.channel, got.first_page) == (*divmod(plane, channels), plane * 1000)
        assert (got.page, got.target, got.data, got.issued_at) == (999, 5, 10, 123)
    for bad in [
        dict(plane=planes),
        dict(plane=256),
        dict(page=1000),
        dict(page=2**30),
        dict(kind=Flash.COPYBACK, target_page=1000),
        dict(kind=9),
        dict(reg=2),
    ]:
        ops.send(FlashOp(**bad))
        refusal = await refusals.get()
        assert (refusal.status, refusal.plane) == (Outcome.FAILED, bad.get("plane", 0))
    await commands.expect_nothing(10)


@cocotb.test
@cocotb.parametrize(pause=PAUSES)
async def channel_is_held_only_by_a_transfer(dut, pause):
    unit = dut.channel
    await start(unit, on_i=1, has_dies_i=0)
    ops, ended = Source(unit, "op", pause=pause), Source(unit, "ended", pause=pause)
    commands = Sink(unit, "command", pause=pause, record=Command)
    reports = Sink(unit, "report", pause=pause, record=Report)

    async def starts(kind, way):
        ops.send(Command(kind=kind, way=way, plane=8 * way))
        await until(unit.clk_i, lambda: commands.items.qsize() or reports.items.qsize())
        if commands.items.empty():
            assert (await reports.get()).status == Outcome.FAILED
            return False
        return (await commands.get()).kind == kind

    async def ends(kind, way, status=Outcome.OK):
        ended.send(Label(kind=kind, way=way, plane=8 * way, reg=1, status=status))
        expected = dict(kind=kind, reg=1, status=status, plane=8 * way, channel=0)
        assert vars(await reports.get()) == expected

    assert await starts(Flash.COPYBACK, 0) and await starts(Flash.ERASE, 1)
    assert await starts(Flash.UNLOAD, 2) and await starts(Flash.SENSE, 3)
    assert not await starts(Flash.LOAD, 4) and not await starts(Flash.SENSE, 0)
    await ends(Flash.UNLOAD, 2)
    assert await starts(Flash.LOAD, 0)

    assert await starts(Flash.SUSPEND, 0)
    await ends(Flash.SUSPEND, 0, Outcome.TOO_LATE)
    assert not await starts(Flash.SENSE, 0)
    await ends(Flash.COPYBACK, 0)
    assert not await starts(Flash.RESUME, 0)

    assert await starts(Flash.SUSPEND, 1)
    await ends(Flash.SUSPEND, 1)
    assert not await starts(Flash.PROGRAM, 1)
    assert await starts(Flash.SENSE, 1) and not await starts(Flash.RESUME, 1)
    await ends(Flash.SENSE, 1)
    assert await starts(Flash.RESUME, 1) and not await starts(Flash.SENSE, 1)
    await ends(Flash.ERASE, 1)
    assert await starts(Flash.PROGRAM, 1)


class Timers:
    """nand_timers, with a time that starts just before its 32 bits wrap."""

    EPOCH = 2**32 - 5000

    @classmethod
    async def start(cls, dut, pause):
        self, unit = cls(), dut.timers
        await start(unit, now_i=cls.EPOCH, last_plane_i=15)
        self.unit, self.tickets = unit, Source(unit, "ticket", pause=pause)
        self.ended = Sink(unit, "ended", pause=pause, record=Label)
        return self

    def add(self, kind, plane, deadline):
        instant = (self.EPOCH + deadline) % 2**32
        self.tickets.send(Ticket(kind=kind, plane=plane, channel=plane % 8, deadline=instant))

    async def at(self, time):
        """Jump to `time`, and return the (kind, plane, status) of all that then ends."""
        await until(self.unit.clk_i, lambda: not self.tickets.items)
        await ClockCycles(self.unit.clk_i, 8)
        self.unit.now_i.value = (self.EPOCH + time) % 2**32
        await RisingEdge(self.unit.clk_i)
        await until(self.unit.clk_i, lambda: not self.unit.busy_o.value)
        labels = [self.ended.items.get_nowait() for _ in range(self.ended.items.qsize())]
        return {(label.kind, label.plane, label.status) for label in labels}


@cocotb.test
@cocotb.parametrize(pause=PAUSES)
async def timers_end_at_their_deadlines_and_name_the_next(dut, pause):
    timers = await Timers.start(dut, pause)
    keys = [(Flash.SENSE, plane) for plane in range(16)] + [(Flash.LOAD, c) for c in range(8)]
    deadlines = {key: 1000 * random.randint(1, 12) for key in keys}
    for key, deadline in deadlines.items():
        timers.add(*key, deadline)
    for time in sorted(set(deadlines.values())):
        assert await timers.at(time - 1) == set()
        assert timers.unit.wake_at_o.value == (Timers.EPOCH + time) % 2**32
        assert await timers.at(time) == {(*key, 0) for key in keys if deadlines[key] == time}
    assert timers.unit.waking_o.value == 0


@cocotb.test
async def an_operation_that_comes_late_ends_without_a_sweep(dut):
    timers = await Timers.start(dut, 0.0)
    for plane in range(8):
        timers.add(Flash.SENSE, plane, -plane)
    await ClockCycles(timers.unit.clk_i, 24)
    assert (timers.ended.items.qsize(), timers.unit.waking_o.value) == (8, 0)


@cocotb.test
async def timers_keep_what_is_left_of_a_suspended_operation(dut):
    timers = await Timers.start(dut, 0.0)
    timers.add(Flash.ERASE, 3, 9000)
    timers.add(Flash.SUSPEND, 3, 2000)
    assert await timers.at(1999) == set()
    assert await timers.at(2000) == {(Flash.SUSPEND, 3, Outcome.OK)}
    assert await timers.at(20_000) == set()
    timers.add(Flash.RESUME, 3, 20_000)
    assert await timers.at(26_999) == set()
    assert await timers.at(27_000) == {(Flash.ERASE, 3, Outcome.OK)}


@cocotb.test
async def timers_leave_alone_what_cannot_be_suspended(dut):
    timers = await Timers.start(dut, 0.5)
    timers.add(Flash.PROGRAM, 0, 2000)
    timers.add(Flash.SENSE, 1, 9000)
    for plane in range(3):
        timers.add(Flash.SUSPEND, plane, 2000)
    await ClockCycles(timers.unit.clk_i, 60)
    assert await timers.at(0) == {(Flash.SUSPEND, plane, Outcome.TOO_LATE) for plane in range(3)}
    assert await timers.at(9000) == {(Flash.PROGRAM, 0, 0), (Flash.SENSE, 1, 0)}

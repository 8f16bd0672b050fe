"""The registers and the queue engine, through the top's pins."""

import random

import cocotb
from cocotb.triggers import ClockCycles

from tests.rtl.shell.bench import PAUSES, until, word
from tests.rtl.shell.design import run_top_benches
from tests.rtl.shell.records import PAGE, Completion, Finished
from tests.rtl.shell.top import (
    BAD_DOORBELL,
    CAPABILITIES,
    CONTROL,
    DOORBELL,
    IDENTITY,
    IDLE,
    INTERRUPT,
    PROGRESS,
    QUEUE,
    RING_ERROR,
    STATUS,
    Top,
)


def test_top_queues():
    run_top_benches(__name__)


class Pair:
    """The host's side of one pair. A command is its id, and then noise."""

    def __init__(self, top, number):
        self.top, self.number = top, number

    async def open(self, entries, submission=None, completion=None):
        self.submission, self.completion = 8 * self.number, 8 * self.number + 4
        self.entries, self.sent, self.taken = entries, 0, 0
        self.top.memory.put(self.completion * PAGE, bytes(16 * entries))
        values = [(8, 0), (0, submission or self.submission), (4, completion or self.completion)]
        for offset, value in [*values, (8, entries)]:
            await self.top.write(QUEUE + 16 * self.number + offset, value)
        return self

    async def ring(self, value, *, head=False):
        await self.top.write(DOORBELL + 8 * self.number + 4 * head, value)

    async def submit(self, count=1):
        for _ in range(count):
            address = self.submission * PAGE + self.sent % self.entries * 64
            self.sent += 1
            self.top.memory.put(address, self.sent.to_bytes(2, "little") + random.randbytes(62))
        await self.ring(self.sent % self.entries)

    async def take(self):
        def entry():
            address = self.completion * PAGE + self.taken % self.entries * 16
            return Completion.unpack(word(self.top.memory.at(address, 16)))

        dut = self.top.dut
        await until(dut.clk_i, lambda: int(dut.pending_o.value) >> self.number & 1)
        completion = entry()
        assert (completion.status_and_phase & 1, completion.queue) == (
            1 - self.taken // self.entries % 2,
            self.number,
        )
        self.taken += 1
        await self.ring(self.taken % self.entries, head=True)
        await ClockCycles(dut.clk_i, 4)
        return completion


class Engine:
    @classmethod
    async def start(cls, dut, pause=0.0):
        self = cls()
        self.top = await Top.start(dut, ["queue"], pause)
        self.finished, self.fetched = self.top.streams("finished", "fetched")
        await self.top.write(CONTROL, 1)
        return self

    def finish(self, fetched):
        self.finished.send(Finished(id=fetched.command & 0xFFFF, queue=fetched.queue, status=2))

    async def check_a_command(self, pair):
        await pair.submit()
        self.finish(await self.fetched.get())
        assert (await pair.take()).id == pair.sent

    async def take_status(self):
        await ClockCycles(self.top.dut.clk_i, 40)
        status = await self.top.read(STATUS)
        await self.top.write(STATUS, status)
        return status


@cocotb.test
async def identifies_itself_and_interrupts_while_a_completion_waits(dut):
    engine = await Engine.start(dut)
    top = engine.top
    assert (await top.read(IDENTITY)).to_bytes(4, "little") == b"OMFL"
    assert await top.read(CAPABILITIES) == 1 << 24 | 4 << 16 | 1
    pair = await Pair(top, 2).open(4)
    await pair.submit()
    fetched = await engine.fetched.get()
    assert (await top.read(PROGRESS), await top.read(STATUS), dut.interrupt_o.value) == (1, 0, 0)
    engine.finish(fetched)
    await until(dut.clk_i, lambda: dut.interrupt_o.value)
    assert [await top.read(r) for r in (PROGRESS, STATUS, INTERRUPT)] == [0x10001, IDLE, 4]
    assert vars(await pair.take()) == dict(
        result=0, reserved=0, submission_head=1, queue=2, id=1, status_and_phase=2 << 1 | 1
    )
    assert dut.interrupt_o.value == 0


@cocotb.test
@cocotb.parametrize(pause=PAUSES)
async def serves_four_pairs_that_wrap_and_finish_out_of_order(dut, pause):
    engine = await Engine.start(dut, pause)
    pairs = [await Pair(engine.top, n).open(size) for n, size in enumerate([2, 3, 4, 7])]
    for _ in range(4):
        counts = [random.randrange(1, pair.entries) for pair in pairs]
        for pair, count in zip(pairs, counts, strict=True):
            await pair.submit(count)
        batch = [await engine.fetched.get() for _ in range(sum(counts))]
        random.shuffle(batch)
        for fetched in batch:
            engine.finish(fetched)
        for fetched in batch:
            assert (await pairs[fetched.queue].take()).id == fetched.command & 0xFFFF


@cocotb.test
async def a_full_completion_ring_holds_back_only_its_own_pair(dut):
    engine = await Engine.start(dut)
    full, other = [await Pair(engine.top, number).open(4) for number in (0, 1)]
    await full.submit(3)
    for _ in range(3):
        engine.finish(await engine.fetched.get())
    await full.submit(2)
    await engine.fetched.expect_nothing()
    await engine.check_a_command(other)
    assert (await full.take()).id == 1
    assert (await engine.fetched.get()).command & 0xFFFF == 4
    await engine.fetched.expect_nothing()


@cocotb.test
async def holds_at_most_sixty_four_commands(dut):
    engine = await Engine.start(dut)
    await (await Pair(engine.top, 0).open(100)).submit(70)
    batch = [await engine.fetched.get() for _ in range(64)]
    await engine.fetched.expect_nothing()
    engine.finish(batch[9])
    assert (await engine.fetched.get()).command & 0xFFFF == 65
    await engine.fetched.expect_nothing()


@cocotb.test
async def a_bad_doorbell_is_flagged_and_ignored(dut):
    engine = await Engine.start(dut)
    pair = await Pair(engine.top, 1).open(4)
    for rung, value, head in [
        (pair, 4, 0),
        (pair, 4, 1),
        (pair, 3, 1),
        (Pair(engine.top, 3), 0, 0),
    ]:
        await rung.ring(value, head=head)
        assert await engine.take_status() == IDLE | BAD_DOORBELL
        await engine.fetched.expect_nothing(1)
    await engine.check_a_command(pair)
    assert await engine.take_status() == IDLE


@cocotb.test
@cocotb.parametrize(ring=["submission", "completion"])
async def a_bus_error_on_a_ring_halts_its_pair_until_it_is_set_up_again(dut, ring):
    engine = await Engine.start(dut)
    pair = await Pair(engine.top, 0).open(4, **{ring: 0xFFFFF})
    await pair.submit()
    if ring == "completion":
        engine.finish(await engine.fetched.get())
    assert await engine.take_status() == IDLE | RING_ERROR
    await pair.submit()
    await engine.fetched.expect_nothing()
    assert dut.interrupt_o.value == 0
    await engine.check_a_command(await pair.open(4))
    assert await engine.take_status() == IDLE


@cocotb.test
async def a_command_from_before_a_pairs_reset_gets_no_completion(dut):
    engine = await Engine.start(dut)
    pair = await Pair(engine.top, 0).open(4)
    await pair.submit(2)
    stale = [await engine.fetched.get() for _ in range(2)]
    await pair.open(8)
    for fetched in reversed(stale):
        engine.finish(fetched)
    await engine.check_a_command(pair)
    assert await engine.take_status() == IDLE


@cocotb.test
async def a_reset_with_commands_in_flight_leaves_it_as_new(dut):
    engine = await Engine.start(dut)
    pair = await Pair(engine.top, 0).open(16)
    await pair.submit(10)
    await engine.fetched.get()
    await engine.top.reset()
    while not engine.fetched.items.empty():
        engine.fetched.items.get_nowait()
    assert [await engine.top.read(r) for r in (CONTROL, STATUS, PROGRESS)] == [0, IDLE, 0]
    await engine.top.write(CONTROL, 1)
    await engine.check_a_command(await pair.open(4))

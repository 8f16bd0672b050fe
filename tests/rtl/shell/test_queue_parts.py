"""queue_pointers, queue_pair, command_fetcher and completion_poster.

test_top_queues.py has the whole engine, and tests/rtl/proofs proves the pointers.
"""

import random
from collections import Counter

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, FallingEdge, RisingEdge

from tests.rtl.shell.bench import PAUSES, Memory, Sink, Source, pulse, start, until, word
from tests.rtl.shell.design import run_unit_benches
from tests.rtl.shell.records import (
    PAGE,
    Completion,
    CompletionRing,
    Fetched,
    Finished,
    PairRegisters,
    SubmissionRing,
)
from tests.rtl.support.kernel import CLOCK_NS


def test_queue_parts():
    run_unit_benches(__name__)


@cocotb.test
@cocotb.parametrize(entries=[2, 5, 300])
async def pointers_go_round_and_turn_the_phase(dut, entries):
    unit = dut.pointers
    Clock(unit.clk_i, CLOCK_NS, unit="ns").start()
    unit.last_i.value = entries - 1
    await pulse(unit, "clear_i")
    await pulse(unit, "clear_i")
    for count in range(entries + 3):
        index, after = count % entries, (count + 1) % entries
        unit.tail_i.value = unit.head_i.value = after
        await pulse(unit, "tail_rung_i")
        await until(unit.clk_i, lambda: unit.can_fetch_o.value)
        assert unit.fetch_index_o.value == unit.post_index_o.value == unit.consumed_o.value == index
        assert (unit.phase_o.value, unit.pending_o.value) == (count // entries % 2 == 0, 0)
        await pulse(unit, "fetch_i", "consume_i", "post_i", "publish_i")
        await pulse(unit, "head_rung_i")
        assert unit.pending_o.value == 1


@cocotb.test
async def pair_drains_old_commands_before_it_starts_again(dut):
    unit = dut.pair

    async def ring(tail):
        unit.registers_i.value = PairRegisters(entries=8, tail=tail, tail_rung=1)
        await RisingEdge(unit.clk_i)
        unit.registers_i.value = PairRegisters(entries=8, tail=tail)
        await ClockCycles(unit.clk_i, 5)
        return SubmissionRing.unpack(unit.submission_o.value)

    await start(unit, enable_i=1, registers_i=PairRegisters(entries=8))
    assert (await ring(3)).can_fetch
    await pulse(unit, "fetch_i")
    await pulse(unit, "consume_i")
    unit.registers_i.value = PairRegisters(entries=0)
    await ClockCycles(unit.clk_i, 2)
    assert not (await ring(1)).can_fetch
    assert not CompletionRing.unpack(unit.completion_o.value).wanted
    await pulse(unit, "discard_i")
    await ClockCycles(unit.clk_i, 3)
    submission = SubmissionRing.unpack(unit.submission_o.value)
    assert (submission.can_fetch, submission.index, unit.pending_o.value) == (1, 0, 0)


def count_pulses(unit, *names):
    """A live Counter of (name, pair), and the task that fills it."""
    counts = Counter()

    async def watch():
        while True:
            await RisingEdge(unit.clk_i)
            for name in names:
                bits = int(getattr(unit, f"{name}_o").value)
                counts.update((name, pair) for pair in range(4) if bits >> pair & 1)

    cocotb.start_soon(watch())
    return counts


@cocotb.test
@cocotb.parametrize(pause=PAUSES)
async def fetcher_takes_the_pairs_in_turn(dut, pause):
    unit = dut.fetcher
    await start(unit, slot_free_i=1, now_i=2**40)
    memory = Memory.on(dut.fetcher_bus, unit, pause)
    out = Sink(unit, "fetched", pause=pause, record=Fetched)
    counts = count_pulses(unit, "fetch", "consume", "abandon")
    pages = [0, 8, 16, 999]  # the last ring is outside the memory

    async def play_the_pairs():
        while True:
            await FallingEdge(unit.clk_i)
            for pair, page in enumerate(pages):
                done = counts["fetch", pair]
                ring = SubmissionRing(page=page, index=60 + done, can_fetch=done < 8, wanted=1)
                unit.rings_i[pair].value = ring

    cocotb.start_soon(play_the_pairs())
    for turn in range(24):
        fetched, pair = await out.get(), turn % 3
        command = memory.at(pages[pair] * PAGE + (60 + turn // 3) * 64, 64)
        assert (fetched.queue, fetched.command, fetched.fetched_at) == (pair, word(command), 2**40)
    await out.expect_nothing()
    assert [counts["consume", pair] for pair in range(4)] == [8, 8, 8, 0]
    assert [counts["abandon", pair] for pair in range(4)] == [0, 0, 0, 8]


@cocotb.test
@cocotb.parametrize(pause=PAUSES)
async def poster_writes_sixteen_bytes_in_the_right_ring(dut, pause):
    unit = dut.poster
    await start(unit)
    memory = Memory.on(dut.poster_bus, unit, pause)
    finished = Source(unit, "finished", pause=pause)
    counts = count_pulses(unit, "post", "publish", "discard")
    expected = bytearray(memory)
    for turn in range(24):
        pair, index, phase = turn % 4, random.randrange(600), turn // 4 % 2
        page = [0, 8, 16, 999][pair]  # pair 2 has been reset, and pair 3 is outside the memory
        ring = CompletionRing(page=page, index=index, head=turn, phase=phase, wanted=pair != 2)
        unit.rings_i[pair].value = ring
        fields = dict(result=random.getrandbits(32), id=turn * 77, queue=pair)
        finished.send(Finished(status=0x281, **fields))
        if pair < 2:
            fields |= dict(submission_head=turn, status_and_phase=0x281 << 1 | phase)
            entry = Completion(**fields).to_bytes(16, "little")
            expected[page * PAGE + index * 16 : page * PAGE + index * 16 + 16] = entry
        await until(unit.clk_i, lambda: int(unit.publish_o.value) or int(unit.discard_o.value))
    await RisingEdge(unit.clk_i)
    assert memory == expected
    totals = [[counts[name, pair] for pair in range(4)] for name in ("post", "publish", "discard")]
    assert totals == [[6, 6, 0, 6], [6, 6, 0, 0], [0, 0, 6, 6]]

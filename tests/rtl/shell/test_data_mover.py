"""axi_reader, axi_writer, omni_aligner, output_limiter and target_writer."""

import random

import cocotb
from cocotb.utils import get_sim_time

from tests.rtl.shell.bench import (
    PAUSES,
    Memory,
    Sink,
    Source,
    beat_bytes,
    beats,
    pulse,
    start,
    until,
    word,
)
from tests.rtl.shell.design import run_unit_benches
from tests.rtl.shell.records import BEAT, PAGE
from tests.rtl.support.kernel import CLOCK_NS

EDGES = [0, 1, 63, 64, 65, 127, 128]


def test_data_mover():
    run_unit_benches(__name__)


async def start_reader(dut, pause):
    unit = dut.reader
    await start(unit)
    spans = Source(unit, "span", "address", "bytes", "last", pause=pause)
    out = Sink(unit, "out", "data", "first", "bytes", "last", "error", pause=pause)
    return Memory.on(dut.reader_bus, unit, pause), spans, out


@cocotb.test
@cocotb.parametrize(pause=PAUSES)
async def reader_gathers_spans_across_page_boundaries(dut, pause):
    memory, spans, out = await start_reader(dut, pause)
    around = [(PAGE - before, size) for before in (0, 1, 64) for size in (1, 2, 64, 65)]
    messages = [[span] for span in [*around, (PAGE, PAGE), (PAGE + 1, PAGE), (77, 2 * PAGE)]]
    for _ in range(12):
        messages.append([(random.randrange(9 * PAGE), random.randint(1, 300)) for _ in range(3)])
    for message in messages:
        for index, (address, size) in enumerate(message):
            spans.send(address, size, index == len(message) - 1)
    for message in messages:
        pieces = await out.message()
        got = b"".join(beat_bytes(p.data)[p.first : p.first + p.bytes] for p in pieces)
        assert got == b"".join(memory.at(*span) for span in message)
        assert not any(piece.error for piece in pieces)


@cocotb.test
async def reader_marks_the_beats_that_the_bus_failed(dut):
    memory, spans, out = await start_reader(dut, 0.0)
    spans.send(len(memory) - BEAT, 3 * BEAT, True)
    assert [piece.error for piece in await out.message()] == [0, 1, 1]


async def start_writer(dut, pause):
    unit = dut.writer
    await start(unit)
    source = Source(unit, "in", "address", "data", "keep", "last", "empty", pause=pause)
    return Memory.on(dut.writer_bus, unit, pause), source, Sink(unit, "done", "error", pause=pause)


@cocotb.test
@cocotb.parametrize(pause=PAUSES)
async def writer_writes_just_the_kept_bytes(dut, pause):
    memory, source, done = await start_writer(dut, pause)
    expected = bytearray(memory)
    sizes = [*EDGES, 1024, 1024, 1025, PAGE + 100, *(random.randrange(2000) for _ in range(12))]
    for index, size in enumerate(sizes):
        address = index * 2 * PAGE + random.choice([0, PAGE - BEAT, BEAT * random.randrange(60)])
        data = random.randbytes(size)
        expected[address : address + size] = data
        trailer = size % BEAT == 0 and size > 0 and index % 2 == 0
        for value, keep, last in beats(data):
            source.send(address // BEAT, value, keep, last and not trailer, keep == 0)
        if trailer:
            source.send(0, 0, 0, True, True)
    for _ in sizes:
        assert not (await done.get()).error
    assert memory == expected


@cocotb.test
async def writer_reports_an_error_for_its_message_alone(dut):
    memory, source, done = await start_writer(dut, 0.0)
    outside = len(memory)
    cases = [(outside - 1024, 2048), (0, 2048), (outside, 64), (0, 64), (outside, 0)]
    for address, size in cases:
        for value, keep, last in beats(bytes(size)):
            source.send(address // BEAT, value, keep, last, keep == 0)
    assert [(await done.get()).error for _ in cases] == [1, 0, 1, 0, 0]


async def start_aligner(dut, pause):
    unit = dut.aligner
    await start(unit, lead_i=0)
    source = Source(unit, "in", "data", "first", "bytes", "last", pause=pause)
    return unit, source, Sink(unit, "out", "data", "keep", "last", "empty", pause=pause)


@cocotb.test
@cocotb.parametrize(pause=PAUSES)
async def aligner_packs_runs_behind_any_lead(dut, pause):
    unit, source, out = await start_aligner(dut, pause)
    for lead in [*range(BEAT), 0, 0, 0, 63, 63, 63]:
        unit.lead_i.value = lead
        expected, runs = b"", random.randint(1, 6)
        for run in range(runs):
            size = random.choice([0, BEAT, BEAT - lead, random.randint(1, BEAT)])
            first, data = random.randint(0, min(BEAT - size, BEAT - 1)), random.randbytes(BEAT)
            expected += data[first : first + size]
            source.send(word(data), first, size, run == runs - 1)
        message = await out.message()
        keep = sum(beat.keep << BEAT * index for index, beat in enumerate(message))
        assert keep == ((1 << len(expected)) - 1) << lead
        assert b"".join(beat_bytes(b.data) for b in message)[lead:][: len(expected)] == expected
        assert all(beat.empty == (beat.keep == 0) for beat in message)


@cocotb.test
async def aligner_takes_a_beat_every_clock(dut):
    _, source, out = await start_aligner(dut, 0.0)
    began = get_sim_time("ns")
    for index in range(200):
        source.send(index, 0 if index else 9, BEAT if index else 55, index == 199)
    await out.message()
    assert get_sim_time("ns") - began <= 206 * CLOCK_NS


@cocotb.test
@cocotb.parametrize(pause=PAUSES)
async def limiter_drops_what_exceeds_the_capacity(dut, pause):
    unit = dut.limiter
    await start(unit, start_i=0)
    source = Source(unit, "in", "data", "keep", "last", pause=pause)
    out = Sink(unit, "out", "data", "bytes", "last", pause=pause)
    cases = [(size, capacity) for size in [*EDGES, 300] for capacity in [*EDGES, 2**32 - 1]]
    for size, capacity in [*cases, *((size, BEAT) for size in range(BEAT))]:
        unit.capacity_i.value = capacity
        await pulse(unit, "start_i")
        data = random.randbytes(size)
        for beat in beats(data):
            source.send(*beat)
        got = b"".join(beat_bytes(beat.data)[: beat.bytes] for beat in await out.message())
        assert got == data[:capacity]
        assert (unit.passed_o.value, unit.dropped_o.value) == (len(got), size > capacity)


@cocotb.test
@cocotb.parametrize(pause=PAUSES)
async def target_writer_touches_nothing_outside_the_target(dut, pause):
    unit = dut.target
    await start(unit, start_i=0, written_ready_i=1)
    source = Source(unit, "in", "data", "keep", "last", pause=pause)
    memory = Memory.on(dut.target_bus, unit, pause)
    for _ in range(40):
        size, capacity = (random.choice([*EDGES, random.randrange(1500)]) for _ in range(2))
        target, data = random.randrange(PAGE - 200, PAGE + 1), random.randbytes(size)
        expected = memory[:target] + data[:capacity] + memory[target + min(size, capacity) :]
        unit.target_i.value, unit.capacity_i.value = target, capacity
        await pulse(unit, "start_i")
        for beat in beats(data):
            source.send(*beat)
        await until(unit.clk_i, lambda: unit.written_valid_o.value)
        assert memory == expected
        assert (unit.bytes_o.value, unit.error_o.value) == (min(size, capacity), 0)

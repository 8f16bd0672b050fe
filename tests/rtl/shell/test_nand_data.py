"""nand_planner, nand_mover and nand_page_checker."""

import random

import cocotb
from cocotb.triggers import ClockCycles, RisingEdge
from cocotb.utils import get_sim_time

from tests.rtl.shell.bench import PAUSES, Memory, Sink, Source, beats, pulse, start, word
from tests.rtl.shell.design import run_unit_benches
from tests.rtl.shell.records import (
    BEAT,
    PAGE,
    SPARE,
    Command,
    Flash,
    Layout,
    Move,
    Outcome,
    Ticket,
    Timing,
    Unloaded,
    spare_for,
)
from tests.rtl.support.kernel import CLOCK_NS

TIMES = dict(read=40, slow_read=70, write=800, slow_write=1300, erase=2000, transfer=160, suspend=9)
ARRAY = {Flash.SENSE, Flash.PROGRAM, Flash.COPYBACK, Flash.ERASE}
SLOW_PAGES = {7, 10, 13, 14, 17, 18, 21, 22, 25, 26, 29, 30}


def test_nand_data():
    run_unit_benches(__name__)


@cocotb.test
@cocotb.parametrize(pause=PAUSES)
async def planner_finds_each_commands_addresses_and_deadline(dut, pause):
    unit = dut.planner
    layout = Layout(data_page=1000, spare_page=500, block_bits=5)
    await start(unit, layout_i=layout, timing_i=Timing(**TIMES))
    commands = Source(unit, "command", pause=pause)
    moves = Sink(unit, "move", pause=pause, record=Move)

    def in_array(page):
        return (1000 + 640 + page) * PAGE, 500 * PAGE + (640 + page) * SPARE

    def time_of(name, page):
        return TIMES[f"slow_{name}" if page % 32 in SLOW_PAGES else name]

    register, outside = (None, None), (7 * BEAT, 9 * BEAT)
    for turn in range(len(Flash) * 16):
        kind, untimed = Flash(turn % len(Flash)), turn < len(Flash)
        page, target = random.randrange(128), random.randrange(128)
        fields = dict(kind=kind, plane=5, reg=1, page=page, target=target, untimed=untimed)
        commands.send(Command(first_page=640, data=7, spare=9, issued_at=50, **fields))
        copyback = time_of("read", page) + time_of("write", target)
        source, destination, time = {
            Flash.SENSE: (in_array(page), register, time_of("read", page)),
            Flash.UNLOAD: (register, outside, 160),
            Flash.UNLOAD_SPARE: (register, (None, outside[1]), 10),
            Flash.LOAD: (outside, register, 160),
            Flash.PROGRAM: (register, in_array(page), time_of("write", page)),
            Flash.COPYBACK: (in_array(page), in_array(target), copyback),
            Flash.ERASE: ((None, None), (None, in_array(page // 32 * 32)[1]), 2000),
            Flash.SUSPEND: ((None, None), (None, None), 9),
            Flash.RESUME: ((None, None), (None, None), 0),
        }[kind]
        move = await moves.get()
        got = [
            move.from_page * BEAT if move.fills else None,
            move.from_spare * BEAT if move.fills else None,
            move.to_page * BEAT if move.writes_page else None,
            move.to_spare * BEAT if move.writes_spare else None,
        ]
        assert got == [*source, *destination], kind
        assert (move.kind, move.deadline) == (kind, 50 + (0 if untimed and kind in ARRAY else time))


def move(kind, plane, source=None, target=None):
    """Moves a page, and the spare that follows it, into a plane's register or out of it."""
    fields = dict(kind=kind, plane=plane, channel=plane % 8, reg=plane % 2)
    if source is not None:
        fields |= dict(fills=1, from_page=source // BEAT, from_spare=(source + PAGE) // BEAT)
    if target is not None:
        fields |= dict(writes_spare=1, to_page=target // BEAT, to_spare=(target + PAGE) // BEAT)
        fields |= dict(writes_page=kind not in (Flash.UNLOAD_SPARE, Flash.ERASE))
    return Move(**fields)


async def start_mover(dut, pause=0.0, block_bits=0):
    unit = dut.mover
    await start(unit, block_bits_i=block_bits)
    memory = Memory.on(dut.mover_bus, unit, pause)
    tickets = Sink(unit, "ticket", pause=pause, record=Ticket)
    return unit, memory, Source(unit, "move", pause=pause), tickets


@cocotb.test
@cocotb.parametrize((("pause", "block_bits"), [(0.0, 0), (0.4, 4)]))
async def mover_moves_in_order_and_marks_what_went_wrong(dut, pause, block_bits):
    unit, memory, moves, tickets = await start_mover(dut, pause, block_bits)
    good, bad, size, erased = 3 * BEAT, 4 * PAGE, PAGE + SPARE, SPARE << block_bits
    memory.put(good + PAGE, spare_for(memory.at(good, PAGE)))
    expected = bytearray(memory)
    for target, source in [(10 * PAGE, good), (12 * PAGE, bad), (14 * PAGE, bad)]:
        expected[target : target + size] = memory.at(source, size)
    expected[20 * PAGE - BEAT : 20 * PAGE - BEAT + erased] = bytes(erased)
    expected[30 * PAGE : 30 * PAGE + SPARE] = memory.at(good + PAGE, SPARE)
    cases = [
        (move(Flash.SENSE, 63, source=good), Outcome.OK),
        (move(Flash.LOAD, 2, source=bad), Outcome.OK),
        (move(Flash.UNLOAD, 63, target=10 * PAGE), Outcome.OK),
        (move(Flash.UNLOAD, 2, target=12 * PAGE), Outcome.BAD_CRC),
        (move(Flash.SUSPEND, 0), Outcome.OK),
        (move(Flash.ERASE, 63, target=19 * PAGE - BEAT), Outcome.OK),
        (move(Flash.UNLOAD, 63, target=len(memory)), Outcome.FAILED),
        (move(Flash.SENSE, 5, source=len(memory) - PAGE), Outcome.FAILED),
        (move(Flash.COPYBACK, 6, bad, 14 * PAGE), Outcome.OK),
        (move(Flash.UNLOAD_SPARE, 63, target=29 * PAGE), Outcome.OK),
    ]
    headers = []

    async def watch_headers():
        while True:
            await RisingEdge(unit.clk_i)
            if (unloaded := Unloaded.unpack(unit.unloaded_o.value)).valid:
                headers.append((unloaded.channel, unloaded.header))

    cocotb.start_soon(watch_headers())
    for case, _ in cases:
        moves.send(case)
    for case, status in cases:
        ticket = await tickets.get()
        assert (ticket.kind, ticket.status) == (Move.unpack(case).kind, status)
    assert memory == expected
    of_good, of_bad = (word(memory.at(page + PAGE, 32)) for page in (good, bad))
    assert headers == [(7, of_good), (2, of_bad), (7, of_good), (7, of_good)]


@cocotb.test
async def mover_fills_one_register_while_it_drains_another(dut):
    _, _, moves, tickets = await start_mover(dut)
    for plane in range(9):
        moves.send(move(Flash.SENSE, plane, source=0))
        moves.send(move(Flash.UNLOAD, plane, target=8 * PAGE))
    ended = []
    for _ in range(18):
        await tickets.get()
        ended.append(get_sim_time("ns") / CLOCK_NS)
    assert ended[17] - ended[1] <= 8 * 72


@cocotb.test
async def checker_passes_only_a_page_with_its_own_crc(dut):
    unit = dut.page_checker
    await start(unit)
    verdicts = Sink(unit, "", "intact", pause=0.4)
    page = random.randbytes(PAGE)
    flipped = page[:-1] + bytes([page[-1] ^ 0x80])
    for data, spare, delay, intact in [
        (page, spare_for(page), 0, 1),
        (flipped, spare_for(page), 0, 0),
        (page, spare_for(page), 30, 1),
        (page, bytes(SPARE), 0, 0),
    ]:
        for unit.data_i.value, _, unit.last_i.value in beats(data):
            await pulse(unit, "page_valid_i")
        await ClockCycles(unit.clk_i, delay)
        unit.data_i.value = word(spare[:BEAT])
        await pulse(unit, "spare_valid_i")
        assert (await verdicts.get()).intact == intact

"""memory_port, against a bus that makes the most of what AXI4 leaves unordered."""

import random
from collections import deque

import cocotb
from cocotb.triggers import ClockCycles, RisingEdge

from tests.rtl.shell.bench import PAUSES, Memory, Sink, Source, beat_bytes, start, until, word
from tests.rtl.shell.design import run_unit_benches
from tests.rtl.shell.records import BEAT, MemoryOp, MemoryRequest, MemoryResponse

WHOLE = 2**BEAT - 1


def test_memory_port():
    run_unit_benches(__name__)


def masked(old, data, mask):
    return bytes(new if mask >> i & 1 else old[i] for i, new in enumerate(beat_bytes(data)))


class LateBus:
    """A read sees memory as its address is taken, and a write lands only as it is acknowledged."""

    def __init__(self, bus, clock, latency):
        self.bus, self.clock, self.latency, self.memory = bus, clock, latency, Memory(1 << 14)
        self.reads, self.writes = deque(), deque()
        self.most_reads = self.most_writes = 0
        self.in_flight_at_each_write = []
        bus.arready.value = bus.awready.value = bus.wready.value = bus.rlast.value = 1
        bus.rvalid.value = bus.bvalid.value = bus.rresp.value = bus.bresp.value = 0
        cocotb.start_soon(self.run())

    async def run(self):
        bus, now = self.bus, 0
        while True:
            await RisingEdge(self.clock)
            now += 1
            if bus.arvalid.value:
                self.reads.append((now + self.latency, self.memory.at(int(bus.araddr.value), BEAT)))
            if bus.awvalid.value:
                assert bus.wvalid.value
                self.in_flight_at_each_write.append(len(self.writes))
                pins = (bus.awaddr, bus.wdata, bus.wstrb)
                self.writes.append((now + self.latency, *(int(pin.value) for pin in pins)))
            if bus.rvalid.value and bus.rready.value:
                self.reads.popleft()
            if bus.bvalid.value and bus.bready.value:
                _, address, data, mask = self.writes.popleft()
                self.memory.put(address, masked(self.memory.at(address, BEAT), data, mask))
            bus.rvalid.value = bool(self.reads) and self.reads[0][0] <= now
            bus.rdata.value = word(self.reads[0][1]) if self.reads else 0
            bus.bvalid.value = bool(self.writes) and self.writes[0][0] <= now
            self.most_reads = max(self.most_reads, len(self.reads))
            self.most_writes = max(self.most_writes, len(self.writes))


async def start_port(dut, pause=0.0):
    unit = dut.memory
    await start(unit)
    requests = Source(unit, "request", pause=pause)

    def send(op, line=0, tag=0, data=0, mask=WHOLE):
        requests.send(MemoryRequest(op=op, address=line * BEAT, tag=tag, data=data, mask=mask))

    return unit, send, Sink(unit, "response", pause=pause, record=MemoryResponse)


async def check_random_requests(memory, send, responses):
    """A read gives its line as the writes ahead of it left it, or as a later write did."""
    lines = [memory.at(line * BEAT, BEAT) for line in range(6)]
    allowed, confirms = {}, []
    for tag in range(300):
        op, line = random.choices(list(MemoryOp), [5, 5, 1, 1])[0], random.randrange(len(lines))
        data, mask = random.getrandbits(8 * BEAT), random.getrandbits(BEAT)
        send(op, line, tag, data, mask)
        if op == MemoryOp.READ:
            allowed[tag] = line, {lines[line]}
        elif op == MemoryOp.CONFIRM:
            confirms.append(tag)
        elif op == MemoryOp.WRITE:
            lines[line] = masked(lines[line], data, mask)
            for wanted, values in allowed.values():
                values |= {lines[line]} if wanted == line else set()
    send(MemoryOp.CONFIRM, tag=300)
    confirms.append(300)
    while allowed or confirms:
        response = await responses.get()
        assert not response.failed
        if response.tag in allowed:
            assert beat_bytes(response.data) in allowed.pop(response.tag)[1]
        else:
            assert response.tag == confirms.pop(0)
    assert memory.at(0, len(lines) * BEAT) == b"".join(lines)


@cocotb.test
@cocotb.parametrize(pause=PAUSES)
async def keeps_to_axi_under_gaps_and_stalls(dut, pause):
    unit, send, responses = await start_port(dut, pause)
    await check_random_requests(Memory.on(dut.memory_bus, unit, pause), send, responses)


@cocotb.test
async def a_read_sees_every_earlier_write_to_its_line(dut):
    unit, send, responses = await start_port(dut, 0.2)
    await check_random_requests(LateBus(dut.memory_bus, unit.clk_i, 12).memory, send, responses)


@cocotb.test
async def many_are_in_flight_and_a_read_waits_for_no_other_line(dut):
    unit, send, responses = await start_port(dut)
    bus = LateBus(dut.memory_bus, unit.clk_i, 250)
    for line in range(32):
        send(MemoryOp.WRITE, line)
    for line in range(32, 112):
        send(MemoryOp.READ, line, tag=line)
    await ClockCycles(unit.clk_i, 240)
    assert (len(bus.writes), len(bus.reads)) == (32, 64)
    for line in range(40):
        send(MemoryOp.WRITE, line)
    assert [(await responses.get()).tag for _ in range(80)] == list(range(32, 112))
    await until(unit.clk_i, lambda: not unit.busy_o.value)
    assert (bus.most_writes, bus.most_reads, len(bus.writes)) == (32, 64, 0)


@cocotb.test
async def a_fence_holds_later_writes_and_a_confirmation_holds_nothing(dut):
    unit, send, responses = await start_port(dut)
    bus = LateBus(dut.memory_bus, unit.clk_i, 40)
    write, fence, confirm = MemoryOp.WRITE, MemoryOp.FENCE, MemoryOp.CONFIRM
    for line, op in enumerate([write, write, confirm, write, fence, MemoryOp.READ, write, write]):
        send(op, line, tag=line, data=1)
    assert (await responses.get()).tag == 2
    assert [word(bus.memory.at(line * BEAT, BEAT)) for line in (0, 1)] == [1, 1]
    assert len(bus.reads) == 1
    await until(unit.clk_i, lambda: not unit.busy_o.value)
    assert bus.in_flight_at_each_write == [0, 1, 2, 0, 1]


@cocotb.test
async def a_failed_read_says_so_and_a_failed_write_shows_in_the_next_confirmation(dut):
    unit, send, responses = await start_port(dut)
    outside = len(Memory.on(dut.memory_bus, unit)) // BEAT
    for line, failed in [(outside, 1), (0, 0), (2**57, 1)]:
        send(MemoryOp.READ, line)
        assert (await responses.get()).failed == failed
        send(MemoryOp.WRITE, line)
        send(MemoryOp.WRITE, 1)
        send(MemoryOp.CONFIRM)
        assert (await responses.get()).failed == failed

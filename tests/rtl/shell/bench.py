"""Drives valid/ready ports and AXI4 memory with random gaps and stalls, from a cocotb test."""

import logging
import random
from collections import deque
from types import SimpleNamespace

import cocotb
from cocotb.queue import Queue
from cocotb.triggers import ClockCycles, RisingEdge, with_timeout
from cocotbext.axi import AxiBus, AxiSlave

from tests.rtl.shell.records import BEAT
from tests.rtl.support.kernel import CLOCK_NS, pauses, start_and_reset

PATIENCE_NS = 20_000 * CLOCK_NS
# Shares of clocks with a gap or a stall, for `cocotb.parametrize`.
PAUSES = [0.0, 0.4]

logging.getLogger("cocotb.units").setLevel(logging.ERROR)


async def start(unit, **inputs):
    """Reset a unit, with its one-bit inputs low and `inputs` as given."""
    for port in unit:
        if port._name.endswith(("valid_i", "ready_i")):
            port.value = 0
    for name, value in inputs.items():
        getattr(unit, name).value = value
    await start_and_reset(unit)
    await RisingEdge(unit.clk_i)


def stream_pins(unit, prefix, names, forward, back):
    """A stream's valid, ready and payload, under a module's names for them or the top's."""
    if hasattr(unit, f"{prefix}_tvalid"):
        valid, ready, data = (getattr(unit, f"{prefix}_t{x}") for x in ("valid", "ready", "data"))
        return valid, ready, {"": data}

    def pin(name, direction):
        return getattr(unit, "_".join(filter(None, [prefix, name, direction])))

    payload = {name: pin(name, forward) for name in names or [""]}
    return pin("valid", forward), pin("ready", back), payload


class Source:
    """Sends one value an item, or with `names`, a value for each of the ports prefix_name_i."""

    def __init__(self, unit, prefix, *names, pause=0.0):
        self.valid, self.ready, self.payload = stream_pins(unit, prefix, names, "i", "o")
        self.clock, self.pause, self.items = unit.clk_i, pause, deque()
        self.valid.value = 0
        cocotb.start_soon(self.run())

    def send(self, *values):
        self.items.append(values)

    async def run(self):
        edge, offered = RisingEdge(self.clock), False
        while True:
            await edge
            if offered and not self.ready.value:
                continue
            was_offered, offered = offered, bool(self.items) and random.random() >= self.pause
            if offered != was_offered:
                self.valid.value = offered
            if offered:
                for pin, value in zip(self.payload.values(), self.items.popleft(), strict=True):
                    pin.value = value


class Sink:
    """Takes items, and checks that one which is offered does not change until it is taken."""

    def __init__(self, unit, prefix, *names, pause=0.0, record=None):
        self.valid, self.ready, self.payload = stream_pins(unit, prefix, names, "o", "i")
        self.clock, self.pause, self.record, self.items = unit.clk_i, pause, record, Queue()
        self.reset = unit.rst_ni
        self.ready.value = 0
        cocotb.start_soon(self.run())

    async def run(self):
        edge, ready, refused = RisingEdge(self.clock), False, None
        while True:
            await edge
            item = None
            if self.valid.value:
                item = {name: int(pin.value) for name, pin in self.payload.items()}
            assert refused in (None, item), "an offer changed before it was taken"
            refused = None if ready or not self.reset.value else item
            if item and ready:
                whole = self.record.unpack(item[""]) if self.record else SimpleNamespace(**item)
                self.items.put_nowait(whole)
            was_ready, ready = ready, random.random() >= self.pause
            if ready != was_ready:
                self.ready.value = ready

    async def get(self):
        return await with_timeout(self.items.get(), PATIENCE_NS, "ns")

    async def message(self):
        """The items up to one with `last`."""
        items = [await self.get()]
        while not items[-1].last:
            items.append(await self.get())
        return items

    async def expect_nothing(self, cycles=100):
        await ClockCycles(self.clock, cycles)
        assert self.items.empty(), self.items.get_nowait()


class Memory(bytearray):
    """Card memory that starts as noise. An access beyond its end gets an error from the bus."""

    def __init__(self, size=1 << 18):
        super().__init__(random.randbytes(size))

    def attach(self, bus, unit, pause=0.0):
        """cocotbext-axi's slave also checks each burst's length and its 4 KiB boundary."""
        slave = AxiSlave(bus, unit.clk_i, unit.rst_ni, target=self, reset_active_level=False)
        reads, writes = slave.read_if, slave.write_if
        reads.log.setLevel(logging.ERROR)
        writes.log.setLevel(logging.ERROR)
        if pause:
            for channel in (reads.ar_channel, reads.r_channel, writes.aw_channel):
                channel.set_pause_generator(pauses(pause))
            for channel in (writes.w_channel, writes.b_channel):
                channel.set_pause_generator(pauses(pause))
        return slave

    @classmethod
    def on(cls, interface, unit, pause=0.0):
        memory = cls()
        memory.attach(AxiBus.from_entity(interface), unit, pause)
        return memory

    def at(self, address, size):
        return bytes(self[address : address + size])

    def put(self, address, data):
        self[address : address + len(data)] = data

    async def read(self, address, size):
        if address + size > len(self):
            raise IndexError(address)
        return self.at(address, size)

    async def write(self, address, data):
        if address + len(data) > len(self):
            raise IndexError(address)
        self.put(address, data)


async def until(clock, condition):
    for _ in range(PATIENCE_NS // CLOCK_NS):
        await RisingEdge(clock)
        if condition():
            return
    raise AssertionError("the condition never held")


async def pulse(unit, *names):
    """Raise some inputs for one clock."""
    for name in names:
        getattr(unit, name).value = 1
    await RisingEdge(unit.clk_i)
    for name in names:
        getattr(unit, name).value = 0


def word(data):
    return int.from_bytes(data, "little")


def beat_bytes(value):
    return value.to_bytes(BEAT, "little")


def beats(data):
    """(data, keep, last) for each beat of a message, with noise in the bytes that are not kept."""
    for first in range(0, len(data) or 1, BEAT):
        piece = data[first : first + BEAT]
        noise = random.randbytes(BEAT - len(piece))
        yield word(piece + noise), (1 << len(piece)) - 1, first + BEAT >= len(data)

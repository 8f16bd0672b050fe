"""Drives the ports that all kernels share, from a cocotb test."""

import logging
import random
import struct
from typing import NamedTuple

from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, with_timeout
from cocotb_bus.bus import Bus
from cocotbext.axi import AxiStreamFrame, AxiStreamSink, AxiStreamSource

BEAT_BYTES = 64
CLOCK_NS = 4
OK, BAD_PARAMS, CORRUPT_INPUT, OUTPUT_TOO_LARGE = range(4)
# Shares of clocks with a source gap and a sink stall, for `cocotb.parametrize`.
PACINGS = [(0.0, 0.0), (0.5, 0.0), (0.0, 0.7), (0.3, 0.3)]


class Result(NamedTuple):
    code: int
    value: int
    output: bytes


class StreamBus(Bus):
    """An AXI-Stream port whose signals end in _i and _o, as cocotbext-axi wants to see it."""

    def __init__(self, dut, prefix, *, into_dut):
        forward, back = ("i", "o") if into_dut else ("o", "i")
        names = {name: f"{name}_{forward}" for name in ("tdata", "tvalid", "tkeep", "tlast")}
        names["tready"] = f"tready_{back}"
        present = {key: name for key, name in names.items() if hasattr(dut, f"{prefix}_{name}")}
        self._optional_signals = list(names)
        super().__init__(dut, prefix, present, case_insensitive=False)
        logging.getLogger(f"cocotb.{dut._name}.{prefix}").setLevel(logging.WARNING)


def pauses(share):
    while True:
        yield random.random() < share


async def start_and_reset(dut):
    """Start clk_i and pulse rst_ni."""
    dut.rst_ni.value = 0
    Clock(dut.clk_i, CLOCK_NS, unit="ns").start(start_high=False)
    await ClockCycles(dut.clk_i, 4)
    dut.rst_ni.value = 1


class KernelBench:
    """`bench = await KernelBench.start(dut, gaps, stalls)`, then `await bench.run(messages)`."""

    def __init__(self, dut, gaps, stalls):
        def attach(kind, prefix, share):
            bus = StreamBus(dut, prefix, into_dut=kind is AxiStreamSource)
            end = kind(bus, dut.clk_i, dut.rst_ni, reset_active_level=False)
            if share:
                end.set_pause_generator(pauses(share))
            return end

        self.params = attach(AxiStreamSource, "param", gaps)
        self.input = attach(AxiStreamSource, "in", gaps)
        self.output = attach(AxiStreamSink, "out", stalls)
        self.status = attach(AxiStreamSink, "status", stalls)

    @classmethod
    async def start(cls, dut, gaps=0.0, stalls=0.0):
        dut.param_tvalid_i.value = 0
        dut.in_tvalid_i.value = 0
        dut.out_tready_i.value = 0
        dut.status_tready_i.value = 0
        await start_and_reset(dut)
        return cls(dut, gaps, stalls)

    def send(self, words, data):
        """Queue a message: up to four parameter words, and its bytes. Unkept bytes are noise."""
        self.params.send_nowait(struct.pack("<4I", *words, *[0] * (4 - len(words))))
        padding = -len(data) % BEAT_BYTES if data else BEAT_BYTES
        keep = [1] * len(data) + [0] * padding
        self.input.send_nowait(AxiStreamFrame(bytes(data) + random.randbytes(padding), keep))

    async def receive(self, patience_cycles=100_000):
        output = await with_timeout(self.output.recv(), patience_cycles * CLOCK_NS, "ns")
        status = await with_timeout(self.status.recv(), patience_cycles * CLOCK_NS, "ns")
        return Result(*struct.unpack("<2I", status.tdata), bytes(output.tdata))

    async def run(self, messages):
        """Send (words, data) pairs back to back, and return a Result for each."""
        for words, data in messages:
            self.send(words, data)
        return [await self.receive() for _ in messages]

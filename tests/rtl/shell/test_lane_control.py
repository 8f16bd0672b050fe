"""kernel_bank and job_sequencer. test_top_lanes.py has the whole lanes."""

import random

import cocotb
from cocotb.triggers import ClockCycles, RisingEdge

from tests.rtl.shell.bench import PAUSES, Sink, Source, pulse, start, until
from tests.rtl.shell.design import run_unit_benches
from tests.rtl.shell.records import Code, Job, JobDone, Kernel
from tests.rtl.support.kernel import KernelBench

EVENTS = ["status_valid_i", "crc_valid_i", "handed_i"]


def test_lane_control():
    run_unit_benches(__name__)


@cocotb.test
@cocotb.parametrize(pause=PAUSES)
async def bank_sends_each_message_to_its_kernel(dut, pause):
    bench = await KernelBench.start(dut.bank, pause, pause)
    for kernel in [
        Kernel.COPY,
        Kernel.RAIN,
        Kernel.CRC32C,
        Kernel.RAIN,
        255,
        Kernel.COPY,
        Kernel.COPY,
    ]:
        dut.bank.kernel_i.value = kernel
        await ClockCycles(dut.bank.clk_i, 2)
        data = random.randbytes(256)
        parity = bytes(a ^ b for a, b in zip(data[:128], data[128:], strict=True))
        expected = {Kernel.COPY: (Code.OK, data), Kernel.RAIN: (Code.OK, parity)}.get(
            kernel, (Code.NO_SUCH_KERNEL, b"")
        )
        [result] = await bench.run([([128, 2], data)])
        assert (result.code, result.output) == expected


class Sequencer:
    """job_sequencer, with the test as the rest of the lane."""

    @classmethod
    async def start(cls, dut, pause=0.0):
        self, unit = cls(), dut.sequencer
        low = dict.fromkeys(["now_i", "fed_i", "handed_i", "dropped_i", "read_error_i"], 0)
        await start(unit, output_bytes_i=7, crc_i=99, status_i=55 << 32, **low)
        unit.param_ready_i.value, unit.write_error_i.value = 1, 0
        self.unit, self.jobs = unit, Source(unit, "job", pause=pause)
        self.spans = Sink(unit, "span", "address", "bytes", "last", pause=pause)
        self.done = Sink(unit, "done", pause=pause, record=JobDone)
        return self

    async def run_kernel(self, events=EVENTS):
        await until(self.unit.clk_i, lambda: self.unit.feeding_o.value)
        await pulse(self.unit, "fed_i")
        for event in events:
            await pulse(self.unit, event)
        await RisingEdge(self.unit.clk_i)

    async def acknowledge(self):
        self.unit.written_valid_i.value = 1
        await until(self.unit.clk_i, lambda: self.unit.written_ready_o.value)
        self.unit.written_valid_i.value = 0
        return await self.done.get()


@cocotb.test
@cocotb.parametrize(pause=PAUSES)
async def sequencer_reports_after_status_crc_and_write_in_any_order(dut, pause):
    lane = await Sequencer.start(dut, pause)
    for tag in range(8):
        kernel = [Kernel.COPY, Kernel.RAIN][tag % 2]
        lane.unit.now_i.value = 2**32 - 10
        lane.jobs.send(Job(source=100, source_bytes=5, tag=tag, kernel=kernel, more=1))
        lane.jobs.send(Job(source=2**63, source_bytes=6, tag=tag, kernel=kernel))
        assert [(s.address, s.bytes) for s in await lane.spans.message()] == [(100, 5), (2**43, 6)]
        lane.unit.now_i.value = tag
        events = [event for event in EVENTS if kernel == Kernel.COPY or event != "crc_valid_i"]
        *first, last = random.sample(events, len(events))
        reported = cocotb.start_soon(lane.acknowledge())
        await lane.run_kernel(first)
        await ClockCycles(lane.unit.clk_i, 10)
        assert not reported.done()
        await pulse(lane.unit, last)
        report = await reported
        assert (report.tag, report.status_code, report.output_bytes) == (tag, Code.OK, 7)
        assert (report.status_value, report.execute_ns) == ([99, 55][tag % 2], 10 + tag)


@cocotb.test
async def sequencer_reads_ahead_for_four_jobs_but_not_what_one_has_yet_to_write(dut):
    lane = await Sequencer.start(dut)

    async def asked():
        await ClockCycles(lane.unit.clk_i, 30)
        return [lane.spans.items.get_nowait().address for _ in range(lane.spans.items.qsize())]

    # Job n writes 100 bytes at 1000 n. The third and fourth read just either side of a target.
    for tag, source in enumerate([0, 5000, 1100, 990, 6000, 4099]):
        fields = dict(target=1000 * tag, target_capacity=100, tag=tag)
        lane.jobs.send(Job(source=source, source_bytes=10, **fields))
    assert await asked() == [0, 5000, 1100, 990]
    for tag, then in enumerate([[6000], [], [], [], [4099], []]):
        await lane.run_kernel()
        assert (await lane.acknowledge()).tag == tag
        assert await asked() == then


@cocotb.test
async def sequencer_reports_the_first_cause_of_failure(dut):
    lane = await Sequencer.start(dut)
    for error, size, code, dropped, expected in [
        ("read", 0, Code.CORRUPT_INPUT, 1, Code.BUS_ERROR),
        ("write", 0, Code.CORRUPT_INPUT, 1, Code.BUS_ERROR),
        (None, 0, Code.CORRUPT_INPUT, 1, Code.BAD_PARAMS),
        (None, 9, Code.CORRUPT_INPUT, 1, Code.CORRUPT_INPUT),
        (None, 9, Code.OK, 1, Code.OUTPUT_TOO_LARGE),
        (None, 9, Code.OK, 0, Code.OK),
    ]:
        lane.jobs.send(Job(source_bytes=size, kernel=Kernel.RAIN))
        assert (await lane.spans.get()).bytes == max(size, 1)
        lane.unit.status_i.value, lane.unit.dropped_i.value = code, dropped
        lane.unit.write_error_i.value = error == "write"
        await lane.run_kernel([*["read_error_i"] * (error == "read"), "status_valid_i", "handed_i"])
        assert (await lane.acknowledge()).status_code == expected

"""kernel_bank and job_sequencer. test_top_lanes.py has the whole lanes."""

import random

import cocotb
from cocotb.triggers import ClockCycles

from tests.rtl.shell.bench import PAUSES, Sink, Source, pulse, start
from tests.rtl.shell.design import run_unit_benches
from tests.rtl.shell.records import (
    BAD_PARAMS,
    BUS_ERROR,
    COPY,
    CORRUPT_INPUT,
    CRC32C,
    NO_SUCH_KERNEL,
    OK,
    OUTPUT_TOO_LARGE,
    RAIN,
    Job,
    JobDone,
)
from tests.rtl.support.kernel import KernelBench

EVENTS = ["status_valid_i", "crc_valid_i", "written_i"]


def test_lane_control():
    run_unit_benches(__name__)


@cocotb.test
@cocotb.parametrize(pause=PAUSES)
async def bank_sends_each_message_to_its_kernel(dut, pause):
    bench = await KernelBench.start(dut.bank, pause, pause)
    for kernel in [COPY, RAIN, CRC32C, RAIN, 255, COPY, COPY]:
        dut.bank.kernel_i.value = kernel
        await ClockCycles(dut.bank.clk_i, 2)
        data = random.randbytes(256)
        parity = bytes(a ^ b for a, b in zip(data[:128], data[128:], strict=True))
        expected = {COPY: (OK, data), RAIN: (OK, parity)}.get(kernel, (NO_SUCH_KERNEL, b""))
        [result] = await bench.run([([128, 2], data)])
        assert (result.code, result.output) == expected


async def start_sequencer(dut, pause):
    unit = dut.sequencer
    await start(unit, now_i=0, written_i=0, bus_error_i=0, dropped_i=0, output_bytes_i=7, crc_i=99)
    return (
        unit,
        Source(unit, "job", pause=pause),
        Sink(unit, "span", "address", "bytes", "last", pause=pause),
        Sink(unit, "done", pause=pause, record=JobDone),
    )


@cocotb.test
@cocotb.parametrize(pause=PAUSES)
async def sequencer_reports_after_status_crc_and_write_in_any_order(dut, pause):
    unit, jobs, spans, done = await start_sequencer(dut, pause)
    unit.status_i.value = 55 << 32
    for tag in range(8):
        kernel = [COPY, RAIN][tag % 2]
        unit.now_i.value = 2**32 - 10
        jobs.send(Job(source=100, bytes=5, tag=tag, kernel=kernel, more=1))
        jobs.send(Job(source=2**63, bytes=6, tag=tag, kernel=kernel))
        assert [(s.address, s.bytes) for s in await spans.message()] == [(100, 5), (2**43, 6)]
        unit.now_i.value = tag
        events = [event for event in EVENTS if kernel == COPY or event != "crc_valid_i"]
        for event in random.sample(events, len(events)):
            await done.expect_nothing(6)
            await pulse(unit, event)
        report = await done.get()
        assert (report.tag, report.code, report.bytes, report.execute_ns) == (tag, OK, 7, 10 + tag)
        assert report.value == (99 if kernel == COPY else 55)


@cocotb.test
async def sequencer_reports_the_first_cause_of_failure(dut):
    unit, jobs, spans, done = await start_sequencer(dut, 0.0)
    for bus_error, size, code, dropped, expected in [
        (1, 0, CORRUPT_INPUT, 1, BUS_ERROR),
        (0, 0, CORRUPT_INPUT, 1, BAD_PARAMS),
        (0, 9, CORRUPT_INPUT, 1, CORRUPT_INPUT),
        (0, 9, OK, 1, OUTPUT_TOO_LARGE),
        (0, 9, OK, 0, OK),
    ]:
        jobs.send(Job(bytes=size, kernel=RAIN))
        assert (await spans.get()).bytes == max(size, 1)
        unit.status_i.value, unit.dropped_i.value = code, dropped
        await pulse(unit, "status_valid_i", "written_i", *["bus_error_i"] * bus_error)
        assert (await done.get()).code == expected

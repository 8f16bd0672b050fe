"""Both data lanes, through the top's pins."""

import random
from functools import reduce

import cocotb
from cocotb.triggers import ClockCycles

from tests.rtl.shell.bench import PAUSES, until, word
from tests.rtl.shell.design import run_top_benches
from tests.rtl.shell.records import PAGE, Code, Job, Kernel, crc32c
from tests.rtl.shell.top import Top

TARGET = 32 * PAGE


def test_top_lanes():
    run_top_benches(__name__)


class Lane:
    @classmethod
    async def start(cls, dut, pause=0.0, port="data", prefix=""):
        self = cls()
        self.top = await Top.start(dut, [port], pause)
        self.memory = self.top.memory
        self.jobs, self.done = self.top.streams(f"{prefix}job", f"{prefix}job_done")
        return self

    def send(self, sources, target=TARGET, capacity=4 * PAGE, **fields):
        for index, (source, size) in enumerate(sources):
            more = index < len(sources) - 1
            job = Job(
                source=source,
                source_bytes=size,
                target=target,
                target_capacity=capacity,
                more=more,
                **fields,
            )
            self.jobs.send(job)

    async def run(self, sources, **fields):
        self.send(sources, **fields)
        return await self.done.get()

    async def check_a_copy(self):
        done = await self.run([(5, 100)])
        assert (done.status_code, self.memory.at(TARGET, 100)) == (Code.OK, self.memory.at(5, 100))


@cocotb.test
@cocotb.parametrize(pause=PAUSES)
async def gathers_at_any_alignment_and_sums_what_it_moved(dut, pause):
    lane = await Lane.start(dut, pause)
    for tag in range(12):
        sources = [
            (random.randrange(8 * PAGE), random.choice([1, 64, random.randint(1, 700)]))
            for _ in range(random.randint(1, 4))
        ]
        data = b"".join(lane.memory.at(*source) for source in sources)
        target = TARGET - random.randrange(200)
        expected = lane.memory[:target] + data + lane.memory[target + len(data) :]
        done = await lane.run(sources, target=target, kernel=Kernel.COPY, tag=tag)
        assert (done.tag, done.status_code, done.output_bytes, done.status_value) == (
            tag,
            Code.OK,
            len(data),
            crc32c(data),
        )
        assert lane.memory == expected
        assert (await lane.run(sources, kernel=Kernel.CRC32C)).status_value == crc32c(data)
        assert word(lane.memory.at(TARGET, 4)) == crc32c(data)


@cocotb.test
async def a_job_reads_what_the_one_before_it_wrote(dut):
    lane = await Lane.start(dut, 0.3)
    lane.send([(3, 500)], tag=1)
    lane.send([(TARGET, 500)], target=0, capacity=0, kernel=Kernel.CRC32C, tag=2)
    first, second = await lane.done.get(), await lane.done.get()
    assert (first.tag, second.tag, second.status_value) == (1, 2, crc32c(lane.memory.at(3, 500)))


@cocotb.test
async def times_a_job_from_its_start_to_its_last_write(dut):
    lane = await Lane.start(dut)
    began = lane.top.now
    done = await lane.run([(0, 2 * PAGE)])
    assert 128 * 4 < done.execute_ns <= lane.top.now - began <= done.execute_ns + 20


@cocotb.test
async def every_failure_ends_in_a_status_and_the_next_job_works(dut):
    lane = await Lane.start(dut, 0.2)
    end = len(lane.memory)
    for code, sources, fields in [
        (Code.NO_SUCH_KERNEL, [(0, 200)], dict(kernel=15)),
        (Code.BAD_PARAMS, [(0, 10), (0, 0)], {}),
        (Code.BAD_PARAMS, [(0, 200)], dict(kernel=Kernel.RAIN)),
        (Code.OUTPUT_TOO_LARGE, [(0, 200)], dict(capacity=199)),
        (Code.BUS_ERROR, [(end - 100, 200)], {}),
        (Code.BUS_ERROR, [(2**63, 200)], {}),
        (Code.BUS_ERROR, [(0, 200)], dict(target=end - 100)),
    ]:
        assert (await lane.run(sources, **fields)).status_code == code
        await lane.check_a_copy()


@cocotb.test
@cocotb.parametrize(delay=[3, 20, 50])
async def a_reset_in_mid_transfer_leaves_it_ready(dut, delay):
    lane = await Lane.start(dut, 0.2)
    lane.send([(7, 3 * PAGE)], target=TARGET + 9)
    await until(dut.clk_i, lambda: dut.m_axi_data_arvalid.value)
    await ClockCycles(dut.clk_i, delay)
    await lane.top.reset()
    await lane.done.expect_nothing(20)
    assert dut.idle_o.value == 1
    await lane.check_a_copy()


@cocotb.test
@cocotb.parametrize(pause=PAUSES)
async def the_page_lane_makes_parity_and_regenerates_from_it(dut, pause):
    lane = await Lane.start(dut, pause, "page", "page_")
    pages = [64 + index * PAGE for index in range(3)]
    lost = lane.memory.at(pages[1], PAGE)
    parity = reduce(int.__xor__, (word(lane.memory.at(page, PAGE)) for page in pages))
    rain = dict(kernel=Kernel.RAIN, params=PAGE | 3 << 32, capacity=PAGE)

    done = await lane.run([(page, PAGE) for page in pages], **rain)
    assert word(lane.memory.at(TARGET, PAGE)) == parity
    assert (done.status_code, done.status_value) == (Code.OK, crc32c(lane.memory.at(TARGET, PAGE)))

    done = await lane.run([(page, PAGE) for page in (TARGET, pages[0], pages[2])], **rain)
    assert (done.status_value, lane.memory.at(TARGET, PAGE)) == (crc32c(lost), lost)
    assert (await lane.run([(0, PAGE)], kernel=Kernel.CRC32C)).status_code == Code.NO_SUCH_KERNEL

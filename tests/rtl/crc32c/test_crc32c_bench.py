import ctypes
import random

import cocotb

from tests.rtl.support.kernel import OK, PACINGS, KernelBench
from tests.rtl.support.runner import run_kernel_bench

# RFC 3720, appendix B.4.
ISCSI_READ = bytes.fromhex(
    "01c00000 00000000 00000000 00000000 14000000 00000400"
    "00000014 00000018 28000000 00000000 02000000 00000000"
)
RFC_3720 = {
    bytes(32): "aa36918a",
    b"\xff" * 32: "43aba862",
    bytes(range(32)): "4e79dd46",
    bytes(reversed(range(32))): "5cdb3f11",
    ISCSI_READ: "563a96d9",
}


def isal_crc32c(data, previous):
    crc32_iscsi = ctypes.CDLL("libisal.so").crc32_iscsi
    return ~crc32_iscsi(data, len(data), ctypes.c_uint32(~previous)) & 0xFFFFFFFF


@cocotb.test()
async def gives_the_bytes_in_rfc_3720(dut):
    bench = await KernelBench.start(dut)
    results = await bench.run([([0], data) for data in RFC_3720])
    assert [result.output.hex() for result in results] == list(RFC_3720.values())


@cocotb.test()
@cocotb.parametrize(pacing=PACINGS)
async def agrees_with_isal_at_every_length_of_last_beat(dut, pacing):
    bench = await KernelBench.start(dut, *pacing)
    sizes = [0, *(tail + 64 * random.randrange(3) for tail in range(1, 65))]
    messages = [([random.getrandbits(32)], random.randbytes(size)) for size in sizes]
    for ([previous], data), result in zip(messages, await bench.run(messages), strict=True):
        crc = isal_crc32c(data, previous)
        assert result == (OK, crc, crc.to_bytes(4, "little")), f"{len(data)} bytes"


def test_crc32c_twin():
    run_kernel_bench("crc32c", __name__)

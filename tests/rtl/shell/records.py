"""The RTL's packed structs, and references that owe nothing to the RTL."""

import enum
import struct
from types import SimpleNamespace

PAGE = 4096
SPARE = 192
BEAT = 64

COPY, RAIN, CRC32C = range(3)
OK, BAD_PARAMS, CORRUPT_INPUT, OUTPUT_TOO_LARGE, NO_SUCH_KERNEL, BUS_ERROR = range(6)

Flash = enum.IntEnum(
    "Flash", "SENSE UNLOAD LOAD PROGRAM COPYBACK ERASE SUSPEND RESUME UNLOAD_SPARE", start=0
)
Outcome = enum.IntEnum("Outcome", "OK BAD_CRC FAILED TOO_LATE", start=0)


class Record:
    """Field widths, from bit 0 up. Calling it packs; a field that is not given is zero."""

    def __init__(self, **widths):
        self.widths = widths

    def __call__(self, **fields):
        value = 0
        for name, width in reversed(self.widths.items()):
            value = value << width | int(fields.pop(name, 0))
        assert not fields, f"no such field: {fields}"
        return value

    def unpack(self, value):
        fields, value = {}, int(value)
        for name, width in self.widths.items():
            value, fields[name] = divmod(value, 1 << width)
        return SimpleNamespace(**fields)


# driver/abi/ports.hpp and command.hpp
Fetched = Record(command=512, fetched_at=64, pair=8)
Finished = Record(result=32, id=16, status=16, pair=8)
Completion = Record(result=32, reserved=32, head=16, pair=16, id=16, phase=1, status=15)
Job = Record(source=64, target=64, bytes=32, capacity=32, params=128, tag=32, kernel=8, more=8)
JobDone = Record(tag=32, code=32, value=32, bytes=32, execute_ns=32)
FlashOp = Record(kind=8, reg=8, untimed=16, plane=32, page=32, target=32, data=64, spare=64)
FlashDone = Record(kind=8, reg=8, status=16, plane=16)

# queue_pkg
PairRegisters = Record(
    head_rung=1, tail_rung=1, head=16, tail=16, entries=16, completion_page=32, submission_page=32
)
SubmissionRing = Record(wanted=1, can_fetch=1, index=16, page=32)
CompletionRing = Record(wanted=1, phase=1, head=16, index=16, page=32)

# nand_pkg
LABEL = dict(status=2, way=3, channel=3, plane=6, reg=1, kind=4)
Label = Record(**LABEL)
Ticket = Record(deadline=32, **LABEL)
Command = Record(
    spare=38, data=38, target=24, page=24, first_page=30, issued_at=32, untimed=1, **LABEL
)
Move = Record(
    **dict.fromkeys(["to_spare", "to_page", "from_spare", "from_page"], 38),
    **dict.fromkeys(["clears_spares", "copies_spare", "copies_page"], 1),
    **Ticket.widths,
)
Geometry = Record(plane_pages=24, planes=8, channels=8, on=1)
Layout = Record(block_bits=4, register_page=32, spare_page=32, data_page=32)
Timing = Record(suspend=30, transfer=30, erase=30, slow_write=30, write=30, slow_read=30, read=30)


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return crc ^ 0xFFFFFFFF


def spare_for(page, filler=b"\x5a"):
    """The spare of a data page."""
    return struct.pack("<2I", 1, crc32c(page)).ljust(SPARE, filler)

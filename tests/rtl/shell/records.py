"""The RTL's packed structs, and references that owe nothing to the RTL."""

import enum
import struct
from types import SimpleNamespace

from scripts.abi.layouts import read_abi, snake_case

PAGE = 4096
SPARE = 192
BEAT = 64

ABI = read_abi()


def abi_enum(name):
    """The C++ enum `name`, with kTooLate as TOO_LATE."""
    return enum.IntEnum(name, {snake_case(k[1:]).upper(): n for k, n in ABI.enums[name].items()})


Flash, Outcome, MemoryOp = map(abi_enum, ["FlashOpKind", "FlashStatus", "MemoryOp"])
Kernel, Code = map(abi_enum, ["KernelId", "KernelCode"])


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
        return SimpleNamespace(**{k: v for k, v in fields.items() if not k.startswith("_")})


def abi_widths(struct, prefix=""):
    for field in struct.fields:
        if field.struct and not field.struct.opaque:
            yield from abi_widths(field.struct, f"{prefix}{field.name}_")
        else:
            yield prefix + field.name if field.name else f"_{prefix}{field.first_bit}", field.bits


def abi_record(name):
    """The C++ struct `name`, with a nested field such as status.code as status_code."""
    return Record(**dict(abi_widths(ABI.structs[name])))


Fetched, Finished = map(abi_record, ["FetchedCommand", "FinishedCommand"])
Completion, Job, JobDone = map(abi_record, ["Completion", "Job", "JobDone"])
FlashOp, FlashDone = map(abi_record, ["FlashOp", "FlashDone"])
MemoryRequest, MemoryResponse = map(abi_record, ["MemoryRequest", "MemoryResponse"])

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
    spare=38, data=38, target=30, page=30, first_page=30, issued_at=32, untimed=1, **LABEL
)
Report = Record(channel=3, plane=16, status=2, reg=1, kind=4)
Unloaded = Record(header=256, channel=3, valid=1)
Move = Record(
    **dict(from_spare=38, from_page=38, fills=1),
    **dict(to_spare=38, to_page=38, writes_spare=1, writes_page=1),
    **Ticket.widths,
)
Geometry = Record(plane_pages=30, planes=8, channels=8, on=1)
Layout = Record(block_bits=4, spare_page=32, data_page=32)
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

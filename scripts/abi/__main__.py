"""Write the SystemVerilog records and the HLS tops' field lists from the headers of driver/abi."""

import argparse
import sys
from collections.abc import Iterable, Iterator

from scripts.abi.layouts import ROOT, Abi, Field, Struct, read_abi, snake_case

NOTICE = "// Written by `make abi` from the headers of driver/abi, which explain each field.\n"
# The records on the top's streams.
STREAMED = [
    *("FetchedCommand", "FinishedCommand", "Job", "JobDone"),
    *("FlashOp", "FlashDone", "MemoryRequest", "MemoryResponse"),
]
# The members of a command's union, between which hls/tops/records.hpp chooses by hand.
COMMAND_FIELDS = ["IoFields", "WindowFields", "ComputeFields"]
CONSTANTS = ["kQueuePairs", "kCommandSlots", "kPageBytes", "kLaneJobs", "kComputeLanes"]
# SystemVerilog's enumerators share one scope, so each enum's get a prefix.
ENUM_PREFIXES = {
    "KernelId": "Kernel",
    "KernelCode": "Code",
    "FlashOpKind": "Flash",
    "FlashStatus": "Flash",
    "MemoryOp": "Memory",
}
# Fields whose names SystemVerilog or Verilator reserves.
KEYWORDS = {"queue": "pair", "reg": "page_register", "sequence": "sequence_number"}


def with_nested(abi: Abi, names: Iterable[str]) -> list[Struct]:
    """The named structs, each after those that it holds."""

    def walk(struct: Struct) -> Iterator[Struct]:
        for field in struct.fields:
            if field.struct:
                yield from walk(field.struct)
        yield struct

    return list(dict.fromkeys(found for name in names for found in walk(abi.structs[name])))


def packed_enum(name: str, values: dict[str, int]) -> str:
    # A KernelId is a module's parameter. The others travel in signals, so they are kept narrow.
    kind = "int" if name == "KernelId" else f"logic [{max(values.values()).bit_length() - 1}:0]"
    items = ",\n".join(f"    {ENUM_PREFIXES[name]}{key[1:]} = {n}" for key, n in values.items())
    return f"  typedef enum {kind} {{\n{items}\n  }} {snake_case(name)}_e;\n"


def packed_member(field: Field) -> str:
    nested = field.struct and not field.struct.opaque and snake_case(field.struct.name)
    kind = f"{nested}_t" if nested else f"logic [{field.bits - 1}:0]"
    name = KEYWORDS.get(field.name, field.name) or f"padding_{field.first_bit // 8}"
    return f"    {kind} {name};\n"


def packed_struct(struct: Struct) -> str:
    members = "".join(map(packed_member, reversed(struct.fields)))
    return f"  typedef struct packed {{\n{members}  }} {snake_case(struct.name)}_t;\n"


def system_verilog(abi: Abi) -> str:
    parts = [
        "".join(f"  localparam int {name[1:]} = {abi.constants[name]};\n" for name in CONSTANTS),
        *(packed_enum(name, abi.enums[name]) for name in ENUM_PREFIXES),
        *(packed_struct(s) for s in with_nested(abi, [*STREAMED, "Completion"]) if not s.opaque),
    ]
    return (
        f"{NOTICE}// A record has the bytes of its C++ struct, with the first in bits 7:0.\n"
        "package abi_pkg;\n\n" + "\n".join(parts) + "\nendpackage\n"
    )


def visit(field: Field) -> str:
    if field.struct:
        return f"  fields(wire, record.{field.name});\n"
    if field.count:
        return (
            f"  for (int i = 0; i < {field.count}; ++i) {{\n#pragma HLS UNROLL\n"
            f"    wire(record.{field.name}[i]);\n  }}\n"
        )
    return f"  wire(record.{field.name});\n"


def field_list(struct: Struct) -> str:
    visits = "".join(visit(field) for field in struct.fields if field.name)
    return (
        f"template <typename Wire>\nvoid fields(Wire& wire, {struct.name}& record) {{\n{visits}}}\n"
    )


def field_lists(abi: Abi) -> str:
    structs = with_nested(abi, [*COMMAND_FIELDS, *(n for n in STREAMED if n != "FetchedCommand")])
    return (
        f'{NOTICE}#pragma once\n\n#include "driver/abi/memory.hpp"\n'
        '#include "driver/abi/ports.hpp"\n\nnamespace omniflash {\nnamespace tops {\n\n'
        + "\n".join(map(field_list, structs))
        + "\n}  // namespace tops\n}  // namespace omniflash\n"
    )


OUTPUTS = {"rtl/shell/abi_pkg.sv": system_verilog, "hls/tops/abi_fields.hpp": field_lists}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m scripts.abi", description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if a file is out of date")
    check = parser.parse_args().check
    texts = {ROOT / name: write(read_abi()) for name, write in OUTPUTS.items()}
    stale = [path for path, text in texts.items() if not path.exists() or path.read_text() != text]
    for path in stale:
        if check:
            print(f"{path} differs from driver/abi; run `make abi`", file=sys.stderr)
        else:
            path.write_text(texts[path])
    return int(check and bool(stale))


if __name__ == "__main__":
    sys.exit(main())

"""Reads the structs, enums and constants of driver/abi, laid out as the compiler lays them out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from clang import cindex  # type: ignore[import-untyped, unused-ignore]

ROOT = Path(__file__).resolve().parents[2]
HEADERS = ["driver/abi/ports.hpp", "driver/abi/memory.hpp"]
# All that the headers take from the standard library, which libclang does not bring.
CSTDINT = """namespace std {
using uint8_t = __UINT8_TYPE__;
using uint16_t = __UINT16_TYPE__;
using uint32_t = __UINT32_TYPE__;
using uint64_t = __UINT64_TYPE__;
}"""


@dataclass(frozen=True)
class Field:
    name: str  # empty for padding
    first_bit: int
    bits: int
    count: int = 0  # of an array's elements
    struct: "Struct | None" = None  # for a nested one


@dataclass(frozen=True)
class Struct:
    name: str
    bits: int
    fields: tuple[Field, ...]  # from bit 0 up, with no gap; none if it holds a union

    @property
    def opaque(self) -> bool:
        """Whether hardware sees only a vector: it holds a union, or is a single array."""
        return len(self.fields) <= 1


@dataclass(frozen=True)
class Abi:
    structs: dict[str, Struct]
    enums: dict[str, dict[str, int]]
    constants: dict[str, int]  # those that are a plain number


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()


def read_field(cursor: cindex.Cursor, structs: dict[str, Struct]) -> Field:
    kind: cindex.Type = cursor.type.get_canonical()
    return Field(
        cursor.spelling,
        cursor.get_field_offsetof(),
        8 * kind.get_size(),
        kind.element_count if kind.kind == cindex.TypeKind.CONSTANTARRAY else 0,
        structs[kind.get_declaration().spelling] if kind.kind == cindex.TypeKind.RECORD else None,
    )


def with_padding(fields: list[Field], bits: int) -> Iterator[Field]:
    end = 0
    for field in [*fields, Field("", bits, 0)]:
        if field.first_bit > end:
            yield Field("", end, field.first_bit - end)
        if field.bits:
            yield field
        end = field.first_bit + field.bits


def read_struct(cursor: cindex.Cursor, structs: dict[str, Struct]) -> Struct:
    members, bits = list(cursor.get_children()), 8 * cursor.type.get_size()
    if any(member.kind == cindex.CursorKind.UNION_DECL for member in members):
        return Struct(cursor.spelling, bits, ())
    fields = [read_field(m, structs) for m in members if m.kind == cindex.CursorKind.FIELD_DECL]
    return Struct(cursor.spelling, bits, tuple(with_padding(fields, bits)))


@cache
def read_abi() -> Abi:
    source = "".join(f'#include "{header}"\n' for header in HEADERS)
    unit = cindex.Index.create().parse(
        "abi.cpp",
        ["-std=c++14", "-nostdinc", f"-I{ROOT}", "-I/builtin"],
        [("abi.cpp", source), ("/builtin/cstdint", CSTDINT)],
    )
    if problems := list(unit.diagnostics):
        raise ValueError("\n".join(map(str, problems)))
    abi = Abi({}, {}, {})
    for namespace in unit.cursor.get_children():
        for cursor in namespace.get_children():
            if cursor.kind == cindex.CursorKind.STRUCT_DECL:
                abi.structs[cursor.spelling] = read_struct(cursor, abi.structs)
            elif cursor.kind == cindex.CursorKind.ENUM_DECL:
                names = (c for c in cursor.get_children() if c.kind.is_declaration())
                abi.enums[cursor.spelling] = {c.spelling: c.enum_value for c in names}
            elif cursor.kind == cindex.CursorKind.VAR_DECL:
                *_, before, last = (token.spelling for token in cursor.get_tokens())
                if before == "=" and last.isdigit():
                    abi.constants[cursor.spelling] = int(last)
    return abi

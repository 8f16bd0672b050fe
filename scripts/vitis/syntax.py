"""Parses hls/ on its synthesis path with libclang, and answers questions about the tree."""

import subprocess
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TypeAlias

from clang import cindex  # type: ignore[import-untyped, unused-ignore]

Cursor: TypeAlias = cindex.Cursor
Type: TypeAlias = cindex.Type
Kind = cindex.CursorKind
TypeKind = cindex.TypeKind

# Declarations are all that the rules need of AMD's headers, which take seconds to parse.
AMD_DECLARATIONS = """#pragma once
namespace hls {
template <typename T, int Depth = 0> struct stream {
  T read(); bool read_nb(T&); void write(const T&); bool write_nb(const T&);
  bool empty() const; bool full() const;
};
}
template <int Bits> struct ap_uint {
  ap_uint(); template <typename T> ap_uint(const T&);
  ap_uint<64>& range(int, int) const;
  unsigned to_uint() const; unsigned long long to_uint64() const;
  operator unsigned long long() const;
};
template <int Bits, int, int, int> struct ap_axiu {
  ap_uint<Bits> data; ap_uint<Bits / 8> keep, strb; ap_uint<1> last;
};
"""
AMD_FOLDER = "/amd"
FUNCTIONS = (
    Kind.FUNCTION_DECL,
    Kind.CXX_METHOD,
    Kind.CONSTRUCTOR,
    Kind.CONVERSION_FUNCTION,
    Kind.FUNCTION_TEMPLATE,
)
REFERENCES = (TypeKind.LVALUEREFERENCE, TypeKind.RVALUEREFERENCE)


class ParseError(Exception):
    pass


@cache
def system_includes() -> list[str]:
    """libclang brings no headers, so it borrows g++'s."""
    command = ["g++", "-std=c++14", "-x", "c++", "-E", "-v", "/dev/null"]
    told = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    folders = told.partition("<...> search starts here:")[2].partition("End of search")[0]
    return [f"-isystem{folder}" for folder in folders.split()]


def parse(root: Path, sources: list[Path]) -> Cursor:
    """One tree for all of `sources`, which are relative to `root`."""
    text = "".join(f'#include "{source}"\n' for source in sources)
    files = [("joined.cpp", text), (f"{AMD_FOLDER}/hls_stream.h", AMD_DECLARATIONS)]
    files += [
        (f"{AMD_FOLDER}/{name}.h", "#include <hls_stream.h>") for name in ("ap_int", "ap_axi_sdata")
    ]
    flags = ["-std=c++14", "-D__SYNTHESIS__", f"-I{root.resolve()}", f"-I{AMD_FOLDER}"]
    unit = cindex.Index.create().parse("joined.cpp", [*flags, *system_includes()], files)
    errors = [str(note) for note in unit.diagnostics if note.severity >= cindex.Diagnostic.Error]
    if errors:
        raise ParseError(f"{sources[0].parent} does not parse:\n" + "\n".join(errors))
    return unit.cursor


def children(cursor: Cursor) -> list[Cursor]:
    return list(cursor.get_children())


def bare(cursor: Cursor) -> Cursor:
    """The expression inside any brackets and implicit conversions."""
    while cursor.kind in (Kind.PAREN_EXPR, Kind.UNEXPOSED_EXPR) and len(children(cursor)) == 1:
        cursor = children(cursor)[0]
    return cursor


def operator_of(cursor: Cursor) -> str:
    """Of a binary operator or a compound assignment."""
    left = children(cursor)[0].extent.end.offset
    return next((t.spelling for t in cursor.get_tokens() if t.extent.start.offset >= left), "")


def element_of(kind: Type) -> Type:
    """The type inside any arrays."""
    kind = kind.get_canonical()
    while kind.get_array_element_type().kind != TypeKind.INVALID:
        kind = kind.get_array_element_type()
    return kind


def is_constant(expression: Cursor) -> bool:
    """Whether the expression names nothing that could change at run time."""
    if expression.kind == Kind.CXX_UNARY_EXPR:  # sizeof
        return True
    if expression.kind == Kind.CXX_THIS_EXPR:
        return False
    if expression.kind == Kind.MEMBER_REF_EXPR and not children(expression):
        return False
    if expression.kind == Kind.DECL_REF_EXPR and (named := expression.referenced) is not None:
        if named.kind == Kind.PARM_DECL:
            return False
        if named.kind == Kind.VAR_DECL:
            values = [child for child in children(named) if child.kind.is_expression()]
            return bool(named.type.is_const_qualified() and values) and all(
                map(is_constant, values)
            )
    return all(map(is_constant, children(expression)))


def text_of(cursor: Cursor) -> str:
    return source_of(cursor.location.file.name)[
        cursor.extent.start.offset : cursor.extent.end.offset
    ].decode()


@cache
def source_of(file: str) -> bytes:
    return Path(file).read_bytes()


def walk(cursor: Cursor, above: tuple[Cursor, ...] = ()) -> Iterator[tuple[Cursor, ...]]:
    """The path down to every node, with the node itself last."""
    path = (*above, cursor)
    yield path
    for child in cursor.get_children():
        yield from walk(child, path)

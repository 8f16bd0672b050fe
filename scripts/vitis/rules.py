"""The rules of hls/ that are read from its syntax tree: see docs/reference/controller.md."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from scripts.vitis.syntax import (
    FUNCTIONS,
    REFERENCES,
    Cursor,
    Kind,
    ParseError,
    TypeKind,
    bare,
    children,
    element_of,
    is_constant,
    operator_of,
    parse,
    text_of,
    walk,
)

# The code of a step, whose every clock must be counted.
CONTROL = ("hls/common/", "hls/dispatch/", "hls/ftl/")
# The counting types themselves, and the layout of card memory.
MAY_HOLD_ARRAYS = ("hls/common/", "hls/ftl/tables.hpp", "hls/ftl/log/durable.hpp")
MOST_REGISTERS = 32
COUNTED_RANGE = re.compile(r"(const )?(\w+::)*(each|upto<.*>)")
BYTE_COPY = re.compile(r"(std::|__builtin_)?mem(cpy|move|set)\(")
CASTS = (Kind.CSTYLE_CAST_EXPR, Kind.CXX_STATIC_CAST_EXPR, Kind.CXX_FUNCTIONAL_CAST_EXPR)
BINARY = (Kind.BINARY_OPERATOR, Kind.COMPOUND_ASSIGNMENT_OPERATOR)
LOOPS = (Kind.FOR_STMT, Kind.CXX_FOR_RANGE_STMT, Kind.WHILE_STMT, Kind.DO_STMT)
STREAM_USES = {"read": "read", "read_nb": "read", "write": "write", "write_nb": "write"}

# A node, with those above it first.
Lineage = tuple[Cursor, ...]


def function_of(path: Lineage) -> Cursor | None:
    return next((node for node in reversed(path) if node.kind in FUNCTIONS), None)


def pointer_faults(node: Cursor, file: str) -> Iterator[str]:
    if node.kind == Kind.FIELD_DECL:
        if element_of(node.type).kind in (TypeKind.POINTER, *REFERENCES):
            yield f"the member {node.spelling} is a pointer or a reference"
    elif node.kind in (Kind.VAR_DECL, Kind.PARM_DECL):
        if file.startswith(CONTROL) and element_of(node.type).kind == TypeKind.POINTER:
            yield f"{node.spelling} is a pointer, and a control block has none"
    elif node.kind in (Kind.CXX_REINTERPRET_CAST_EXPR, Kind.CXX_CONST_CAST_EXPR) or (
        node.kind in CASTS and node.type.get_canonical().kind == TypeKind.POINTER
    ):
        yield "casts a pointer"
    elif node.kind == Kind.CALL_EXPR and BYTE_COPY.match(text_of(node)):
        for argument in node.get_arguments():
            source = bare(argument)
            if source.kind == Kind.UNARY_OPERATOR:  # in a template, its own type may be unknown
                source = children(source)[0]
            kind = source.type.get_canonical()
            held = element_of(kind.get_pointee() if kind.kind == TypeKind.POINTER else kind)
            if held.kind in (TypeKind.RECORD, TypeKind.UNEXPOSED):
                yield "copies a record as bytes"


def array_faults(node: Cursor, file: str) -> Iterator[str]:
    if node.kind not in (Kind.FIELD_DECL, Kind.VAR_DECL) or file.startswith(MAY_HOLD_ARRAYS):
        return
    kind = node.type.get_canonical()
    is_array = file.startswith(CONTROL) and kind.kind == TypeKind.CONSTANTARRAY
    if is_array and kind.get_size() > MOST_REGISTERS * element_of(kind).get_size():
        yield f"{node.spelling} is too large for registers: make it a Ram, which is counted"


def division_faults(path: Lineage) -> Iterator[str]:
    """Victims are scored in a pipeline of their own, which has room for a policy's divider."""
    node = path[-1]
    if node.kind not in BINARY or not re.search("[/%]", text_of(node)):
        return
    if operator_of(node) in ("/", "%", "/=", "%=") and not is_constant(children(node)[1]):
        function = function_of(path)
        if function is None or function.spelling != "victim_score":
            yield "divides at run time: use a Divisor, or divide()"


def is_lvalue(expression: Cursor) -> bool:
    node = bare(expression)
    if node.kind == Kind.CALL_EXPR and node.referenced is not None:
        return node.referenced.result_type.kind in REFERENCES
    if node.kind == Kind.CONDITIONAL_OPERATOR:
        return all(map(is_lvalue, children(node)[1:]))
    named = (Kind.DECL_REF_EXPR, Kind.MEMBER_REF_EXPR, Kind.ARRAY_SUBSCRIPT_EXPR)
    return node.kind in named and not is_constant(node)


def keeps_its_place(path: Lineage) -> bool:
    """Whether the expression is used as a place, and not just for its value."""
    up = len(path) - 2
    while path[up].kind in (Kind.PAREN_EXPR, Kind.UNEXPOSED_EXPR):
        up -= 1
    user, used = path[up], path[up + 1]
    is_first = children(user)[0] == used
    if user.kind in BINARY:
        return is_first and (user.kind != Kind.BINARY_OPERATOR or operator_of(user) == "=")
    if user.kind == Kind.UNARY_OPERATOR:
        return bool(re.search(r"^(\+\+|--|&)|(\+\+|--)$", text_of(user)))
    if user.kind in (Kind.MEMBER_REF_EXPR, Kind.ARRAY_SUBSCRIPT_EXPR):
        return bool(is_first)
    if user.kind == Kind.VAR_DECL:
        return user.type.get_canonical().kind in REFERENCES
    if user.kind == Kind.RETURN_STMT:
        function = function_of(path)
        return function is not None and function.result_type.kind in REFERENCES
    if user.kind != Kind.CALL_EXPR or (callee := user.referenced) is None:
        return False
    arguments, parameters = list(user.get_arguments()), list(callee.get_arguments())
    if len(arguments) > len(parameters):  # an operator that is a member
        return bool(arguments[0] == used)
    return callee.kind != Kind.CONSTRUCTOR and any(
        argument == used and parameter.type.kind in REFERENCES
        for argument, parameter in zip(arguments, parameters, strict=False)
    )


def choice_faults(path: Lineage) -> Iterator[str]:
    node = path[-1]
    if node.kind == Kind.CONDITIONAL_OPERATOR and is_lvalue(node) and keeps_its_place(path):
        yield "chooses between two places at run time: use if and else"
    if node.kind in FUNCTIONS and node.result_type.kind in REFERENCES:
        returned = {text_of(p[-1]) for p in walk(node) if p[-1].kind == Kind.RETURN_STMT}
        if len(returned) > 1:
            yield f"{node.spelling} chooses between two places at run time"


def has_constant_bound(loop: Cursor) -> bool:
    parts = children(loop)
    if loop.kind == Kind.CXX_FOR_RANGE_STMT:
        return bool(parts[1].type.get_canonical().kind == TypeKind.CONSTANTARRAY)
    if loop.kind != Kind.FOR_STMT or len(parts) != 4 or parts[1].kind != Kind.BINARY_OPERATOR:
        return False
    return operator_of(parts[1]) in ("<", "<=") and is_constant(children(parts[1])[1])


def loop_faults(path: Lineage, file: str) -> Iterator[str]:
    loop = path[-1]
    if loop.kind not in LOOPS or not file.startswith(CONTROL):
        return
    if loop.kind == Kind.CXX_FOR_RANGE_STMT and COUNTED_RANGE.fullmatch(
        children(loop)[1].type.get_canonical().spelling
    ):
        return
    function = function_of(path)
    if function and text_of(function).startswith("constexpr") and not [*function.get_arguments()]:
        return  # the compiler runs it
    if not has_constant_bound(loop):
        yield "this loop has no constant bound: use upto<Most>() or each()"
    elif not re.match(r"\{\s*#pragma HLS UNROLL\n", text_of(children(loop)[-1])):
        yield "this loop's turns are not counted: use upto<Most>(), or unroll it"


@dataclass
class Process:
    """What a function does with streams: members and variables by name, parameters by index."""

    place: str
    is_dataflow: bool
    uses: set[tuple[str, str | int]] = field(default_factory=set)
    calls: list[tuple[str, list[str | int]]] = field(default_factory=list)


def stream_named(expression: Cursor, function: Cursor) -> str | int:
    named = bare(expression).referenced
    if named is None:
        return ""
    parameters = [child for child in children(function) if child.kind == Kind.PARM_DECL]
    return parameters.index(named) if named in parameters else f"{named.get_usr()} {named.spelling}"


def note_call(path: Lineage, processes: dict[str, Process]) -> None:
    call, function = path[-1], function_of(path)
    if function is None or (callee := call.referenced) is None:
        return
    process = processes[function.get_usr()]
    if callee.spelling in STREAM_USES and callee.semantic_parent.spelling == "stream":
        [stream] = children(bare(children(call)[0]))
        process.uses.add((STREAM_USES[callee.spelling], stream_named(stream, function)))
    else:
        arguments = [stream_named(argument, function) for argument in call.get_arguments()]
        process.calls.append((callee.get_usr(), arguments))


def stream_faults(processes: dict[str, Process]) -> Iterator[str]:
    """A function is one process with all that it calls, unless it is a DATAFLOW region."""
    grown = True
    while grown:
        grown = False
        for process in processes.values():
            for name, arguments in [] if process.is_dataflow else process.calls:
                inner = processes[name].uses if name in processes else set()
                uses = {(use, arguments[s] if isinstance(s, int) else s) for use, s in inner}
                grown |= not uses <= process.uses
                process.uses |= uses
    for process in processes.values():
        for use, stream in process.uses:
            if use == "read" and stream != "" and ("write", stream) in process.uses:
                yield f"{process.place}: one process both writes and reads a stream: use a Fifo"


def declarations(cursor: Cursor, root: Path) -> Iterator[tuple[str, Cursor]]:
    for child in cursor.get_children():
        file = Path(child.location.file.name) if child.location.file else Path()
        if not file.is_relative_to(root / "hls"):
            continue
        if child.kind in (Kind.NAMESPACE, Kind.LINKAGE_SPEC, Kind.UNEXPOSED_DECL):
            yield from declarations(child, root)
        else:
            yield str(file.relative_to(root)), child


def check(root: Path) -> list[str]:
    """The sources of a folder are read as one, as Vitis reads them. Each top stands alone."""
    root = root.resolve()
    groups: dict[Path, list[Path]] = defaultdict(list)
    for source in sorted(file.relative_to(root) for file in (root / "hls").rglob("*.cpp")):
        groups[source if source.parent.name == "tops" else source.parent].append(source)
    faults: set[str] = set()
    seen: set[tuple[str, int]] = set()
    processes: dict[str, Process] = {}
    for sources in groups.values():
        try:
            tree = parse(root, sources)
        except ParseError as error:
            return [str(error)]
        for file, declaration in declarations(tree, root):
            if (file, declaration.location.offset) in seen:
                continue
            seen.add((file, declaration.location.offset))
            for path in walk(declaration):
                node = path[-1]
                if node.kind in FUNCTIONS and (
                    node.is_definition() or node.get_usr() not in processes
                ):
                    is_dataflow = "#pragma HLS DATAFLOW" in text_of(node)
                    processes[node.get_usr()] = Process(f"{file}:{node.location.line}", is_dataflow)
                if node.kind == Kind.CALL_EXPR:
                    note_call(path, processes)
                for fault in (
                    *pointer_faults(node, file),
                    *array_faults(node, file),
                    *division_faults(path),
                    *choice_faults(path),
                    *loop_faults(path, file),
                ):
                    faults.add(f"{file}:{node.location.line}: {fault}")
    return sorted(faults | set(stream_faults(processes)))

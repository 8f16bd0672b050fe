"""Which data members a top can touch, through every function that it can call."""

from collections.abc import Iterator
from pathlib import Path

from scripts.vitis.syntax import FUNCTIONS, Cursor, Kind, parse


def free_functions(scope: Cursor) -> Iterator[Cursor]:
    """Those with a body, and the methods that have theirs outside their class."""
    for child in scope.get_children():
        if child.kind in (Kind.NAMESPACE, Kind.LINKAGE_SPEC) and child.spelling != "std":
            yield from free_functions(child)
        elif child.kind in FUNCTIONS and child.is_definition():
            yield child


def members_reached(root: Path, top: str, folders: list[str]) -> set[str]:
    """The USRs of the members that hls/tops/`top`.cpp uses, given the sources in `folders`."""
    groups = [[Path(f"hls/tops/{top}.cpp")]]
    groups += [sorted(f.relative_to(root) for f in root.glob(f"{f}/*.cpp")) for f in folders]
    bodies = {f.get_usr(): f for group in groups for f in free_functions(parse(root, group))}
    to_read = [body for body in bodies.values() if body.spelling == f"omniflash_{top}"]
    functions: set[str] = set()
    members: set[str] = set()
    while to_read:
        for node in to_read.pop().walk_preorder():
            is_name = node.kind in (Kind.DECL_REF_EXPR, Kind.MEMBER_REF_EXPR, Kind.CALL_EXPR)
            if not is_name or (named := node.referenced) is None:
                continue
            if named.kind == Kind.FIELD_DECL:
                members.add(named.get_usr())
            elif named.kind in FUNCTIONS and (usr := named.get_usr()) not in functions:
                functions.add(usr)
                body = bodies[usr] if usr in bodies else named.get_definition()
                to_read += [] if body is None else [body]
    return members

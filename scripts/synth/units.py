"""Cuts an elaborated design into units, each of which is flattened and synthesised on its own.

A unit is the top, or a module that is marked (* keep_hierarchy *) or listed as `separate`. Its text
depends only on its own logic: not on comments, on where it is instantiated, or on what is inside
the units below it. So equal instances share one run of Yosys, and an edit repeats only one unit.
"""

import hashlib
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache, cached_property

# Yosys's RTLIL: a module's attributes, name and body; and an instance of a module.
MODULE = re.compile(r"^((?:attribute .*\n)*)module (\S+)\n((?:(?: .*)?\n)*?)end\n", re.MULTILINE)
INSTANCE = re.compile(r"^(  cell )(\\\S+)", re.MULTILINE)
BOX_PARAMETERS = re.compile(r"^(  cell \\.*\n)(?:    parameter .*\n)+", re.MULTILINE)
PORT = re.compile(r"^  wire (?:.* )?(?:input|output|inout) .*\n", re.MULTILINE)
SOURCE_NOTE = re.compile(r"^ *attribute \\(?:src|hdlname|keep_hierarchy) .*\n", re.MULTILINE)
# The one kind of name that is numbered across the whole design, not within a module.
SERIAL = re.compile(r"(?<=[a-z])\$\d+")

UNIT_TOP = "\\unit"


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:20]


@dataclass(frozen=True, eq=False)
class Unit:
    name: str
    rtlil: str  # its top is UNIT_TOP, and the units below it are black boxes
    parts: dict[str, "Unit"]  # those units, by their black boxes' names

    @cached_property
    def identity(self) -> str:
        return "\\unit_" + digest(self.rtlil, *(part.identity for part in self.parts.values()))

    def walk(self) -> Iterator["Unit"]:
        yield self
        for part in self.parts.values():
            yield from part.walk()


def source_name(module: str) -> str:
    """read_slang makes a module of each instance, named MODULE$PATH."""
    return module.removeprefix("\\").partition("$")[0]


def normalise(body: str) -> str:
    serials: dict[str, str] = {}
    body = SOURCE_NOTE.sub("", body)
    return SERIAL.sub(lambda found: serials.setdefault(found[0], f"${len(serials)}"), body)


def black_box(name: str, body: str) -> str:
    parameters = re.findall(r"^  parameter .*\n", body, re.MULTILINE)
    return f"attribute \\blackbox 1\nmodule {name}\n{''.join(parameters + PORT.findall(body))}end\n"


def split(rtlil: str, top: str, separate: Collection[str]) -> tuple[Unit, dict[str, str]]:
    """Return the top unit, and the definitions of the design's own black boxes."""
    # Only a black box is still given parameters after elaboration, and ABC9 refuses them.
    rtlil = BOX_PARAMETERS.sub(r"\1", rtlil)
    modules = {name: (notes, body) for notes, name, body in MODULE.findall(rtlil)}
    boxes = {
        name: black_box(name, body)
        for name, (notes, body) in modules.items()
        if "\\blackbox" in notes
    }

    @cache
    def make_unit(root: str) -> Unit:
        texts: dict[str, str] = {}
        parts: dict[str, Unit] = {}
        stubs: dict[str, str] = {}

        def define(module: str) -> str:
            notes, body = modules[module]
            if module in boxes:
                texts[module] = boxes[module]
                return module
            if module != root and ("\\keep_hierarchy" in notes or source_name(module) in separate):
                part = make_unit(module)
                stub = stubs.setdefault(part.identity, f"\\part{len(stubs)}")
                parts[stub], texts[stub] = part, black_box(stub, body)
                return stub
            body = normalise(INSTANCE.sub(lambda cell: cell[1] + define(cell[2]), body))
            name = UNIT_TOP if module == root else f"\\{source_name(module)}_{digest(body)}"
            texts[name] = f"module {name}\n{body}end\n"
            return name

        define(root)
        # Yosys numbers what it adds from here on, clear of the names above.
        return Unit(source_name(root), "autoidx 10000000\n" + "".join(texts.values()), parts)

    return make_unit(f"\\{top}"), boxes

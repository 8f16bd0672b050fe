"""The generated records against the C++ structs that describe them."""

import subprocess

from scripts.abi.__main__ import OUTPUTS
from scripts.abi.layouts import HEADERS, ROOT, read_abi


def test_the_generated_files_are_up_to_date():
    for name, write in OUTPUTS.items():
        assert (ROOT / name).read_text() == write(read_abi()), f"{name}: run `make abi`"


def test_every_field_lies_where_the_host_compiler_puts_it():
    lines = ["#include <cstddef>", *(f'#include "{header}"' for header in HEADERS)]
    for struct in read_abi().structs.values():
        name = f"omniflash::{struct.name}"
        assert sum(field.bits for field in struct.fields) in (0, struct.bits)
        lines.append(f"static_assert(8 * sizeof({name}) == {struct.bits});")
        lines += [
            f"static_assert(8 * offsetof({name}, {field.name}) == {field.first_bit});"
            for field in struct.fields
            if field.name
        ]
    command = ["g++", "-std=c++20", "-fsyntax-only", f"-I{ROOT}", "-xc++", "-"]
    subprocess.run(command, input="\n".join(lines), text=True, check=True)

import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BOARDS = ["smartssd", "u50", "u55c", "u250", "u280"]
# Every board, and its FLASH.
BUILDS = [
    (board, flash) for board in BOARDS for flash in (0, 1) if (board, flash) != ("smartssd", 1)
]
KERNELS = [
    "crc32c",
    "rain",
    "lz4_compress",
    "lz4_decompress",
    "knn_u8",
    "knn_f32",
    "knn_screen",
    "grep",
    "xxh32",
]


def run(*command, status=0, cwd=ROOT, **options):
    result = subprocess.run(
        list(map(str, command)), cwd=cwd, capture_output=True, text=True, timeout=900, **options
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result


def make(*arguments, status=0, cwd=ROOT, **environment):
    """Runs make as a user would: without the flags and variables of a make that runs the tests."""
    outer = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "BOARD", "KERNEL", "KERNELS", "TARGET", "PLATFORM")
    outer += ("FLASH", "LAYOUT", "ILA", "USER_KERNELS")
    clean = {name: value for name, value in os.environ.items() if name not in outer}
    quiet = ["--no-print-directory"]
    return run("make", *quiet, *arguments, status=status, cwd=cwd, env=clean | environment)


def hls_tops():
    """Each top's arguments as (type, name) pairs, and its body."""
    text = "".join(file.read_text() for file in sorted(ROOT.glob("hls/tops/*.cpp")))
    tops = re.findall(r'^extern "C" void (\w+)\((.*?)\) \{\n(.*?)^\}', text, re.S | re.M)
    return {
        name: (
            [tuple(argument.rsplit(None, 1)) for argument in re.split(r",\s*", arguments.strip())],
            body,
        )
        for name, arguments, body in tops
    }


def transfer_bits(folder):
    """The TDATA width of each type of stream argument, as the compiler works it out."""
    types = {kind for arguments, _ in hls_tops().values() for kind, _ in arguments}
    records = {kind: found[1] for kind in types if (found := re.fullmatch(r"\w+<(.*)>&", kind))}
    widths = {kind: f"tops::transfer_bits<{record}>()" for kind, record in records.items()}
    widths["DataPort&"] = "int{8 * kBeatBytes}"
    lines = "".join(f'std::printf("%d\\n", {width});' for width in widths.values())
    source = '#include <cstdio>\n#include "hls/tops/records.hpp"\nusing namespace omniflash;\n'
    source += f"int main() {{ {lines} }}"
    run("g++", "-I.", "-x", "c++", "-", "-o", folder / "widths", input=source)
    return dict(zip(widths, map(int, run(folder / "widths").stdout.split()), strict=True))


def abi_constant(name):
    text = (ROOT / "driver/abi/xclbin.hpp").read_text()
    return re.search(rf"\b{name} = (.*?);", text)[1].strip('"')

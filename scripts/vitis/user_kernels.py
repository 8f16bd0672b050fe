"""Write what puts users' kernels in a bitstream: an HLS top for each, and their socket."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
NOTICE = "// Written by scripts/vitis/user_kernels.py.\n"
USER_IDS = range(16, 32)


class Kernel(NamedTuple):
    header: Path
    name: str
    id: int


def read_kernels(headers: Sequence[Path]) -> Sequence[Kernel]:
    kernels = []
    for header in headers:
        if not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", header.stem):
            sys.exit(f"error: {header}: name a kernel's file in snake_case, as in byte_filter.hpp")
        code = re.sub(r"//.*", "", header.read_text(encoding="utf-8", errors="replace"))
        found = re.search(r"\bkId = (\d+)U?;", code)
        if not found or int(found[1]) not in USER_IDS:
            sys.exit(f"error: {header}: it needs `kId = N;`, with a number N from 16 to 31")
        kernels.append(Kernel(header.resolve(), header.stem, int(found[1])))
    if len({kernel.id for kernel in kernels}) != len(kernels):
        sys.exit("error: two of USER_KERNELS have the same kId")
    return kernels


def hls_top(kernel: Kernel) -> str:
    ports = ("params", "source", "result", "status")
    pragmas = "".join(f"#pragma HLS INTERFACE axis port = {port}\n" for port in ports)
    return f"""{NOTICE}#include "{kernel.header}"
#include "hls/tops/kernel_ports.hpp"

using namespace omniflash;
using namespace omniflash::tops;

extern "C" void omniflash_{kernel.name}(
    In<KernelParams>& params, DataPort& source, DataPort& result, Out<KernelStatus>& status) {{
{pragmas}#pragma HLS INTERFACE ap_ctrl_none port = return
  static kernels::{"".join(word.capitalize() for word in kernel.name.split("_"))} kernel;
  serve(kernel, params, source, result, status);
}}
"""


def socket(kernels: Sequence[Kernel], twins: Sequence[str]) -> str:
    """It has the ports of the shipped kernels' socket, and the same pins on an HLS kernel."""
    shipped = (ROOT / "rtl/vitis/kernel_socket.sv").read_text()
    pins = shipped.partition("`define HLS_PINS")[2].partition("\n\n")[0].replace("\\", "")
    ports = shipped.partition("\n) (\n")[2].partition("\n);")[0]
    branches = "".join(
        f"    {kernel.id}: begin : gen_{kernel.name}\n      "
        + (
            f"{kernel.name}_kernel u_kernel (.*);"
            if kernel.name in twins
            else f"hls_{kernel.name} u_kernel ({pins});"
        )
        + "\n    end\n"
        for kernel in kernels
    )
    return (
        f"{NOTICE}module user_socket #(parameter int Id = {kernels[0].id}) (\n{ports}\n);\n"
        f"  case (Id)\n{branches}  endcase\nendmodule\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("headers", type=Path, nargs="+")
    parser.add_argument("--twin", action="append", default=[], help="use this kernel's RTL twin")
    parser.add_argument("--out", type=Path, help="NAME.cpp or user_socket.sv; else print the ids")
    arguments = parser.parse_args()
    kernels = read_kernels(arguments.headers)
    if arguments.out is None:
        print(*(kernel.id for kernel in kernels))
        return
    is_top = arguments.out.suffix == ".cpp"
    arguments.out.parent.mkdir(parents=True, exist_ok=True)
    arguments.out.write_text(hls_top(kernels[0]) if is_top else socket(kernels, arguments.twin))


if __name__ == "__main__":
    main()

"""Describe omniflash_shell.v to Vitis and XRT, in a kernel.xml: VERILOG OUTPUT.

The file is where XRT learns a kernel's register range, which must reach the doorbells.
"""

from __future__ import annotations

import re
import sys
from itertools import count
from pathlib import Path
from xml.etree import ElementTree

ABI = Path(__file__).resolve().parents[2] / "driver/abi/xclbin.hpp"


def describe(verilog: str) -> ElementTree.Element:
    abi = dict(re.findall(r"\b(k\w+) = (0x\w+);", ABI.read_text()))
    root = ElementTree.Element("root", versionMajor="1", versionMinor="9")
    kernel = ElementTree.SubElement(
        root,
        "kernel",
        name="omniflash_shell",
        language="ip",
        vlnv="omniflash:kernels:omniflash_shell:1.0",
        attributes="",
        preferredWorkGroupSizeMultiple="0",
        workGroupSize="1",
        interrupt="false",
        hwControlProtocol="user_managed",
    )
    ports, arguments = (ElementTree.SubElement(kernel, tag) for tag in ("ports", "args"))

    def add_bus(name: str, mode: str, reach: str, bits: int) -> None:
        bus = {"name": name, "mode": mode, "range": reach, "dataWidth": str(bits)}
        ElementTree.SubElement(ports, "port", bus, portType="addressable", base="0x0")

    def add_argument(name: str, qualifier: str, port: str, offset: str) -> None:
        place = {"name": name, "addressQualifier": qualifier, "port": port, "offset": offset}
        sizes = {"size": "0x8", "hostOffset": "0x0", "hostSize": "0x8"}
        ElementTree.SubElement(arguments, "arg", place, id=str(len(arguments)), type="void*")
        arguments[-1].attrib.update(sizes)

    add_bus("s_axi_control", "slave", abi["kRegisterBytes"], 32)
    memories = re.findall(r"output wire (m_axi_\w+)_awvalid", verilog)
    # The host takes the first argument's memory group for all its buffers.
    declared = count(int(abi["kDeclaredPointers"], 16), 8)
    for bus in memories:
        add_bus(bus, "master", "0xFFFFFFFFFFFFFFFF", 512)
        offset = abi["kCard"] if bus == memories[0] else hex(next(declared))
        add_argument(bus.replace("m_axi", "card_for"), "1", bus, offset)
    if "m_axi_nand" in memories:
        add_argument("nand_pages", "1", "m_axi_nand", abi["kNandPages"])
    for way, high, stream in re.findall(r"(in|out)put wire \[(\d+):0\] (\w+)_tdata", verilog):
        mode, bits = "read_only" if way == "in" else "write_only", str(int(high) + 1)
        ElementTree.SubElement(
            ports, "port", name=stream, mode=mode, dataWidth=bits, portType="stream"
        )
        add_argument(stream, "4", stream, "0x0")
    return root


def main(verilog: str, output: str) -> None:
    description = ElementTree.tostring(describe(Path(verilog).read_text()), "unicode")
    lines = description.replace("><", ">\n<")
    Path(output).write_text(f'<?xml version="1.0" encoding="UTF-8"?>\n{lines}\n')


if __name__ == "__main__":
    main(*sys.argv[1:])

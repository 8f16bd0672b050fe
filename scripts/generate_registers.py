"""Turn the SystemRDL register map into SystemVerilog and a C header: SOURCE FOLDER."""

import sys
from pathlib import Path

from peakrdl_cheader.exporter import CHeaderExporter
from peakrdl_regblock import RegblockExporter
from peakrdl_regblock.cpuif.axi4lite import AXI4Lite_Cpuif_flattened
from peakrdl_regblock.udps import ALL_UDPS
from systemrdl import RDLCompiler


def main(source: str, folder: str) -> None:
    compiler = RDLCompiler()
    for udp in ALL_UDPS:
        compiler.register_udp(udp)
    compiler.compile_file(source)
    root = compiler.elaborate()
    Path(folder).mkdir(parents=True, exist_ok=True)
    RegblockExporter().export(root, folder, cpuif_cls=AXI4Lite_Cpuif_flattened)
    CHeaderExporter().export(root, str(Path(folder, "omniflash_regs.h")))


if __name__ == "__main__":
    main(*sys.argv[1:])

"""The two builds that the shell's benches share."""

import subprocess
import sys

from tests.rtl.support.runner import BUILDS, ROOT, file_list, locked, run_bench

HERE = ROOT / "tests/rtl/shell"
INCLUDE = f"+incdir+{ROOT}/rtl/top"
RAIN_AND_CRC = 0b110


def registers():
    """The register block, generated from its SystemRDL source."""
    folder = BUILDS / "registers"
    source = ROOT / "driver/abi/registers.rdl"
    files = [folder / "omniflash_regs_pkg.sv", folder / "omniflash_regs.sv"]
    with locked(folder):
        if not files[1].exists() or files[1].stat().st_mtime < source.stat().st_mtime:
            script = ROOT / "scripts/generate_registers.py"
            subprocess.run([sys.executable, script, source, folder], check=True)
    return files


def sources(*kernels):
    lists = ["rtl/top/files.f", *(f"rtl/kernels/{name}/files.f" for name in kernels)]
    files = dict.fromkeys(path for name in lists for path in file_list(name))
    return [*files, ROOT / "rtl/shell/kernel_socket.sv"]


def run_unit_benches(module):
    files = [path for path in sources("rain") if path.parent.name != "top"]
    run_bench("units", [HERE / "units.vlt", *files, HERE / "units.sv"], module)


def run_top_benches(module):
    files = [*registers(), *sources("rain", "crc32c"), ROOT / "rtl/top/ports.svh"]
    run_bench("omniflash_top", files, module, {"Kernels": RAIN_AND_CRC}, options=[INCLUDE])

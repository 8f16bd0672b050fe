"""The RTL as it is handed to Vivado."""

import re
from pathlib import Path

import pytest

from scripts.vitis import user_kernels
from scripts.vitis.shell import verilog
from tests.vitis.support import KERNELS, ROOT, hls_tops, make, run, transfer_bits


def hls_module(kernel, widths):
    """An empty module with the pins that Vitis gives a top's ap_axiu arguments."""
    pins = ["input ap_clk", "input ap_rst_n"]
    for kind, name in hls_tops()[f"omniflash_{kernel if kernel in KERNELS else KERNELS[0]}"][0]:
        forward, back = ("output", "input") if name in ("result", "status") else ("input", "output")
        bits = widths[kind]
        sizes = {"VALID": 1, "DATA": bits, "KEEP": bits // 8, "STRB": bits // 8, "LAST": 1}
        pins += [f"{forward} [{size - 1}:0] {name}_T{pin}" for pin, size in sizes.items()]
        pins.append(f"{back} {name}_TREADY")
    return f"module hls_{kernel} ({', '.join(pins)});\nendmodule\n"


@pytest.mark.parametrize(
    ("board", "kernels"),
    [("u55c", "hls"), ("smartssd", "hls"), pytest.param("u55c", "rtl", marks=pytest.mark.slow)],
)
def test_the_packaged_sources_are_whole_and_lint_clean(board, kernels, tmp_path):
    header = ROOT / "examples/kernels/byte_filter.hpp"
    settings = (f"BOARD={board}", f"KERNELS={kernels}", f"USER_KERNELS={header}")
    plan = make("-n", "bitstream", *settings, f"VITIS_BUILD={tmp_path}")
    *sources, top = re.search(r"SOURCES='(.*?)'", plan.stdout)[1].split()
    assert top.endswith("omniflash_shell.v")
    (tmp_path / "omniflash_shell.v").write_text(verilog("--flash 1" in plan.stdout, 300, [24]))
    [socket] = (Path(source) for source in sources if source.endswith("user_socket.sv"))
    socket.parent.mkdir(parents=True)
    socket.write_text(user_kernels.socket(user_kernels.read_kernels([header]), []))
    widths = transfer_bits(tmp_path)
    (tmp_path / "hls.v").write_text(
        "/* verilator lint_off UNUSED */ /* verilator lint_off UNDRIVEN */\n"
        "/* verilator lint_off DECLFILENAME */\n"
        + "".join(hls_module(kernel, widths) for kernel in [*KERNELS, "byte_filter"])
    )
    run(
        *("verilator", "--lint-only", "-Wall", "--quiet", "--top-module", "omniflash_shell"),
        *("+incdir+rtl/top", "+1364-2001ext+v", "rtl/top/waivers.vlt", "rtl/vitis/waivers.vlt"),
        *(source for source in sources if source.endswith(".sv")),
        *(tmp_path / "omniflash_shell.v", tmp_path / "hls.v"),
    )

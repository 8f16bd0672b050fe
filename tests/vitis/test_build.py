"""The make targets and their Tcl scripts, run whole against the stand-ins of vendor.tcl."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from tests.vitis.support import BOARDS, KERNELS, ROOT, abi_constant, hls_tops, make

PROGRAMS = ["v++", "vivado", "vitis_hls", "vitis-run", "platforminfo", "emconfigutil", "xbutil"]
AREA = {"lut": 1000, "ff": 2000, "bram": 2.5, "uram": 4, "dsp": 5}


class Vendor:
    def __init__(self, folder):
        self.folder = folder
        self.log = folder / "calls.log"
        (folder / "bin").mkdir()
        for name in PROGRAMS:
            program = folder / "bin" / name
            program.write_text(
                f'#!/bin/sh\nexec tclsh "{ROOT}/tests/vitis/vendor.tcl" {name} "$@"\n'
            )
            program.chmod(0o755)

    def make(self, *arguments, status=0, **environment):
        self.log.write_text("")
        # Whatever AMD has really installed here stays out of reach.
        folders = os.environ["PATH"].split(":")
        ours = [f for f in folders if not any(shutil.which(name, path=f) for name in PROGRAMS)]
        environment |= {"PATH": ":".join([f"{self.folder}/bin", *ours]), "VENDOR_LOG": self.log}
        defaults = [f"VITIS_BUILD={self.folder}", "UNIFIED=0", "XBUTIL=xbutil"]
        return make(*defaults, *arguments, status=status, **environment)

    def error(self, *arguments, **environment):
        """The message of a make that fails, without make's own last word."""
        lines = self.make(*arguments, status=2, **environment).stderr.splitlines()
        [message] = [line for line in lines if not line.startswith("make: ***")]
        return message

    def calls(self, start):
        return [line for line in self.log.read_text().splitlines() if line.startswith(start)]

    def summary(self, folder):
        return json.loads((self.folder / folder / "summary.json").read_text())


@pytest.fixture
def vendor(tmp_path):
    return Vendor(tmp_path)


@pytest.mark.parametrize("board", BOARDS)
def test_dry_run_prints_every_step_with_no_tool_installed(board, tmp_path):
    printed = make("-n", "bitstream", f"BOARD={board}", f"VITIS_BUILD={tmp_path}").stdout
    assert printed.count("v++ -c") == (1 if board == "smartssd" else 2)
    assert printed.index("package_shell.tcl") < printed.index("v++ -l") < printed.index("report.py")
    assert f"--config {ROOT}/constraints/{board}/link.cfg" in printed
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("board", BOARDS)
def test_links_the_kernels_that_the_configuration_names(vendor, board):
    vendor.make("bitstream", "flash", f"BOARD={board}", "DEVICE=0000:3b:00.1")
    [link] = vendor.calls("v++ -l")
    configs = "".join(Path(file).read_text() for file in re.findall(r"--config (\S+)", link))
    linked = set(re.findall(r"(\w+)\.xo", link))
    assert linked == set(re.findall(r"^nk=(\w+)", configs, re.M))
    compiled = {re.search(r"-k (\w+)", call)[1] for call in vendor.calls("v++ -c")}
    assert compiled == linked - {"omniflash_shell"} and compiled <= set(hls_tops())
    summary = vendor.summary(f"{board}-hw-rtl/reports")
    assert summary["kernels"] == dict.fromkeys(linked, AREA) and summary["slack_ns"] == 0.125
    xclbin = vendor.folder / f"{board}-hw-rtl/omniflash.xclbin"
    assert vendor.calls("xbutil") == [f"xbutil program --device 0000:3b:00.1 --user {xclbin}"]


def test_flash_by_itself_takes_the_only_build_and_never_chooses_among_two(vendor):
    vendor.make("bitstream", "BOARD=smartssd", "KERNELS=hls")
    vendor.make("flash")
    xclbin = vendor.folder / "smartssd-hw-hls/omniflash.xclbin"
    assert vendor.calls("xbutil") == [f"xbutil program --user {xclbin}"]
    shutil.copytree(xclbin.parent, vendor.folder / "u50-hw-rtl")
    assert "BOARD is not set" in vendor.error("flash")


def test_packaged_registers_are_those_that_the_host_writes(vendor):
    vendor.make("bitstream", "BOARD=u55c")
    offsets = [call.split()[2] for call in vendor.calls("set_property address_offset")]
    names = ["kCardForQueues", "kCardForData", "kCardForPages", "kCardForNand", "kNandPages"]
    assert offsets == [abi_constant(name) for name in names]
    with_memory = {call.split()[2] for call in vendor.calls("set_property value")}
    clocked = {call.split()[2] for call in vendor.calls("ipx::associate_bus_interfaces")}
    assert with_memory == {bus for bus in clocked if bus.startswith("m_axi_")}
    vendor.make("bitstream", "BOARD=u55c")
    assert vendor.calls(("v++", "vivado")) == []


def test_hls_kernels_replace_their_twins_in_an_emulation_build(vendor):
    vendor.make("bitstream", "BOARD=smartssd", "KERNELS=hls", "TARGET=hw_emu", "UNIFIED=1")
    assert [call.split()[-1] for call in vendor.calls("create_ip")] == [f"hls_{k}" for k in KERNELS]
    assert len(vendor.calls("v++ -c --mode hls")) == len(KERNELS) + 1
    assert "rtl/kernels" not in "".join(vendor.calls("add_files"))
    assert vendor.calls("v++ -l -t hw_emu") and vendor.calls("emconfigutil")


@pytest.mark.parametrize(
    ("goal", "kernel", "steps"),
    [
        ("hls-csim", "knn_u8", ["csim_design"]),
        ("hls-synth", "ftl", ["csynth_design"]),
        ("hls-synth", "dispatch_only", ["csynth_design"]),
        ("hls-cosim", "rain", ["csynth_design", "cosim_design"]),
    ],
)
def test_one_top_goes_through_vitis_hls(vendor, goal, kernel, steps):
    vendor.make(goal, f"KERNEL={kernel}")
    assert [call.split()[0] for call in vendor.calls(("csim", "csynth", "cosim"))] == steps
    [top] = vendor.calls("set_top")
    sources = "".join(
        Path(call.split()[1]).read_text() for call in vendor.calls(f"add_files {ROOT}/hls/tops")
    )
    assert f"void {top.split()[1]}(" in sources
    if "csynth_design" in steps:
        summary = vendor.summary(f"u55c-{goal}-{kernel}")
        assert (summary["total"], summary["slack_ns"]) == (AREA, 0.9)


@pytest.mark.parametrize("kernel", KERNELS)
def test_one_twin_goes_through_vivado(vendor, kernel):
    vendor.make("vivado-synth", f"KERNEL={kernel}", "BOARD=smartssd")
    assert f"-top {kernel}_kernel -part xcku15p" in vendor.calls("synth_design")[0]
    assert f"/{kernel}_kernel.sv" in vendor.calls("read_verilog")[0]
    assert vendor.calls("create_clock -period 3.333")
    assert vendor.summary(f"smartssd-vivado-synth-{kernel}")["total"] == AREA


@pytest.mark.parametrize(
    ("result", "message"),
    [({"VENDOR_LUTS": "100001"}, "200,002 lut is over"), ({"VENDOR_SLACK": "-0.2"}, "by 0.2 ns")],
)
def test_a_missed_limit_fails_and_keeps_the_xclbin(vendor, result, message):
    assert message in vendor.error("bitstream", "BOARD=smartssd", **result)
    assert (vendor.folder / "smartssd-hw-rtl/omniflash.xclbin").exists()


def test_a_kernel_with_no_report_cannot_pass_the_budget(vendor):
    vendor.make("bitstream", "BOARD=smartssd")
    (vendor.folder / "smartssd-hw-rtl/reports/omniflash_shell.area.rpt").unlink()
    assert "left no omniflash_shell.area.rpt" in vendor.error("bitstream", "BOARD=smartssd")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("bitstream", "BOARD is not set; give BOARD= one of: smartssd u250 u280 u50 u55c"),
        ("bitstream BOARD=u200", "BOARD is 'u200'"),
        ("bitstream BOARD=u%", "BOARD is 'u%'"),
        ("bitstream BOARD=u50 TARGET=sw_emu", "one of: hw hw_emu"),
        ("bitstream BOARD=u50 KERNELS=both", "one of: hls rtl"),
        ("bitstream BOARD=u50 PLATFORM=other", "cannot find the platform other"),
        ("hls-cosim KERNEL=ftl", "KERNEL is 'ftl'"),
        ("vivado-synth", "KERNEL is not set"),
        ("flash BOARD=u50", "run make bitstream BOARD=u50"),
        ("flash BOARD=u50 TARGET=hw_emu", "does not go on a card"),
    ],
)
def test_a_mistake_is_one_message(vendor, arguments, message):
    assert message in vendor.error(*arguments.split())
    assert vendor.calls(("v++", "vivado", "xbutil")) == []


@pytest.mark.parametrize(
    ("goal", "program"),
    [
        ("bitstream", "v++"),
        ("flash", "xbutil"),
        ("hls-csim", "vitis_hls"),
        ("vivado-synth", "vivado"),
    ],
)
def test_a_missing_tool_is_one_message(vendor, goal, program):
    (vendor.folder / "bin" / program).unlink()
    assert f"not on PATH: {program}; install" in vendor.error(goal, "BOARD=u50", "KERNEL=rain")

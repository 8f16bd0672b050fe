"""The make targets and their Tcl scripts, run whole against the stand-ins of vendor.tcl."""

import json
import os
import re
import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.vitis.support import BOARDS, BUILDS, KERNELS, ROOT, abi_constant, hls_tops, make, run

PROGRAMS = ["v++", "vivado", "vitis_hls", "vitis-run", "platforminfo", "emconfigutil", "xbutil"]
REGISTERS = ROOT / "driver/abi/registers.rdl"
PROGRAM_ONLY_CARD = "xbutil program --device default --user"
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


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """The project's files and nothing else, as someone has them who has never run `make`."""
    folder = tmp_path_factory.mktemp("clone")
    for name in ("constraints", "driver", "hls", "mk", "rtl", "scripts"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "Makefile", folder)
    return folder


@pytest.mark.parametrize("unified", [0, 1])
@pytest.mark.parametrize(("board", "flash"), BUILDS)
def test_a_fresh_clone_builds_what_its_configuration_names_and_installs_nothing(
    vendor, clone, board, flash, unified
):
    for installer in ("sudo", "apt-get", "pip"):
        (vendor.folder / "bin" / installer).symlink_to("/bin/false")
    files = set(clone.rglob("*"))
    bare_python = f"PYTHON={sys.executable} -I -S"
    choices = [f"BOARD={board}", f"FLASH={flash}", f"UNIFIED={unified}", "DEVICE=0000:3b:00.1"]
    vendor.make("bitstream", "flash", bare_python, *choices, cwd=clone)
    assert set(clone.rglob("*")) == files

    [link] = vendor.calls("v++ -l")
    configs = "".join(Path(file).read_text() for file in re.findall(r"--config (\S+)", link))
    linked = set(re.findall(r"(\w+)\.xo", link))
    assert linked == set(re.findall(r"^nk=(\w+)", configs, re.M))
    assert ("omniflash_ftl" in linked) == flash and "chipscope" not in configs

    [out] = vendor.folder.glob(f"{board}-hw-rtl*")
    compiles = vendor.calls("v++ -c")
    if unified:
        compiles = [file.read_text() for file in out.glob("*/hls.cfg")]
    compiled = {re.search(r"(?:-k |syn.top=)(\w+)", call)[1] for call in compiles}
    assert compiled == linked - {"omniflash_shell"} and compiled <= set(hls_tops())
    assert all("flags=-std=c++14 -ffp-contract=off" in call for call in compiles)

    summary = vendor.summary(f"{out.name}/reports")
    assert summary["kernels"] == dict.fromkeys(linked, AREA) and summary["slack_ns"] == 0.125
    xclbin = out / "omniflash.xclbin"
    assert vendor.calls("xbutil") == [f"xbutil program --device 0000:3b:00.1 --user {xclbin}"]


def test_the_cards_copy_of_the_register_block_is_what_the_generator_writes(tmp_path):
    run(sys.executable, "scripts/generate_registers.py", "driver/abi/registers.rdl", tmp_path)
    for fresh in tmp_path.glob("*.sv"):
        kept = ROOT / "rtl/vitis/generated" / fresh.name
        assert kept.read_bytes() == fresh.read_bytes(), "run `make card-registers`"


def test_a_changed_register_map_stops_the_build_at_once(vendor, clone, tmp_path):
    changed = shutil.copytree(clone, tmp_path / "changed")
    with (changed / "driver/abi/registers.rdl").open("a") as file:
        file.write("// one more line\n")
    assert "run make card-registers" in vendor.error("bitstream", "BOARD=u50", cwd=changed)
    assert vendor.calls(("v++", "vivado")) == []


def test_each_variant_has_its_own_folder_and_flash_finds_it(vendor):
    vendor.make("bitstream", "BOARD=u50", "FLASH=0", "ILA=1")
    assert "constraints/common/ila.cfg" in vendor.calls("v++ -l")[0]
    probed = vendor.folder / "u50-hw-rtl-noflash-ila"
    vendor.make("flash")
    assert vendor.calls("xbutil") == [f"{PROGRAM_ONLY_CARD} {probed}/omniflash.xclbin"]
    whole = shutil.copytree(probed, vendor.folder / "u50-hw-rtl")
    for choice, folder in ("FLASH=0", probed), ("ILA=0", whole), ("BOARD=u50", whole):
        vendor.make("flash", choice)
        assert vendor.calls("xbutil") == [f"{PROGRAM_ONLY_CARD} {folder}/omniflash.xclbin"]


def test_only_a_build_of_the_log_layout_has_its_sources_and_flash_finds_it(vendor):
    for layout, top in ("log", "log_ftl"), ("fixed", "ftl"):
        vendor.make("bitstream", "BOARD=u50", f"LAYOUT={layout}", "UNIFIED=0")
        [call] = [call for call in vendor.calls("v++ -c") if f"-k omniflash_{top} " in call]
        assert f"hls/tops/{top}.cpp" in call and "hls/ftl/window.cpp" in call
        assert ("hls/ftl/log/log.cpp" in call) == (layout == "log")
        assert f"omniflash_{top}.xo" in vendor.calls("v++ -l")[0]
    for layout, folder in ("log", "u50-hw-rtl-log"), ("fixed", "u50-hw-rtl"):
        vendor.make("flash", f"LAYOUT={layout}")
        xclbin = vendor.folder / folder / "omniflash.xclbin"
        assert vendor.calls("xbutil") == [f"{PROGRAM_ONLY_CARD} {xclbin}"]


def test_flash_by_itself_takes_the_only_build_and_never_chooses_among_two(vendor):
    vendor.make("bitstream", "BOARD=smartssd", "KERNELS=hls")
    vendor.make("flash")
    xclbin = vendor.folder / "smartssd-hw-hls/omniflash.xclbin"
    assert vendor.calls("xbutil") == [f"{PROGRAM_ONLY_CARD} {xclbin}"]
    shutil.copytree(xclbin.parent, vendor.folder / "u50-hw-rtl")
    assert "BOARD is not set" in vendor.error("flash")


def test_packaged_registers_are_those_that_the_host_writes(vendor):
    vendor.make("bitstream", "BOARD=u55c")
    offsets = [call.split()[2] for call in vendor.calls("set_property address_offset")]
    first, *declared, last = (int(offset, 16) for offset in offsets)
    assert [first, last] == [int(abi_constant(name), 16) for name in ("kCard", "kNandPages")]
    assert len(set(declared)) == len(declared) and min(declared) > int(abi_constant("kRun"), 16)
    description = ElementTree.parse(vendor.folder / "u55c-hw-rtl/kernel.xml")
    ports = {port.get("name"): port for port in description.iter("port")}
    reach = int(ports["s_axi_control"].get("range"), 16)
    doorbells = re.search(r"doorbell\[(\d+)\] @ (\w+) \+= (\w+)", REGISTERS.read_text())
    count, first, stride = (int(figure, 0) for figure in doorbells.groups())
    assert first + count * stride <= reach <= 0x10000  # XRT maps no more
    assert vendor.calls("set_property range") == [f"set_property range {reach} object"]
    arguments = list(description.iter("arg"))
    assert [int(argument.get("id")) for argument in arguments] == list(range(len(arguments)))
    assert {argument.get("port") for argument in arguments} == ports.keys() - {"s_axi_control"}
    with_memory = {call.split()[2] for call in vendor.calls("set_property value")}
    clocked = {call.split()[2] for call in vendor.calls("ipx::associate_bus_interfaces")}
    assert with_memory == {bus for bus in clocked if bus.startswith("m_axi_")}
    assert clocked == ports.keys()
    vendor.make("bitstream", "BOARD=u55c")
    assert vendor.calls(("v++", "vivado")) == []


def test_hls_kernels_replace_their_twins_in_an_emulation_build(vendor):
    vendor.make("bitstream", "BOARD=smartssd", "KERNELS=hls", "TARGET=hw_emu", "UNIFIED=1")
    assert [call.split()[-1] for call in vendor.calls("create_ip")] == [f"hls_{k}" for k in KERNELS]
    assert len(vendor.calls("v++ -c --mode hls")) == len(KERNELS) + 1
    assert "rtl/kernels" not in "".join(vendor.calls("add_files"))
    assert vendor.calls("v++ -l -t hw_emu") and vendor.calls("emconfigutil")


def test_a_users_kernel_goes_in_beside_the_twins_and_comes_out_again(vendor, tmp_path):
    build = ("bitstream", "BOARD=smartssd", "UNIFIED=1")
    vendor.make(*build, "USER_KERNELS=examples/kernels/byte_filter.hpp")
    assert [call.split()[-1] for call in vendor.calls("create_ip")] == ["hls_byte_filter"]
    sources = "".join(vendor.calls("add_files"))
    assert "user_socket.sv" in sources and "grep_kernel.sv" in sources
    [shell] = tmp_path.rglob("omniflash_shell.v")
    assert "| 32'h1000000)" in shell.read_text()
    vendor.make(*build)
    assert ".Kernels(" not in shell.read_text()


@pytest.mark.parametrize(
    ("goal", "kernel", "steps"),
    [
        ("hls-csim", "knn_u8", ["csim_design"]),
        ("hls-synth", "ftl", ["csynth_design"]),
        ("hls-synth", "log_ftl", ["csynth_design"]),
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
    [({"VENDOR_LUTS": "150001"}, "300,002 lut is over"), ({"VENDOR_SLACK": "-0.2"}, "by 0.2 ns")],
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
        ("bitstream BOARD=smartssd FLASH=1", "FLASH is '1'; give FLASH= one of: 0"),
        ("bitstream BOARD=smartssd LAYOUT=log", "LAYOUT is 'log'; give LAYOUT= one of: fixed"),
        ("bitstream BOARD=u50 FLASH=no", "one of: 0 1"),
        ("bitstream BOARD=u50 ILA=1 TARGET=hw_emu", "ILA is '1'"),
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

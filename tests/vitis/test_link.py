"""Each board's link configuration, against the ports of the HLS tops and of the RTL kernel.

tests/rtl/vitis shows that the RTL kernel's ports are omniflash_top's.
"""

import re
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

from scripts.vitis.shell import verilog
from tests.vitis.support import BUILDS, ROOT, abi_constant, hls_tops, make, transfer_bits

# From AMD's data sheets: how many banks of each kind, and the bytes in one.
MEMORY = {
    "smartssd": {"DDR": (1, 4 << 30)},
    "u50": {"HBM": (32, 256 << 20)},
    "u55c": {"HBM": (32, 512 << 20)},
    "u250": {"DDR": (4, 16 << 30)},
    "u280": {"HBM": (32, 256 << 20), "DDR": (2, 16 << 30)},
}


@pytest.fixture(scope="module")
def widths(tmp_path_factory):
    return transfer_bits(tmp_path_factory.mktemp("widths"))


@cache
def link_config(board, has_flash, layout="fixed"):
    """All that `make bitstream` gives to the linker, with the ILA."""
    choices = f"BOARD={board}", f"FLASH={has_flash}", f"LAYOUT={layout}", "ILA=1"
    plan = make("-nB", "bitstream", *choices).stdout
    link = plan.partition("v++ -l")[2]
    return "".join(Path(file).read_text() for file in re.findall(r"--config (\S+)", link))


def values(config, key):
    return [
        line.split(":", 1 if key == "sp" else -1)
        for line in re.findall(f"^{key}=(.*)", config, re.M)
    ]


def ports_of(kernel, has_flash, widths):
    """Each port as ("in", bits), ("out", bits) or ("memory", None)."""
    if kernel == "omniflash_shell":
        text = verilog(has_flash, 300)
        streams = re.findall(r"(in|out)put wire \[(\d+):0\] (\w+)_tdata", text)
        ports = {name: (way, int(high) + 1) for way, high, name in streams}
        memories = re.findall(r"output wire (\w+)_arvalid", text)
    else:
        arguments, _ = hls_tops()[kernel]
        streams = [(kind, name) for kind, name in arguments if kind in widths]
        ports = {name: (kind.partition("<")[0].lower(), widths[kind]) for kind, name in streams}
        memories = []
    return ports | dict.fromkeys(memories, ("memory", None))


def link_faults(config, has_flash, widths):
    instances = {instance: kernel for kernel, _, instance in values(config, "nk")}
    ports = {
        f"{instance}.{name}": port
        for instance, kernel in instances.items()
        for name, port in ports_of(kernel, has_flash, widths).items()
    }
    streams = values(config, "stream_connect")
    banked = [port for port, _ in values(config, "sp")]
    used = Counter([*(end for stream in streams for end in stream), *banked])
    faults = [f"no port {name}" for name in used if name not in ports]
    probes = [".".join(probe) for probe in values(config, "chipscope")]
    faults += [f"no port {name} to probe" for name in probes if name not in ports]
    faults += [f"no instance {name}" for name, _ in values(config, "slr") if name not in instances]
    faults += [f"{name} is connected {used[name]} times" for name in ports if used[name] != 1]
    for source, sink in streams:
        if source in ports and sink in ports:
            if (ports[source][0], ports[sink][0]) != ("out", "in"):
                faults.append(f"{source} cannot drive {sink}")
            if ports[source][1] != ports[sink][1]:
                faults.append(f"{source} and {sink} differ in width")
    return faults


@pytest.mark.parametrize(("board", "has_flash"), BUILDS)
def test_every_port_is_connected_once_to_its_like(board, has_flash, widths):
    config = link_config(board, has_flash)
    assert link_faults(config, has_flash, widths) == []
    assert values(config, "kernel_frequency") == [["300"]]


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("stream_connect=ftl.flash:", "#", "shell.s_axis_flash is connected 0 times"),
        ("sp=shell.m_axi_ftl", "#", "shell.m_axi_ftl is connected 0 times"),
        ("chipscope=ftl:requests", "chipscope=ftl:request", "no port ftl.request to probe"),
        (":ftl.ticks", ":ftl.tick", "no port ftl.tick"),
        ("=ftl.flash:", "=ftl.jobs:", "ftl.jobs and shell.s_axis_flash differ in width"),
        ("=ftl.replies:dispatch.replies", "=dispatch.replies:ftl.replies", "cannot drive"),
    ],
)
def test_a_planted_mistake_shows(widths, old, new, fault):
    config = link_config("u55c", 1)
    assert fault in "\n".join(link_faults(config.replace(old, new), True, widths))


@pytest.mark.parametrize(("board", "has_flash"), BUILDS)
def test_all_ports_share_one_memory_that_holds_the_drive(board, has_flash):
    config = link_config(board, has_flash)
    [memory] = {memory for _, memory in values(config, "sp")}
    kind, first, last = re.fullmatch(r"(\w+)\[(\d+)(?::(\d+))?\]", memory).groups()
    count, bank_bytes = MEMORY[board][kind]
    assert int(last or first) < count
    # The profile `card` has 4 GiB of pages, and under 1 GiB of all else.
    assert (int(last or first) - int(first) + 1) * bank_bytes >= (5 if has_flash else 1) << 30


@pytest.mark.parametrize(("board", "has_flash"), BUILDS)
def test_the_host_asks_for_the_instances_that_are_linked(board, has_flash):
    config = link_config(board, has_flash)
    wanted = ["kShell", "kDispatch", "kFtl"] if has_flash else ["kShell", "kDispatchOnly"]
    linked = [f"{kernel}:{{{instance}}}" for kernel, _, instance in values(config, "nk")]
    assert linked == [abi_constant(name) for name in wanted]


def test_the_log_layouts_ftl_takes_the_place_of_the_fixed_one(widths):
    config = link_config("u50", 1, "log")
    assert link_faults(config, True, widths) == []
    linked = [f"{kernel}:{{{instance}}}" for kernel, _, instance in values(config, "nk")]
    assert linked == [abi_constant(name) for name in ("kShell", "kDispatch", "kLogFtl")]


def test_every_argument_has_the_interface_of_its_type(widths):
    for top, (arguments, body) in hls_tops().items():
        modes = {port: mode for mode, port in re.findall(r"INTERFACE (\w+) port = (\w+)", body)}
        assert modes.pop("return") in ("s_axilite", "ap_ctrl_none")
        wanted = {name: "axis" if kind in widths else "s_axilite" for kind, name in arguments}
        assert modes == wanted, top


@pytest.mark.parametrize(
    ("top", "block"),
    [("dispatch", "Dispatch"), ("dispatch_only", "Dispatch"), ("ftl", "Ftl"), ("log_ftl", "Ftl")],
)
def test_a_blocks_scalars_are_those_that_the_host_sets_in_their_order(top, block):
    abi = (ROOT / "driver/abi/xclbin.hpp").read_text()
    names = re.findall(rf"^  k{block}(\w+),", abi, re.M)
    scalars = [("std::uint64_t", re.sub(r"\B[A-Z]", r"_\g<0>", name).lower()) for name in names]
    arguments, _ = hls_tops()[f"omniflash_{top}"]
    assert arguments[: len(scalars)] == scalars
    assert all(kind.startswith(("In<", "Out<")) for kind, _ in arguments[len(scalars) :])

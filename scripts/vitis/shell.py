"""Write omniflash_shell.v, which is omniflash_top with the pins of a Vitis kernel.

Vivado's packager wants a top in plain Verilog, with no port that the link leaves open. The module
is only wiring, read from rtl/top; its logic is in rtl/vitis.
"""

from __future__ import annotations

import argparse
import re
from dataclasses import dataclass, field
from pathlib import Path

TOP = Path(__file__).resolve().parents[2] / "rtl/top"
# Lint fails if one of these differs from rtl/shell/abi_pkg.sv.
RECORD_BITS = {
    "fetched_command_t": 640,
    "finished_command_t": 96,
    "job_t": 384,
    "job_done_t": 160,
    "flash_op_t": 256,
    "flash_done_t": 320,
    "memory_request_t": 704,
    "memory_response_t": 576,
}
WIDEST = 512
FLASH_ONLY = re.compile("page|flash|nand|ftl")


def macro_pins(macro: str) -> list[tuple[str, int, str]]:
    """The direction, width and last word of the name of each pin in a macro of ports.svh."""
    body = (TOP / "ports.svh").read_text().partition(f"`define {macro}")[2].partition("\n\n")[0]
    pins = re.findall(r"(input|output) +logic +(?:\[ *(\d+):0\] +)?\S+_([a-z]+)", body)
    return [(direction, int(high or 0) + 1, name) for direction, high, name in pins]


@dataclass
class Shell:
    has_flash: bool
    ports: list[str] = field(default_factory=lambda: ["input wire ap_clk", "input wire ap_rst_n"])
    body: list[str] = field(default_factory=list)
    pins: dict[str, str] = field(default_factory=dict)  # what each of omniflash_top's is joined to

    def has(self, interface: str) -> bool:
        return self.has_flash or not FLASH_ONLY.search(interface)

    def port(self, direction: str, bits: int, name: str) -> str:
        self.ports.append(f"{direction} wire {f'[{bits - 1}:0] ' if bits > 1 else ''}{name}")
        return name

    def leave_out(self, direction: str, bits: int, pin: str) -> None:
        self.pins[pin] = f"{bits}'d0" if direction == "input" else ""

    def add_registers(self) -> None:
        for direction, bits, name in macro_pins("AXI_LITE_PORTS"):
            self.pins[f"s_axil_{name}"] = self.port(direction, bits, f"s_axi_control_{name}")

    def add_memory(self, bus: str) -> None:
        for direction, bits, name in macro_pins("AXI_PORTS"):
            pin = f"{bus}_{name}"
            if not self.has(bus):
                self.leave_out(direction, bits, pin)
                continue
            self.pins[pin] = self.port(direction, bits, pin)
            if name.endswith("addr"):
                self.pins[pin] = f"{pin}_on_card"
                self.body += [
                    f"wire [63:0] {pin}_on_card;",
                    f"card_window #(.HasNand(1'b{int('nand' in bus)})) u_{pin} (",
                    "    .card_base_i(card_base), .nand_base_i(nand_base),",
                    f"    .address_i({pin}_on_card), .address_o({pin}));",
                ]

    def stream_port(self, stream: str, record_bits: int) -> None:
        """The pins of an ap_axiu, sized as in hls/tops/records.hpp."""
        sends = stream.startswith("m_")
        forward, backward = ("output", "input") if sends else ("input", "output")
        bits = min(1 << (record_bits - 1).bit_length(), WIDEST)
        self.port(forward, 1, f"{stream}_tvalid")
        self.port(backward, 1, f"{stream}_tready")
        self.port(forward, bits, f"{stream}_tdata")
        for name, width in ("tkeep", bits // 8), ("tstrb", bits // 8), ("tlast", 1):
            self.port(forward, width, f"{stream}_{name}")
            if sends:
                self.body.append(f"assign {stream}_{name} = {{{width}{{1'b1}}}};")
        if sends and bits > record_bits:
            self.body.append(f"assign {stream}_tdata[{bits - 1}:{record_bits}] = 0;")

    def add_stream(self, stream: str, bits: int) -> None:
        valid, ready, data = (f"{stream}_t{name}" for name in ("valid", "ready", "data"))
        sends = stream.startswith("m_")
        if not self.has(stream):
            self.leave_out("output" if sends else "input", 1, valid)
            self.leave_out("input" if sends else "output", 1, ready)
            self.leave_out("output" if sends else "input", bits, data)
            return
        self.stream_port(stream, bits)
        if bits <= WIDEST:
            self.pins.update({valid: valid, ready: ready, data: f"{data}[{bits - 1}:0]"})
            return
        self.pins.update({pin: f"{pin}_whole" for pin in (valid, ready, data)})
        cell, given, taken = ("splitter", "_whole", "") if sends else ("joiner", "", "_whole")
        self.body += [
            f"wire {valid}_whole, {ready}_whole;",
            f"wire [{bits - 1}:0] {data}_whole;",
            f"record_{cell} #(.Bits({bits})) u_{stream} (",
            "    .clk_i(ap_clk), .rst_ni(ap_rst_n),",
            f"    .valid_i({valid}{given}), .ready_o({ready}{given}), .data_i({data}{given}),",
            f"    .valid_o({valid}{taken}), .ready_i({ready}{taken}), .data_o({data}{taken}));",
        ]

    def add_ticks(self, stream: str) -> None:
        if self.has(stream):
            self.stream_port(stream, 80)
            self.body += [
                f"tick_source u_{stream} (",
                "    .clk_i(ap_clk), .rst_ni(ap_rst_n), .now_i(now), .run_i(run), .idle_i(idle),",
                f"    .waking_i(waking), .valid_o({stream}_tvalid), .ready_i({stream}_tready),",
                f"    .data_o({stream}_tdata[79:0]));",
            ]


def kernels_parameter(top: str, user_ids: list[int]) -> str:
    if not user_ids:
        return ""
    shipped = re.findall(r"Kernels *= (32'b[01_]+)", top)[0]
    return f".Kernels({shipped} | 32'h{sum(1 << number for number in user_ids):x}), "


def verilog(has_flash: bool, clock_mhz: int, user_ids: list[int] | None = None) -> str:
    shell = Shell(has_flash)
    shell.add_registers()
    top = (TOP / "omniflash_top.sv").read_text()
    for stream, record in re.findall(r"`STREAM_(?:IN|OUT)_PORTS\((\w+), (\w+)\)", top):
        shell.add_stream(stream, RECORD_BITS[record])
    shell.add_ticks("m_axis_dispatch_ticks")
    shell.add_ticks("m_axis_ftl_ticks")
    for bus in re.findall(r"`AXI_PORTS\((\w+)\)", top):
        shell.add_memory(bus)
    ports = ",\n    ".join(shell.ports)
    body = "\n  ".join(shell.body)
    pins = ",\n      ".join(f".{pin}({net})" for pin, net in shell.pins.items())
    return f"""// Written by scripts/vitis/shell.py.
module omniflash_shell (
    {ports}
);
  wire [63:0] card_base, nand_base, now;
  wire run, idle, waking;

  card_control #(.ClockMhz({clock_mhz})) u_control (
      .clk_i(ap_clk), .rst_ni(ap_rst_n),
      .address_taken_i(s_axi_control_awvalid && s_axi_control_awready),
      .address_i(s_axi_control_awaddr),
      .data_taken_i(s_axi_control_wvalid && s_axi_control_wready),
      .data_i(s_axi_control_wdata),
      .card_base_o(card_base), .nand_base_o(nand_base), .run_o(run), .now_o(now));

  {body}

  omniflash_top #({kernels_parameter(top, user_ids or [])}.HasFlash(1'b{int(has_flash)})) u_top (
      .clk_i(ap_clk), .rst_ni(ap_rst_n), .now_i(now), .idle_o(idle), .waking_o(waking),
      .wake_at_o(), .interrupt_o(), .pending_o(),
      {pins});
endmodule
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--flash", type=int, choices=(0, 1), required=True)
    parser.add_argument("--clock-mhz", type=int, required=True)
    parser.add_argument("--user-kernel", metavar="ID", type=int, action="append")
    arguments = parser.parse_args()
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    text = verilog(bool(arguments.flash), arguments.clock_mhz, arguments.user_kernel)
    arguments.output.write_text(text)


if __name__ == "__main__":
    main()

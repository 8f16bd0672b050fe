`include "ports.svh"

// All that the host sees: the registers that PeakRDL generates from driver/abi/registers.rdl, the
// queue engine behind them, and the interrupt.
module host_interface
  import abi_pkg::*;
  import queue_pkg::*;
#(
    parameter bit HasFlash = 1'b1
) (
    input logic clk_i,
    input logic rst_ni,

    input logic [63:0] now_i,

    `AXI_LITE_PORTS,
    output pairs_t pending_o,

    output nand_pkg::geometry_t   geometry_o,
    output nand_pkg::layout_t     layout_o,
    output nand_pkg::timing_t     timing_o,
    output nand_pkg::dies_t       dies_o,
    output nand_pkg::die_timing_t die_timing_o,

    output logic             fetched_valid_o,
    input  logic             fetched_ready_i,
    output fetched_command_t fetched_o,

    input  logic              finished_valid_i,
    output logic              finished_ready_o,
    input  finished_command_t finished_i,

    output logic busy_o,

    axi_if.reader reads,
    axi_if.writer writes
);

  omniflash_regs_pkg::omniflash_regs__in_t hwif_in;
  omniflash_regs_pkg::omniflash_regs__out_t hwif_out;

  omniflash_regs u_registers (
      .clk(clk_i),
      .rst(!rst_ni),
      .*
  );

  pair_registers_t pairs[QueuePairs];

  for (genvar pair = 0; pair < QueuePairs; pair++) begin : gen_pairs
    assign pairs[pair] = '{
            submission_page: hwif_out.queue[pair].submission_base.page.value,
            completion_page: hwif_out.queue[pair].completion_base.page.value,
            entries: hwif_out.queue[pair].entries.count.value,
            tail: hwif_out.doorbell[pair].submission_tail.index.value,
            head: hwif_out.doorbell[pair].completion_head.index.value,
            tail_rung: hwif_out.doorbell[pair].submission_tail.index.swmod,
            head_rung: hwif_out.doorbell[pair].completion_head.index.swmod
        };
  end

  logic engine_busy;

  queue_engine u_engine (
      .clk_i,
      .rst_ni,
      .now_i,
      .enable_i         (hwif_out.control.enable.value),
      .registers_i      (pairs),
      .bad_doorbell_o   (hwif_in.status.bad_doorbell.hwset),
      .ring_error_o     (hwif_in.status.ring_error.hwset),
      .empty_o          (hwif_in.status.idle.next),
      .fetched_count_o  (hwif_in.progress.fetched.next),
      .completed_count_o(hwif_in.progress.completed.next),
      .pending_o,
      .fetched_valid_o,
      .fetched_ready_i,
      .fetched_o,
      .finished_valid_i,
      .finished_ready_o,
      .finished_i,
      .busy_o           (engine_busy),
      .reads,
      .writes
  );

  assign hwif_in.capabilities.flash.next = HasFlash;
  assign hwif_in.interrupt.pending.next = pending_o;

  assign geometry_o = '{
          on: hwif_out.emulator.power.on.value,
          channels: hwif_out.emulator.geometry.channels.value,
          planes: hwif_out.emulator.geometry.planes.value,
          plane_pages: hwif_out.emulator.plane_pages.count.value
      };
  assign layout_o = '{
          data_page: hwif_out.emulator.data_base.page.value,
          spare_page: hwif_out.emulator.spare_base.page.value,
          block_bits: hwif_out.emulator.geometry.block_bits.value
      };
  assign timing_o = '{
          read: hwif_out.emulator.read.ns.value,
          slow_read: hwif_out.emulator.slow_read.ns.value,
          write: hwif_out.emulator.write.ns.value,
          slow_write: hwif_out.emulator.slow_write.ns.value,
          erase: hwif_out.emulator.erase.ns.value,
          transfer: hwif_out.emulator.transfer.ns.value,
          suspend: hwif_out.emulator.suspend.ns.value
      };
  assign dies_o = '{
          on: hwif_out.emulator.dies.on.value,
          page_bits: hwif_out.emulator.dies.page_bits.value,
          sense_bits: hwif_out.emulator.dies.sense_bits.value,
          program_pages: hwif_out.emulator.dies.program_pages.value,
          registers: hwif_out.emulator.dies.registers.value,
          block_units: hwif_out.emulator.block_units.count.value
      };
  assign die_timing_o = '{
          partial_read: hwif_out.emulator.partial_read.ns.value,
          resume: hwif_out.emulator.resume.ns.value,
          write: {hwif_out.emulator.write_stretch.ns.value, hwif_out.emulator.suspends.write.value},
          erase: {hwif_out.emulator.erase_stretch.ns.value, hwif_out.emulator.suspends.erase.value}
      };

  assign busy_o = engine_busy || finished_valid_i || s_axil_awvalid || s_axil_wvalid ||
      s_axil_bvalid || s_axil_arvalid || s_axil_rvalid;

endmodule

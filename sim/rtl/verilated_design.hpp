// Makes a Design of a class that Verilator wrote. Only generated code includes this.
#pragma once

#include <verilated.h>
#include <verilated_fst_c.h>

#include "sim/rtl/design.hpp"

namespace omniflash::sim {

template <typename Model>
class VerilatedDesign final : public Design {
 public:
  VerilatedDesign() {
    Model& top = model_;
    reset_n = &top.rst_ni;
    now = &top.now_i;
    can_move = &top.can_move_i;
    idle = &top.idle_o;
    waking = &top.waking_o;
    wake_at = &top.wake_at_o;
    pending = &top.pending_o;
    write_address = {&top.s_axil_awvalid, &top.s_axil_awready, &top.s_axil_awaddr};
    write_data = {&top.s_axil_wvalid, &top.s_axil_wready, &top.s_axil_wdata};
    write_response = {&top.s_axil_bvalid, &top.s_axil_bready, &top.s_axil_bresp};
    read_address = {&top.s_axil_arvalid, &top.s_axil_arready, &top.s_axil_araddr};
    read_data = {&top.s_axil_rvalid, &top.s_axil_rready, &top.s_axil_rdata};
    top.s_axil_wstrb = 0xF;
    top.s_axil_awprot = top.s_axil_arprot = 0;
  }

  ~VerilatedDesign() override { Verilated::threadContextp(&context_); }

  bool clock(std::uint64_t time_ps, std::uint64_t period_ps) override {
    edge(0, time_ps - period_ps / 2);
    edge(1, time_ps);
    return !context_.gotError();
  }

  void record_waves(const std::string& path) override {
    Verilated::threadContextp(&context_);
    context_.traceEverOn(true);
    waves_ = std::make_unique<VerilatedFstC>();
    model_.trace(waves_.get(), 99);
    waves_->open(path.c_str());
  }

 private:
  // Registers start with seeded noise, so that a missing reset shows.
  struct Context : VerilatedContext {
    Context() {
      threads(1);
      randReset(2);
      randSeed(1);
      fatalOnError(false);
    }
  };

  void edge(CData level, std::uint64_t time_ps) {
    Verilated::threadContextp(&context_);
    model_.clk_i = level;
    model_.eval();
    if (waves_) waves_->dump(time_ps);
  }

  Context context_;
  Model model_{&context_};
  std::unique_ptr<VerilatedFstC> waves_;
};

}  // namespace omniflash::sim

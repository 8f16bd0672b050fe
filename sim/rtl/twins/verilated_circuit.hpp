// Makes a Circuit of a class that Verilator wrote. Only generated code includes this.
#pragma once

#include <verilated.h>

#include "sim/rtl/twins/circuit.hpp"

namespace omniflash::sim {

template <typename Model>
class VerilatedCircuit final : public Circuit {
 public:
  static bool enlist(const char* name) {
    return circuits().emplace(name, [] { return std::make_unique<VerilatedCircuit>(); }).second;
  }

  VerilatedCircuit() {
    Model& top = model_;
    reset_n = &top.rst_ni;
    param = {&top.param_tvalid_i, &top.param_tready_o, top.param_tdata_i.data()};
    in = {&top.in_tvalid_i, &top.in_tready_o, top.in_tdata_i.data(), &top.in_tkeep_i,
          &top.in_tlast_i};
    out = {&top.out_tvalid_o, &top.out_tready_i, top.out_tdata_o.data(), &top.out_tkeep_o,
           &top.out_tlast_o};
    status = {&top.status_tvalid_o, &top.status_tready_i, &top.status_tdata_o};
  }

  ~VerilatedCircuit() override { Verilated::threadContextp(&context_); }

  void settle() override { evaluate(0); }

  bool tick() override {
    evaluate(1);
    return !context_.gotError();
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

  // Verilator reports to the thread's current context, which may be another model's that called us.
  void evaluate(std::uint8_t clock) {
    VerilatedContext* const caller = Verilated::threadContextp();
    Verilated::threadContextp(&context_);
    model_.clk_i = clock;
    model_.eval();
    Verilated::threadContextp(caller);
  }

  Context context_;
  Model model_{&context_};
};

}  // namespace omniflash::sim

// The measurements behind `omniflash bench shell`. Only a build with Verilator has them.

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "host/python/bindings/binding.hpp"

#include "sim/rtl/shell_bench.hpp"

namespace omniflash::python {
namespace {

using namespace nb::literals;

std::pair<std::uint64_t, std::vector<nb::bytes>> lz4_commands(
    bool compresses, bool verifies, const std::vector<nb::bytes>& messages,
    const sim::Overrides& overrides, bool on_model) {
  std::vector<std::string> inputs;
  inputs.reserve(messages.size());
  for (const nb::bytes& message : messages) inputs.emplace_back(message.c_str(), message.size());
  const sim::Lz4Run run = sim::lz4_commands(compresses, verifies, inputs, overrides, on_model);
  std::vector<nb::bytes> outputs;
  outputs.reserve(inputs.size());
  for (const std::string& output : run.outputs) outputs.emplace_back(output.data(), output.size());
  return {run.cycles, std::move(outputs)};
}

const Binding kBinding([](nb::module_& module) {
  nb::class_<sim::ShellLatencies>(module, "ShellLatencies")
      .def_ro("fetch", &sim::ShellLatencies::fetch_cycles)
      .def_ro("completion", &sim::ShellLatencies::completion_cycles)
      .def_ro("page_job", &sim::ShellLatencies::job_cycles)
      .def_ro("compute_job", &sim::ShellLatencies::compute_job_cycles);
  module.def("crc_command_cycles", sim::crc_command_cycles, "bytes"_a, "offset"_a, "overrides"_a);
  module.def("lz4_commands", lz4_commands, "compresses"_a, "verifies"_a, "messages"_a,
             "overrides"_a, "on_model"_a);
  module.def("turnaround_cycles", sim::turnaround_cycles, "depth"_a, "overrides"_a);
  module.def("shell_latencies", sim::shell_latencies, "overrides"_a);
});

}  // namespace
}  // namespace omniflash::python

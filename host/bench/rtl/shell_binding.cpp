// The measurements behind `omniflash bench shell`. Only a build with Verilator has them.

#include "host/python/bindings/binding.hpp"

#include "sim/rtl/shell_bench.hpp"

namespace omniflash::python {
namespace {

using namespace nb::literals;

const Binding kBinding([](nb::module_& module) {
  nb::class_<sim::ShellLatencies>(module, "ShellLatencies")
      .def_ro("fetch", &sim::ShellLatencies::fetch_cycles)
      .def_ro("completion", &sim::ShellLatencies::completion_cycles)
      .def_ro("page_job", &sim::ShellLatencies::job_cycles)
      .def_ro("compute_job", &sim::ShellLatencies::compute_job_cycles);
  nb::class_<sim::BusTiming>(module, "BusTiming")
      .def(nb::init<>())
      .def(nb::init<std::uint32_t, std::uint32_t>(), "read_cycles"_a, "write_cycles"_a)
      .def_ro("read_cycles", &sim::BusTiming::read_cycles)
      .def_ro("write_cycles", &sim::BusTiming::write_cycles);
  module.def("crc_command_cycles", sim::crc_command_cycles, "bytes"_a, "offset"_a, "memory"_a);
  module.def("turnaround_cycles", sim::turnaround_cycles, "depth"_a, "memory"_a);
  module.def("shell_latencies", sim::shell_latencies, "memory"_a);
});

}  // namespace
}  // namespace omniflash::python

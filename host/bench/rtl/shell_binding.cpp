// The measurements behind `omniflash bench shell`. Only a build with Verilator has them.

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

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
  module.def("crc_command_cycles", sim::crc_command_cycles, "bytes"_a, "offset"_a, "overrides"_a);
  module.def("turnaround_cycles", sim::turnaround_cycles, "depth"_a, "overrides"_a);
  module.def("shell_latencies", sim::shell_latencies, "overrides"_a);
});

}  // namespace
}  // namespace omniflash::python

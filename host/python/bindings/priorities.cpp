// Queues with a class on a block device, and the experiment that measures them.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "host/bench/contention.hpp"
#include "host/python/bindings/binding.hpp"

namespace omniflash::python {
namespace {

using namespace nb::literals;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;

void bind_contention(nb::module_& module) {
  nb::class_<ContentionResult>(module, "ContentionResult")
      .def_ro("read_ns", &ContentionResult::read_ns)
      .def_ro("background_bytes", &ContentionResult::background_bytes)
      .def_ro("erases", &ContentionResult::erases);
  module.def(
      "run_contention",
      [](const sim::Profile& profile, const std::string& policy, double reads_per_s,
         unsigned threads, std::uint64_t bytes, bool reads, std::optional<double> share,
         Nanos head_start_ns, Nanos duration_ns, std::uint64_t seed) {
        return run_contention({profile, policy, reads_per_s, threads, bytes, reads, share,
                               head_start_ns, duration_ns, seed});
      },
      "profile"_a, "policy"_a, "reads_per_s"_a, "background_threads"_a, "background_bytes"_a,
      "background_reads"_a, "background_share"_a.none(), "head_start_ns"_a, "duration_ns"_a,
      "seed"_a, Unlocked());
}

const Binding kBinding([](nb::module_& module) { bind_contention(module); });

}  // namespace
}  // namespace omniflash::python

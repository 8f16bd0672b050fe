// The measurements behind `omniflash bench controller`.
#include <nanobind/stl/function.h>
#include <nanobind/stl/string.h>

#include "host/bench/controller.hpp"
#include "host/python/bindings/binding.hpp"

namespace omniflash::python {
namespace {

using namespace nb::literals;

const Binding kBinding([](nb::module_& module) {
  nb::enum_<ControllerLoad>(module, "ControllerLoad")
      .value("idle_reads", ControllerLoad::kIdleReads)
      .value("reads", ControllerLoad::kReads)
      .value("writes", ControllerLoad::kWrites)
      .value("steady_writes", ControllerLoad::kSteadyWrites);
  using Result = ControllerBenchResult;
  nb::class_<Result>(module, "ControllerBenchResult")
      .def_ro("requests_per_s", &Result::requests_per_s)
      .def_ro("mean_latency_clocks", &Result::mean_latency_clocks)
      .def_ro("longest_step_clocks", &Result::longest_step_clocks)
      .def_ro("ftl_clocks_per_request", &Result::ftl_clocks_per_request)
      .def_ro("memory_requests_per_request", &Result::memory_requests_per_request)
      .def_ro("programs_per_request", &Result::programs_per_request)
      .def_ro("regenerated_share", &Result::regenerated_share);
  module.def(
      "bench_controller",
      [](const sim::Profile& profile, const std::string& backend, ControllerLoad load,
         std::uint32_t warm_up, std::uint32_t requests,
         const std::function<void(double)>& progress) {
        return bench_controller({profile, backend, load, warm_up, requests, progress});
      },
      "profile"_a, "backend"_a, "load"_a, "warm_up"_a, "requests"_a, "progress"_a);
});

}  // namespace
}  // namespace omniflash::python

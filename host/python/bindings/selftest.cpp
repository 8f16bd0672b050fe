#include "host/bench/selftest.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "driver/base/wall_clock.hpp"
#include "host/nvme/verbs.hpp"
#include "host/python/bindings/binding.hpp"

namespace omniflash::python {
namespace {

using namespace nb::literals;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;

SelftestReport run_selftest(const std::string& backend, const std::string& waves,
                            const sim::Profile& profile, const std::filesystem::path& directory,
                            Nanos timeout_ns) {
  return selftest({{backend, waves}, profile, directory, timeout_ns});
}

std::vector<RegisterValue> card_registers() {
  WallClock clock;
  return take_card({}, clock).transport->registers();
}

const Binding kBinding([](nb::module_& module) {
  nb::class_<CardInfo>(module, "CardInfo")
      .def_ro("index", &CardInfo::index)
      .def_ro("address", &CardInfo::address)
      .def_ro("platform", &CardInfo::platform);
  nb::class_<RegisterValue>(module, "RegisterValue")
      .def_ro("name", &RegisterValue::name)
      .def_ro("value", &RegisterValue::value);
  nb::class_<CheckResult>(module, "CheckResult")
      .def_ro("name", &CheckResult::name)
      .def_ro("verdict", &CheckResult::verdict)
      .def_ro("detail", &CheckResult::detail)
      .def_ro("registers", &CheckResult::registers);
  nb::class_<SelftestReport>(module, "SelftestReport")
      .def_ro("device", &SelftestReport::device)
      .def_ro("profile", &SelftestReport::profile)
      .def_ro("checks", &SelftestReport::checks);
  module.def("list_cards", list_cards, Unlocked());
  module.def("xrt_version", xrt_version);
  module.def("card_registers", card_registers, Unlocked());
  module.def("check_backend", [](const std::string& name) { check_backend({name}); }, "name"_a);
  module.def("check_rdma", [] { const nvme::RdmaEvents opened; });
  module.def("selftest", run_selftest, "backend"_a, "waves"_a, "profile"_a, "directory"_a,
             "timeout_ns"_a, Unlocked());
});

}  // namespace
}  // namespace omniflash::python

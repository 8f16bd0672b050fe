#include "host/bench/host_kernel_races.hpp"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "host/python/bindings/binding.hpp"

namespace omniflash::python {
namespace {

using Races = HostKernelRaces;

std::vector<std::pair<std::string, std::string>> names(const Races& self) {
  std::vector<std::pair<std::string, std::string>> pairs;
  for (const Races::Race& race : self.races()) pairs.emplace_back(race.name, race.reference_name);
  return pairs;
}

const Binding kBinding([](nb::module_& module) {
  nb::class_<Races>(module, "HostKernelRaces")
      .def("__init__",
           [](Races* self, const nb::bytes& sample) {
             new (self) Races({static_cast<const std::byte*>(sample.data()), sample.size()});
           })
      .def("names", names)
      .def("check", [](const Races& self, std::size_t race) { self.races().at(race).check(); })
      .def("run_ours", [](const Races& self, std::size_t race) { self.races().at(race).ours(); })
      .def("run_reference",
           [](const Races& self, std::size_t race) { self.races().at(race).reference(); });
});

}  // namespace
}  // namespace omniflash::python

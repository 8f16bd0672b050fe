// What scripts/vitis/ram.py needs to know of a profile.
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>

#include "host/python/bindings/binding.hpp"
#include "sim/model/flash_plan.hpp"

namespace omniflash::python {
namespace {

const Binding kBinding([](nb::module_& module) {
  module.def("on_chip_records", [](const std::string& profile) {
    return sim::on_chip_records(sim::load_profile(profile));
  });
});

}  // namespace
}  // namespace omniflash::python

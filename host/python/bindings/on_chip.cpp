// What scripts/vitis/ram.py needs to know of a profile.
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>

#include "host/open/profiles.hpp"
#include "host/python/bindings/binding.hpp"

namespace omniflash::python {
namespace {

const Binding kBinding([](nb::module_& module) {
  module.def("on_chip_records", [](const std::string& profile) {
    return profiles::on_chip_records(profiles::load_profile(profile));
  });
});

}  // namespace
}  // namespace omniflash::python

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "host/open/profiles.hpp"
#include "host/python/bindings/binding.hpp"

namespace omniflash::python {
namespace {

using namespace nb::literals;

void bind(nb::module_& module) {
  nb::class_<profiles::Profile>(module, "Profile")
      .def_ro("name", &profiles::Profile::name)
      .def("to_toml", &profiles::to_toml)
      .def_prop_ro("capacity_pages", &profiles::capacity_pages);
  nb::class_<DriveProfile>(module, "DriveProfile").def(nb::init<const profiles::Profile&>());
  module.def("load_profile", &profiles::load_profile, "name_or_file"_a, "overrides"_a);
  module.def("parse_profile", &profiles::parse_profile, "text"_a, "source"_a);
  module.def("shipped_profiles", &profiles::shipped_profiles);
  module.def("policy_names", &profiles::policy_names);
  module.def("log_policy_names", &profiles::log_policy_names);
}

const Binding binding{bind};

}  // namespace
}  // namespace omniflash::python

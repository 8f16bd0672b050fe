#include "host/open/drive.hpp"
#include "host/open/profiles.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>

#include "host/open/backend.hpp"
#include "host/python/bindings/binding.hpp"
#include "host/python/bindings/calibration.hpp"

namespace omniflash::python {
namespace {

using namespace nb::literals;

void open_drive(Drive* self, const std::variant<profiles::Profile, std::filesystem::path>& where,
                const std::optional<profiles::Profile>& profile,
                const std::optional<std::string>& backend, const std::string& waves,
                const std::string& device, const std::string& xclbin, const std::string& policy,
                bool cxl, bool simulated, unsigned host_cores, bool direct, bool read_only,
                std::uint64_t host_cache, std::uint64_t device_cache, std::uint64_t part_bytes,
                Nanos timeout_ns, const Figures& calibration) {
  DriveOptions options{.card = backend.has_value(),
                       .cxl = cxl,
                       .simulated = simulated,
                       .host_cores = host_cores,
                       .direct = direct};
  if (profile) options.profile = *profile;
  options.backend.backend = backend.value_or("");
  options.backend.waves = waves;
  options.backend.xrt = {device, xclbin};
  options.backend.card.policy = policy;
  if (read_only) options.backend.image_use = ImageUse::kRead;
  options.device.timeout_ns = timeout_ns;
  options.caches.host_bytes = host_cache;
  options.caches.device_bytes = device_cache;
  options.compute.part_bytes = part_bytes;
  options.compute.calibration = from_figures(calibration);
  const nb::gil_scoped_release unlocked;
  std::visit([&](const auto& source) { new (self) Drive(source, options); }, where);
}

const Binding kBinding([](nb::module_& module) {
  module.def("parse_size", &profiles::parse_size);
  nb::class_<Drive>(module, "Drive")
      .def("__init__", open_drive, "path"_a, "profile"_a.none(), "backend"_a.none(), "waves"_a,
           "device"_a, "xclbin"_a, "policy"_a, "cxl"_a, "simulated"_a, "host_cores"_a, "direct"_a,
           "read_only"_a, "host_cache"_a, "device_cache"_a, "part_bytes"_a, "timeout_ns"_a,
           "calibration"_a)
      .def_prop_ro("files", &Drive::files, nb::rv_policy::reference_internal)
      .def_prop_ro("compute", &Drive::compute, nb::rv_policy::reference_internal)
      .def("now_ns", [](const Drive& self) { return self.clock().now(); })
      .def("close", &Drive::close, nb::call_guard<nb::gil_scoped_release>());
});

}  // namespace
}  // namespace omniflash::python

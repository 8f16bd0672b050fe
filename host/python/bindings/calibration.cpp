#include "host/python/bindings/calibration.hpp"

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>

#include "host/bench/calibrate.hpp"
#include "host/python/bindings/binding.hpp"

namespace omniflash::python {
namespace {

const Binding kBinding([](nb::module_& module) {
  module.def("shipped_calibration", [] { return to_figures({}); });
  module.def("calibrate", [](const nb::bytes& sample, unsigned rounds) {
    const std::span bytes(static_cast<const std::byte*>(sample.data()), sample.size());
    const nb::gil_scoped_release unlocked;
    return to_figures(calibrate(bytes, rounds));
  });
  module.def("time_decisions", time_decisions);
});

}  // namespace
}  // namespace omniflash::python

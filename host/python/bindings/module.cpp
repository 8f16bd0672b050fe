#include "driver/base/error.hpp"
#include "host/python/bindings/binding.hpp"

NB_MODULE(_core, module) {
  namespace nb = nanobind;
  module.doc() = "The compiled part of omniflash. Use the names in the omniflash package instead.";
  const nb::exception<omniflash::Error> error(module, "Error");
  const nb::exception<omniflash::InputError> input_error(module, "InputError", error);
  for (const auto bind : omniflash::python::Binding::all()) bind(module);
}

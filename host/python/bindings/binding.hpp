// Each file in this folder adds its names to omniflash._core by defining one Binding.
#pragma once

#include <nanobind/nanobind.h>

#include <vector>

namespace omniflash::python {

namespace nb = nanobind;

struct Binding {
  using Function = void (*)(nb::module_&);

  explicit Binding(Function bind) { all().push_back(bind); }

  static std::vector<Function>& all() {
    static std::vector<Function> functions;
    return functions;
  }
};

}  // namespace omniflash::python

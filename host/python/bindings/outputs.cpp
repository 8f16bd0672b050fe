#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "driver/base/output_file.hpp"
#include "host/python/bindings/binding.hpp"

namespace omniflash::python {
namespace {

using namespace nb::literals;

void raise_os_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const std::filesystem::filesystem_error& error) {
    const nb::object name = nb::steal(PyUnicode_DecodeFSDefault(error.path1().c_str()));
    const nb::tuple arguments = nb::make_tuple(error.code().value(), error.code().message(), name);
    PyErr_SetObject(PyExc_OSError, arguments.ptr());
  }
}

const Binding kBinding([](nb::module_& module) {
  nb::register_exception_translator(raise_os_error);
  nb::class_<Readers>(module, "Readers")
      .def(nb::init<>())
      .def_static("of_mode", &Readers::of_mode, "mode"_a, "group"_a)
      .def_static("of_file", &Readers::of_file, "descriptor"_a)
      .def_ro("everyone", &Readers::everyone)
      .def_ro("group", &Readers::group)
      .def("limit_for", &Readers::limit_for, "descriptor"_a, "mode"_a)
      .def("__and__", &Readers::operator&, nb::is_operator());
  nb::class_<OutputFile>(module, "OutputFile")
      .def(nb::init<std::filesystem::path>(), "target"_a)
      .def_prop_ro("path", &OutputFile::path)
      .def("publish", &OutputFile::publish, "readers"_a, nb::call_guard<nb::gil_scoped_release>());
  module.def("refuse_if_in_use", &refuse_if_in_use, "descriptor"_a, "name"_a);
});

}  // namespace
}  // namespace omniflash::python

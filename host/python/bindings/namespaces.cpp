#include "host/open/namespaces.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "host/python/bindings/binding.hpp"

namespace omniflash::python {
namespace {

using namespace nb::literals;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;

const Binding kBinding([](nb::module_& module) {
  nb::class_<block::Namespace>(module, "Namespace")
      .def_ro("id", &block::Namespace::id)
      .def_ro("name", &block::Namespace::name)
      .def_prop_ro("size_bytes",
                   [](const block::Namespace& self) { return self.pages * kPageBytes; });
  nb::class_<NamespaceList>(module, "NamespaceList")
      .def_ro("namespaces", &NamespaceList::namespaces)
      .def_ro("free_bytes", &NamespaceList::free_bytes);
  module.def("list_namespaces", list_namespaces, "image"_a, Unlocked());
  module.def("create_namespace", create_namespace, "image"_a, "name"_a, "bytes"_a, Unlocked());
  module.def("delete_namespace", delete_namespace, "image"_a, "name"_a, Unlocked());
});

}  // namespace
}  // namespace omniflash::python

#include "host/open/namespaces.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "host/python/bindings/binding.hpp"

namespace omniflash::python {
namespace {

using namespace nb::literals;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;

const Binding kBinding([](nb::module_& module) {
  nb::class_<ListedNamespace>(module, "Namespace")
      .def_ro("id", &ListedNamespace::id)
      .def_ro("name", &ListedNamespace::name)
      .def_prop_ro("size_bytes",
                   [](const ListedNamespace& self) { return self.pages * kPageBytes; })
      .def_prop_ro("isolation",
                   [](const ListedNamespace& self) { return std::string(name_of(self.isolation)); })
      .def_ro("dies", &ListedNamespace::dies)
      .def_ro("channels", &ListedNamespace::channels)
      .def_ro("buffer_bytes", &ListedNamespace::buffer_bytes);
  nb::class_<NamespaceList>(module, "NamespaceList")
      .def_ro("namespaces", &NamespaceList::namespaces)
      .def_ro("free_bytes", &NamespaceList::free_bytes)
      .def_ro("free_bytes_with", &NamespaceList::free_bytes_with)
      .def_ro("swaps", &NamespaceList::swaps);
  module.def("list_namespaces", list_namespaces, "image"_a, Unlocked());
  module.def(
      "create_namespace",
      [](const std::filesystem::path& image, const std::string& name, std::uint64_t bytes,
         const std::string& isolation) {
        return create_namespace(image, name, bytes, isolation_named(isolation));
      },
      "image"_a, "name"_a, "bytes"_a, "isolation"_a, Unlocked());
  module.def("delete_namespace", delete_namespace, "image"_a, "name"_a, Unlocked());
  module.def("rename_namespace", rename_namespace, "image"_a, "name"_a, "new_name"_a, Unlocked());
});

}  // namespace
}  // namespace omniflash::python
